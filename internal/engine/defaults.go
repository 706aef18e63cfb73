package engine

import (
	"fmt"
	"time"

	"podfit/internal/diag"
	"podfit/internal/object"
	"podfit/internal/plan"
	"podfit/internal/usage"
)

// DefaultStart returns the start of the input's history or, with none, midnight
// on a Monday that is also the first of a month.
func DefaultStart(set *object.Set) time.Time {
	for _, u := range set.Usages {
		if start := u.Obj.Spec.Start; !start.IsZero() {
			return start
		}
	}
	return time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
}

// DefaultFor returns a length of run that shows all that the input describes: to
// the end of recorded history, or ten minutes past the last point of a Usage and
// the first run of each CronJob that is due within a day.
func DefaultFor(set *object.Set, start time.Time, assume Assumption) time.Duration {
	const margin = 10 * time.Minute // long enough for back-off and node pressure to play out
	var written, recorded, firstRun time.Duration
	if assume == Limits {
		written = maxGrowth
	}
	for _, u := range set.Usages {
		if spec := &u.Obj.Spec; !spec.Start.IsZero() {
			recorded = max(recorded, spec.End())
		} else {
			written = max(written, spec.End())
		}
	}
	for _, item := range set.CronJobs {
		// Run reports a bad schedule.
		if c, err := readCron(item.Source, &item.Obj.Spec); err == nil && c.first(start).Sub(start) <= 24*time.Hour {
			firstRun = max(firstRun, c.first(start).Sub(start))
		}
	}
	if recorded >= written+margin {
		return recorded
	}
	return min((firstRun+written+time.Minute-1).Truncate(time.Minute)+margin, usage.MaxDuration)
}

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
