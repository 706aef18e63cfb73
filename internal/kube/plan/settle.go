package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// Settle lets the controllers and the scheduler act until nothing more changes:
// existing pods first, then DaemonSets, then by priority, then in input order.
// Call it again after any change to the cluster.
func (p *Plan) Settle() {
	q := &p.queue
	if p.Options.Progress != nil {
		q.expected = len(p.Cluster.Pods) + len(p.Uncreated)
		for _, w := range p.Workloads.All {
			q.expected += max(w.Replicas-len(w.Pods), 0)
		}
	}
	reconciled := map[*workload.Workload]bool{}
	for q.tasks = p.gather(); len(q.tasks) > 0; q.tasks = p.gather() {
		for len(q.tasks) > 0 {
			t := q.tasks[len(q.tasks)-1]
			q.tasks = q.tasks[:len(q.tasks)-1]
			switch {
			case t.workload != nil:
				p.reconcile(t.workload)
				reconciled[t.workload] = true
			case t.written != nil:
				p.try(p.CreateWritten(t.written))
			default:
				p.try(t.pod)
			}
		}
	}
	q.tasks = nil
	for _, w := range slices.SortedFunc(maps.Keys(reconciled), func(a, b *workload.Workload) int { return a.Order - b.Order }) {
		p.listUnmade(w)
	}
	p.explainPending()
}

func (p *Plan) reconcile(w *workload.Workload) {
	q := &p.queue
	was, wasBlocked := q.blocked[w]
	wasSteady := q.steady[w]
	p.Cluster.OnUndo(func() {
		q.steady[w] = wasSteady
		if delete(q.blocked, w); wasBlocked {
			q.blocked[w] = was
		}
		q.markDirty(w)
	})
	delete(q.dirty, w)
	delete(q.blocked, w)
	actions := &instant{Plan: p}
	for _, pod := range w.Pods {
		if pod.Unmade && pod.Status != cluster.Absent {
			actions.Delete(pod)
		}
	}
	q.busy = w
	w.Reconcile(p.Cluster, actions)
	if q.busy = nil; actions.refusal != nil {
		q.blocked[w] = refused{actions.refusal, q.now}
	}
	q.steady[w] = actions.refusal == nil && w.Ref.Kind != workload.StatefulSet && w.Ref.Kind != workload.DaemonSet && w.Outdated() == 0
}

// try schedules a pod if it is Pending, and notes when it failed.
func (p *Plan) try(pod *cluster.Pod) {
	q := &p.queue
	if report := p.Options.Progress; report != nil && pod.Seq%1024 == 0 {
		report(min(pod.Seq, q.expected), q.expected)
	}
	if pod.Status != cluster.Pending {
		return
	}
	alike := pod.Pin == nil && pod.Nominated == nil && pod.Direct == "" && pod.Input == nil
	if (!alike || q.lastMiss != miss{pod.Shape, q.now}) && !pod.Terminating && p.Place(pod, !p.NoPreemption) {
		return
	}
	if pod.Status == cluster.Pending {
		if q.pending[pod] = q.now; alike {
			q.lastMiss = miss{pod.Shape, q.now}
		}
	}
}

// listUnmade adds a stand-in for each pod that a workload wants and could not create, so that the answer lists it.
func (p *Plan) listUnmade(w *workload.Workload) {
	if w.Current.Template == nil {
		return
	}
	shape, _ := p.ShapeOf(w)
	add := func(slot workload.Slot, state func(name string) cluster.State) {
		pod := p.newPod(w, slot, shape)
		pod.Unmade = true
		p.Cluster.Add(pod, state(pod.Name))
	}
	if w.Invalid != nil {
		add(workload.Slot{Name: w.Ref.Name}, func(name string) cluster.State { return rejected(w.Invalid, w.GroupKind(), name) })
	}
	refusal := p.queue.blocked[w].refusal
	if refusal == nil && w.Ref.Kind != workload.StatefulSet {
		return
	}
	slots, blocker := w.Missing(p.Cluster)
	if refusal != nil && len(slots) == 0 {
		slots = []workload.Slot{{}} // a rollout's surge pod
	}
	for _, slot := range slots {
		if refusal != nil {
			add(slot, func(name string) cluster.State { return rejected(refusal, "Pod", name) })
		} else if blocker != nil {
			add(slot, func(string) cluster.State {
				return cluster.State{Status: cluster.Pending, Message: fmt.Sprintf("StatefulSet %s is waiting for Pod %s to be Running and Ready", w.Ref.Name, blocker.Name)}
			})
		}
	}
}

// explainPending gives each Pending pod the message that it would have after its last retry.
func (p *Plan) explainPending() {
	type alike struct {
		shape          *cluster.Shape
		pin, nominated *cluster.Node
		direct         string
		fromCluster    bool
	}
	messages := map[alike]string{}
	// Pods of one priority share the scheduler's sums of what preemption would leave.
	for _, pod := range slices.SortedFunc(maps.Keys(p.queue.pending), func(a, b *cluster.Pod) int {
		return cmp.Or(cmp.Compare(b.Shape.Priority, a.Shape.Priority), a.Seq-b.Seq)
	}) {
		key := alike{pod.Shape, pod.Pin, pod.Nominated, pod.Direct, pod.Input != nil && pod.Input.FromCluster}
		message, ok := messages[key]
		if !ok {
			message = p.Diagnose(pod).Message
			messages[key] = message
		}
		if s := pod.State; s.Message != message {
			s.Message = message
			p.Cluster.Set(pod, s)
		}
	}
}
