package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"podfit/internal/kube/cluster"
	"podfit/internal/kube/schedule"
	"podfit/internal/kube/workload"
)

// Conclude does after a run through time what Settle does last: it lists the
// pods that workloads want and could not create, and says why each Pending pod waits.
func (p *Plan) Conclude() { p.conclude(p.Workloads.All) }

func (p *Plan) conclude(changed []*workload.Workload) {
	for _, w := range changed {
		p.listUnmade(w)
	}
	if !p.NoMessages {
		p.explainPending()
	}
}

// listUnmade adds a stand-in for each pod that a workload wants and could not create, so that the answer lists it.
func (p *Plan) listUnmade(w *workload.Workload) {
	if w.Current.Template == nil || p.Held(w) {
		return
	}
	add := func(slot workload.Slot, state func(name string) cluster.State) {
		shape, _ := p.ShapeOf(w)
		pod := p.newPod(w, slot, shape)
		pod.Unmade = true
		p.Cluster.Add(pod, state(pod.Name))
	}
	if w.Refusal != nil {
		add(workload.Slot{Name: w.Ref.Name}, func(name string) cluster.State { return rejected(w.Refusal, w.GroupKind(), name) })
	}
	refusal := p.queue.blocked[w].refusal
	if refusal == nil && w.Kind != workload.StatefulSet {
		return
	}
	slots, blocker := w.Missing(p.Cluster)
	if refusal != nil && len(slots) == 0 && w.Kind == workload.DaemonSet && w.Outdated() > 0 {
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
		stored         bool
		claims         schedule.Claims
	}
	messages := map[alike]string{}
	// Pods of one priority share the scheduler's sums of what preemption would leave.
	for _, pod := range slices.SortedFunc(maps.Keys(p.queue.waiting()), func(a, b *cluster.Pod) int {
		return cmp.Or(cmp.Compare(b.Shape.Priority, a.Shape.Priority), a.Seq-b.Seq)
	}) {
		key := alike{pod.Shape, pod.Pin, pod.Nominated, pod.Direct, pod.Stored(), p.Scheduler.ClaimsOf(pod)}
		message, ok := messages[key]
		if !ok {
			message = p.whyPending(pod)
			messages[key] = message
		}
		if s := pod.State; s.Message != message {
			s.Message = message
			p.Cluster.Set(pod, s)
		}
	}
}
