package engine

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The HorizontalPodAutoscaler controller's defaults.
const (
	autoscaleInterval = 15 * time.Second
	tolerance         = 0.1
	scaleDownWindow   = 5 * time.Minute
)

// target is one resource metric of an autoscaler.
type target struct {
	resource corev1.ResourceName
	// container is empty for the whole pod.
	container string
	// One of utilization, in percent of the request, and average, in millicores or bytes, is set.
	utilization, average int64
}

// podMetric is one pod's part in a target.
type podMetric struct {
	use, request int64
	// Unready pods have not started or, for CPU, are not ready. Missing ones have no metrics.
	unready, missing bool
	// unrequested pods have a container that writes no request, not even 0.
	unrequested bool
}

// tolerances is how far a metric may stray from its target without a change.
type tolerances struct{ down, up float64 }

func (t tolerances) within(ratio float64) bool { return 1-t.down <= ratio && ratio <= 1+t.up }

// tally sums some pods' metrics.
type tally struct {
	use, request float64
	pods         int
}

func (s *tally) add(use, request int64) {
	s.use, s.request, s.pods = s.use+float64(use), s.request+float64(request), s.pods+1
}

// ratio returns use over target, with a utilization cut to whole percents as the controller does.
func (t target) ratio(s tally) float64 {
	if t.utilization > 0 {
		return math.Floor(s.use*100/s.request) / float64(t.utilization)
	}
	return math.Floor(s.use/float64(s.pods)) / float64(t.average)
}

// replicas returns the count that a target asks for, and false if it cannot tell.
func (t target) replicas(pods []podMetric, current int, tol tolerances) (int, bool) {
	var counted tally
	for _, p := range pods {
		if t.utilization > 0 && p.unrequested {
			return 0, false
		}
		if !p.unready && !p.missing {
			counted.add(p.use, p.request)
		}
	}
	if counted.pods == 0 || t.utilization > 0 && counted.request == 0 {
		return 0, false
	}
	first, measured := t.ratio(counted), counted.pods
	// Pods with nothing to show count against the change: idle on the way up, busy on the way down.
	for _, p := range pods {
		switch {
		case !p.unready && !p.missing:
		case first > 1:
			counted.add(0, p.request)
		case first < 1 && p.missing && t.utilization > 0:
			counted.add(p.request*max(100, t.utilization)/100, p.request)
		case first < 1 && p.missing:
			counted.add(t.average, 0)
		}
	}
	ratio := t.ratio(counted)
	want := int(min(math.Ceil(ratio*float64(counted.pods)), math.MaxInt32))
	reversed := (first < 1) != (ratio < 1) || ratio < 1 && want > current || ratio > 1 && want < current
	if tol.within(ratio) || counted.pods > measured && reversed {
		return current, true
	}
	return want, true
}
