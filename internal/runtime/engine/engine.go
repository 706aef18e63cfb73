package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
)

// Options are the choices that are not in the plan.
type Options struct {
	// For is how long to run. Zero runs until the context ends or nothing is left to happen.
	For time.Duration
	// EndWhenIdle also ends a run before For, once nothing is left to happen.
	EndWhenIdle bool
	// Bounded refuses a run of more work than the limits allow. A real clock needs no such bound.
	Bounded bool
	// Start is the wall-clock time of 0s, by which CronJobs fire. Zero is DefaultStart.
	Start time.Time
	// Step is the first length of a Series' entries. Zero suits For.
	Step time.Duration
	// NodeStartup is the time from a launch until the node is Ready. Nil is what is usual for its autoscaler.
	NodeStartup *time.Duration
	Assume      Assumption
	Observer    Observer
}

type engine struct {
	plan    *plan.Plan
	cluster *cluster.Cluster
	runtime Runtime
	opts    Options
	demands *Demands

	now     time.Duration
	timers  timers
	series  series
	history history
	work    work
	fleet   fleet
	// err is the Runtime's first error.
	err error

	// nodes is indexed like the cluster's.
	nodes []*Node
	// pods has those that are in the ledger.
	pods        map[*cluster.Pod]*Pod
	workloads   map[diag.Ref]*Workload
	autoscalers []*autoscaler
	// active counts the pods that have not ended, and stale the deleted ones that the ledger still lists.
	active, stale int
	// youngest is no earlier than the start of any existing pod.
	youngest time.Time
	result   Result
}

// Run takes a plan fresh from plan.New through time. When ctx ends it returns the
// result so far. Either way it leaves the containers running, for the Runtime's
// owner to stop. Bad input gives a diag.Errors before any call to the Runtime.
func Run(ctx context.Context, p *plan.Plan, runtime Runtime, opts Options) (*Result, error) {
	demands, err := MatchUsage(p)
	if err != nil {
		return nil, err
	}
	if opts.Start.IsZero() {
		opts.Start = DefaultStart(p.Set)
	}
	e := &engine{
		plan: p, cluster: p.Cluster, runtime: runtime, opts: opts, demands: demands, youngest: opts.Start,
		pods: map[*cluster.Pod]*Pod{}, workloads: map[diag.Ref]*Workload{},
		history: history{latest: map[eventKind]kept{}, room: eventsInAll},
	}
	if err := e.addWorkloads(); err != nil {
		return nil, err
	}
	if err := e.checkWork(); err != nil {
		return nil, err
	}
	e.startFleet()
	e.adoptPods()
	e.settle()
	e.startSeries()
	e.tendNodes()
	e.history.room += 4 * e.active
	e.result.Findings = append(p.Caveats(), e.result.Findings...)
	e.loop(ctx)
	if e.err != nil {
		return nil, e.err
	}
	e.conclude()
	return &e.result, e.err
}

func (e *engine) loop(ctx context.Context) {
	for e.err == nil && (e.opts.For > 0 && !e.opts.EndWhenIdle || e.busy()) {
		until := e.timers.next()
		if e.opts.For > 0 {
			until = min(until, e.opts.For)
		}
		now, changes, err := e.runtime.Wait(ctx, until)
		e.now = max(e.now, now)
		for _, change := range changes {
			e.apply(change)
		}
		if err != nil {
			if ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
				e.err = err
			}
			return
		}
		e.timers.fire(e.now)
		acted := e.settle()
		acted = e.tendNodes() || acted
		e.observe()
		// What follows from the last instant still happens in virtual time. A real clock has moved on.
		if e.opts.For > 0 && (e.now > e.opts.For || e.now == e.opts.For && len(changes) == 0 && !acted) {
			return
		}
	}
}

func (e *engine) apply(change Change) {
	if c := change.Container; c != nil {
		c.Pod.Workload.changed = true
	}
	switch change.Kind {
	case Started:
		e.started(change.Container)
	case Exited:
		e.exited(change)
	case Alarm:
		e.lookSoon(change.Node)
	}
}

// busy reports whether a pod is on a node, or one may yet be made or find its taint gone.
func (e *engine) busy() bool {
	waiting := e.plan.Waiting() > 0
	return slices.ContainsFunc(e.nodes, func(n *Node) bool { return len(n.Hosted) > 0 || waiting && n.underPressure() }) ||
		slices.ContainsFunc(e.result.Workloads, func(w *Workload) bool {
			return w.cron != nil || w.notBefore > e.now || slices.ContainsFunc(w.jobs, func(j *job) bool { return j.notBefore > e.now })
		})
}

func (e *engine) check(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *engine) log(event Event) {
	event.At, event.Last, event.Count = e.now, e.now, 1
	e.history.add(event)
	if e.opts.Observer.Event != nil {
		e.opts.Observer.Event(event)
	}
}

func (e *engine) observe() {
	if e.opts.Observer.Step == nil {
		return
	}
	var pods []*Pod
	for _, p := range e.cluster.Pods {
		if p.Status.Active() {
			pods = append(pods, e.pods[p])
		}
	}
	e.opts.Observer.Step(e.now, pods)
}

// conclude completes the result.
func (e *engine) conclude() {
	if e.now > e.series.closed || e.series.length == 0 {
		e.closeStep()
	}
	e.plan.Conclude()
	r := &e.result
	for _, of := range e.cluster.Pods {
		if of.Unmade {
			e.track(of)
		}
		if of.Status != cluster.Absent {
			r.Pods = append(r.Pods, e.pods[of])
		}
	}
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			row.explainThrottling()
			e.recall(w, row)
		}
		for _, p := range w.past {
			if e.pods[p.Pod] == nil {
				r.Pods = append(r.Pods, p)
			}
		}
	}
	slices.SortFunc(r.Pods, func(a, b *Pod) int { return a.Seq - b.Seq })
	slices.SortStableFunc(r.Workloads, func(a, b *Workload) int { return a.order - b.order })
	r.Start, r.Duration, r.Step, r.Events = e.opts.Start, e.now, e.series.step, e.history.events
	r.Replays = slices.ContainsFunc(e.plan.Set.Usages, func(u object.Item[usage.Usage]) bool { return u.Obj.Spec.Start.Equal(r.Start) })
	r.Plan, r.Assume = e.plan, e.opts.Assume
	e.noteAssumptions()
	e.noteUnfinished()
	r.Findings = append(r.Findings, e.demands.findings...)
}
