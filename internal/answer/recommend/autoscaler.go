package recommend

import (
	"fmt"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/quantity"
	"podfit/internal/runtime/margin"
)

// Target is an autoscaler's new utilization, with which it scales at the same use as before.
type Target struct {
	Autoscaler object.Source
	// Owner is the workload that it scales.
	Owner diag.Ref
	// Metric is the index in spec.metrics, and Metrics is that list with every new target in it.
	Metric        int
	Metrics       []autoscalingv2.MetricSpec
	Resource      corev1.ResourceName
	Before, After int32
	// Use is what a pod uses when it is at the target, in millicores or bytes.
	Use int64
}

// mostUtilization keeps a request from being so small a part of a busy pod's use that it says nothing to the scheduler.
const mostUtilization = 200

// metric is one of an autoscaler's resource metrics.
type metric struct {
	index    int
	resource corev1.ResourceName
	target   autoscalingv2.MetricTarget
	// containers are those that it sums.
	containers []*container
}

func (s *subject) metrics() (all []metric) {
	if s.workload == nil || s.workload.Autoscaler == nil {
		return nil
	}
	for i, spec := range s.workload.Autoscaler.Obj.Spec.Metrics {
		m, only := metric{index: i}, ""
		switch {
		case spec.Resource != nil:
			m.resource, m.target = spec.Resource.Name, spec.Resource.Target
		case spec.ContainerResource != nil:
			m.resource, m.target, only = spec.ContainerResource.Name, spec.ContainerResource.Target, spec.ContainerResource.Container
		}
		m.containers = slices.DeleteFunc(slices.Clone(s.containers), func(c *container) bool { return c.once || only != "" && c.spec.Name != only })
		if m.resource == corev1.ResourceCPU || m.resource == corev1.ResourceMemory {
			all = append(all, m)
		}
	}
	return all
}

func (m metric) requested(values func(*container) Values) (sum int64) {
	for _, c := range m.containers {
		if m.resource == corev1.ResourceCPU {
			sum += int64(values(c).CPURequest)
		} else {
			sum += int64(values(c).MemoryRequest)
		}
	}
	return sum
}

func today(c *container) Values { return c.today }

// threshold is the use of a pod at which the autoscaler holds it today, or 0.
func (m metric) threshold() float64 {
	switch {
	case m.target.AverageUtilization != nil:
		return float64(m.requested(today)) * float64(*m.target.AverageUtilization) / 100
	case m.target.AverageValue != nil && m.resource == corev1.ResourceCPU:
		return float64(quantity.CPUOf(*m.target.AverageValue))
	}
	return 0
}

// shareLoad divides a load that is spread over the pods. The rule sees it divided among as many as the autoscaler
// had at each moment. The nodes must hold the most that it had, and a replay divides the load among those.
func (a *adviser) shareLoad(s *subject) {
	counts := a.replicaCounts(s)
	s.replicas = max(s.replicas, slices.Max(counts))
	for _, c := range s.containers {
		spread := c.spreadOver()
		if spread == 0 {
			continue
		}
		c.busiest = a.busiestOf(c)
		c.busiest = &trace{cpu: slices.Clone(c.busiest.cpu), memory: c.busiest.memory}
		for i, count := range counts {
			c.busiest.cpu[i] *= spread / float32(count)
		}
		for _, t := range c.measured() {
			for i := range t.cpu {
				t.cpu[i] *= spread / float32(s.replicas)
			}
		}
	}
}

func (c *container) spreadOver() float32 {
	if i := slices.IndexFunc(c.usages, func(u *usage.Spec) bool { return u.SpreadOver > 0 }); i >= 0 {
		return float32(c.usages[i].SpreadOver)
	}
	return 0
}

// replicaCounts returns the pods at each point, as the CPU targets call for them.
// Upstream: the ratio of GetResourceReplicas, without its tolerance and delays.
func (a *adviser) replicaCounts(s *subject) []int {
	var counts []int
	for _, m := range s.metrics() {
		spreads := slices.ContainsFunc(m.containers, func(c *container) bool { return c.spreadOver() > 0 })
		if m.resource != corev1.ResourceCPU || m.threshold() <= 0 || !spreads || s.replicas == 0 {
			continue
		}
		spec, threshold := &s.workload.Autoscaler.Obj.Spec, m.threshold()
		if counts == nil {
			counts = slices.Repeat([]int{1}, a.grid.points)
		}
		for i := range counts {
			total := 0.0
			for _, c := range m.containers {
				total += float64(c.traces[0].cpu[i] * c.spreadOver())
			}
			counts[i] = max(counts[i], int(min(math.Ceil(total/threshold), float64(spec.MaxReplicas))))
			if spec.MinReplicas != nil {
				counts[i] = max(counts[i], int(*spec.MinReplicas))
			}
		}
	}
	if counts == nil {
		return slices.Repeat([]int{max(s.replicas, 1)}, a.grid.points)
	}
	return counts
}

