package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/schedule"
	"podfit/internal/kube/workload"
)

// queue knows what is left to do. It watches the cluster, so the cost of settling
// again follows what has changed and not the size of the cluster.
type queue struct {
	// dirty workloads may want to create or delete pods. blocked ones had a pod refused.
	dirty   workloadSet
	blocked map[*workload.Workload]refused
	// steady workloads were last seen with nothing to do that waits on a pod's being placed.
	steady workloadSet
	// pending holds, for each Pending pod, the moment at which it was last tried. Each is also in retry or else in the backlog.
	pending map[*cluster.Pod]moment
	retry   map[*cluster.Pod]bool
	// newest is a Pending pod that is in neither yet. Most are placed before anybody asks.
	newest  *cluster.Pod
	backlog backlog
	now     moment
	epoch   int
	// gathered is when the waiting pods were last looked through, and untried says that one has joined them since.
	gathered moment
	untried  bool
	// reconciled has the workloads that a Settle has looked at.
	reconciled workloadSet
	// mostRetry is how large that map has been.
	mostRetry int
	// driver is set during Run.
	driver Driver
	// tasks is sorted with the next task last. It is nil outside Run.
	tasks []task
	// busy is the workload being reconciled, which sees its own changes.
	busy *workload.Workload
	// lastMiss spares replicas a search that their twin has just lost.
	lastMiss miss
	// missMessage is why it did, once someone has asked.
	missMessage string
	// expected is the number of pods for Options.Progress.
	expected int
}

// moment counts the events that could help a waiting pod. The zero moment is before them all.
type moment struct{ placed, freed int }

type refused struct {
	refusal *diag.Refusal
	at      moment
}

type miss struct {
	shape  *cluster.Shape
	claims schedule.Claims
	at     moment
}

// task is a workload to reconcile, a pod to create, a pod to schedule, or the turn of that pod's line.
type task struct {
	stage    stage
	priority int32
	order    int

	workload *workload.Workload
	written  *object.Pod
	pod      *cluster.Pod
	line     *line
}

// stage is a part of the order in which pods are placed.
type stage uint8

// The stages, first to last.
const (
	// What is pruned makes room at once. Whatever is refused or Pending meanwhile gets another try then.
	pruning stage = iota
	// A cluster's DaemonSets reach a new node before its Pending pods do, since they tolerate its not being ready.
	existingDaemonSets
	existingPods
	daemonSets
	theRest
)

// later sorts tasks with the first to run last.
func later(a, b task) int {
	if a.stage == b.stage && a.priority == b.priority {
		return b.order - a.order
	}
	return cmp.Or(cmp.Compare(b.stage, a.stage), cmp.Compare(a.priority, b.priority))
}

func (q *queue) init(p *Plan) {
	q.blocked, q.pending, q.retry = map[*workload.Workload]refused{}, map[*cluster.Pod]moment{}, map[*cluster.Pod]bool{}
	q.now, q.epoch = moment{1, 1}, p.Cluster.Epoch
	p.Cluster.Watch(p.follow)
}

// Wake has a workload's controller look at it again.
func (p *Plan) Wake(w *workload.Workload) {
	q := &p.queue
	if q.dirty.has(w) || p.Held(w) {
		return
	}
	if q.dirty.put(w, true); q.tasks != nil {
		q.insert(p.workloadTask(w))
	}
}

// insert adds a task to those of the present round.
func (q *queue) insert(t task) {
	at, _ := slices.BinarySearchFunc(q.tasks, t, later)
	q.tasks = slices.Insert(q.tasks, at, t)
}

// Waiting counts the Pending pods.
func (p *Plan) Waiting() int { return len(p.queue.waiting()) }

// waiting returns pending, with the newest pod in it.
func (q *queue) waiting() map[*cluster.Pod]moment {
	if pod := q.newest; pod != nil {
		q.pending[pod], q.retry[pod], q.newest = moment{}, true, nil
	}
	return q.pending
}

