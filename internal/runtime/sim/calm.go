package sim

import (
	"slices"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// A node is calm for as long as nothing on it can end or pass a limit. The engine has nothing to learn from it,
// so it may fall behind the clock and take its events in one go. Those of one node then find it in the CPU's cache.

// lookAhead is how many of a task's memory points are searched for its peak at a time.
const lookAhead = 512

// peak is the most memory that a task has before some time.
type peak struct {
	memory quantity.Bytes
	until  time.Duration
	// renewAt is the number of points left at which it is worth looking further.
	renewAt int
}

func (t *task) lookAhead() {
	points := t.ahead.memory.points
	if t.peak.until != 0 && len(points) > t.peak.renewAt {
		return
	}
	t.peak = peak{until: usage.Forever, renewAt: -1}
	if len(points) > lookAhead {
		t.peak = peak{until: t.origin + points[:lookAhead].End(), renewAt: len(points) - lookAhead/2}
	}
	t.peak.memory = quantity.Bytes(points[:min(len(points), lookAhead)].Peak())
}

// calm reports whether a settled node is sure to have no change to report before until. If not, that is when to ask again.
func (n *node) calm() (until time.Duration, calm bool) {
	within := func(memory, limit quantity.Bytes) bool { return limit == 0 || memory < limit }
	var onNode quantity.Bytes
	until, calm = usage.Forever, !n.alarming
	for i := range n.slots {
		p := n.slots[i].pod
		var inPod quantity.Bytes
		for _, t := range p.tasks {
			t.lookAhead()
			until, inPod = min(until, t.peak.until, t.exitAt), inPod+t.peak.memory
			calm = calm && within(t.peak.memory, t.Cgroup.Memory) && len(t.files) == 0 && len(t.ahead.storage.points) <= 1
		}
		onNode = min(onNode+inPod, quantity.Ceiling)
		calm = calm && within(inPod, p.Cgroup.Memory) && !slices.ContainsFunc(p.leftIn, func(size float64) bool { return size > 0 })
	}
	return until, calm && within(onNode, n.memoryLimit()) && within(onNode, n.alarmLine(0))
}

// catchUp takes the node's events up to a time.
func (n *node) catchUp(to time.Duration, changes []engine.Change) []engine.Change {
	if !n.changed && n.next < to {
		n.fetch(to)
	}
	for !n.changed && n.next <= to {
		if n.advance(n.next); n.at < n.calmUntil {
			n.drift()
		} else {
			changes = n.settle(changes)
		}
	}
	return changes
}

// fetch reads the points that the tasks are about to go through. The CPU then waits for many at once, not for each in turn.
func (n *node) fetch(to time.Duration) {
	for i := range n.runners {
		t := n.runners[i].task
		n.fetched += pointsBefore(t.ahead.cpu.points, to-t.origin) + pointsBefore(t.ahead.memory.points, to-t.origin)
	}
}

// pointsBefore is right to within a cache line.
func pointsBefore[T usage.Amount](points usage.Series[T], at time.Duration) (count int) {
	for count < len(points) && time.Duration(points[count].At) < at {
		count += 4
	}
	return count
}

// drift is settle for a calm node, whose lines only turn.
func (n *node) drift() {
	n.notePeak()
	var memory line
	sums, next := cpuSums{}, usage.Forever
	for i := range n.slots {
		s := &n.slots[i]
		if s.next <= n.at {
			s.pod.drift(n.at)
		}
		behind := inSeconds(n.at - s.at)
		memory.add(line{s.memory.after(behind), s.memory.slope})
		sums.add(s, behind)
		next = min(next, s.next)
	}
	n.cpuSums, n.shared, n.memory, n.settled, n.next = sums, -1, memory, n.at, next
	n.notePeak()
}

// drift turns only the lines that are due, and leaves what was used in the meters.
func (p *pod) drift(to time.Duration) {
	if p.recordsEach {
		p.advance(to)
	}
	seconds, turned := inSeconds(to-p.at), false
	p.at, p.unrecorded = to, p.unrecorded || seconds > 0
	p.memory, p.next = line{}, usage.Forever
	for _, t := range p.tasks {
		if t.hold(seconds); t.cpuUntil <= to {
			t.catchUp(to)
			t.readCPU(to)
			turned = true
		}
		if t.bytesUntil <= to {
			t.readBytes(to)
		}
		p.next = min(p.next, t.until, t.exitAt)
		p.memory.add(t.memory)
	}
	if !turned {
		p.demand.move(seconds)
		p.mayPassQuota = p.overQuota(p.at) || p.overQuota(p.next)
		return
	}
	for _, t := range p.tasks {
		t.catchUp(to)
	}
	p.sumCPU()
}

// sleep works out when the clock must next stop for the node.
func (n *node) sleep(now time.Duration) {
	n.wake = n.next
	if now >= n.watchedUntil {
		if until, calm := n.calm(); calm {
			n.wake, n.calmUntil = max(n.next, until), until
		} else {
			n.watchedUntil = until
		}
	}
}
