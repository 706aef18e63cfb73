package capacity

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/cause"
	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/plan"
)

// question is one type of node to size, and what has been learnt about it.
type question struct {
	set *object.Set
	// neighbours are the nodes whose names to avoid and whose zones to join.
	neighbours []object.Item[corev1.Node]
	// homes numbers, for each pod that must move, the node that it is on today.
	homes     map[diag.Ref]int
	opts      plan.Options
	kubelet   kubelet.Config
	nodeType  nodespec.Type
	goal      Goal
	zoneCount int

	// nodes are the new ones so far. loaded is a plan with one of each kind, which has yet to place anything once undo is called.
	nodes  []object.Item[corev1.Node]
	loaded *plan.Plan
	undo   func()

	// hopeless subjects have had a pod that no node of any kind could hold.
	hopeless map[subject]bool
	// dooms remembers why, for the pods that cannot be placed at all.
	dooms map[doomKey]*cause.Limit
	// excused are the other pods that still failed with nodes to spare.
	excused map[subject]Blocker
}

// trial is what is kept of the plan with some count of nodes.
type trial struct {
	// blockers ends with the first test that more nodes might pass.
	blockers []Blocker
	// floor and most bound the count, going by the sums of requests and by podfit's limit of pods. Only the first trial has them.
	floor, most, pods int
	// lacking is how many more nodes the waiting pods would fill.
	lacking int
	zones   []ZoneCount
	usage   []Usage
	caveats []diag.Finding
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
	if i := slices.IndexFunc(t.blockers, q.unexcused); i >= 0 {
		return &t.blockers[i]
	}
	return nil
}

func (q *question) unexcused(b Blocker) bool { return b.curable > q.excused[b.subject()].curable }

// excuse gives up on the pods that failed while whole nodes stood empty, or on
// all of them at the last count. It reports whether there were any.
func (q *question) excuse(t *trial, last bool) (some bool) {
	for _, b := range t.blockers {
		if q.unexcused(b) && (b.idle || last) {
			q.excused[b.subject()], some = b, true
		}
	}
	return some
}

// with returns the input with count new nodes.
func (q *question) with(count int) (_ *object.Set, err error) {
	if count > len(q.nodes) {
		ahead := max(count, min(count+count/4, object.MaxNodes-len(q.neighbours)))
		q.nodes, err = nodespec.Nodes([]nodespec.Group{{Count: ahead, Type: q.nodeType}}, q.kubelet, q.neighbours)
	}
	if err != nil {
		return nil, err
	}
	set := *q.set
	set.Nodes = slices.Concat(set.Nodes, q.nodes[:count])
	return &set, nil
}

// build plans the input with count new nodes, exactly as plan --nodes would.
func (q *question) build(count int) (*plan.Plan, error) {
	set, err := q.with(count)
	if err != nil {
		return nil, err
	}
	p, err := plan.Build(set, q.opts)
	if err != nil {
		return nil, err
	}
	return regrouped(p, q.homes)
}

// extend gives the same plan, less the Pending pods' messages, until it is next called. It reads and admits
// the input only once for all counts from the first up.
func (q *question) extend(count int) (*plan.Plan, error) {
	set, err := q.with(count)
	if err != nil {
		return nil, err
	}
	if q.loaded != nil {
		q.undo()
	} else if q.loaded, err = plan.New(set, q.opts); err != nil {
		return nil, err
	}
	p := q.loaded
	q.undo, p.NoMessages = p.Checkpoint(), true
	if len(set.Nodes) < len(p.Set.Nodes) {
		return p.Beside(set, q.opts)
	}
	p.Extend(set)
	p.Settle()
	return p, nil
}

// try tests the goal with count new nodes.
func (q *question) try(count int) (*trial, error) {
	first := q.loaded == nil
	p, err := q.extend(count)
	if err != nil {
		return nil, err
	}
	if p, err = regrouped(p, q.homes); err != nil {
		return nil, err
	}
	j := &judge{question: q, plan: p, added: p.Cluster.Nodes[len(q.set.Nodes):], trial: &trial{pods: len(p.Cluster.Pods)}}
	unplaceable := j.note(Placement, "", slices.DeleteFunc(slices.Clone(p.Cluster.Pods), func(pod *cluster.Pod) bool {
		return !waiting(pod) && (pod.Status != cluster.Preempted || pod.Owner != nil)
	}))
	if first {
		j.bound(unplaceable)
	}
	j.countLacking(unplaceable)
	if q.goal.Headroom > 0 {
		j.checkHeadroom()
	}
	if j.passing() && q.goal.Rollouts != "" {
		j.checkRollouts()
	}
	if j.passing() && q.goal.Survive != "" {
		j.checkSurvival()
	}
	if j.passing() {
		j.zones, j.usage, j.caveats = countZones(j.added), usageOf(p.Cluster, j.added), slices.Concat(j.survivalCaveats(), p.Caveats())
	}
	return j.trial, nil
}

// judge tests one plan against the goal.
type judge struct {
	*question
	*trial
	plan  *plan.Plan
	added []*cluster.Node
	// gone and displaced gather the pods of all the outages.
	gone, displaced []*cluster.Pod
}

func (j *judge) passing() bool { return j.shortfall(j.trial) == nil }

// settled reports whether to stop looking for blockers. One that calls for more
// nodes is enough, except in the probe, which is there to find all that are hopeless.
func (j *judge) settled() bool {
	return len(j.added) != j.variety() && slices.ContainsFunc(j.blockers, func(b Blocker) bool { return !b.idle && j.unexcused(b) })
}

func (j *judge) countLacking(unplaceable map[*cluster.Pod]bool) {
	left := sum(j.plan.Cluster.Pods, func(pod *cluster.Pod) bool { return waiting(pod) && !unplaceable[pod] })
	for _, name := range left.Names() {
		if len(j.added) == 0 {
			return
		}
		if each := spare(j.added[0], name, 1); each > 0 {
			j.lacking = max(j.lacking, int(min(math.Ceil(float64(left.Get(name))/each), object.MaxNodes)))
		}
	}
}
