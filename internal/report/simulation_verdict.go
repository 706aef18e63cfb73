package report

import (
	"fmt"
	"slices"
	"strings"

	"podfit/internal/kube/cluster"
	"podfit/internal/phrase"
)

// Verdict sums the run up in a sentence.
func (r *SimulationResult) Verdict() (string, Tone) {
	var kills, evictions, preemptions, failedJobs, failedPods, looping, slowed, short int
	for _, w := range r.Workloads {
		kills, evictions, preemptions, failedJobs = kills+w.OOMKills(), evictions+w.Evictions, preemptions+w.Preemptions, failedJobs+w.FailedJobs
		if failedAlone(w) {
			failedPods++
		}
		if slices.ContainsFunc(w.Rows, crashLooping) {
			looping++
		}
		if slices.ContainsFunc(w.Rows, throttled) {
			slowed++
		}
		if slices.ContainsFunc(w.Rows, starved) {
			short++
		}
	}
	statuses := map[cluster.Status]int{}
	for _, p := range r.Pods {
		if !r.Excuses(p.Pod) {
			statuses[p.Status]++
		}
	}
	var parts []string
	for _, part := range []struct {
		count      int
		noun, rest string
	}{
		{kills, "OOM kill", ""}, {evictions, "eviction", ""}, {preemptions, "preemption", ""}, {failedJobs, "failed Job", ""},
		{statuses[cluster.Rejected], "pod", " Rejected"}, {statuses[cluster.Pending], "pod", " left Pending"},
		{failedPods, "failed pod", ""}, {looping, "workload", " in a crash loop"},
		{slowed, "workload", " throttled"}, {short, "workload", " short of CPU"},
	} {
		if part.count > 0 {
			parts = append(parts, phrase.Count(part.count, part.noun)+part.rest)
		}
	}
	span := fmt.Sprintf("In %s on %s", Elapsed(r.Duration), phrase.Count(len(r.Nodes), "node"))
	switch {
	case r.Failed():
		return span + ": " + strings.Join(parts, ", ") + ".", Bad
	case len(parts) > 0:
		return span + ": " + strings.Join(parts, ", ") + ". Nothing is OOM-killed or evicted.", Caution
	case len(r.Pods) == 0:
		return span + ", there are no pods to run.", Caution
	}
	return span + ", nothing is throttled, OOM-killed or evicted.", Good
}
