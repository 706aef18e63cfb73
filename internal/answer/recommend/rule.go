package recommend

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/quantity"
	"podfit/internal/runtime/margin"
)

// Requests below these save no node, and leave a container first in line when one is short.
const (
	leastCPU    quantity.MilliCPU = 10
	leastMemory quantity.Bytes    = 32 << 20
)

// leastCPULimit is 10ms in each period, under which even an idle program stalls as it starts.
const leastCPULimit quantity.MilliCPU = 100

// method is one way to apply the policy.
type method struct {
	rung int
	// earlier learns from the earlier part of the history only.
	earlier bool
	bounds  *bounds
}

func (a *adviser) propose(m method) proposal {
	p := a.unchanged()
	for _, s := range a.subjects {
		if !a.scope.Shows(s.Ref) {
			continue
		}
		for _, c := range s.containers {
			p[c.index] = a.advise(c, m)
		}
		p.keepTargetsInRange(s)
		if why, refused := m.bounds.refused[s.Ref]; refused {
			p.revert(s, Refused, why)
		} else if !p.worthARollout(s) {
			p.revert(s, SmallChange, "too near today's values to be worth a rollout")
		}
	}
	return p
}

// revert keeps today's values for the containers that would change.
func (p proposal) revert(s *subject, hold Hold, why string) {
	for _, c := range s.containers {
		switch own := p[c.index]; {
		case own.heldWhy != "" && hold == SmallChange:
			p[c.index] = kept(c, own.held, own.heldWhy)
		case own.Values != c.today || own.held == "":
			p[c.index] = kept(c, hold, why)
		}
	}
}

func kept(c *container, hold Hold, why string) advice {
	return advice{Values: c.today, note: "kept: " + why, held: hold}
}

// worthARollout is false if all that would change is that limits come down, which frees no room.
func (p proposal) worthARollout(s *subject) bool {
	return slices.ContainsFunc(s.containers, func(c *container) bool {
		was, now := c.today, p.values(c)
		return now.CPURequest != was.CPURequest || now.MemoryRequest != was.MemoryRequest || now.CPULimit > was.CPULimit || now.MemoryLimit > was.MemoryLimit
	})
}

// sizing is one container's values in the making.
type sizing struct {
	advice
	*adviser
	c     *container
	seen  *stats
	past  past
	rung  int
	equal bool
	// headroom scales the part of a limit that is above the peak.
	headroom float64
	// heapNeeds is the least memory limit that its heap allows.
	heapNeeds quantity.Bytes
}

func (a *adviser) advise(c *container, m method) advice {
	seen, needed := c.whole, a.MinHistory
	if m.earlier {
		seen, needed = c.earlier, needed*2/3-a.grid.step
	}
	if seen == nil {
		return kept(c, NoHistory, "it has no history")
	}
	s := &sizing{
		advice: advice{Values: c.today}, adviser: a, c: c, seen: seen, past: a.pastOf(c, seen.span), rung: m.rung,
		equal:    a.keepsEqual(c.of),
		headroom: m.bounds.headroom(c.of.Ref.Namespace),
	}
	if s.equal && a.Policy == Balanced {
		s.note = "it stays Guaranteed"
	}
	if s.past.hasCPU {
		s.sizeCPU()
	}
	if s.past.hasMemory {
		s.sizeMemory()
	}
	s.holdBack(needed)
	s.adjust("near enough as it is", s.leaveSmallChanges)
	s.adjust("no lower than the request", s.raiseLimitsToRequests)
	s.keepForAutoscaler()
	s.keepInRange()
	why := c.of.fixed
	if c.injected {
		why = "a webhook adds it to the pods"
	}
	if why != "" {
		return kept(c, NotEditable, fmt.Sprintf("%s; its history calls for requests of cpu %s and memory %s, and a memory limit of %s",
			why, s.CPURequest, s.MemoryRequest, s.MemoryLimit))
	}
	return s.advice
}

// keepsEqual reports whether a subject's requests are to equal its limits.
func (a *adviser) keepsEqual(s *subject) bool {
	return a.Policy == Guaranteed || a.Policy == Balanced && s.shape.QOS == corev1.PodQOSGuaranteed
}

func (s *sizing) sizeCPU() {
	seen, was := s.seen, s.c.today
	limit := margin.CPULimit(max(seen.cpuPeak, s.past.throttledAt, leastCPULimit/2), s.past.bursts)
	limit = within(limit, seen.cpuPeak, was.CPULimit, s.fleet.largest.CPU, s.headroom, margin.RoundCPU)
	throttles := s.past.throttles || was.CPULimit > 0 && float64(seen.cpuPeak) > 0.9*float64(was.CPULimit)
	switch {
	case s.equal && was.CPULimit > 0 && !throttles && limit > was.CPULimit:
		s.CPURequest = was.CPULimit
		s.say(cpuLimit, "enough as it is for the peak of %s", seen.cpuPeak)
	case s.equal:
		// Whole CPUs may be its own, under the static CPU manager.
		if whole := was.CPULimit%1000 == 0 && (was.CPULimit > 1000 || s.today.Kubelet.StaticCPUs); whole {
			limit = (limit + 999) / 1000 * 1000
		}
		s.CPURequest, s.CPULimit = limit, limit
		s.say(cpuLimit, "%s", s.whyCPULimit())
	case s.Policy == KRR:
		s.CPURequest = max(seen.cpu95, leastCPU)
		s.say(cpuRequest, "the 95th percentile, %s", seen.cpu95)
	default:
		s.CPURequest = margin.RoundCPU(max(seen.cpu[s.rung], leastCPU))
		s.say(cpuRequest, "%s, %s%s", percentile(rungs[s.rung].cpu), seen.cpu[s.rung], atLeast(seen.cpu[s.rung], leastCPU))
	}
	if !s.equal && throttles && limit > was.CPULimit {
		s.CPULimit = limit
		s.say(cpuLimit, "%s", s.whyCPULimit())
	}
}

