package engine

import (
	"slices"

	"podfit/internal/diag"
)

// Narrow drops from the result the workloads that are not to be shown. The nodes' figures still count them.
func (r *Result) Narrow(shows func(diag.Ref) bool) {
	r.shows = shows
	r.Pods = slices.DeleteFunc(r.Pods, func(p *Pod) bool { return !shows(p.Top()) })
	r.Workloads = slices.DeleteFunc(r.Workloads, func(w *Workload) bool { return !shows(w.Ref) })
	r.Events = slices.DeleteFunc(r.Events, func(e Event) bool { return e.Workload != nil && !shows(e.Workload.Ref) })
	r.Findings = slices.DeleteFunc(r.Findings, func(f diag.Finding) bool { return !shows(f.Object) })
}

// Shows reports whether Narrow has left a workload in.
func (r *Result) Shows(ref diag.Ref) bool { return r.shows == nil || r.shows(ref) }
