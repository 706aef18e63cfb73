package workload

import (
	"container/heap"
	"slices"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
)

// replicaSet is one revision of a Deployment, and how many pods it is asked to have.
type replicaSet struct {
	*Revision
	replicas int
}

// family is the ReplicaSets of one workload during one Reconcile, with their pods counted.
type family struct {
	w       *Workload
	a       Actions
	members []*member
	// onNode counts the live pods of all the members. It is nil until one has to be chosen for deletion.
	onNode map[*cluster.Node]int
	// refusal is why there is no member for the current template, or nil.
	refusal *diag.Refusal
}

// member is a ReplicaSet with its live pods.
type member struct {
	replicaSet
	pods, ready int
	// leavers is nil until a pod has to be chosen for deletion.
	leavers *leavers
}

// recount finds each live pod's member. A workload with no revisions has one member, for all its pods.
func (f *family) recount() {
	f.onNode = nil
	for _, m := range f.members {
		m.pods, m.ready, m.leavers = 0, 0, nil
	}
	for _, p := range f.w.Pods {
		if m := f.memberOf(p); m != nil {
			m.add(p, 1)
		}
	}
}

func (f *family) memberOf(p *cluster.Pod) *member {
	if !IsLive(p) {
		return nil
	}
	for _, m := range f.members {
		if m.Revision == nil || m.Name == p.Revision {
			return m
		}
	}
	return nil
}

func (m *member) add(p *cluster.Pod, n int) {
	if m.pods += n; p.Ready {
		m.ready += n
	}
}

// reconcileReplicas is for a workload that never replaces a pod for its template.
func (w *Workload) reconcileReplicas(a Actions) {
	f := &family{w: w, a: a, members: []*member{{replicaSet: replicaSet{replicas: w.Replicas}}}}
	f.recount()
	f.manage()
}

// manage deletes and creates pods until each member has its count, or is refused one. It reports whether any came or went.
// Upstream: manageReplicas in the ReplicaSet controller.
func (f *family) manage() (moved bool) {
	for _, m := range f.members {
		if m.pods > m.replicas {
			f.shrink(m)
			moved = true
		}
	}
	for _, m := range f.members {
		for m.pods < m.replicas && f.grow(m) {
			moved = true
		}
	}
	return moved
}

func (f *family) grow(m *member) bool {
	var slot Slot
	if m.Revision != nil && m.Name != f.w.Current.Name {
		slot.Revision = m.Revision
	}
	p := f.a.Create(f.w, slot)
	if p == nil {
		return false
	}
	m.add(p, 1)
	m.leavers = nil
	f.moved(p.Host(), 1)
	if slices.ContainsFunc(p.Preempted, func(victim *cluster.Pod) bool { return victim.Owner == p.Owner }) {
		f.recount()
	}
	return true
}

// shrink chooses all the pods to delete before it deletes any, as the controller ranks them once.
func (f *family) shrink(m *member) {
	if m.leavers == nil {
		m.leavers = f.rank(m)
	}
	chosen := make([]*cluster.Pod, m.pods-m.replicas)
	for i := range chosen {
		chosen[i] = m.leavers.next()
	}
	for _, p := range chosen {
		m.add(p, -1)
		f.moved(p.Host(), -1)
		f.a.Delete(p)
	}
}

// moved keeps the ranking in step with a pod that has come to a node or left it.
func (f *family) moved(n *cluster.Node, by int) {
	if f.onNode == nil {
		return
	}
	f.onNode[n] += by
	for _, m := range f.members {
		if m.leavers != nil {
			m.leavers.reorder(n)
		}
	}
}

func (f *family) rank(m *member) *leavers {
	counted := f.onNode != nil
	if !counted {
		f.onNode = map[*cluster.Node]int{}
	}
	l := &leavers{onNode: f.onNode, byNode: map[*cluster.Node]*nodeQueue{}}
	for _, p := range f.w.Pods {
		of := f.memberOf(p)
		if of != nil && !counted {
			f.onNode[p.Host()]++
		}
		if of == m {
			l.add(p)
		}
	}
	for _, q := range l.queues {
		slices.SortFunc(q.pods, l.compare)
	}
	heap.Init(l)
	return l
}
