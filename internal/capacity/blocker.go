package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/cluster"
	"podfit/internal/diag"
	"podfit/internal/plan"
	"podfit/internal/schedule"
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
	Limit  Limit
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
		shape *cluster.Shape
		pin   *cluster.Node
	}
	verdicts, hopeless, index := map[alike]bool{}, map[*cluster.Pod]bool{}, map[diag.Ref]int{}
	idle := j.idle()
	for _, pod := range pods {
		i, ok := index[pod.Top()]
		if !ok && j.settled() {
			continue
		}
		if !ok {
			i, index[pod.Top()] = len(j.blockers), len(j.blockers)
			j.blockers = append(j.blockers, j.blockerFor(test, outage, pod))
			j.blockers[i].idle = idle
		}
		b, key := &j.blockers[i], alike{pod.Shape, pod.Pin}
		verdict, known := verdicts[key]
		switch {
		case pod.Status == cluster.Rejected:
			verdict = true
		case pod.Unmade:
			verdict = b.curable == 0 // it waits for an earlier pod of its StatefulSet
		case len(j.added) < j.variety():
			verdict = j.hopeless[b.subject()]
		case !known:
			verdict = pod.Status == cluster.Pending && fitsNowhere(j.plan, pod)
			if verdicts[key] = verdict; verdict && b.Pods == 0 {
				b.emptyNodes(j.plan, pod)
			}
		}
		if b.Pods++; verdict {
			hopeless[pod], j.hopeless[b.subject()] = true, true
		} else {
			b.curable++
		}
	}
	return hopeless
}

func (j *judge) blockerFor(test Test, outage string, pod *cluster.Pod) Blocker {
	source, _ := pod.Source()
	b := Blocker{Test: test, Owner: pod.Top(), Pod: pod.Key(), Pos: source.Pos, Outage: outage}
	if pod.Status == cluster.Preempted {
		b.Limit = Limit{By: "preemption", Message: pod.Message}
	} else {
		b.Limit = limitOf(j.plan, pod)
	}
	if test == Rollout {
		_, unavailable := j.plan.WorkloadOf(pod).Bounds()
		b.optional = unavailable > 0
	}
	return b
}

// fitsNowhere reports whether every node would turn the pod down even with all that can move gone from it.
func fitsNowhere(p *plan.Plan, pod *cluster.Pod) bool {
	if pod.Direct != "" {
		return true
	}
	for _, a := range p.Scheduler.Assess(pod) {
		if !slices.ContainsFunc(a.Causes, func(c schedule.Cause) bool {
			if c.Resource == "" {
				return rules[c.Reason].fixed
			}
			return pod.Shape.Load.Requests.Get(c.Resource) > mostRoom(a.Node, c.Resource)
		}) {
			return false
		}
	}
	return true
}

// emptyNodes restates the shortages against the most that each node could ever offer.
func (b *Blocker) emptyNodes(p *plan.Plan, pod *cluster.Pod) {
	b.Emptied = true
	for _, a := range p.Scheduler.Assess(pod) {
		for i := range b.Limit.Reasons {
			if r := &b.Limit.Reasons[i]; r.Resource != "" && slices.Contains(a.Causes, r.Cause) {
				r.MostFree = max(r.MostFree, mostRoom(a.Node, r.Resource))
			}
		}
	}
	// That nodes are merely full of other pods says nothing about the type.
	b.Limit.Reasons = slices.DeleteFunc(b.Limit.Reasons, func(r Reason) bool { return r.Resource != "" && r.Needs <= r.MostFree })
	var counts []schedule.Count
	for _, r := range b.Limit.Reasons {
		counts = append(counts, r.Count)
	}
	b.Limit.By = mainCause(counts)
}

func mostRoom(n *cluster.Node, name corev1.ResourceName) int64 {
	held := sum(n.Pods, stays)
	return n.Allocatable.Get(name) - held.Get(name)
}

// stays reports whether a pod would be on its node however many others there were.
func stays(pod *cluster.Pod) bool { return pod.Direct != "" || belongsToNode(pod) }
