package engine

import (
	"fmt"
	"math"
	"slices"
	"time"

	"podfit/internal/quantity"
	"podfit/internal/runtime/margin"
)

// explainThrottling says what the limit of a row's newest container means in time, and what limit would do.
func (r *Row) explainThrottling() {
	c := r.newest
	if c == nil || r.Total.Throttled == 0 {
		return
	}
	g, whose, limit, sharers := c.Cgroup, "the CPU limit of "+c.Spec.Name, r.CPULimit, []*Container{c}
	if c.Spec.Resources.Limits.Cpu().IsZero() || g.Cores() > c.Pod.Cgroup.Cores() {
		g, whose, limit = c.Pod.Cgroup, "the pod's CPU limit", quantity.CPUOf(*c.Pod.Shape.Limits.Cpu())
		if c.Role != Init {
			sharers = slices.DeleteFunc(slices.Clone(c.Pod.Containers), func(other *Container) bool { return other.Role == Init })
		}
	}
	var wants, enough quantity.MilliCPU
	for _, sharer := range sharers {
		wants, enough = wants+sharer.wantsCPU(g.Period), enough+sharer.enoughCPU(g.Period)
	}
	r.ThrottledWhy = fmt.Sprintf("a limit of %s is %s of CPU time in each %s, for all threads together", limit, g.Quota, g.Period)
	switch {
	case c.burstsNeed() > limit:
		r.ThrottledWhy += fmt.Sprintf("; its bursts add up to %s, so it falls further and further behind", c.burstsNeed())
	case c.Usage.Burst != nil:
		r.ThrottledWhy += fmt.Sprintf("; a burst takes %s instead of %s", r.SlowestBurst.Round(time.Millisecond), (r.SlowestBurst - r.BurstDelay).Round(time.Millisecond))
	case len(c.Usage.Throttling) > 0 && wants > limit:
		r.ThrottledWhy += fmt.Sprintf(", and its recorded bursts want up to %s", wants)
	case wants > limit && len(sharers) > 1:
		r.ThrottledWhy += fmt.Sprintf(", and the pod's containers want up to %s", wants)
	case wants > limit:
		r.ThrottledWhy += fmt.Sprintf(", and it wants up to %s", wants)
	case c.Source == Written && c.Usage.SpreadOver == 0 && len(c.Usage.Memory) > 0:
		r.ThrottledWhy += "; its Usage asks for no more, but touching new memory takes CPU time too"
	}
	if r.ThrottledFix = fmt.Sprintf("raise %s, or remove it", whose); wants > limit && c.Usage.SpreadOver == 0 {
		r.ThrottledFix = fmt.Sprintf("raise %s to %s, or remove it", whose, enough)
	}
}

// wantsCPU returns the least limit that would not throttle the container.
func (c *Container) wantsCPU(period time.Duration) quantity.MilliCPU {
	return max(margin.Bursts(c.Usage, period), min(quantity.MilliCPU(c.Usage.CPU.Peak()), 1000*quantity.MilliCPU(c.Usage.ThreadCount())))
}

// enoughCPU returns the limit that `recommend` would give the container.
func (c *Container) enoughCPU(period time.Duration) quantity.MilliCPU {
	peak := min(quantity.MilliCPU(c.Usage.CPU.Peak()), 1000*quantity.MilliCPU(c.Usage.ThreadCount()))
	return margin.CPULimit(max(peak, c.burstsNeed()), margin.Bursts(c.Usage, period))
}

// burstsNeed returns the mean demand of a container's bursts, or 0.
func (c *Container) burstsNeed() quantity.MilliCPU {
	b := c.Usage.Burst
	if b == nil {
		return 0
	}
	return quantity.MilliCPU(math.Round(1000 * float64(c.Usage.ThreadCount()) * min(float64(b.Work)/float64(b.Every), 1)))
}