// whyTargetsStay says why no patch can give a subject's autoscaler a new target, or is empty.
func (s *subject) whyTargetsStay() string {
	a := s.workload.Autoscaler.Obj
	if ref := s.workload.Autoscaler.Ref; ref.Kind != "HorizontalPodAutoscaler" {
		return fmt.Sprintf("%s %s scales it", ref.Kind, ref.Name)
	}
	if owner := metav1.GetControllerOfNoCopy(a); owner != nil {
		return fmt.Sprintf("%s %s controls its autoscaler", owner.Kind, owner.Name)
	}
	// A patch replaces the whole list, and of these a cluster's reading keeps only the type.
	if slices.ContainsFunc(a.Spec.Metrics, func(m autoscalingv2.MetricSpec) bool { return m == autoscalingv2.MetricSpec{Type: m.Type} }) {
		return "its autoscaler has other metrics, which podfit does not read and a patch would erase"
	}
	return ""
}

// keepForAutoscaler keeps a request that a target is a share of, if the target cannot follow it.
func (s *sizing) keepForAutoscaler() {
	was := s.c.today
	for _, m := range s.c.of.metrics() {
		why := s.c.of.whyTargetsStay()
		if why == "" || m.target.AverageUtilization == nil || !slices.Contains(m.containers, s.c) {
			continue
		}
		changed := s.adjust("kept, since a target is a share of it and "+why, func() {
			switch {
			case m.resource == corev1.ResourceCPU && s.equal:
				s.CPURequest, s.CPULimit = was.CPURequest, was.CPULimit
			case m.resource == corev1.ResourceCPU:
				s.CPURequest = was.CPURequest
			case s.equal:
				s.MemoryRequest, s.MemoryLimit = was.MemoryRequest, was.MemoryLimit
			default:
				s.MemoryRequest = was.MemoryRequest
			}
			s.raiseLimitsToRequests()
		})
		if changed {
			s.hold(NotEditable, why)
		}
	}
}

// keepTargetsInRange raises requests that would take a target past mostUtilization.
func (p proposal) keepTargetsInRange(s *subject) {
	for _, m := range s.metrics() {
		if m.target.AverageUtilization == nil {
			continue
		}
		least := m.threshold() * 100 / float64(max(mostUtilization, *m.target.AverageUtilization))
		for _, c := range m.containers {
			short := least - float64(m.requested(p.values))
			if short <= 0 {
				break
			}
			own := &p[c.index]
			own.adjust(fmt.Sprintf("the least that keeps its autoscaler's target at %d%% or under", max(mostUtilization, *m.target.AverageUtilization)), func() {
				if m.resource == corev1.ResourceCPU {
					own.CPURequest = max(own.CPURequest, min(margin.RoundCPU(own.CPURequest+quantity.MilliCPU(short+1)), c.today.CPURequest))
				} else {
					own.MemoryRequest = max(own.MemoryRequest, min(margin.RoundMemory(own.MemoryRequest+quantity.Bytes(short+1)), c.today.MemoryRequest))
				}
				own.raiseLimitsToRequests()
			})
		}
	}
}

// targets proposes a utilization wherever the requests that it is a share of have changed.
func (a *adviser) targets(p proposal) (targets []Target) {
	for _, s := range a.subjects {
		var metrics []autoscalingv2.MetricSpec
		for _, m := range s.metrics() {
			requested := m.requested(p.values)
			if m.target.AverageUtilization == nil || requested == 0 || m.threshold() == 0 || s.whyTargetsStay() != "" {
				continue
			}
			before, after := *m.target.AverageUtilization, int32(max(math.Round(m.threshold()*100/float64(requested)), 1))
			if after == before {
				continue
			}
			if metrics == nil {
				metrics = s.workload.Autoscaler.Obj.DeepCopy().Spec.Metrics
			}
			if spec := metrics[m.index]; spec.Resource != nil {
				spec.Resource.Target.AverageUtilization = &after
			} else {
				spec.ContainerResource.Target.AverageUtilization = &after
			}
			targets = append(targets, Target{s.workload.Autoscaler.Source, s.Ref, m.index, metrics, m.resource, before, after, int64(m.threshold())})
		}
	}
	return targets
}
