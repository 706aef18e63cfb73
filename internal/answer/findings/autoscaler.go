package findings

import (
	"fmt"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
	"podfit/internal/phrase"
)

// autoscaler scales one workload to its maximum, with every other left as it is.
func (a *adviser) autoscaler(s *subject) {
	w, hpa := s.workload, s.workload.Autoscaler
	if hpa == nil || !a.wanted(AutoscalerMax, diag.Warning, hpa.Ref) || a.silenced(AutoscalerMax, w.Ref) || !a.serving(w) {
		return
	}
	const field = "spec.maxReplicas"
	most, reached, blocked := int(hpa.Obj.Spec.MaxReplicas), 0, false
	a.try(func(t *trial) {
		from := w.Replicas
		reached = t.scale(w, min(most, from+a.replicasLeft))
		a.replicasLeft, blocked, s.grows = a.replicasLeft-(reached-from), t.met(), reached > from
	})
	n := note{id: AutoscalerMax, severity: diag.Warning, object: hpa.Ref, written: hpa.Written() || w.Written()}
	switch {
	case blocked:
		n.word = func() (text advice) {
			a.try(func(t *trial) {
				t.scale(w, most)
				outcome, remedy := t.why()
				if t.pending != nil && len(t.refusals) == 0 {
					remedy = "add nodes for " + phrase.Count(most-reached, "more pod")
				}
				text = advice{
					hpa.At(field), fmt.Sprintf("%s can reach %d of its %d replicas; the next %s", w.Ref.Label(), reached, most, outcome),
					fmt.Sprintf("%s, or lower maxReplicas to %d", remedy, reached),
				}
			})
			return text
		}
	case reached < most:
		n.id, n.severity, n.like = diag.NotModelled, diag.Info, field
		n.word = func() advice {
			message := fmt.Sprintf("its maximum was not tried: the autoscalers together ask for more than %d further pods", object.MaxPods)
			return advice{hpa.At(field), message, fmt.Sprintf("ask podfit capacity %s/%s", w.Ref.Kind, w.Ref.Name)}
		}
	default:
		return
	}
	a.add(n)
}

// scale adds replicas until there are enough or one cannot run, and returns how many run.
func (t *trial) scale(w *workload.Workload, replicas int) int {
	for w.Replicas < replicas {
		t.create(w, w.NextSlot(), w.Replicas+1 == replicas)
		if t.met() && !t.grow(replicas-w.Replicas-1) {
			break
		}
		cluster.Assign(t.Cluster, &w.Replicas, w.Replicas+1)
	}
	return w.Replicas
}
