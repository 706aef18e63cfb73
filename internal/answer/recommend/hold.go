package recommend

import (
	"cmp"
	"fmt"
	"time"

	"podfit/internal/input/settings"
	"podfit/internal/input/usage"
	"podfit/internal/quantity"
	"podfit/internal/runtime/margin"
)

// Hold is why some of a container's values were not lowered. JSON has these words.
type Hold string

// The holds.
const (
	NoHistory     Hold = "NoHistory"
	ShortHistory  Hold = "ShortHistory"
	HiddenDemand  Hold = "HiddenDemand"
	HeapFromLimit Hold = "HeapFromLimit"
	NotEditable   Hold = "NotEditable"
	SmallChange   Hold = "SmallChange"
	Refused       Hold = "Refused"
)

// past is what a container's Usages say beyond their series.
type past struct {
	hasCPU, hasMemory bool
	// throttledAt is the highest limit that throttled it noticeably, and throttles says that today's would.
	throttledAt quantity.MilliCPU
	throttles   bool
	bursts      quantity.MilliCPU
	// memoryHit is the highest limit that it reached, and hidMemory says that one hid its demand.
	memoryHit         quantity.Bytes
	hidMemory, killed bool
	// heapShare is the part of the limit that its heap is sized from, or 0.
	heapShare float64
}

func (a *adviser) pastOf(c *container, within span) past {
	p := past{heapShare: settings.HeapShare(c.spec)}
	for _, u := range c.usages {
		from, to := a.grid.times(u, within)
		p.hasCPU, p.hasMemory = p.hasCPU || len(u.CPU) > 0 || u.Burst != nil, p.hasMemory || len(u.Memory) > 0
		p.bursts = max(p.bursts, a.bursts(c, u))
		if all, noticeable := a.throttling(u, 0, within); noticeable {
			p.throttledAt = max(p.throttledAt, cmp.Or(quantity.MilliCPU(all.CPULimit), c.today.CPULimit))
		}
		p.throttles = p.throttles || c.today.CPULimit > 0 && a.throttles(c, u, c.today.CPULimit, within)
		for _, cause := range []usage.Cause{usage.MemoryLimit, usage.OOMKilled} {
			if hit := u.Past(cause, from, to, 0); hit.Spans > 0 {
				p.hidMemory, p.killed = true, p.killed || cause == usage.OOMKilled
				p.memoryHit = max(p.memoryHit, cmp.Or(quantity.Bytes(hit.MemoryLimit), c.today.MemoryLimit))
			}
		}
		if u.HeapSizedFrom > 0 {
			p.heapShare = cmp.Or(p.heapShare, settings.DefaultHeapShare)
		}
	}
	return p
}

func (a *adviser) bursts(c *container, u *usage.Spec) quantity.MilliCPU {
	return margin.Bursts(u, a.today.Kubelet.ContainerCgroup(c.of.shape, c.spec).Period)
}

// throttling sums the spans under a limit no lower than one. Those that are not noticeable leave the percentiles as they are.
func (a *adviser) throttling(u *usage.Spec, limit quantity.MilliCPU, within span) (past usage.Past, noticeable bool) {
	from, to := a.grid.times(u, within)
	past = u.Past(usage.Throttled, from, to, int64(limit))
	return past, past.Spans > 0 && float64(past.Time) >= margin.Noticeable*float64(min(to, u.End())-from)
}

// throttles reports whether a limit would throttle a Usage in a way that its series does not show.
func (a *adviser) throttles(c *container, u *usage.Spec, limit quantity.MilliCPU, within span) bool {
	past, noticeable := a.throttling(u, limit, within)
	return noticeable && (past.CPULimit > 0 || limit <= c.today.CPULimit) ||
		u.Burst != nil && a.bursts(c, u) > limit || u.ThrottledUnder(usage.MilliCPU(limit)) >= margin.Noticeable
}

// heapRoom is how many times its heap a program takes with its stacks, code and buffers.
const heapRoom = 4.0 / 3

// fitHeap keeps the memory limit true to a heap whose size is set, or follows from the limit.
func (s *sizing) fitHeap(peak quantity.Bytes) {
	raise := func(need quantity.Bytes, why string) {
		s.heapNeeds = max(s.heapNeeds, margin.RoundMemory(need))
		s.adjust(why, func() { s.MemoryLimit = max(s.MemoryLimit, s.heapNeeds) })
	}
	for _, setting := range settings.Read(s.c.spec) {
		raise(quantity.Bytes(heapRoom*float64(setting.Heap(0))), fmt.Sprintf("a third above the heap of %s", setting))
	}
	switch was := s.c.today; {
	case s.past.heapShare <= 0:
	case was.MemoryLimit == 0:
		// Its heap is sized from the node today, and must hold as much under a limit.
		raise(quantity.Bytes(float64(peak)/max(s.past.heapShare, 0.1)), "enough that the heap, which will be sized from it, holds the peak of "+peak.Beside(0))
	case !s.past.killed:
		// A higher limit would only grow the heap.
		s.hold(HeapFromLimit, heapFollows)
		s.MemoryLimit = was.MemoryLimit
		s.MemoryRequest = min(s.MemoryRequest, s.MemoryLimit)
		s.say(memoryLimit, "%s", heapFollows)
	}
}

const heapFollows = "not lowered, since its heap is sized from its limit"

// holdBack puts back what the history gives no ground to lower.
func (s *sizing) holdBack(needed time.Duration) {
	was := s.c.today
	cpu := func() { s.CPURequest, s.CPULimit = max(s.CPURequest, was.CPURequest), max(s.CPULimit, was.CPULimit) }
	memory := func() {
		s.MemoryRequest, s.MemoryLimit = max(s.MemoryRequest, was.MemoryRequest), max(s.MemoryLimit, was.MemoryLimit)
	}
	hold := func(cause Hold, why string, putBack func()) {
		if s.adjust(why, putBack) {
			s.hold(cause, why)
		}
	}
	if s.seen.known < needed {
		why := fmt.Sprintf("not lowered on %s of history, which is under %s", usage.Elapsed(s.seen.known), usage.Duration(needed))
		hold(ShortHistory, why, cpu)
		hold(ShortHistory, why, memory)
		// Any limit is lower than none.
		if was.MemoryLimit == 0 {
			hold(ShortHistory, why, func() { s.MemoryLimit = 0 })
		}
		if was.CPULimit == 0 {
			hold(ShortHistory, why, func() { s.CPULimit = 0 })
		}
	}
	if s.past.throttledAt > 0 {
		hold(HiddenDemand, "not lowered, since throttling hid some of its demand", cpu)
	}
	switch {
	case s.past.killed:
		hold(HiddenDemand, "not lowered, since it was OOM-killed", memory)
	case s.past.heapShare > 0 && was.MemoryLimit > 0:
		hold(HeapFromLimit, heapFollows, memory)
	case s.past.hidMemory:
		hold(HiddenDemand, "not lowered, since it was at its limit", memory)
	}
	if s.equal {
		s.CPURequest, s.MemoryRequest = max(s.CPURequest, s.CPULimit), max(s.MemoryRequest, s.MemoryLimit)
		s.why[cpuRequest] = s.why[cpuLimit]
	}
	if s.requestIsLimit() && (s.MemoryRequest == s.MemoryLimit || s.why[memoryRequest] == "") {
		s.why[memoryRequest] = s.why[memoryLimit]
	}
}
