package capacity

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/cause"
	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/schedule"
	"podfit/internal/kube/volumes"
)

// Test is the part of a goal that a Blocker fails.
type Test string

// The tests.
const (
	Placement Test = "placement"
	Headroom  Test = "headroom"
	Rollout   Test = "rollout"
	Survival  Test = "survival"
)

type subject struct {
	test  Test
	owner diag.Ref
}

// Blocker is one owner's pods that fail a test. For Headroom it has only Limit.By.
type Blocker struct {
	Test  Test
	Owner diag.Ref
	// Pod is the NAMESPACE/NAME of the first of Pods, and Pos where it is written.
	Pod  string
	Pos  diag.Pos
	Pods int
	// Outage names what was lost, for Survival.
	Outage string
	// Node names the existing node that Pod is tied to, if it is.
	Node  string
	Limit cause.Limit
	// Emptied is set if Limit's shortages are of nodes that hold only what cannot move.
	Emptied bool

	// curable counts the pods that more nodes might help.
	curable int
	// idle is set if every zone had an empty new node at the time.
	idle bool
	// optional is set for a surge that the rollout can do without.
	optional bool
}

func (b *Blocker) subject() subject { return subject{b.Test, b.Owner} }

// note adds blockers for pods that fail a test in the cluster as it is now, and returns those that no count helps.
func (j *judge) note(test Test, outage string, pods []*cluster.Pod) map[*cluster.Pod]bool {
	if len(pods) == 0 {
		return nil
	}
	type alike struct {
		shape  *cluster.Shape
		pin    *cluster.Node
		claims schedule.Claims
	}
	likeOf := func(pod *cluster.Pod) alike { return alike{pod.Shape, pod.Pin, j.plan.Scheduler.ClaimsOf(pod)} }
	dooms, hopeless, index := map[alike]*cause.Limit{}, map[*cluster.Pod]bool{}, map[diag.Ref]int{}
	idle, limits := j.idle(), map[alike]cause.Limit{}
	// Bare pods of one shape wait for one reason, and finding it takes a scan of the nodes.
	why := func(pod *cluster.Pod) cause.Limit {
		if pod.Status != cluster.Pending || pod.Unmade || pod.Direct != "" || pod.Nominated != nil {
			return cause.LimitOf(j.plan, pod)
		}
		key := likeOf(pod)
		if _, known := limits[key]; !known {
			limits[key] = cause.LimitOf(j.plan, pod)
		}
		return limits[key]
	}
	for _, pod := range pods {
		i, listed := index[pod.Top()]
		if !listed && j.settled() {
			continue
		}
		key := likeOf(pod)
		doom, known := dooms[key]
		if !known && pod.Status == cluster.Pending && !pod.Unmade {
			doom = j.doom(test, pod)
			dooms[key] = doom
		}
		if !listed {
			i, index[pod.Top()] = len(j.blockers), len(j.blockers)
			j.blockers = append(j.blockers, j.blockerFor(test, pod, doom, why))
			j.blockers[i].Outage, j.blockers[i].idle = outage, idle
		}
		b, lost := &j.blockers[i], doom != nil
		switch {
		case pod.Status == cluster.Rejected || pod.Stalls():
			lost = true
		case pod.Unmade:
			lost = b.curable == 0 // it waits for an earlier pod of its StatefulSet
		case len(j.added) < j.variety():
			lost = j.hopeless[b.subject()]
		}
		if b.Pods++; lost {
			hopeless[pod], j.hopeless[b.subject()] = true, true
		} else {
			b.curable++
		}
	}
	return hopeless
}

func (j *judge) blockerFor(test Test, pod *cluster.Pod, doom *cause.Limit, why func(*cluster.Pod) cause.Limit) Blocker {
	source, _ := pod.Source()
	b := Blocker{Test: test, Owner: pod.Top(), Pod: pod.Key(), Pos: source.Pos}
	if n := cmp.Or(homeOf(j.plan.Cluster, pod), j.plan.Cluster.Node(pod.Direct)); n != nil && n.Index < len(j.set.Nodes) {
		b.Node = n.Name
	}
	switch {
	case pod.Status == cluster.Preempted:
		b.Limit = cause.Limit{By: "preemption", Message: pod.Message}
	case doom != nil && pod.Status == cluster.Pending:
		b.Limit, b.Emptied = *doom, true
	default:
		b.Limit = why(pod)
	}
	if test == Rollout {
		_, unavailable := j.plan.WorkloadOf(pod).Bounds()
		b.optional = unavailable > 0
	}
	return b
}

