package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// RunProblem is one kind of trouble that one workload had.
type RunProblem struct {
	// Kind is OOMKilled, Evicted, Rejected, Pending, Preempted, JobFailed, Failed, CrashLoop, Throttled or Starved.
	Kind string `json:"kind"`
	// Workload is as Deployment/web or shop/Deployment/web.
	Workload string `json:"workload"`
	Title    string `json:"title"`
	// Message, Why and Fix are those of the first time.
	Message string `json:"message,omitzero"`
	Why     string `json:"why,omitzero"`
	Fix     string `json:"fix,omitzero"`
	File    string `json:"file,omitzero"`
	Line    int    `json:"line,omitzero"`

	tone Tone
}

func runProblem(kind string, ref diag.Ref, pos diag.Pos, tone Tone, format string, args ...any) RunProblem {
	return RunProblem{Kind: kind, Workload: ref.Label(), Title: fmt.Sprintf(format, args...), File: pos.File, Line: pos.Line, tone: tone}
}

// Problems lists what went wrong, worst first.
func (r *SimulationResult) Problems() []RunProblem {
	problems := slices.Concat(r.losses(), r.stuck(), r.crashLoops(), r.slowdowns())
	slices.SortStableFunc(problems, func(a, b RunProblem) int { return cmp.Compare(b.tone, a.tone) })
	return problems
}

// losses sums the kills, evictions and the like of each container, in the order of the first.
func (r *SimulationResult) losses() (problems []RunProblem) {
	verbs := map[engine.Reason]string{
		engine.ReasonOOMKilled: "OOM-killed", engine.ReasonEvicted: "Evicted", engine.ReasonPreempted: "Preempted", engine.ReasonJobFailed: "Failed",
		engine.ReasonFailed: "Failed",
	}
	isLoss := func(e *engine.Event) (foldKey, bool) {
		return keyOf(e), verbs[e.Reason] != "" && (e.Reason != engine.ReasonFailed || failedAlone(e.Workload))
	}
	replays := r.Replays()
	for _, f := range foldEvents(r.Events, isLoss) {
		tone, times, when := Bad, "", "at"
		if f.Reason != engine.ReasonOOMKilled && f.Reason != engine.ReasonEvicted {
			tone = Caution
		}
		if f.Count > 1 {
			times, when = " "+phrase.Count(f.Count, "time"), "first at"
		}
		problem := runProblem(string(f.Reason), f.Workload.Ref, f.Workload.Pos, tone, "%s%s: %s, %s %s",
			verbs[f.Reason], times, rowLabel(f.Workload, f.Container), when, Elapsed(f.At))
		if replays {
			problem.Title += " (" + r.Start.Add(f.At).Format(clockTime) + ")"
		}
		if problem.Why, problem.Fix = f.Why, f.Fix; f.Why == "" {
			problem.Message = f.Message
		}
		problems = append(problems, problem)
	}
	return problems
}

// failedAlone reports whether a bare pod failed, and no OOM kill already tells of it. Nothing replaces such a pod.
func failedAlone(w *engine.Workload) bool {
	return w.Ref.Kind == "Pod" && w.Failures > 0 && w.OOMKills() == 0
}

func crashLooping(row *engine.Row) bool { return row.CrashLoop != nil }

func (r *SimulationResult) crashLoops() (problems []RunProblem) {
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			if !crashLooping(row) {
				continue
			}
			problem := runProblem("CrashLoop", w.Ref, w.Pos, Caution, "In CrashLoopBackOff: %s, first at %s", rowLabel(w, row.Name), Elapsed(row.CrashLoop.At))
			problem.Why = fmt.Sprintf("it keeps exiting with code %d, and its restart policy starts it again after ever longer waits", row.CrashLoop.ExitCode)
			if problem.Fix = "stop it from failing"; row.CrashLoop.ExitCode == 0 {
				problem.Fix = "keep it running, or make it a Job if it is meant to end"
			}
			problems = append(problems, problem)
		}
	}
	return problems
}

// stuck has the pods that are Pending or Rejected at the end.
func (r *SimulationResult) stuck() (problems []RunProblem) {
	for _, stuck := range r.Plan.Problems() {
		first := stuck.Pods[0]
		if !r.Shows(first.Top()) || !slices.ContainsFunc(stuck.Pods, func(p *cluster.Pod) bool { return !r.Excuses(p) }) {
			continue
		}
		remedy := r.Plan.Remedy(first)
		problem := runProblem(first.Status.String(), first.Top(), remedy.Pos, Bad, "%s", ProblemTitle(stuck))
		problem.Message, problem.Why, problem.Fix = Gist(first.Message), strings.Join(remedy.Causes, "; "), remedy.Fix
		problems = append(problems, problem)
	}
	return problems
}

// noticeable is the part of its periods, or of its demand, that a container must lose to be listed.
const noticeable = 0.01

func throttled(row *engine.Row) bool { return row.Total.ThrottledShare() >= noticeable }

func starved(row *engine.Row) bool {
	return row.Total.StarvedCores() >= max(noticeable*row.Total.MeanCores(), 0.001)
}

func (r *SimulationResult) slowdowns() (problems []RunProblem) {
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			if throttled(row) {
				problem := runProblem("Throttled", w.Ref, w.Pos, Caution, "Throttled in %s of periods: %s", share(row.Total.ThrottledShare()), rowLabel(w, row.Name))
				problem.Why, problem.Fix = row.ThrottledWhy, row.ThrottledFix
				problems = append(problems, problem)
			}
			if got := row.Total.MeanCores(); starved(row) {
				wanted := got + row.Total.StarvedCores()
				problem := runProblem("Starved", w.Ref, w.Pos, Caution, "Short of CPU: %s got %s of the %s CPU that it wanted", rowLabel(w, row.Name), coresUsed(got), coresUsed(wanted))
				problem.Why = fmt.Sprintf("a busy node divides its CPU by requests, and its request is %s", row.CPURequest)
				problem.Fix = "raise its CPU request, or run less on the node"
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

const clockTime = "2006-01-02 15:04 MST"

// Elapsed writes a time in a run as exactly as people need it: 2.5s, 4m10s, 3d2h.
func Elapsed(d time.Duration) string {
	unit := time.Second
	switch {
	case d < time.Second:
		unit = time.Millisecond
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	case d >= 24*time.Hour:
		unit = time.Minute
	}
	return usage.Duration(d.Round(unit)).String()
}

// rowLabel names a workload, and its container if it has several.
func rowLabel(w *engine.Workload, container string) string {
	if container == "" || len(w.Rows) == 1 {
		return w.Ref.Label()
	}
	return w.Ref.Label() + " " + container
}

func coresUsed(cores float64) string {
	return quantity.Approximate("cpu", int64(math.Round(cores*1000)))
}

// share never rounds to none or all.
func share(part float64) string {
	percent := math.Round(part * 100)
	switch {
	case part > 0 && percent == 0:
		return "<1%"
	case part < 1-1e-6:
		percent = min(percent, 99)
	}
	return fmt.Sprintf("%.0f%%", percent)
}
