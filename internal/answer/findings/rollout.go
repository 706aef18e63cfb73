package findings

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"podfit/internal/answer/cause"
	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
	"podfit/internal/phrase"
)

func (a *adviser) rollout(s *subject) {
	w := s.workload
	if w.Strategy.Hold || w.Job != nil || w.Implied || w.Refusal != nil || w.Outcome == object.Pruned || a.Held(w) {
		return
	}
	if slices.ContainsFunc(w.Pods, func(p *cluster.Pod) bool { return workload.IsLive(p) && p.Revision != w.Current.Name }) {
		a.stuckRollout(w)
	} else if refusal := a.outlawed(w); refusal != nil {
		a.refusedRollout(w, refusal)
	} else if mustSurge(w) && a.wanted(RolloutBlocked, diag.Warning, w.Ref) && a.serving(w) && !a.surgeFits(s) {
		a.nextRollout(w)
	}
}

// outlawed returns why admission would refuse any new pod of a workload whose own all run, however much room there is.
func (a *adviser) outlawed(w *workload.Workload) *diag.Refusal {
	shape, refusal := a.ShapeOf(w)
	if refusal == nil {
		refusal = a.Admission.CheckQuota(shape)
	}
	if refusal == nil || refusal.Exceeds || !a.serving(w) {
		return nil
	}
	return refusal
}

func (a *adviser) refusedRollout(w *workload.Workload, refusal *diag.Refusal) {
	a.add(note{id: RolloutBlocked, severity: diag.Warning, object: w.Ref, written: w.Written(), word: func() advice {
		outcome, remedy := a.explain(obstacle{refusal: refusal})
		return advice{w.At("spec.template"), "the next rollout cannot finish, and a lost pod is not replaced: any new pod " + outcome, remedy}
	}})
}

// mustSurge reports whether a new pod has to be ready before any old one stops.
// Otherwise each old pod makes room for its twin.
func mustSurge(w *workload.Workload) bool {
	surge, unavailable := w.Bounds()
	if w.Kind == workload.DaemonSet {
		return surge > 0
	}
	return w.Kind == workload.Deployment && !w.Strategy.Recreate && unavailable == 0
}

// stuckRollout reports the one that the plan itself could not finish.
func (a *adviser) stuckRollout(w *workload.Workload) {
	at := slices.IndexFunc(w.Pods, func(p *cluster.Pod) bool {
		return p.Revision == w.Current.Name && (p.Status == cluster.Rejected || p.Status == cluster.Pending && !p.Unmade)
	})
	if at < 0 {
		return // a partition holds the old pods, or a new one is not ready yet
	}
	pod := w.Pods[at]
	a.add(note{id: RolloutBlocked, severity: diag.Critical, object: w.Ref, written: w.Written(), word: func() advice {
		outcome, remedy := a.explain(obstacle{pod.Refusal, pod})
		text := advice{strategyPos(w), fmt.Sprintf("the rollout is stuck with %s left: the new pod %s, and no more old ones may stop", phrase.Count(w.Outdated(), "old pod"), outcome), ""}
		switch {
		case mustSurge(w) && a.wouldRollInPlace(w):
			text.fix = stopFirst(w) + ", or " + remedy
		case len(a.Scaler.Refusals(pod)) > 0:
			text.fix = cause.RemedyOf(a.Plan, pod).Fix
		case a.tooLarge(obstacle{pod.Refusal, pod}):
			text.fix = "make the new pod ask for less, or " + remedy
		default:
			text.fix = cmp.Or(cause.RemedyOf(a.Plan, pod).Fix, remedy)
		}
		return text
	}})
}

// wouldRollInPlace reports whether stopping old pods first would see a stuck rollout through.
func (a *adviser) wouldRollInPlace(w *workload.Workload) (done bool) {
	a.try(func(t *trial) {
		for _, pod := range w.Pods {
			if pod.Status == cluster.Pending || pod.Unmade {
				t.Delete(pod)
			}
		}
		cluster.Assign(a.Cluster, &w.Strategy, workload.Strategy{MaxUnavailable: intstr.FromInt32(1)})
		done = t.roll(w)
	})
	return done
}

// nextRollout asks what `kubectl rollout restart` would do.
func (a *adviser) nextRollout(w *workload.Workload) {
	restart := func(t *trial) (blocked bool) {
		w.Restart(a.Cluster)
		return !t.roll(w) && !t.grow(0)
	}
	blocked := false
	if a.try(func(t *trial) { blocked = restart(t) }); !blocked {
		return
	}
	a.add(note{id: RolloutBlocked, severity: diag.Warning, object: w.Ref, written: w.Written(), word: func() (text advice) {
		a.try(func(t *trial) {
			restart(t)
			outcome, remedy := t.why()
			text = advice{
				strategyPos(w),
				fmt.Sprintf("the next rollout cannot finish: the surge pod %s, and no old pod may stop first (%s)", outcome, whyNoneStops(w)),
				stopFirst(w) + ", or " + remedy,
			}
		})
		return text
	}})
}

// surgeFits is the quick answer for a Deployment. If one more replica fits, and
// each old pod leaves room that a new one can use, the rollout goes through.
func (a *adviser) surgeFits(s *subject) (fits bool) {
	w := s.workload
	if w.Kind != workload.Deployment || slices.ContainsFunc(w.Pods, func(old *cluster.Pod) bool { return !leavesRoom(old, s.Shape) }) {
		return false
	}
	if s.grows {
		return true
	}
	a.try(func(t *trial) {
		t.create(w, workload.Slot{}, true)
		fits = !t.met() || t.grow(0)
	})
	return fits
}

// leavesRoom reports whether a new pod could take an old one's place. Only a pod that podfit did not place can be where its twin may not go.
func leavesRoom(old *cluster.Pod, fresh *cluster.Shape) bool {
	n := old.Host()
	if old.Input == nil || n == nil {
		return true
	}
	needs, frees := &fresh.Load.Requests, &old.Shape.Load.Requests
	return !n.Cordoned && cluster.Untolerated(fresh.Spec.Tolerations, n.Taints) == nil &&
		needs.CPU <= frees.CPU+n.Allocatable.CPU-n.Used.Requests.CPU && needs.Memory <= frees.Memory+n.Allocatable.Memory-n.Used.Requests.Memory
}

func whyNoneStops(w *workload.Workload) string {
	if percent := w.Strategy.MaxUnavailable; percent.Type == intstr.String {
		return fmt.Sprintf("maxUnavailable: %s of %d rounds down to 0", percent.StrVal, w.Replicas)
	}
	return "maxUnavailable: 0"
}

func stopFirst(w *workload.Workload) string {
	switch {
	case w.Kind == workload.DaemonSet:
		return "set maxSurge: 0 and maxUnavailable: 1"
	case w.Replicas == 1:
		return "set maxUnavailable: 1 and accept a gap in service"
	}
	return "set maxUnavailable: 1"
}

func strategyPos(w *workload.Workload) diag.Pos {
	switch {
	case !mustSurge(w):
		return w.At("spec.template")
	case w.Kind == workload.Deployment:
		return w.At("spec.strategy.rollingUpdate.maxUnavailable")
	}
	return w.At("spec.updateStrategy.rollingUpdate.maxSurge")
}
