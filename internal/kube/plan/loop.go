package plan

import (
	"cmp"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// Driver carries out what the control loop says is next: at once in a plan, or over time.
type Driver interface {
	// Reconcile runs a workload's controller. It returns why a pod could not be created, or nil.
	Reconcile(w *workload.Workload) *diag.Refusal
	// Created tells of a bare pod that has just been admitted or Rejected.
	Created(pod *cluster.Pod)
	// Place binds a Pending pod or starts to make room for it, and reports whether it has left the queue.
	Place(pod *cluster.Pod) bool
	// Waits tells of a pod that stays Pending.
	Waits(pod *cluster.Pod)
	// Resume starts a Stalled pod.
	Resume(pod *cluster.Pod)
	// Delete removes a pod, or starts to.
	Delete(pod *cluster.Pod)
	// Complete may end a hook's pods, which are all placed, and reports whether it did.
	Complete(pods []*cluster.Pod) bool
}

// Run lets the controllers and the scheduler act until they rest, and reports whether they had anything to do.
// The order is: a cluster's DaemonSets and Pending pods, new DaemonSets, and then the rest by priority and input order.
func (p *Plan) Run(d Driver) (acted bool) {
	q := &p.queue
	q.driver = d
	for more := true; more; more = p.advance() {
		p.prunePods()
		for q.tasks = p.gather(); len(q.tasks) > 0; q.tasks = p.gather() {
			for acted = true; len(q.tasks) > 0; {
				t := q.tasks[len(q.tasks)-1]
				q.tasks = q.tasks[:len(q.tasks)-1]
				p.do(t)
			}
		}
		q.tasks = nil
	}
	q.driver = nil
	return acted
}

func (p *Plan) do(t task) {
	switch {
	case t.workload != nil:
		p.reconcile(t.workload)
	case t.line != nil:
		p.serve(t)
	case t.written != nil:
		pod := p.CreateWritten(t.written)
		if t.written.Hook {
			cluster.Assign(p.Cluster, &p.release.hookPod, pod)
		}
		p.queue.driver.Created(pod)
		p.Try(pod)
	default:
		p.Try(t.pod)
	}
}

func (p *Plan) reconcile(w *workload.Workload) {
	q := &p.queue
	was, wasBlocked := q.blocked[w]
	wasSteady := q.steady.has(w)
	p.Cluster.OnUndo(func() {
		q.steady.put(w, wasSteady)
		if delete(q.blocked, w); wasBlocked {
			q.blocked[w] = was
		}
		p.Wake(w)
	})
	q.dirty.put(w, false)
	delete(q.blocked, w)
	q.busy = w
	refusal := q.driver.Reconcile(w)
	refusal = cmp.Or(refusal, w.SetRefusal)
	if q.busy = nil; refusal != nil {
		q.blocked[w] = refused{refusal, q.now}
	}
	q.steady.put(w, refusal == nil && w.Kind != workload.StatefulSet && w.Kind != workload.DaemonSet && w.Outdated() == 0)
}

// Try schedules a pod if it is Pending, and notes when it failed. Only a Driver calls it, during Run.
func (p *Plan) Try(pod *cluster.Pod) {
	q := &p.queue
	if report := p.Options.Progress; report != nil && pod.Seq%1024 == 0 {
		report(min(pod.Seq, q.expected), q.expected)
	}
	if pod.Status != cluster.Pending {
		return
	}
	again := false
	if pod != q.newest {
		again, q.retry[pod] = q.pending[pod] != moment{}, true
		q.backlog.remove(pod)
	}
	if !p.missedByTwin(pod) {
		if !pod.Terminating && q.driver.Place(pod) || pod.Status != cluster.Pending {
			return
		}
		if byShapeAlone(pod) {
			q.lastMiss, q.missMessage = miss{pod.Shape, p.Scheduler.ClaimsOf(pod), q.now}, ""
		}
	}
	q.waiting()[pod] = q.now
	q.driver.Waits(pod)
	if again {
		p.shelve(pod)
	}
}

// byShapeAlone reports whether nothing but its shape decides where a pod can go.
func byShapeAlone(pod *cluster.Pod) bool {
	return pod.Pin == nil && pod.Nominated == nil && pod.Direct == "" && pod.Input == nil && !pod.Terminating
}

func (p *Plan) missedByTwin(pod *cluster.Pod) bool {
	last := &p.queue.lastMiss
	return byShapeAlone(pod) && last.shape == pod.Shape && last.at == p.queue.now && last.claims == p.Scheduler.ClaimsOf(pod)
}

// WhyWaiting is the message of a pod that Try has just left Pending. Twins share one search for it.
func (p *Plan) WhyWaiting(pod *cluster.Pod) string {
	q := &p.queue
	if !p.missedByTwin(pod) {
		return p.Diagnose(pod).Message
	}
	if q.missMessage == "" {
		q.missMessage = p.Diagnose(pod).Message
	}
	return q.missMessage
}
