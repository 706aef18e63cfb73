package plan

import (
	"cmp"
	"slices"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// queue knows what is left to do. It watches the cluster, so the cost of settling
// again follows what has changed and not the size of the cluster.
type queue struct {
	// dirty workloads may want to create or delete pods. blocked ones had a pod refused.
	dirty   map[*workload.Workload]bool
	blocked map[*workload.Workload]refused
	// steady workloads were last seen with nothing to do that waits on a pod's being placed.
	steady map[*workload.Workload]bool
	// pending holds, for each Pending pod, the moment at which it was last tried.
	pending map[*cluster.Pod]moment
	now     moment
	epoch   int
	// tasks is sorted with the next task last. It is nil outside Settle.
	tasks []task
	// busy is the workload being reconciled, which sees its own changes.
	busy *workload.Workload
	// lastMiss spares replicas a search that their twin has just lost.
	lastMiss miss
	// expected is the number of pods for Options.Progress.
	expected int
}

// moment counts the events that could help a waiting pod. The zero moment is before them all.
type moment struct{ placed, freed int }

type refused struct {
	refusal *cluster.Refusal
	at      moment
}

type miss struct {
	shape *cluster.Shape
	at    moment
}

// task is a workload to reconcile, a pod to create, or a pod to schedule.
type task struct {
	stage    Stage
	priority int32
	order    int

	workload *workload.Workload
	written  *object.Pod
	pod      *cluster.Pod
}

// Stage is a part of the order in which pods are placed.
type Stage uint8

// The stages, first to last.
const (
	// A cluster's DaemonSets reach a new node before its Pending pods do, since they tolerate its not being ready.
	existingDaemonSets Stage = iota
	ExistingPods
	daemonSets
	TheRest
)

// later sorts tasks with the first to run last.
func later(a, b task) int {
	if a.stage == b.stage && a.priority == b.priority {
		return b.order - a.order
	}
	return cmp.Or(cmp.Compare(b.stage, a.stage), cmp.Compare(a.priority, b.priority))
}

func (q *queue) init(p *Plan) {
	q.dirty, q.blocked, q.pending = map[*workload.Workload]bool{}, map[*workload.Workload]refused{}, map[*cluster.Pod]moment{}
	q.steady = map[*workload.Workload]bool{}
	q.now, q.epoch = moment{1, 1}, p.Cluster.Epoch
	p.Cluster.Watch(p.follow)
}

func (q *queue) markDirty(w *workload.Workload) { q.dirty[w] = true }

func (p *Plan) follow(pod *cluster.Pod, before cluster.State) {
	q := &p.queue
	if pod.Unmade || before.Status == pod.Status {
		return
	}
	switch {
	case pod.Status == cluster.Pending:
		q.pending[pod] = moment{}
	case before.Status == cluster.Pending:
		delete(q.pending, pod)
	}
	left := before.Status.Placed() && !pod.Status.Placed() || before.Status.Active() && !pod.Status.Active()
	if left || before.Nominated != nil {
		q.now.freed++
	}
	if pod.Status.Placed() {
		q.now.placed++
	}
	if pod.Owner == nil || q.busy != nil && pod.Owner == &q.busy.Owner && pod.Status != cluster.Preempted || before.Status == cluster.Absent {
		return
	}
	justPlaced := before.Status == cluster.Pending && pod.Status.Placed()
	if w := p.WorkloadOf(pod); !q.dirty[w] && (!justPlaced || !q.steady[w]) {
		q.markDirty(w)
		if q.tasks != nil {
			t := p.workloadTask(w)
			at, _ := slices.BinarySearchFunc(q.tasks, t, later)
			q.tasks = slices.Insert(q.tasks, at, t)
		}
	}
}

// TurnOf says when a workload's controller acts: by stage, and within that by the priority of its pods.
func (p *Plan) TurnOf(w *workload.Workload) (stage Stage, priority int32) {
	if stage = TheRest; w.Ref.Kind == workload.DaemonSet {
		if stage = daemonSets; w.FromCluster {
			stage = existingDaemonSets
		}
	}
	if w.Current.Template != nil {
		shape, _ := p.ShapeOf(w)
		priority = shape.Priority
	}
	return stage, priority
}

func (p *Plan) workloadTask(w *workload.Workload) task {
	t := task{order: w.Order, workload: w}
	t.stage, t.priority = p.TurnOf(w)
	return t
}

func podTask(pod *cluster.Pod) task {
	t := task{stage: TheRest, priority: pod.Shape.Priority, order: object.MaxPods<<8 + pod.Seq, pod: pod}
	if in := pod.Input; in != nil {
		if t.order = in.Order; in.FromCluster || pod.Nominated != nil {
			t.stage = ExistingPods
		}
	}
	return t
}

// gather lists, in order, everything that could go differently than when it was last tried.
func (p *Plan) gather() []task {
	q := &p.queue
	if q.epoch != p.Cluster.Epoch {
		q.epoch = p.Cluster.Epoch
		q.now.freed++
		for _, w := range p.Workloads.All {
			if w.Ref.Kind == workload.DaemonSet {
				q.markDirty(w)
			}
		}
	}
	for w, r := range q.blocked {
		if r.at.freed != q.now.freed {
			q.markDirty(w)
		}
	}
	tasks := make([]task, 0, len(q.dirty)+len(p.Uncreated))
	for _, in := range slices.Backward(p.Uncreated) {
		shape := p.shapeOf(shapeKey{template: in.Template}, nil).shape
		tasks = append(tasks, task{stage: TheRest, priority: shape.Priority, order: in.Order, written: in})
	}
	cluster.Assign(p.Cluster, &p.Uncreated, nil)
	for w := range q.dirty {
		tasks = append(tasks, p.workloadTask(w))
	}
	for pod, at := range q.pending {
		if at.freed != q.now.freed || at.placed != q.now.placed && p.Scheduler.WaitsOnPeers(pod) {
			tasks = append(tasks, podTask(pod))
		}
	}
	slices.SortFunc(tasks, func(a, b task) int {
		// A workload shares its order with the pod that implied it.
		if order := later(a, b); order != 0 || a.pod == b.pod {
			return order
		}
		if a.pod != nil {
			return 1
		}
		return -1
	})
	return tasks
}
