package plan

import (
	"cmp"
	"slices"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// Settle runs the control loop with no clock. Call it again after any change to the cluster.
func (p *Plan) Settle() {
	if q := &p.queue; p.Options.Progress != nil {
		q.expected = len(p.Cluster.Pods) + len(p.release.due)
		for _, w := range p.Workloads.All {
			q.expected += max(w.Replicas-len(w.Pods), 0)
		}
	}
	d := &instant{Plan: p, rolling: map[*cluster.Owner]bool{}}
	// Nodes take longer to come than pods do to start and to stop, so the autoscalers go last.
	for p.Run(d); len(d.underWay) > 0 || len(p.Grow(nil)) > 0; p.Run(d) {
		d.endTurn()
	}
	changed := p.queue.reconciled.all()
	slices.SortFunc(changed, func(a, b *workload.Workload) int { return a.Order - b.Order })
	p.conclude(changed)
	p.queue.reconciled.reset(nil)
}

// instant is the Driver of a plan, and its controllers' Actions: but for a rollout's first steps, whatever they ask for is done before they go on.
type instant struct {
	*Plan
	// refusal is why the last Create failed, or nil.
	refusal *diag.Refusal

	// rolling has the workloads whose pods take a turn to start and to stop, and underWay those pods.
	rolling  map[*cluster.Owner]bool
	underWay []*cluster.Pod
	turn     int
}

// turnsInStep is how long rollouts keep step with each other. A real pod takes far longer to start or to stop than a
// controller or the scheduler does to act, so what else is applied finds the rollout under way, and its old pods still
// there. By this turn, most have ended. The rest go on alone, which costs less.
const turnsInStep = 12

// endTurn makes the pods that were starting Ready, and lets those that were stopping go.
func (i *instant) endTurn() {
	if len(i.underWay) == 0 {
		return
	}
	if i.turn++; i.turn == turnsInStep {
		clear(i.rolling)
	}
	for _, pod := range i.underWay {
		switch s := pod.State; {
		case !s.Status.Placed():
		case s.Terminating:
			i.Cluster.Set(pod, cluster.State{Status: cluster.Absent, Node: pod.Node})
		default:
			s.Ready = !s.Stalled
			i.Cluster.Set(pod, s)
		}
	}
	i.underWay = i.underWay[:0]
}

func (i *instant) Reconcile(w *workload.Workload) *diag.Refusal {
	for _, pod := range w.Pods {
		if pod.Unmade && pod.Status != cluster.Absent {
			i.Delete(pod)
		}
	}
	if i.turn < turnsInStep && !w.Strategy.Hold && w.Outdated() > 0 {
		i.rolling[&w.Owner] = true
	}
	i.refusal = nil
	i.queue.reconciled.put(w, true)
	w.Reconcile(i.Cluster, i)
	return i.refusal
}

func (i *instant) Create(w *workload.Workload, slot workload.Slot) *cluster.Pod {
	pod, refusal := i.Plan.Create(w, slot)
	if refusal == nil {
		i.Try(pod)
		// A controller would go on making pods for the kubelet to reject. Once shows it.
		if refusal = pod.Refusal; refusal != nil {
			i.Delete(pod)
			pod = nil
		}
	}
	i.refusal = cmp.Or(refusal, i.refusal)
	return pod
}

func (i *instant) Delete(pod *cluster.Pod) {
	if s := pod.State; i.rolling[pod.Owner] && s.Status.Placed() {
		s.Ready, s.Terminating, i.underWay = false, true, append(i.underWay, pod)
		i.Cluster.Set(pod, s)
		return
	}
	i.Cluster.Set(pod, cluster.State{Status: cluster.Absent, Node: pod.Node})
}

func (i *instant) Place(pod *cluster.Pod) bool {
	placed := i.Plan.Place(pod, !i.NoPreemption)
	if s := pod.State; i.rolling[pod.Owner] && s.Status.Placed() {
		s.Ready, i.underWay = false, append(i.underWay, pod)
		i.Cluster.Set(pod, s)
	}
	return placed
}

func (i *instant) Created(*cluster.Pod) {}
func (i *instant) Waits(*cluster.Pod)   {}

func (i *instant) Complete(pods []*cluster.Pod) bool {
	for _, pod := range pods {
		if pod.Status.Placed() {
			i.Cluster.Set(pod, cluster.State{Status: cluster.Succeeded, Node: pod.Node, Preempted: pod.Preempted})
		}
	}
	return true
}
