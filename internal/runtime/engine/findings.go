package engine

import (
	"fmt"
	"slices"
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
	"podfit/internal/phrase"
)

func (e *engine) note(w *Workload, id string, severity diag.Severity, fix, format string, args ...any) {
	e.result.Findings = append(e.result.Findings, diag.Finding{
		ID: id, Severity: severity, Object: w.Ref, Pos: w.Pos, Message: fmt.Sprintf(format, args...), Fix: fix,
	})
}

// noteAssumptions says what was assumed of how long containers run, and what is left out.
func (e *engine) noteAssumptions() {
	const fix = "write a Usage with exit: {after: ...}"
	// Where all else grows to its limit, silence would say that init containers did too.
	if i := slices.IndexFunc(e.result.Workloads, func(w *Workload) bool { return w.assumedInit }); i >= 0 && e.opts.Assume == Limits {
		e.note(e.result.Workloads[i], diag.Assumed, diag.Info, fix, "init containers with no Usage, here and elsewhere, are assumed to finish at once and not to grow")
	}
	for _, w := range e.result.Workloads {
		if w.assumedRun {
			e.note(w, diag.Assumed, diag.Info, fix, "nothing says how long its Jobs run; assumed %s", cronRun)
		}
		if w.endless && w.Completions+w.Failures == 0 {
			e.note(w, diag.Assumed, diag.Info, fix, "nothing says how long it runs; assumed never to end")
		}
		if c := w.controller; c != nil && c.Job != nil && (c.Job.BackoffLimitPerIndex != nil || c.Job.SuccessPolicy != nil) {
			e.note(w, diag.NotModelled, diag.Warning, "", "backoffLimitPerIndex and successPolicy are not modelled")
		}
	}
}

// noteUnfinished says what the end of the run has cut short, or what never ends.
func (e *engine) noteUnfinished() {
	// A history starts on a whole step, and so is a little longer than was asked for.
	if length := historyLength(e.result.Plan.Set); e.opts.For > 0 && length > e.opts.For+e.opts.For/50+2*time.Minute {
		e.note(&Workload{Ref: diag.Ref{Kind: "Cluster"}}, diag.Assumed, diag.Warning, "leave out --for, or read less history with --since",
			"only the oldest %s of the %s of history is replayed", usage.Duration(e.opts.For), usage.Duration(length))
	}
	for _, w := range e.result.Workloads {
		if w.rolling && w.controller.Outdated() > 0 {
			e.note(w, "rollout-unfinished", diag.Warning, "mend what keeps its new pods from becoming Ready, or run for longer",
				"its rollout has not finished by the end, with %s left", phrase.Count(w.controller.Outdated(), "old pod"))
		}
		if w.cron != nil && w.cron.replaced > 0 && w.Completions == 0 {
			e.note(w, "cronjob-overruns", diag.Warning, "schedule it less often, or set concurrencyPolicy: Forbid",
				"no run has completed: %s gave way to the next before ending", phrase.Count(w.cron.replaced, "run"))
		}
	}
}
