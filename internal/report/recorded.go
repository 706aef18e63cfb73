package report

import (
	"fmt"
	"slices"

	"podfit/internal/input/history"
	"podfit/internal/input/usage"
	"podfit/internal/phrase"
)

// HistoryNotes says what was read from Prometheus, and where it falls short.
func HistoryNotes(r *history.Result) []string {
	notes := []string{fmt.Sprintf("Read the history of %s since %s, a point every %s.",
		phrase.Count(len(r.Usages), "container"), r.Start.Format(usage.ClockTime), usage.Duration(r.Step))}
	note := func(n int, noun, text string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf("  %s: %s", phrase.Count(n, noun), text))
		}
	}
	marked := func(causes ...usage.Cause) (n int) {
		for _, u := range r.Usages {
			if slices.ContainsFunc(u.Spec.Hidden, func(h usage.Hidden) bool { return slices.Contains(causes, h.Cause) }) {
				n++
			}
		}
		return n
	}
	note(marked(usage.Throttled), "container", "throttled at times, so CPU demand was higher")
	note(marked(usage.OOMKilled, usage.MemoryLimit), "container", "OOM-killed or at the limit, so memory demand was higher")
	note(marked(usage.NoData), "container", "no data for part of the period")
	note(r.Silent, "other container", "no history at all")
	note(r.Strays, "past pod", "left out, belonging to no workload that exists now")
	return notes
}
