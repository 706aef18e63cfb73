package capacity

import (
	"math"
	"slices"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// Course is how an outage or a drain goes, in stages. Stage 0 is the cluster before. An outage has two more:
// the moment of the loss, and the rest that follows. A drain has one for each node that it gets to.
type Course struct {
	// Last is the number of the last stage.
	Last int
	// Stays has the pods that come to a node or leave one, and Moves those of them that are displaced or preempted.
	Stays []*Stay
	Moves []Move
	// Dips has the workloads that have fewer Ready pods for a while, in the order in which they are hit.
	Dips []*Dip
	// Nodes has those that change.
	Nodes map[*cluster.Node]*NodeStages
}

// Stay is a pod on a node, in the stages From up to but not including Until, which is past the last if it never leaves.
type Stay struct {
	Pod         *cluster.Pod
	Node        *cluster.Node
	From, Until int
	forced      bool
}

// Move is a pod that has to leave. Its Replacement is nil if there is none, and To if that finds no node.
type Move struct {
	*Stay
	Replacement *cluster.Pod
	To          *cluster.Node
}

// Dip counts a workload's Ready pods: Before, at their Least, which is first in Stage, and After.
type Dip struct {
	Workload                    diag.Ref
	Before, Least, After, Stage int
	forced                      bool
}

// Down reports whether there is a time when no pod serves.
func (d *Dip) Down() bool { return d.Least == 0 }

// NodeStages are the stages in which a node is Added, Cordoned and Gone, or 0.
type NodeStages struct{ Added, Cordoned, Gone int }

// tracer follows the ledger through an outage or a drain.
type tracer struct {
	Course
	cluster *cluster.Cluster
	// knownPods and knownNodes are how many there were, at the start and at the end of the stage before.
	knownPods, knownNodes int
	// stays is by the pod's Seq, and dips by the owner's Index.
	stays sparse[Stay]
	dips  sparse[Dip]
	// sudden is set for an outage, whose own losses are a stage ahead of all that follows.
	sudden, done bool
}

func trace(c *cluster.Cluster) *tracer {
	t := &tracer{cluster: c, knownPods: len(c.Pods), knownNodes: len(c.Nodes)}
	t.Nodes = map[*cluster.Node]*NodeStages{}
	c.Watch(t.podChanged)
	c.WatchNodes(t.nodeChanged)
	return t
}

func traceOutage(c *cluster.Cluster) *tracer {
	t := trace(c)
	t.sudden, t.Last = true, 2
	return t
}

// next begins a stage.
func (t *tracer) next() {
	t.noteNewNodes()
	t.Last++
}

func (t *tracer) noteNewNodes() {
	for _, n := range t.cluster.Nodes[t.knownNodes:] {
		t.stagesOf(n).Added = t.Last
	}
	t.knownNodes = len(t.cluster.Nodes)
}

func (t *tracer) stagesOf(n *cluster.Node) *NodeStages {
	if t.Nodes[n] == nil {
		t.Nodes[n] = &NodeStages{}
	}
	return t.Nodes[n]
}

// stageOn is the stage of what happens now on a node.
func (t *tracer) stageOn(n *cluster.Node) int {
	if t.sudden && n.Gone {
		return 1
	}
	return t.Last
}

func (t *tracer) nodeChanged(n *cluster.Node, before cluster.NodeState) {
	switch {
	case t.done:
	case n.Gone && !before.Gone:
		t.stagesOf(n).Gone = t.stageOn(n)
	case n.Cordoned && !before.Cordoned:
		t.stagesOf(n).Cordoned = t.Last
	}
}

func (t *tracer) podChanged(pod *cluster.Pod, before cluster.State) {
	if t.done {
		return
	}
	if from, to := before.Host(), pod.Host(); from != to {
		stay := t.stayOf(pod)
		if stay == nil {
			stay = &Stay{Pod: pod, Node: from}
			t.stays.set(pod.Seq, stay)
			t.Stays = append(t.Stays, stay)
		}
		if to != nil {
			stay.Node, stay.From, stay.Until = to, t.Last, math.MaxInt32
		} else {
			stay.Until = t.stageOn(from)
		}
	}
	if serves(&before) != serves(&pod.State) && servesOthers(pod.Owner) && !pod.BelongsToNode() {
		t.count(pod)
	}
}

func serves(s *cluster.State) bool { return s.Host() != nil && s.Ready && !s.Terminating }

// servesOthers is false for a bare pod, and for a Job, which starts again.
func servesOthers(o *cluster.Owner) bool {
	return o != nil && o.Ref.Kind != workload.Job && o.Ref.Kind != workload.CronJob
}

// count takes note of a pod that has just begun or ceased to serve.
func (t *tracer) count(pod *cluster.Pod) {
	step := -1
	if serves(&pod.State) {
		step = 1
	}
	dip := t.dips.at(pod.Owner.Index)
	if dip == nil {
		before := -step
		for _, sibling := range pod.Owner.Pods {
			if serves(&sibling.State) {
				before++
			}
		}
		dip = &Dip{Workload: pod.Owner.Ref, Before: before, Least: before, After: before}
		t.dips.set(pod.Owner.Index, dip)
		t.Dips = append(t.Dips, dip)
	}
	if dip.After += step; dip.After < dip.Least {
		dip.Least, dip.Stage = dip.After, t.Last
	}
}

// stayOf tells a pod from an earlier one of its Seq, which a trial made and took back.
func (t *tracer) stayOf(pod *cluster.Pod) *Stay {
	if stay := t.stays.at(pod.Seq); stay != nil && stay.Pod == pod {
		return stay
	}
	return nil
}

// end stops following, and pairs the pods of a loss with those that take their places.
func (t *tracer) end(l *Loss) *Course {
	t.noteNewNodes()
	t.done = true
	for _, pod := range slices.Concat(l.Displaced, l.Preempted) {
		if stay := t.stayOf(pod); stay != nil {
			stay.forced = true
		}
		if pod.Owner != nil && t.dips.at(pod.Owner.Index) != nil {
			t.dips[pod.Owner.Index].forced = true
		}
	}
	t.Dips = slices.DeleteFunc(t.Dips, func(d *Dip) bool { return d.Least == d.Before || !d.forced })
	made := make(map[heir][]*cluster.Pod, len(t.Dips))
	for _, pod := range t.cluster.Pods[t.knownPods:] {
		if key := heirOf(pod); pod.Status != cluster.Absent || t.stayOf(pod) != nil {
			made[key] = append(made[key], pod)
		}
	}
	forced := slices.DeleteFunc(slices.Clone(t.Stays), func(stay *Stay) bool { return !stay.forced })
	slices.SortStableFunc(forced, func(a, b *Stay) int { return a.Until - b.Until })
	t.Moves = make([]Move, len(forced))
	for i, stay := range forced {
		move, key := &t.Moves[i], heirOf(stay.Pod)
		move.Stay = stay
		if queue := made[key]; len(queue) > 0 && queue[0].Seq > stay.Pod.Seq {
			move.Replacement, made[key] = queue[0], queue[1:]
			if next := t.stayOf(move.Replacement); next != nil {
				move.To = next.Node
			}
		}
	}
	return &t.Course
}

// sparse has a value for some of the numbers from 0 up.
type sparse[T any] []*T

func (s sparse[T]) at(i int) *T {
	if i >= len(s) {
		return nil
	}
	return s[i]
}

func (s *sparse[T]) set(i int, value *T) {
	if i >= len(*s) {
		*s = append(*s, make([]*T, i+1)...)
	}
	(*s)[i] = value
}

// heir is what a pod shares with those that can replace it: its owner and, in a StatefulSet, its name.
type heir struct {
	owner *cluster.Owner
	name  string
}

func heirOf(pod *cluster.Pod) heir {
	if pod.Owner == nil || pod.Owner.Ref.Kind == workload.StatefulSet {
		return heir{pod.Owner, pod.Name}
	}
	return heir{owner: pod.Owner}
}
