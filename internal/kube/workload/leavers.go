package workload

import (
	"cmp"
	"container/heap"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
)

// leavers gives a ReplicaSet's pods in the order in which it gives them up. A pod's rank depends on how many
// relatives its node has, which each step of a rollout changes, so the heap is of nodes and not of pods.
type leavers struct {
	onNode map[*cluster.Node]int
	queues []*nodeQueue
	byNode map[*cluster.Node]*nodeQueue
}

// nodeQueue has the pods of one node, or those of none, the first to go first.
type nodeQueue struct {
	pods []*cluster.Pod
	// index is its place in the heap.
	index int
}

// compare puts first the pod that has got least far, then the cheapest, then the one with the most
// relatives on its node, which counts the pods of the Deployment's other ReplicaSets, then the newest.
// Upstream: ActivePodsWithRanks.Less and getPodsRankedByRelatedPodsOnSameNode.
func (l *leavers) compare(a, b *cluster.Pod) int {
	order := cmp.Or(progress(a)-progress(b), cmp.Compare(deletionCost(a), deletionCost(b)), l.onNode[b.Host()]-l.onNode[a.Host()])
	if order == 0 && a.Input != nil && b.Input != nil {
		order = b.Input.Created.Compare(a.Input.Created)
	}
	return cmp.Or(order, b.Seq-a.Seq)
}

func progress(p *cluster.Pod) int {
	switch {
	case p.Ready:
		return 2
	case p.Status.Placed():
		return 1
	}
	return 0
}

func deletionCost(p *cluster.Pod) int {
	text, ok := p.Shape.Written.Annotations[corev1.PodDeletionCost]
	if !ok {
		return 0
	}
	n, _ := strconv.Atoi(text)
	return n
}

func (l *leavers) add(p *cluster.Pod) {
	q := l.byNode[p.Host()]
	if q == nil {
		q = &nodeQueue{index: len(l.queues)}
		l.byNode[p.Host()], l.queues = q, append(l.queues, q)
	}
	q.pods = append(q.pods, p)
}

// next takes the first pod out.
func (l *leavers) next() *cluster.Pod {
	q := l.queues[0]
	p := q.pods[0]
	if q.pods = q.pods[1:]; len(q.pods) == 0 {
		heap.Pop(l)
	} else {
		heap.Fix(l, 0)
	}
	return p
}

// reorder follows a change in a node's count of relatives.
func (l *leavers) reorder(n *cluster.Node) {
	if q := l.byNode[n]; q != nil && len(q.pods) > 0 {
		heap.Fix(l, q.index)
	}
}

func (l *leavers) Len() int           { return len(l.queues) }
func (l *leavers) Less(i, j int) bool { return l.compare(l.queues[i].pods[0], l.queues[j].pods[0]) < 0 }
func (l *leavers) Push(q any)         { l.queues = append(l.queues, q.(*nodeQueue)) }

func (l *leavers) Swap(i, j int) {
	l.queues[i], l.queues[j] = l.queues[j], l.queues[i]
	l.queues[i].index, l.queues[j].index = i, j
}

func (l *leavers) Pop() any {
	last := l.queues[len(l.queues)-1]
	l.queues = l.queues[:len(l.queues)-1]
	return last
}
