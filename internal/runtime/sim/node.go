package sim

import (
	"slices"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// node is the kernel of one node. Nothing happens on it from at until next.
type node struct {
	at, next time.Duration
	// wake is next or, for a calm node, later. Before watchedUntil, it is not expected to be calm, and before calmUntil it is.
	wake, watchedUntil, calmUntil time.Duration
	// cpuSums are taken when the node is settled, and are stale while it is changed.
	cpuSums
	cores   float64
	changed bool
	// memory sums the pods' as of settled.
	memory  line
	settled time.Duration
	// static says that the static CPU manager is on.
	static bool
	// alarming says that something is over its line, and alarmed that an Alarm is out and the engine has not looked yet.
	alarming, alarmed bool
	// shared is the time for which a probe last had the CPU shared, or -1.
	shared time.Duration
	// version rises whenever a claim on the CPUs may have changed.
	version int
	place   int // in the queue
	// fetched only keeps the compiler from dropping fetch.
	fetched int

	*engine.Node
	// hosted has the pod of each slot.
	hosted  []*engine.Pod
	slots   []slot
	runners []runner

	burstableShare, bestEffortShare float64
	// tiers has the claims inside each of groups.
	tiers  [3][]*kubelet.Claim
	groups [3]kubelet.Claim
	// siblings and bursts are scratch space.
	siblings []*kubelet.Claim
	bursts   []burst
}

// cpuSums sum up some slots.
type cpuSums struct {
	// demand is the tasks' CPU as of the node's time, and swing the sizes of their slopes.
	demand        line
	swing, sprint float64
	podQuotas     bool
}

// add takes a slot that is some seconds behind.
func (c *cpuSums) add(s *slot, behind float64) {
	c.demand.add(line{s.demand.after(behind), s.demand.slope})
	if c.swing, c.podQuotas = c.swing+s.swing, c.podQuotas || s.mayPassQuota; s.sprint > c.sprint {
		c.sprint = s.sprint
	}
}

func newNode(of *engine.Node, now time.Duration) *node {
	k := of.Kubelet
	n := &node{
		Node: of, at: now, next: usage.Forever, wake: usage.Forever, shared: -1, burstableShare: float64(k.Share(of.Burstable)),
		cores: float64(k.CPU) / 1000, static: k.StaticCPUs, bestEffortShare: float64(k.Share(k.BestEffortTier())),
	}
	n.setPods(nil, 0)
	return n
}

func (n *node) index(of *engine.Pod) int { return slices.Index(n.hosted, of) }

func (n *node) find(of *engine.Pod) *pod { return n.slots[n.index(of)].pod }

// pod brings a pod up to the node's time, ahead of a change that makes it due for settling.
func (n *node) pod(of *engine.Pod) *pod {
	p := n.find(of)
	p.advance(n.at)
	p.next = n.at
	return p
}

// sum adds up the settled pods. It keeps their CPU, and returns their memory and files.
func (n *node) sum(o *outlook) (memory, disk line) {
	var sums cpuSums
	for i := range n.slots {
		s := &n.slots[i]
		behind := inSeconds(n.at - s.at)
		memory.add(line{s.memory.after(behind), s.memory.slope})
		disk.add(line{s.disk.after(behind), s.disk.slope})
		sums.add(s, behind)
		o.next, o.alarm = min(o.next, s.next), o.alarm || s.alarm
	}
	n.cpuSums, n.shared = sums, -1
	return memory, disk
}

// settle lets happen what is due, and finds the node's next event.
func (n *node) settle(changes []engine.Change) []engine.Change {
	n.notePeak() // where the lines so far end
	for {
		for i := range n.slots {
			if s := &n.slots[i]; s.next <= n.at {
				s.pod.advance(n.at)
				changes = s.pod.settle(changes)
			}
		}
		o := outlook{now: n.at, next: usage.Forever}
		memory, disk := n.sum(&o)
		if limit := n.memoryLimit(); o.past(memory, limit) {
			if tasks := n.tasks(); len(tasks) > 0 {
				changes = append(changes, exhausted{engine.NodeScope, limit, memory.value, tasks}.kill())
				continue
			}
		}
		for i, used := range [...]line{memory, disk} {
			o.alarmPast(used, n.alarmLine(i))
		}
		if o.alarm && !n.alarmed {
			n.alarmed, changes = true, append(changes, engine.Change{Kind: engine.Alarm, Node: n.Node})
		}
		n.next, n.alarming = o.next, o.alarm
		n.memory, n.settled = memory, n.at
		n.notePeak()
		return changes
	}
}

// notePeak tells the engine what is used now. Use is linear between events, so its peaks are at them.
func (n *node) notePeak() {
	cores := min(n.demand.value, n.cores)
	if n.podQuotas || n.static { // some of the demand may go unmet on an idle node
		cores = 0
	}
	n.NotePeak(cores, min(toBytes(n.memory.after(inSeconds(n.at-n.settled))), n.memoryLimit()))
}

func (n *node) memoryLimit() quantity.Bytes { return n.Kubelet.PodsMemory - n.Kubelet.HugePages }

// alarmLine is the use past which one of the kubelet's monitors must look.
func (n *node) alarmLine(monitor int) quantity.Bytes {
	return max(min(n.Monitors[monitor].HardLine, n.Monitors[monitor].SoftLine), 1)
}

// tasks returns all of the node's tasks, brought up to its time.
func (n *node) tasks() (all []*task) {
	for i := range n.slots {
		p := n.slots[i].pod
		p.advance(n.at)
		all = append(all, p.tasks...)
	}
	return all
}

// publish tells the engine what everything has used, and uses now.
func (n *node) publish() {
	n.share(n.at, nil)
	for i := range n.slots {
		p := n.slots[i].pod
		p.advance(n.at)
		p.Memory = p.memory.bytes()
		for dir := range p.EmptyDirUse {
			p.EmptyDirUse[dir] = p.emptyDir(dir).bytes()
		}
		for _, t := range p.tasks {
			t.Now = engine.Gauge{Cores: t.claim.Got, Memory: t.memory.bytes(), Storage: t.storage.bytes()}
		}
	}
}
