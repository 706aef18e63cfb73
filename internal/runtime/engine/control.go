package engine

import (
	"cmp"
	"fmt"
	"slices"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/workload"
)

// queue is what the controllers and the scheduler have yet to do at this instant.
type queue struct {
	tasks []task
	// waiting has the pods that found no node, and refused the workloads whose pods admission turned away.
	waiting []*Pod
	refused []*Workload
	// freed and placed say that pods have left or joined nodes since those were last tried.
	freed, placed bool
	// miss is the last pod that found no node, while nothing has changed. Its twins need not search.
	miss *Pod
}

// task is a workload to reconcile, a bare pod to create, or a pod to schedule.
type task struct {
	// stage orders tasks as a plan does, so that both start from the same placement.
	stage    plan.Stage
	priority int32
	order    int

	workload *Workload
	written  *object.Pod
	pod      *Pod
}

func (q *queue) add(t task) { q.tasks = append(q.tasks, t) }

func podTask(p *Pod) task {
	t := task{stage: plan.TheRest, priority: p.Shape.Priority, order: p.Seq - 1<<40, pod: p}
	switch {
	case p.Nominated != nil || p.Input != nil && p.Input.FromCluster && !p.waited:
		t.stage = plan.ExistingPods
	case p.Input != nil && !p.waited:
		t.order = p.Input.Order
	}
	return t
}

// wake has a workload's controller look at it again.
func (e *engine) wake(w *Workload) {
	if w.awake {
		return
	}
	w.awake = true
	t := task{stage: plan.TheRest, order: w.order, workload: w}
	if w.controller != nil {
		t.stage, t.priority = e.plan.TurnOf(w.controller)
	}
	e.queue.add(t)
}

// settle lets the controllers and the scheduler act until they rest, and reports whether they had anything to do.
func (e *engine) settle() (acted bool) {
	q := &e.queue
	for e.requeue(); len(q.tasks) > 0 && e.err == nil; e.requeue() {
		tasks := q.tasks
		q.tasks, q.miss, acted = nil, nil, true
		slices.SortStableFunc(tasks, func(a, b task) int {
			return cmp.Or(cmp.Compare(a.stage, b.stage), cmp.Compare(b.priority, a.priority), cmp.Compare(a.order, b.order))
		})
		for _, t := range tasks {
			switch {
			case t.workload != nil:
				e.reconcile(t.workload)
			case t.written != nil:
				e.createWritten(t.written)
			default:
				e.schedule(t.pod)
			}
		}
	}
	e.sweep()
	return acted
}

// requeue gives another try to what may go differently now.
func (e *engine) requeue() {
	q := &e.queue
	if q.freed || q.placed {
		q.waiting = slices.DeleteFunc(q.waiting, func(p *Pod) bool {
			if p.Status == cluster.Pending && !q.freed && (p.Direct != "" || !e.plan.Scheduler.WaitsOnPeers(p.Pod)) {
				return false
			}
			q.add(podTask(p))
			return true
		})
	}
	if q.freed {
		for _, w := range q.refused {
			e.wake(w)
		}
		q.refused = nil
	}
	q.freed, q.placed = false, false
}

func (e *engine) reconcile(w *Workload) {
	w.awake = false
	a := &actions{engine: e, of: w}
	switch c := w.controller; {
	case c == nil:
	case c.Job != nil:
		e.reconcileJobs(w, a)
	default:
		c.Reconcile(e.cluster, a)
		if w.rolling && c.Outdated() == 0 && w.ready() >= c.Replicas {
			w.rolling = false
			e.log(Event{Reason: ReasonRolledOut, Workload: w, Message: fmt.Sprintf("%s %q successfully rolled out", w.Ref.Kind, w.Ref.Name)})
		}
	}
	if a.refusal != nil && w.refusal == nil {
		w.Rejections++
		e.log(Event{
			Reason: ReasonRejected, Workload: w, Message: "Error creating: " + a.refusal.Message("Pod", w.Ref.Name+"-"),
			Why: a.refusal.Cause, Fix: a.refusal.Fix,
		})
	}
	if w.refusal = a.refusal; a.refusal != nil && !slices.Contains(e.queue.refused, w) {
		e.queue.refused = append(e.queue.refused, w)
	}
	e.balance(w)
}

func (w *Workload) ready() (n int) {
	for _, p := range w.live {
		if p.Ready {
			n++
		}
	}
	return n
}

// balance spreads a workload's load over its ready pods.
func (e *engine) balance(w *Workload) {
	balancer, ok := e.runtime.(Balancer)
	if !ok || !w.spreads {
		return
	}
	ready := w.ready()
	for _, p := range w.live {
		load := 0
		if p.Ready {
			load = ready
		}
		if p.Node != nil && p.load != load {
			p.load = load
			balancer.SetLoad(p, load)
		}
	}
}

func (e *engine) refusals() map[*workload.Workload]*cluster.Refusal {
	refusals := map[*workload.Workload]*cluster.Refusal{}
	for _, w := range e.result.Workloads {
		if w.refusal != nil {
			refusals[w.controller] = w.refusal
		}
	}
	return refusals
}

// actions carries out what one workload's controller asks for.
type actions struct {
	*engine
	of *Workload
	// job, if set, owns the pods that are created.
	job     *job
	refusal *cluster.Refusal
}

func (a *actions) Create(w *workload.Workload, slot workload.Slot) *cluster.Pod {
	if a.active >= object.MaxPods {
		a.check(diag.Errors{w.Error("", fmt.Sprintf("its pods take the total past podfit's limit of %d", object.MaxPods), "run for less time, or let its pods end")})
	}
	if a.of.notBefore > a.now || a.err != nil {
		return nil
	}
	of, refusal := a.plan.Create(w, slot)
	if refusal != nil {
		a.refusal = refusal
		return nil
	}
	p := a.track(of)
	if p.job = a.job; a.job != nil {
		a.job.pods, p.Completion = append(a.job.pods, p), a.job.takeIndex()
	}
	if a.schedule(p); !of.Status.Active() {
		return nil
	}
	return of
}

func (a *actions) Delete(of *cluster.Pod) {
	if p := a.pods[of]; p != nil {
		a.end(p, ending{status: cluster.Absent}, p.grace())
	}
}

func (e *engine) createWritten(in *object.Pod) {
	p := e.track(e.plan.CreateWritten(in))
	if p.Status == cluster.Rejected {
		e.rejected(p)
	}
	e.schedule(p)
}