func (s *sizing) whyCPULimit() string {
	switch {
	case s.past.bursts+s.past.bursts/2 > 2*max(s.seen.cpuPeak, s.past.throttledAt):
		return fmt.Sprintf("1.5 times the %s that its bursts need", s.past.bursts)
	case s.past.throttledAt > s.seen.cpuPeak:
		return fmt.Sprintf("twice the limit of %s that throttled it", s.past.throttledAt)
	}
	return fmt.Sprintf("twice the peak of %s%s", s.seen.cpuPeak, atLeast(2*s.seen.cpuPeak, leastCPULimit))
}

// equalFactor is how many times its peak a container's memory is if the limit is also the request, and so takes room.
const equalFactor = 1.5

func (s *sizing) sizeMemory() {
	seen := s.seen
	peak := max(seen.memoryPeak, s.past.memoryHit)
	ofPeak := "the peak of " + peak.Beside(0)
	if peak > seen.memoryPeak {
		ofPeak = fmt.Sprintf("the limit of %s that it reached", peak)
	}
	switch {
	case s.equal:
		s.MemoryLimit = margin.RoundMemory(max(quantity.Bytes(equalFactor*float64(peak)), leastMemory))
		s.say(memoryLimit, "%g times %s", equalFactor, ofPeak)
	case s.Policy == KRR:
		s.MemoryLimit = krrMemory(peak)
		s.say(memoryLimit, "15%% above %s, and at least 100Mi", ofPeak)
	default:
		s.MemoryRequest = margin.RoundMemory(max(seen.memory[s.rung], leastMemory))
		s.MemoryLimit = margin.MemoryLimit(peak, seen.memoryMedian)
		s.say(memoryRequest, "%s, %s%s", percentile(rungs[s.rung].memory), seen.memory[s.rung].Beside(0), atLeast(seen.memory[s.rung], leastMemory))
		s.say(memoryLimit, "%g times %s, plus %s", margin.Factor(peak, seen.memoryMedian), ofPeak, margin.Slack)
	}
	if cut := within(s.MemoryLimit, peak, s.c.today.MemoryLimit, s.fleet.largest.Memory, s.headroom, margin.RoundMemory); cut < s.MemoryLimit {
		s.MemoryLimit = cut
		s.say(memoryLimit, "as far above %s as the nodes and the namespace allow", ofPeak)
	}
	s.fitHeap(peak)
	if s.requestIsLimit() {
		s.MemoryRequest = s.MemoryLimit
	}
}

func atLeast[T ~int64](value, least T) string {
	if value < least {
		return fmt.Sprintf(", but at least %v", least)
	}
	return ""
}

func (s *sizing) requestIsLimit() bool { return s.equal || s.Policy == KRR }

// within scales the part of a limit that is above the peak, though not to below today's, and keeps it to what a node has if the peak fits there.
func within[T ~int64](limit, peak, today, node T, headroom float64, round func(T) T) T {
	if headroom < 1 {
		limit = min(limit, max(round(peak+max(T(headroom*float64(limit-peak)), peak/10)), today))
	}
	if peak < node {
		limit = min(limit, node)
	}
	return limit
}

// leaveSmallChanges keeps each of today's values that is near the new one.
func (s *sizing) leaveSmallChanges() {
	was := s.c.today
	if near(s.CPURequest, was.CPURequest, leastCPU) && (!s.equal || was.CPULimit == was.CPURequest && !s.past.throttles) {
		s.CPURequest = was.CPURequest
		if s.equal {
			s.CPULimit = was.CPULimit
		}
	}
	// A limit that is a little low, or up to twice as high, does its job.
	limitDoes := float64(was.MemoryLimit) >= 0.8*float64(s.MemoryLimit) && was.MemoryLimit > max(s.seen.memoryPeak, s.past.memoryHit)
	switch {
	case s.requestIsLimit():
		if limitDoes && was.MemoryRequest == was.MemoryLimit && (was.MemoryLimit < s.MemoryLimit || near(s.MemoryLimit, was.MemoryLimit, leastMemory/2)) {
			s.MemoryRequest, s.MemoryLimit = was.MemoryRequest, was.MemoryLimit
		}
	default:
		if near(s.MemoryRequest, was.MemoryRequest, leastMemory/2) {
			s.MemoryRequest = was.MemoryRequest
		}
		if limitDoes && was.MemoryLimit <= 2*s.MemoryLimit {
			s.MemoryLimit = was.MemoryLimit
		}
	}
}

// near is within a tenth, or within least.
func near[T ~int64](now, was, least T) bool {
	return was > 0 && max(now-was, was-now) <= max(was/10, least)
}

func krrMemory(peak quantity.Bytes) quantity.Bytes {
	return quantity.Bytes(max(math.Ceil(1.15*float64(peak)/mebibyte), 100)) * mebibyte
}

// krr is that rule as it is, learnt from the earlier part: the 95th percentile of CPU with no limit, and the memory peak plus 15%.
func (a *adviser) krr() proposal {
	p := a.unchanged()
	for i, c := range a.containers {
		if c.earlier == nil || c.of.fixed != "" || c.injected || !a.scope.Shows(c.of.Ref) {
			continue
		}
		memory := krrMemory(c.earlier.memoryPeak)
		s := &sizing{adviser: a, c: c, seen: c.earlier, advice: advice{Values: Values{max(c.earlier.cpu95, leastCPU), 0, memory, memory}}}
		s.keepInRange()
		p[i] = s.advice
	}
	return p
}
