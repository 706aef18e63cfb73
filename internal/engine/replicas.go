package engine

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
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
}

// tolerances is how far a metric may stray from its target without a change.
type tolerances struct{ down, up float64 }

func (t tolerances) within(ratio float64) bool { return 1-t.down <= ratio && ratio <= 1+t.up }

// ratio returns use over target, with a utilization cut to whole percents as the controller does.
func (t target) ratio(pods []podMetric) float64 {
	var use, request float64
	for _, p := range pods {
		use, request = use+float64(p.use), request+float64(p.request)
	}
	if t.utilization > 0 {
		return math.Floor(use*100/request) / float64(t.utilization)
	}
	return math.Floor(use/float64(len(pods))) / float64(t.average)
}

// replicas returns the count that a target asks for, and false if it cannot tell.
func (t target) replicas(pods []podMetric, current int, tol tolerances) (int, bool) {
	counted := slices.DeleteFunc(slices.Clone(pods), func(p podMetric) bool { return p.unready || p.missing })
	if len(counted) == 0 || t.utilization > 0 && slices.ContainsFunc(pods, func(p podMetric) bool { return p.request == 0 }) {
		return 0, false
	}
	first, measured := t.ratio(counted), len(counted)
	// Pods with nothing to show count against the change: idle on the way up, busy on the way down.
	for _, p := range pods {
		switch {
		case first > 1 && (p.unready || p.missing):
			counted = append(counted, podMetric{request: p.request})
		case first < 1 && p.missing && t.utilization > 0:
			counted = append(counted, podMetric{use: p.request * max(100, t.utilization) / 100, request: p.request})
		case first < 1 && p.missing:
			counted = append(counted, podMetric{use: t.average})
		}
	}
	ratio := t.ratio(counted)
	want := int(min(math.Ceil(ratio*float64(len(counted))), math.MaxInt32))
	reversed := (first < 1) != (ratio < 1) || ratio < 1 && want > current || ratio > 1 && want < current
	if tol.within(ratio) || len(counted) > measured && reversed {
		return current, true
	}
	return want, true
}

// damper holds an autoscaler back from following every recommendation at once.
type damper struct {
	behavior *autoscalingv2.HorizontalPodAutoscalerBehavior
	// wishes has recent recommendations, and moves recent changes in replicas.
	wishes, moves []dated
}

type dated struct {
	at    time.Duration
	count int
}

// direction is a behavior's rules for one way, with defaults filled in.
type direction struct {
	window    time.Duration
	policies  []autoscalingv2.HPAScalingPolicy
	choice    autoscalingv2.ScalingPolicySelect
	tolerance float64
}

func (d *damper) directions() (up, down direction) {
	doubling := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	up = direction{policies: []autoscalingv2.HPAScalingPolicy{doubling, fourPods}, tolerance: tolerance}
	down = direction{window: scaleDownWindow, policies: up.policies[:1], tolerance: tolerance}
	if d.behavior != nil {
		up.override(d.behavior.ScaleUp)
		down.override(d.behavior.ScaleDown)
	}
	return up, down
}

func (d *direction) override(rules *autoscalingv2.HPAScalingRules) {
	if rules == nil {
		return
	}
	if rules.StabilizationWindowSeconds != nil {
		d.window = secondsOf(*rules.StabilizationWindowSeconds)
	}
	if len(rules.Policies) > 0 {
		d.policies = rules.Policies
	}
	if rules.SelectPolicy != nil {
		d.choice = *rules.SelectPolicy
	}
	if rules.Tolerance != nil {
		d.tolerance = rules.Tolerance.AsApproximateFloat64()
	}
}

// damp returns how far to go now towards a recommendation.
func (d *damper) damp(now time.Duration, current, wish int) int {
	up, down := d.directions()
	d.wishes = slices.DeleteFunc(d.wishes, func(w dated) bool { return now-w.at >= max(up.window, down.window) })
	floor, ceiling := wish, wish
	for _, w := range d.wishes {
		if now-w.at < up.window {
			floor = min(floor, w.count)
		}
		if now-w.at < down.window {
			ceiling = max(ceiling, w.count)
		}
	}
	d.wishes = append(d.wishes, dated{now, wish})
	if d.behavior == nil {
		return min(ceiling, max(2*current, 4))
	}
	if floor > current {
		return min(floor, current+d.step(now, current, up, +1))
	}
	return max(min(ceiling, current), current-d.step(now, current, down, -1))
}

// step returns how many replicas the policies let be added, or with sign -1 removed.
func (d *damper) step(now time.Duration, current int, rules direction, sign int) int {
	if rules.choice == autoscalingv2.DisabledPolicySelect {
		return 0
	}
	var steps []int
	for _, policy := range rules.policies {
		before := current
		for _, m := range d.moves {
			if now-m.at < secondsOf(policy.PeriodSeconds) {
				before -= m.count
			}
		}
		allowed := before + sign*int(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			exact := float64(before) * (1 + float64(sign)*float64(policy.Value)/100)
			if allowed = int(exact); sign > 0 {
				allowed = int(math.Ceil(exact))
			}
		}
		steps = append(steps, max(sign*(allowed-current), 0))
	}
	if rules.choice == autoscalingv2.MinChangePolicySelect {
		return slices.Min(steps)
	}
	return slices.Max(steps)
}

// moved records a change in replicas, for as long as the longest period that a policy may have.
func (d *damper) moved(now time.Duration, by int) {
	d.moves = append(slices.DeleteFunc(d.moves, func(m dated) bool { return now-m.at > 30*time.Minute }), dated{now, by})
}
