package capacity

import (
	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/cause"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
)

// reckoning is what placing replicas one by one, with no preemption, would come to.
type reckoning struct {
	copies int
	by     string
	// each has every node's copies, if the order of placement makes no difference to them.
	each []int64
}

// reckon divides the room by the request, where that is exact. Filling a large
// cluster once for each of its workloads would take many minutes.
func reckon(p *plan.Plan, t Target, shape *cluster.Shape) (reckoning, bool) {
	if t.Workload != nil && t.Workload.NextSlot().Template != nil {
		return reckoning{}, false // its replicas differ
	}
	allowed := p.Admission.QuotaRoom(shape, object.MaxPods)
	defer p.Cluster.Checkpoint()()
	pod := t.next(p)
	if pod.Status == cluster.Rejected || pod.Direct != "" {
		return reckoning{}, false
	}
	room, ok := p.Scheduler.Room(pod)
	switch {
	case room.Copies < int64(allowed):
		return reckoning{int(room.Copies), cause.Main(room.Full), room.Each}, ok
	case allowed == object.MaxPods:
		return reckoning{copies: allowed, by: cause.ByCeiling}, ok
	}
	return reckoning{copies: allowed, by: cause.ByQuota}, ok
}

// weighDown puts on each node one pod that requests as much as its copies would.
func weighDown(c *cluster.Cluster, shape *cluster.Shape, each []int64) {
	ballasts := map[int64]*cluster.Shape{}
	for i, copies := range each {
		if copies == 0 {
			continue
		}
		if ballasts[copies] == nil {
			ballasts[copies] = &cluster.Shape{Written: shape.Written, Admitted: &cluster.Admitted{
				Spec: &corev1.PodSpec{}, Priority: shape.Priority, Load: cluster.Load{Requests: shape.Load.Requests.Times(copies)},
			}}
		}
		c.Add(&cluster.Pod{Name: nextName, Shape: ballasts[copies]}, cluster.State{Status: cluster.Scheduled, Node: c.Nodes[i]})
	}
}
