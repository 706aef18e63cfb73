package sim

import (
	"slices"
	"time"

	"podfit/internal/engine"
	"podfit/internal/kubelet"
	"podfit/internal/usage"
)

// node is the kernel of one node. Its tasks' CPU lines are as of at, and nothing happens on it until next.
type node struct {
	*engine.Node
	pods     []*pod
	at, next time.Duration
	// alarmed says that an Alarm is out and the engine has not looked yet.
	alarmed bool
	changed bool
	place   int // in the queue

	cores, bestEffortShare float64
	// tiers and siblings are scratch space for sharing CPU.
	tiers    [3][]*kubelet.Claim
	groups   [3]kubelet.Claim
	siblings []*kubelet.Claim
}

func newNode(of *engine.Node, now time.Duration) *node {
	k := of.Kubelet
	return &node{Node: of, at: now, next: usage.Forever, cores: float64(k.CPU) / 1000, bestEffortShare: float64(k.Share(k.BestEffortTier()))}
}

// pod brings a pod up to the node's time, ahead of a change that makes it due for settling.
func (n *node) pod(of *engine.Pod) *pod {
	p := n.pods[slices.IndexFunc(n.pods, func(p *pod) bool { return p.Pod == of })]
	p.advance(n.at)
	p.next = n.at
	return p
}

// settle lets happen what is due, and finds the node's next event.
func (n *node) settle(changes []engine.Change) []engine.Change {
	for {
		o := outlook{now: n.at, next: usage.Forever}
		var memory, disk line
		for _, p := range n.pods {
			if p.next <= n.at {
				p.advance(n.at)
				changes = p.settle(changes)
			}
			behind := float64(n.at-p.at) * (1 / float64(time.Second))
			memory.add(line{p.memory.after(behind), p.memory.slope})
			disk.add(line{p.disk.after(behind), p.disk.slope})
			o.next, o.alarm = min(o.next, p.next), o.alarm || p.alarm
		}
		if limit := n.Kubelet.PodsMemory - n.Kubelet.HugePages; o.past(memory, limit) {
			if tasks := n.tasks(); len(tasks) > 0 {
				changes = append(changes, exhausted{engine.NodeScope, limit, memory.value, tasks}.kill())
				continue
			}
		}
		for i, used := range [...]line{memory, disk} {
			o.alarmPast(used, max(min(n.Monitors[i].HardLine, n.Monitors[i].SoftLine), 1))
		}
		if o.alarm && !n.alarmed {
			n.alarmed, changes = true, append(changes, engine.Change{Kind: engine.Alarm, Node: n.Node})
		}
		n.next = o.next
		return changes
	}
}

// tasks returns all of the node's tasks, brought up to its time.
func (n *node) tasks() (all []*task) {
	for _, p := range n.pods {
		p.advance(n.at)
		all = append(all, p.tasks...)
	}
	return all
}

// publish tells the engine what everything has used, and uses now.
func (n *node) publish() {
	n.share(0, nil)
	for _, p := range n.pods {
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
