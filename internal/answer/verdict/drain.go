package verdict

import (
	"podfit/internal/answer/capacity"
	"podfit/internal/answer/cause"
	"podfit/internal/diag"
)

// Drain brings the verdict up to date once its plan's nodes have been drained.
func (v *Verdict) Drain(d *capacity.Drain) {
	v.Lose(&capacity.Worst{Loss: d.Loss})
	type topic struct {
		owner   diag.Ref
		message string
	}
	said := map[topic]bool{}
	var problems []Problem
	for _, b := range d.Blockers {
		if said[topic{b.Pod.Top(), b.Message}] {
			continue
		}
		said[topic{b.Pod.Top(), b.Message}] = true
		source, _ := b.Pod.Source()
		remedy := cause.Remedy{Pos: source.Pos, Fix: b.Fix}
		if b.Budget != nil {
			remedy.Pos, remedy.Causes = b.Budget.At("spec"), []string{b.Cause}
		}
		title := "Not evicted: " + b.Pod.Key() + " on " + b.Pod.NodeName()
		problems = append(problems, Problem{Kind: Undrained, Object: b.Pod.Top(), Title: title, Message: b.Message, remedy: remedy})
	}
	v.Problems, v.failed = append(problems, v.Problems...), v.failed || !d.Finishes()
}
