package recommend

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/capacity"
	"podfit/internal/answer/findings"
	"podfit/internal/answer/verdict"
	"podfit/internal/diag"
	"podfit/internal/kube/apply"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
	"podfit/internal/runtime/margin"
)

// keepInRange brings the values within what the namespace's LimitRanges allow a container.
func (s *sizing) keepInRange() {
	for _, r := range s.today.Set.LimitRanges {
		for _, item := range r.Obj.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer && r.Ref.Namespace == s.c.of.Ref.Namespace {
				s.adjust("the nearest that LimitRange "+r.Ref.Name+" allows", func() { s.fit(item) })
			}
		}
	}
}

func (s *sizing) fit(item corev1.LimitRangeItem) {
	if s.CPULimit == 0 { // the default comes back
		s.CPULimit = quantity.CPUOf(*item.Default.Cpu())
	}
	ratio := item.MaxLimitRequestRatio
	cpu := allowed[quantity.MilliCPU]{quantity.CPUOf(*item.Min.Cpu()), quantity.CPUOf(*item.Max.Cpu()), ratio.Cpu().AsApproximateFloat64()}
	s.CPURequest, s.CPULimit = cpu.fit(s.CPURequest, s.CPULimit, s.CPULimit, margin.RoundCPU)
	least := margin.RoundMemory(quantity.Bytes(equalFactor * float64(max(s.seen.memoryPeak, s.past.memoryHit))))
	if s.held != "" {
		least = max(least, s.c.today.MemoryLimit)
	}
	memory := allowed[quantity.Bytes]{quantity.BytesOf(*item.Min.Memory()), quantity.BytesOf(*item.Max.Memory()), ratio.Memory().AsApproximateFloat64()}
	s.MemoryRequest, s.MemoryLimit = memory.fit(s.MemoryRequest, s.MemoryLimit, max(least, s.heapNeeds), margin.RoundMemory)
}

// allowed is a LimitRange's bounds on one resource. Zero is no bound.
type allowed[T ~int64] struct {
	least, most T
	ratio       float64
}

// fit meets a ratio by lowering the limit, though not below leastLimit, and then by raising the request.
func (b allowed[T]) fit(request, limit, leastLimit T, round func(T) T) (T, T) {
	request = max(request, b.least)
	if limit > 0 {
		limit = max(limit, request)
	}
	if b.most > 0 {
		request, limit = min(request, b.most), min(limit, b.most)
	}
	if b.ratio >= 1 && float64(limit) > b.ratio*float64(request) {
		limit = min(limit, max(round(T(b.ratio*float64(request))), leastLimit))
		request = min(max(request, round(T(math.Ceil(float64(limit)/b.ratio)))), limit)
	}
	return request, limit
}

// bounds is what plans have shown of how far the namespaces let the values go.
type bounds struct {
	// cuts counts, by namespace, how often the headroom of limits has been halved.
	cuts map[string]int
	// refused has the subjects that keep today's values, and why.
	refused map[diag.Ref]string
}

// mostCuts leaves a sixteenth of the headroom.
const mostCuts = 4

func (b *bounds) headroom(namespace string) float64 { return math.Pow(0.5, float64(b.cuts[namespace])) }

// admissible finds bounds within which the change passes a plan, given nodes enough. Where pods are refused, as
// by a quota, the namespace's limits get less headroom. A workload that still fails keeps today's values.
func (a *adviser) admissible(rung int) *bounds {
	b := &bounds{map[string]int{}, map[diag.Ref]string{}}
	for again := true; again; {
		p := a.propose(method{rung: rung, bounds: b})
		v, err := a.planChange(p, a.fleet.ample, nil)
		a.fleet.err = cmp.Or(a.fleet.err, err, a.ctx.Err())
		if a.fleet.err != nil {
			break
		}
		again = a.tighten(b, p, v)
		if !again && a.scalesUp() {
			again = a.tighten(b, p, verdict.Plain(a.fleet.newTrial(p).place(a.fleet.ample, 0)))
		}
	}
	return b
}

// scalesUp reports whether the history called for more pods than there are, which a quota must admit too.
func (a *adviser) scalesUp() bool {
	return slices.ContainsFunc(a.subjects, func(s *subject) bool { return s.workload != nil && s.replicas > s.workload.Replicas })
}

// aboutLimits matches the words in which a quota or a LimitRange refuses limits.
var aboutLimits = regexp.MustCompile(`limits\.(cpu|memory)|but limit is|limit to request ratio`)

// tighten reports whether it found something to try.
func (a *adviser) tighten(b *bounds, p proposal, v *verdict.Verdict) (again bool) {
	cut := map[string]bool{}
	for _, problem := range v.Problems {
		s, namespace := a.byRef[problem.Object], problem.Object.Namespace
		if s == nil || !problem.Kind.Fails() || cut[namespace] || a.fleet.failsToday[s.Ref] {
			continue
		}
		why := "`plan` fails with new values: " + cmp.Or(problem.Message, problem.Title)
		switch {
		case problem.Kind == verdict.Rejected && aboutLimits.MatchString(problem.Message) && b.cuts[namespace] < mostCuts:
			b.cuts[namespace]++
			cut[namespace], again = true, true
		case p.changes(s):
			b.refused[s.Ref], again = why, true
		case problem.Kind == verdict.Rejected && !again:
			again = a.refuseGrowth(b, p, namespace, why)
		}
	}
	return again
}

// refuseGrowth keeps today's values for the workloads that would take more of a quota, which a neighbour needs.
func (a *adviser) refuseGrowth(b *bounds, p proposal, namespace, why string) (some bool) {
	for _, c := range a.containers {
		was, now := c.today, p.values(c)
		grows := now.CPURequest > was.CPURequest || now.CPULimit > was.CPULimit || now.MemoryRequest > was.MemoryRequest || now.MemoryLimit > was.MemoryLimit
		if grows && c.of.Ref.Namespace == namespace {
			b.refused[c.of.Ref], some = why, true
		}
	}
	return some
}

// planChange judges a proposal as `plan` would. A cluster keeps its nodes during the rollout, and has any new ones already.
func (a *adviser) planChange(p proposal, n counts, advice *findings.Options) (*verdict.Verdict, error) {
	changed, built, err := a.rollOut(p, n)
	if err != nil {
		return nil, err
	}
	return verdict.OfPlan(built, verdict.ScopeOf(changed, a.Namespace, false), advice)
}

func (a *adviser) rollOut(p proposal, n counts) (*apply.Result, *plan.Plan, error) {
	changed := a.applied.Edit(a.editor(p))
	if changed.After.HoldsCluster {
		changed.After.Nodes = a.fleet.withToday(n)
	} else {
		changed.After = capacity.On(changed.After, a.fleet.nodes(n))
	}
	opts := a.Plan
	opts.CronJobsRun = false
	built, err := plan.Build(changed.After, opts)
	return changed, built, err
}

// judge plans the change. If it replaces the nodes, every pod must also find a place on the new ones.
func (a *adviser) judge(best *candidate) (*verdict.Verdict, error) {
	v, err := a.planChange(best.final, best.counts, &findings.Options{})
	if err == nil {
		err = v.TryOrders()
	}
	if err != nil || v.Fails() || a.NodeType == nil {
		return v, err
	}
	if moved := verdict.Plain(best.trial.place(best.counts, 0)); moved.Fails() {
		return moved, nil
	}
	return v, nil
}
