package plan

import (
	"slices"

	"podfit/internal/input/object"
	"podfit/internal/kube/autoscale"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// newScaler is called once the nodes and the existing pods are there.
func (p *Plan) newScaler() *autoscale.Scaler {
	return autoscale.New(autoscale.Control{
		Set: p.Set, Cluster: p.Cluster, Scheduler: p.Scheduler, Kubelet: p.Kubelet, DaemonSets: p.DaemonShapes, Checkpoint: p.Checkpoint,
	}, p.Options.FixedNodes || p.Blind())
}

// DaemonShapes returns the pod that each DaemonSet would put on a new node.
func (p *Plan) DaemonShapes() (shapes []*cluster.Shape) {
	for _, w := range p.Workloads.All {
		if w.Kind == workload.DaemonSet && w.Current.Template != nil && w.Outcome != object.Pruned && w.Exists() {
			if shape, refusal := p.ShapeOf(w); refusal == nil {
				shapes = append(shapes, shape)
			}
		}
	}
	return shapes
}

// Grow gives the node autoscalers a round, when the control loop is at rest. wait, if not nil, picks the pods to leave out of it,
// and the nodes then take time to arrive.
func (p *Plan) Grow(wait func(*cluster.Pod) bool) []*autoscale.Launch {
	if !p.Scaler.Active() {
		return nil
	}
	var pending []*cluster.Pod
	for pod := range p.queue.waiting() {
		if autoscale.Provisionable(pod) && (wait == nil || !wait(pod)) {
			pending = append(pending, pod)
		}
	}
	slices.SortFunc(pending, func(a, b *cluster.Pod) int { return a.Seq - b.Seq })
	return p.Scaler.Grow(pending, wait != nil)
}

// whyPending is the scheduler's message, and then that of the autoscalers.
func (p *Plan) whyPending(pod *cluster.Pod) string {
	return p.Diagnose(pod).Message + autoscale.Event(p.Scaler.Refusals(pod))
}
