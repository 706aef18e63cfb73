package engine

import (
	"fmt"

	"podfit/internal/diag"
	"podfit/internal/plan"
)

func (e *engine) note(w *Workload, id string, severity diag.Severity, fix, format string, args ...any) {
	e.result.Findings = append(e.result.Findings, diag.Finding{
		ID: id, Severity: severity, Object: w.Ref, Pos: w.Pos, Message: fmt.Sprintf(format, args...), Fix: fix,
	})
}

// noteAssumptions says what was assumed of Jobs, and what of them is left out.
func (e *engine) noteAssumptions() {
	const fix = "write a Usage with exit: {after: ...}"
	for _, w := range e.result.Workloads {
		if w.assumedRun {
			e.note(w, plan.Assumed, diag.Info, fix, "nothing says how long its Jobs run; assumed %s", cronRun)
		}
		if w.endless && w.Completions+w.Failures == 0 {
			e.note(w, plan.Assumed, diag.Info, fix, "nothing says how long it runs; assumed never to end")
		}
		if c := w.controller; c != nil && c.Job != nil && (c.Job.BackoffLimitPerIndex != nil || c.Job.SuccessPolicy != nil) {
			e.note(w, plan.NotModelled, diag.Warning, "", "backoffLimitPerIndex and successPolicy are not modelled")
		}
	}
}
