package verdict

import (
	"fmt"
	"slices"

	"podfit/internal/answer/capacity"
	"podfit/internal/answer/cause"
	"podfit/internal/answer/change"
	"podfit/internal/answer/cost"
	"podfit/internal/answer/findings"
	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/phrase"
)

// OfPlan judges a settled plan. With files over a cluster, only what the change brings about counts.
// With nil for advice it looks for no findings.
func OfPlan(p *plan.Plan, s Scope, advice *findings.Options) (*Verdict, error) {
	before, difference, err := s.compare(p)
	if err != nil {
		return nil, err
	}
	v := &Verdict{Change: difference, plan: p, before: before, scope: s}
	if advice != nil {
		if v.advice = keeping(*advice, func(f diag.Finding) bool { return s.Shows(f.Object) }); before != nil {
			v.advice, v.Cost = v.broughtAbout(*advice), cost.Compare(before, p)
		}
		v.Findings = findings.Findings(p, v.advice)
		if slices.ContainsFunc(v.Findings, func(f diag.Finding) bool { return f.ID == diag.Unchecked }) {
			v.Unchecked = findings.Unchecked(p, *advice)
		}
	}
	v.judge(slices.Concat(refusals(p.Set), v.unplaced(), v.ofWorkloads()))
	return v, nil
}

// Plain judges a whole plan, with no change and no findings.
func Plain(p *plan.Plan) *Verdict {
	v, _ := OfPlan(p, Scope{}, nil) // only a change can fail to be planned
	return v
}

// Namespace is the only one to show, or empty.
func (v *Verdict) Namespace() string { return v.scope.Namespace }

// Concerns reports whether an object is in the files of a change, or affected by them.
func (v *Verdict) Concerns(ref diag.Ref) bool {
	if v.Change == nil {
		return false
	}
	if v.affected == nil {
		v.affected = map[diag.Ref]bool{}
		for _, w := range v.Change.Workloads {
			v.affected[w.Ref] = true
		}
	}
	return v.scope.outcomes[ref] != object.Untouched || v.affected[ref]
}

// Touches reports whether a change alters an object or its pods.
func (v *Verdict) Touches(ref diag.Ref) bool {
	outcome := v.scope.outcomes[ref]
	return v.Concerns(ref) && (v.affected[ref] || outcome != object.Unchanged)
}

func (v *Verdict) shows(ref diag.Ref) bool { return v.scope.Shows(ref) || v.Concerns(ref) }

// unplaced leaves out the pods of other namespaces, and those that a change did not stop.
func (v *Verdict) unplaced() []Problem {
	return slices.DeleteFunc(Unplaced(v.plan), func(p Problem) bool {
		return !v.shows(p.Object) || !slices.ContainsFunc(p.Pods, func(pod *cluster.Pod) bool { return !v.Excuses(pod) })
	})
}

func (v *Verdict) about(kind Kind, ref diag.Ref, pos diag.Pos, title string) Problem {
	if w := v.plan.Workloads.Find(ref); w != nil {
		pos = w.Pos
	}
	return Problem{Kind: kind, Object: ref, Title: title, remedy: cause.Remedy{Pos: pos}}
}

// ofWorkloads has what befalls workloads besides Pending and Rejected pods.
func (v *Verdict) ofWorkloads() (problems []Problem) {
	const unknown = "it is admitted, but whether it fits is unknown"
	type topic struct {
		kind Kind
		ref  diag.Ref
	}
	said := map[topic]bool{}
	add := func(kind Kind, ref diag.Ref, pos diag.Pos, title string) {
		if !said[topic{kind, ref}] {
			problems, said[topic{kind, ref}] = append(problems, v.about(kind, ref, pos, title)), true
		}
	}
	for _, pod := range v.plan.Cluster.Pods {
		if pod.PreemptedBy == nil && pod.Status != cluster.Unknown || !v.shows(pod.Top()) {
			continue
		}
		if source, _ := pod.Source(); pod.PreemptedBy != nil {
			add(Preempted, pod.Top(), source.Pos, pod.PreemptedBy.Top().Label()+" displaces pods of "+pod.Top().Label())
		} else if v.Change == nil || v.Concerns(pod.Top()) {
			add(Unknown, pod.Top(), source.Pos, unknown)
		}
	}
	if v.Change == nil {
		return problems
	}
	for _, w := range v.Change.Workloads {
		switch w.Rollout {
		case change.Stuck:
			add(Stuck, w.Ref, diag.Pos{}, "the rollout is stuck, with "+phrase.Count(w.Outdated, "old pod")+" left")
		case change.Unknown:
			add(Unknown, w.Ref, diag.Pos{}, unknown)
		}
	}
	return problems
}

// Lose brings the verdict up to date once nodes have been taken from its plan. Every pod that is shown and does not run is then a problem.
func (v *Verdict) Lose(worst *capacity.Worst) {
	v.Findings, v.failed = findings.AfterLoss(v.plan, v.Findings, v.advice), v.failed || worst.Harmful()
	if v.Change != nil {
		v.Change.Revise(v.before, v.plan)
	}
	unplaced := slices.DeleteFunc(Unplaced(v.plan), func(p Problem) bool { return !v.shows(p.Object) })
	v.Problems = slices.Concat(refusals(v.plan.Set), unplaced, v.ofWorkloads())
	for _, pod := range worst.Gone {
		source, _ := pod.Source()
		v.Problems = append(v.Problems, v.about(Lost, pod.Top(), source.Pos, "it goes with "+worst.Name+", and no controller will replace it"))
	}
	v.Problems = slices.Grow(v.Problems, len(worst.Breaches))
	for _, b := range worst.Breaches {
		v.Problems = append(v.Problems, v.about(Breach, b.Budget, b.Pos,
			fmt.Sprintf("it wants %s, but falls to %s without %s", phrase.Count(b.Wants, "healthy pod"), phrase.Number(b.Least), worst.Name)))
	}
}