// doom returns why no count of nodes would place a Pending pod, or nil. What
// holds for a pod spec in one plan with every kind of node holds in the others.
func (j *judge) doom(test Test, pod *cluster.Pod) *cause.Limit {
	if len(j.added) < j.variety() {
		return nil
	}
	key, lasting := doomKey{pod.Top(), pod.Shape.Written.Spec, pod.Direct, ""}, test == Placement && pod.Pin == nil
	if volumes.Uses(pod.Shape) {
		key.name = pod.Name
	}
	if l := j.dooms[key]; lasting && l != nil {
		return l
	}
	reasons, nowhere := fitsNowhere(j.plan, pod)
	if !nowhere {
		return nil
	}
	// Reasons that come only of nodes being full say nothing about the type, and are left out.
	slices.SortStableFunc(reasons, func(x, y cause.Reason) int { return y.Nodes - x.Nodes })
	counts := make([]schedule.Count, len(reasons))
	for i, r := range reasons {
		counts[i] = r.Count
	}
	l := &cause.Limit{By: cause.Main(counts), Message: j.plan.Diagnose(pod).Message, Reasons: reasons}
	if lasting {
		j.dooms[key] = l
	}
	return l
}

type doomKey struct {
	owner  diag.Ref
	spec   *corev1.PodSpec
	direct string
	// name is set for a pod whose claims may be its own.
	name string
}

// fitsNowhere reports whether every node would turn the pod down even with all
// that can move gone from it, and if so why. A shortage is against that much room.
func fitsNowhere(p *plan.Plan, pod *cluster.Pod) (reasons []cause.Reason, nowhere bool) {
	if pod.Direct != "" {
		return nil, true
	}
	claims := p.Scheduler.Tried(pod)
	for _, a := range p.Scheduler.Assess(pod) {
		barred := false
		for _, c := range a.Causes {
			var needs, room int64
			if c.Resource != "" {
				needs, room = pod.Shape.Load.Requests.Get(c.Resource), mostRoom(a.Node, c.Resource)
			}
			lacksDevices := c.Reason == schedule.NoDevices && claims.Devices.Never(a.Node)
			if !cause.Fixed(c.Reason) && !lacksDevices && needs <= room {
				continue
			}
			i := slices.IndexFunc(reasons, func(r cause.Reason) bool { return r.Cause == c })
			if i < 0 {
				i, reasons = len(reasons), append(reasons, cause.Reason{Count: schedule.Count{Cause: c}, Needs: needs})
			}
			reasons[i].Nodes++
			reasons[i].MostFree, barred = max(reasons[i].MostFree, room), true
		}
		if !barred {
			return nil, false
		}
	}
	return reasons, true
}

func mostRoom(n *cluster.Node, name corev1.ResourceName) int64 {
	held := sum(n.Pods, stays)
	return n.Allocatable.Get(name) - held.Get(name)
}

// stays reports whether a pod would be on its node however many others there were.
func stays(pod *cluster.Pod) bool { return pod.Direct != "" || pod.BelongsToNode() }

// Fix says what to change, where more nodes are no answer. A refusal comes with its own fix.
func (b *Blocker) Fix() string {
	if b.Test == Headroom {
		return "DaemonSets alone take more than that allows; try a larger type"
	}
	if b.Node != "" && b.Limit.Refusal == nil {
		return "it can run only on " + b.Node + ", so new nodes do not help; make room there, or size a new pool with --replace"
	}
	if b.Test == Rollout && b.Limit.Refusal == nil {
		return "set maxUnavailable: 1, so that an old pod stops first"
	}
	return b.Limit.FixForType()
}
