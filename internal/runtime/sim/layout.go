package sim

import (
	"slices"
	"time"

	"podfit/internal/kube/kubelet"
)

// slot is what a node reads of a pod at every step. A node keeps them side by
// side, in the same order as their runners: chasing pointers to each pod and
// task would take most of a large run's time.
type slot struct {
	// at is the time of the pod's lines, and next when it must be settled again.
	at, next time.Duration
	// memory, disk and demand are sums over the pod. Swing sums the sizes of its tasks' slopes, in cores a second.
	memory, disk, demand line
	swing                float64
	// sprint is the most cores that a burst of one of its tasks runs on.
	sprint float64
	// alarm says that it is over a storage limit, and mayPassQuota that its tasks may together want more than quota before next.
	alarm, mayPassQuota bool

	tier     tier
	quota    float64 // in cores
	podClaim kubelet.Claim
	runners  []runner
	pod      *pod
}

func (s *slot) overQuota(at time.Duration) bool {
	return s.demand.after(inSeconds(at-s.at)) > s.quota+slack
}

// setPods replaces the slots, of which the first few are as they were.
func (n *node) setPods(slots []slot, kept int) {
	if cap(slots) != cap(n.slots) {
		kept = 0
	}
	n.slots = slots
	n.version++
	n.tiers = [3][]*kubelet.Claim{n.tiers[0][:0], n.tiers[1][:0], n.tiers[2][:0]}
	for i := range slots {
		s := &slots[i]
		if n.tiers[s.tier] = append(n.tiers[s.tier], &s.podClaim); i >= kept {
			s.pod.slot = s
		}
	}
	n.tiers[kubepods] = append(n.tiers[kubepods], &n.groups[burstable], &n.groups[bestEffort])
}

// addTask puts a task after the others of its pod.
func (p *pod) addTask(t *task, r runner) {
	at := p.firstRunner() + len(p.tasks)
	p.tasks, r.task = append(p.tasks, t), t
	p.setRunners(slices.Insert(p.node.runners, at, r), at)
}

func (p *pod) removeTask(t *task) {
	i := slices.Index(p.tasks, t)
	at := p.firstRunner() + i
	p.tasks, t.runner = slices.Delete(p.tasks, i, i+1), nil
	p.setRunners(slices.Delete(p.node.runners, at, at+1), at)
}

func (p *pod) firstRunner() (index int) {
	for i := 0; p.node.slots[i].pod != p; i++ {
		index += len(p.node.slots[i].runners)
	}
	return index
}

// setRunners replaces the node's runners after a change to the pod's tasks. The first few are as they were.
func (p *pod) setRunners(runners []runner, kept int) {
	n := p.node
	if cap(runners) != cap(n.runners) {
		kept = 0
	}
	n.runners, n.shared = runners, -1
	n.version++
	for i := kept; i < len(runners); i++ {
		runners[i].task.runner = &runners[i]
	}
	for i := range n.slots {
		s := &n.slots[i]
		count := len(s.runners)
		if s.pod == p {
			count = len(p.tasks)
		}
		s.runners, runners = runners[:count], runners[count:]
	}
}
