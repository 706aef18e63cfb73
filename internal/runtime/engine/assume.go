package engine

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/usage"
	"podfit/internal/quantity"
)

// Assumption is what a container with no Usage is taken to consume. It is a flag value.
type Assumption int

// The assumptions.
const (
	// Requests holds steady at the requests.
	Requests Assumption = iota
	// Limits grows from the requests, or from what was measured, to the limits or, without them, to the whole node.
	Limits
	// Images is for a Runtime that runs such a container's own program, so that nothing is assumed.
	Images
)

func (a Assumption) String() string { return [...]string{"requests", "limits", "images"}[a] }

// Set reads a flag.
func (a *Assumption) Set(text string) error {
	for _, choice := range []Assumption{Requests, Limits} {
		if choice.String() == text {
			*a = choice
			return nil
		}
	}
	return fmt.Errorf("write %s or %s", Requests, Limits)
}

// Type names the flag's value in help.
func (*Assumption) Type() string { return "requests|limits" }

const (
	// maxGrowth is how long Limits takes to get there, in a run of at least twice that.
	maxGrowth = 10 * time.Minute
	// cronRun is how long the containers of a CronJob or a hook run when nothing says. Were it
	// for ever, as for other containers, Jobs would pile up and releases would hang.
	cronRun = 30 * time.Second
)

// growth returns how long containers take to grow to their limits.
func (o *Options) growth() time.Duration {
	if o.For == 0 {
		return maxGrowth
	}
	return min(maxGrowth, o.For/2)
}

// setDemand gives a container of a hosted pod its Usage.
func (e *engine) setDemand(c *Container) {
	c.Usage, c.Source = e.demands.Of(c.Pod.Pod, c.Spec.Name)
	if c.Source == Written {
		c.Row.remember(c.Usage)
	}
	if c.Source == Assumed {
		c.Usage = requested(c)
	}
	if c.Source != Written && c.Role != Init && e.opts.Assume == Limits {
		c.Usage, c.Source = e.growing(c), Assumed
	}
	// Only a person's or a run's Usage can say that a container never exits.
	if c.Usage.Exit != nil || c.Source == Written && c.Usage.Start.IsZero() || c.Source != Written && e.opts.Assume == Images {
		return
	}
	ending := *c.Usage
	switch {
	case c.Role == Init:
		ending.Exit, c.Pod.Workload.assumedInit = &usage.Exit{}, true
	case c.Role == Regular && c.Pod.brief():
		ending.Exit = &usage.Exit{After: usage.Duration(cronRun)}
		c.Pod.Workload.assumedRun = true
	default:
		c.Pod.Workload.endless = c.Pod.Workload.endless || c.Role == Regular && c.Pod.job != nil
		return
	}
	c.Usage = &ending
}

func requested(c *Container) *usage.Spec {
	requests := func(r corev1.ResourceRequirements) corev1.ResourceList { return r.Requests }
	return steady(quantity.MilliCPU(part(c, corev1.ResourceCPU, requests)), quantity.Bytes(part(c, corev1.ResourceMemory, requests)))
}

// growing takes a container from its steady use to its limits.
func (e *engine) growing(c *Container) *usage.Spec {
	cpu, memory := quantity.MilliCPU(c.Usage.CPU.Peak()), quantity.Bytes(c.Usage.Memory.Peak())
	limits := func(r corev1.ResourceRequirements) corev1.ResourceList { return r.Limits }
	k := c.Pod.Node.Kubelet
	cpuLimit, memoryLimit := quantity.MilliCPU(part(c, corev1.ResourceCPU, limits)), quantity.Bytes(part(c, corev1.ResourceMemory, limits))
	if c.Cgroup.Memory == 0 {
		memoryLimit, c.unbounded = max(k.Memory, k.PodsMemory)+1<<20, true
	}
	cpuLimit = cmp.Or(cpuLimit, k.CPU)
	end := usage.Duration(e.opts.growth())
	if c.Pod.brief() { // it must get there before its run ends
		end = min(end, usage.Duration(cronRun/2))
	}
	return &usage.Spec{
		Threads: threadsFor(cpuLimit),
		CPU:     usage.Series[usage.MilliCPU]{{Value: usage.MilliCPU(cpu)}, {At: end, Value: usage.MilliCPU(cpuLimit)}},
		Memory:  usage.Series[usage.Bytes]{{Value: usage.Bytes(min(memory, memoryLimit))}, {At: end, Value: usage.Bytes(memoryLimit)}},
	}
}

// part returns a container's own request or limit. Those with none divide what
// the others leave of the pod-level value.
func part(c *Container, name corev1.ResourceName, pick func(corev1.ResourceRequirements) corev1.ResourceList) int64 {
	amount := func(r corev1.ResourceRequirements) int64 { return amountOf(name, pick(r)) }
	pod := c.Pod.Shape.Spec.Resources
	if own := amount(c.Spec.Resources); own > 0 || pod == nil || c.Role == Init {
		return own
	}
	left, sharers := amount(*pod), int64(0)
	for _, other := range c.Pod.Containers {
		if own := amount(other.Spec.Resources); other.Role != Init {
			if left -= own; own == 0 {
				sharers++
			}
		}
	}
	return max(left, 0) / sharers
}

// brief reports whether something waits for the pod to end.
func (p *Pod) brief() bool {
	source, _ := p.Source()
	return source.Ref.Kind == "CronJob" || source.Hook && (source.Ref.Kind == "Job" || source.Ref.Kind == "Pod")
}
