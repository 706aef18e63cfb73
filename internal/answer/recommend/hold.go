package recommend

import (
	"cmp"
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
		from, to := a.grid.times(within)
		if !u.OnRunClock() {
			from, to = 0, usage.MaxDuration
		}
		p.hasCPU, p.hasMemory = p.hasCPU || len(u.CPU) > 0 || u.Burst != nil, p.hasMemory || len(u.Memory) > 0
		p.bursts = max(p.bursts, margin.Bursts(u, a.today.Kubelet.ContainerCgroup(c.of.shape, c.spec).Period))
		// Throttling for less of the time than this leaves the percentiles as they are.
		noticeable := func(t usage.Past) bool {
			return t.Spans > 0 && float64(t.Time) >= margin.Noticeable*float64(min(to, u.End())-from)
		}
		if all := u.Past(usage.Throttled, from, to, 0); noticeable(all) {
			p.throttledAt = max(p.throttledAt, cmp.Or(quantity.MilliCPU(all.CPULimit), c.today.CPULimit))
		}
		if limit := c.today.CPULimit; limit > 0 {
			p.throttles = p.throttles || noticeable(u.Past(usage.Throttled, from, to, int64(limit))) ||
				u.Burst != nil && p.bursts > limit || u.ThrottledUnder(usage.MilliCPU(limit)) >= margin.Noticeable
		}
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

// heapRoom is how many times its heap a program takes with its stacks, code and buffers.
const heapRoom = 4.0 / 3

// fitHeap keeps the memory limit true to a heap whose size is set, or follows from the limit.
func (s *sizing) fitHeap(peak quantity.Bytes) {
	was := s.c.today
	for _, setting := range settings.Read(s.c.spec) {
		need := margin.RoundMemory(quantity.Bytes(heapRoom * float64(setting.Heap(0))))
		if need > s.MemoryLimit {
			s.MemoryLimit = need
			s.say("the limit is raised to leave room for %s", setting)
		}
	}
	switch {
	case s.past.heapShare <= 0:
	case was.MemoryLimit == 0:
		// Its heap is sized from the node today, and must hold as much under a limit.
		s.MemoryLimit = max(s.MemoryLimit, margin.RoundMemory(quantity.Bytes(float64(peak)/max(s.past.heapShare, 0.1))))
		s.say("its heap will be sized from the new limit, which leaves it room for the peak")
	case !s.past.killed:
		// A higher limit would only grow the heap.
		s.MemoryLimit = was.MemoryLimit
	}
}

// holdBack puts back what the history gives no ground to lower.
func (s *sizing) holdBack(needed time.Duration) {
	was := s.c.today
	hold := func(cause Hold, cpu, memory bool, format string, args ...any) {
		if cpu {
			s.CPURequest, s.CPULimit = max(s.CPURequest, was.CPURequest), max(s.CPULimit, was.CPULimit)
		}
		if memory {
			s.MemoryRequest, s.MemoryLimit = max(s.MemoryRequest, was.MemoryRequest), max(s.MemoryLimit, was.MemoryLimit)
		}
		s.held = cmp.Or(s.held, cause)
		s.say(format, args...)
	}
	if s.seen.known < needed {
		hold(ShortHistory, true, true, "nothing is lowered: it has %s of history, and %s are needed", usage.Elapsed(s.seen.known), usage.Duration(needed))
	}
	if s.past.throttledAt > 0 {
		hold(HiddenDemand, true, false, "cpu is not lowered: throttling hid some of its demand")
	}
	switch {
	case s.past.killed:
		hold(HiddenDemand, false, true, "memory is not lowered: it was OOM-killed")
	case s.past.heapShare > 0 && was.MemoryLimit > 0:
		hold(HeapFromLimit, false, true, "memory is not lowered, and the limit stays: its heap is sized from the limit")
	case s.past.hidMemory:
		hold(HiddenDemand, false, true, "memory is not lowered: it was at its limit")
	}
	if s.equal {
		s.CPURequest, s.MemoryRequest = max(s.CPURequest, s.CPULimit), max(s.MemoryRequest, s.MemoryLimit)
	}
}