// follow notes what a change to a pod may let others do.
func (p *Plan) follow(pod *cluster.Pod, before cluster.State) {
	q := &p.queue
	if pod.Unmade {
		return
	}
	if before.Nominated != nil && before.Nominated != pod.Nominated {
		q.now.freed++
	}
	setBack := before.Status.Active() != pod.Status.Active() || before.Ready && !pod.Ready || before.Terminating != pod.Terminating
	if setBack && pod.Owner != nil && pod.Owner.Ref.Kind == workload.StatefulSet {
		p.WorkloadOf(pod).SetBack()
	}
	moved := before.Status != pod.Status && (!before.Status.Placed() || !pod.Status.Placed())
	if moved {
		q.noteMove(pod, before.Status)
	} else if before.Ready == pod.Ready && before.Terminating == pod.Terminating {
		return
	}
	if pod.Owner == nil || q.busy != nil && pod.Owner == &q.busy.Owner && pod.Status != cluster.Preempted || before.Status == cluster.Absent {
		return
	}
	justPlaced := before.Status == cluster.Pending && pod.Status.Placed()
	if w := p.WorkloadOf(pod); !justPlaced || !q.steady.has(w) {
		p.Wake(w)
	}
}

func (q *queue) noteMove(pod *cluster.Pod, from cluster.Status) {
	switch {
	case pod.Status == cluster.Pending:
		q.waiting()
		q.newest, q.untried = pod, true
	case pod == q.newest:
		q.newest = nil
	case from == cluster.Pending:
		delete(q.pending, pod)
		delete(q.retry, pod)
		q.backlog.remove(pod)
	}
	// A pod that a kubelet rejects gives back only what it has just taken.
	if from.Placed() || from.Active() && !pod.Status.Active() && pod.Status != cluster.Rejected {
		q.now.freed++
	}
	if pod.Status.Placed() {
		q.now.placed++
	}
}

// workloadTask says when a workload's controller acts: by stage, and within that by the priority of its pods.
func (p *Plan) workloadTask(w *workload.Workload) task {
	t := task{stage: theRest, order: w.Order, workload: w}
	switch {
	case w.Outcome == object.Pruned:
		t.stage = pruning
	case w.Kind == workload.DaemonSet && w.Written():
		t.stage = daemonSets
	case w.Kind == workload.DaemonSet:
		t.stage = existingDaemonSets
	}
	if w.Current.Template != nil {
		shape, _ := p.ShapeOf(w)
		t.priority = shape.Priority
	}
	return t
}

// podTask puts a pod that a controller has made before the controllers' next ones, as it has waited longer.
func podTask(pod *cluster.Pod) task {
	t := task{stage: theRest, priority: pod.Shape.Priority, order: pod.Seq - math.MaxInt32, pod: pod}
	if pod.Input != nil {
		t.order = pod.Input.Order
	}
	if pod.Stored() || pod.Nominated != nil {
		t.stage = existingPods
	}
	return t
}

// gather lists, in order, everything that could go differently than when it was last tried.
func (p *Plan) gather() []task {
	q := &p.queue
	if q.tasks = nil; q.epoch != p.Cluster.Epoch {
		q.epoch = p.Cluster.Epoch
		q.now.freed++
		for _, w := range p.Workloads.All {
			if w.Kind == workload.DaemonSet {
				p.Wake(w)
			}
		}
	}
	for w, r := range q.blocked {
		if r.at.freed != q.now.freed {
			p.Wake(w)
		}
	}
	dirty := q.dirty.all()
	tasks := make([]task, 0, len(dirty)+len(p.release.due))
	for _, in := range slices.Backward(p.release.due) {
		shape := p.shapeOf(shapeKey{template: in.Template, step: in.Step}, nil, nil).shape
		tasks = append(tasks, task{stage: theRest, priority: shape.Priority, order: in.Order, written: in})
	}
	cluster.Assign(p.Cluster, &p.release.due, nil)
	for _, w := range dirty {
		tasks = append(tasks, p.workloadTask(w))
	}
	slices.Reverse(tasks[len(tasks)-len(dirty):]) // they are mostly in order, and the first is to come last
	pending := q.waiting()
	q.retry = shrunk(q.retry, &q.mostRetry)
	if q.untried || q.gathered != q.now {
		for pod := range q.retry {
			if at := pending[pod]; at.freed != q.now.freed || at.placed != q.now.placed && pod.Direct == "" && p.Scheduler.WaitsOnPeers(pod) {
				tasks = append(tasks, podTask(pod))
			}
		}
	}
	tasks = q.backlog.due(tasks, q.now)
	q.gathered, q.untried = q.now, false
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

// shrunk replaces a map that was once far larger, since going through it costs what it did then.
func shrunk[K comparable](m map[K]bool, most *int) map[K]bool {
	if *most > 4*len(m)+16 {
		m, *most = maps.Collect(maps.All(m)), 0
	}
	*most = max(*most, len(m))
	return m
}
