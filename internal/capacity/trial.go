package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/cluster"
	"podfit/internal/diag"
	"podfit/internal/kubelet"
	"podfit/internal/nodespec"
	"podfit/internal/object"
	"podfit/internal/plan"
	"podfit/internal/schedule"
	"podfit/internal/workload"
)

// question is one type of node to size, and what has been learnt about it.
type question struct {
	set *object.Set
	// neighbours are the nodes whose names to avoid and whose zones to join.
	neighbours []object.Item[corev1.Node]
	opts       plan.Options
	kubelet    kubelet.Config
	nodeType   nodespec.Type
	goal       Goal
	zoneCount  int

	// hopeless subjects have had a pod that no node of any kind could hold.
	hopeless map[subject]bool
	// excused counts the other pods that still failed with nodes to spare.
	excused map[subject]int
}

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

	// curable counts the pods that more nodes might help.
	curable int
	// idle is set if every zone had an empty new node at the time.
	idle bool
	// optional is set for a surge that the rollout can do without.
	optional bool
}

// trial is what is kept of the plan with some count of nodes.
type trial struct {
	// blockers ends with the first test that more nodes might pass.
	blockers []Blocker
	// floor and most bound the count, going by the sums of requests and by podfit's limit of pods.
	floor, most, pods int
	zones             []ZoneCount
	usage             []Usage
	findings          []diag.Finding
}

// variety is the count at which every zone has a new node, also after the loss of one.
func (q *question) variety() int {
	if q.goal.Survive == Node {
		return 2 * q.zoneCount
	}
	return q.zoneCount
}

// shortfall returns a blocker that more nodes might remove, or nil.
func (q *question) shortfall(t *trial) *Blocker {
	for i, b := range t.blockers {
		if b.curable > q.excused[subject{b.Test, b.Owner}] {
			return &t.blockers[i]
		}
	}
	return nil
}

// excuse gives up on the pods that failed while whole nodes stood empty, or on
// all of them at the last count. It reports whether there were any.
func (q *question) excuse(t *trial, last bool) (some bool) {
	for _, b := range t.blockers {
		if key := (subject{b.Test, b.Owner}); b.curable > q.excused[key] && (b.idle || last) {
			q.excused[key], some = b.curable, true
		}
	}
	return some
}

// try plans the input with count new nodes, exactly as plan --nodes would, and tests the goal.
func (q *question) try(count int) (*trial, error) {
	nodes, err := nodespec.Nodes([]nodespec.Group{{Count: count, Type: q.nodeType}}, q.kubelet, q.neighbours)
	if err != nil {
		return nil, err
	}
	set := *q.set
	set.Nodes = slices.Concat(set.Nodes, nodes)
	p, err := plan.Build(&set, q.opts)
	if err != nil {
		return nil, err
	}
	j := &judge{question: q, plan: p, added: p.Cluster.Nodes[len(q.set.Nodes):], trial: &trial{pods: len(p.Cluster.Pods)}}
	unplaceable := j.note(Placement, "", slices.DeleteFunc(slices.Clone(p.Cluster.Pods), func(pod *cluster.Pod) bool {
		return !waiting(pod) && (pod.Status != cluster.Preempted || pod.Owner != nil)
	}))
	j.checkTotals(unplaceable)
	if j.passing() && q.goal.Rollouts != "" {
		j.checkRollouts()
	}
	if j.passing() && q.goal.Survive != "" {
		j.checkSurvival()
	}
	if j.passing() {
		j.zones, j.usage, j.findings = countZones(j.added), usageOf(p.Cluster, j.added), p.Caveats()
	}
	return j.trial, nil
}

// judge tests one plan against the goal.
type judge struct {
	*question
	*trial
	plan  *plan.Plan
	added []*cluster.Node
}

func (j *judge) passing() bool { return j.shortfall(j.trial) == nil }

// settled reports whether to stop looking for blockers. One that calls for more
// nodes is enough, except in the probe, which is there to find all that are hopeless.
func (j *judge) settled() bool {
	return len(j.added) != j.variety() && slices.ContainsFunc(j.blockers, func(b Blocker) bool {
		return !b.idle && b.curable > j.excused[subject{b.Test, b.Owner}]
	})
}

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
			verdict = j.hopeless[subject{test, b.Owner}]
		case !known:
			verdict = pod.Status == cluster.Pending && fitsNowhere(j.plan, pod)
			verdicts[key] = verdict
		}
		if b.Pods++; verdict {
			hopeless[pod], j.hopeless[subject{test, b.Owner}] = true, true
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
			held := sum(a.Node.Pods, stays)
			return pod.Shape.Load.Requests.Get(c.Resource) > a.Node.Allocatable.Get(c.Resource)-held.Get(c.Resource)
		}) {
			return false
		}
	}
	return true
}

// stays reports whether a pod would be on its node however many others there were.
func stays(pod *cluster.Pod) bool { return pod.Direct != "" || belongsToNode(pod) }

// checkRollouts places each workload's surge pods beside its running ones.
func (j *judge) checkRollouts() {
	c := j.plan.Cluster
	defer c.Checkpoint()()
	for _, w := range j.plan.Workloads.All {
		surge, _ := w.Bounds()
		if surge = min(surge, w.Replicas); surge == 0 || w.Strategy.Recreate || w.Strategy.Hold || slices.ContainsFunc(w.Pods, waiting) {
			continue
		}
		if w.Ref.Kind == workload.DaemonSet || j.goal.Rollouts == OneAtATime {
			undo := c.Checkpoint()
			j.surge(w, surge)
			undo()
		} else {
			j.surge(w, surge)
		}
		if j.settled() {
			return
		}
	}
}

func (j *judge) surge(w *workload.Workload, pods int) {
	slots := make([]workload.Slot, pods)
	if w.Ref.Kind == workload.DaemonSet { // sooner or later it surges on every node
		slots = nil
		for _, pod := range w.Pods {
			if workload.IsLive(pod) {
				slots = append(slots, workload.Slot{Pin: pod.Node})
			}
		}
	}
	w.Restart(j.plan.Cluster)
	var failed []*cluster.Pod
	for _, slot := range slots {
		pod := create(j.plan, w, slot)
		if pod.Status == cluster.Rejected || !j.plan.Place(pod, false) {
			failed = append(failed, pod)
		}
		if slot.Pin != nil && pod.Status.Placed() { // its predecessor would give the quota back
			j.plan.Cluster.Set(pod, cluster.State{})
		}
	}
	j.note(Rollout, "", failed)
}

// checkSurvival loses each node or zone in turn. A pod that nothing recreates is lost at any count, and is no concern here.
func (j *judge) checkSurvival() {
	b := baselineOf(j.plan)
	for _, o := range outages(j.plan.Cluster, j.goal.Survive) {
		undo := j.plan.Cluster.Checkpoint()
		j.note(Survival, o.Name, b.lose(o).Stranded)
		undo()
		if j.settled() {
			return
		}
	}
}
