package verdict

import (
	"fmt"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/phrase"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/margin"
)

// recalled has what the measurements themselves record under such limits, and where they do not carry over.
func recalled(r *engine.Result) (problems []Problem) {
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			who := w.Label(row.Name)
			if past := row.PastKills; past.Spans > 0 {
				title := fmt.Sprintf("OOM-killed %s in its history: %s, first at %s", phrase.Count(past.Kills, "time"), who, when(r, past.First))
				problems = append(problems, runProblem(OOMKilled, w, title, underLimit("memory", past.MemoryLimit, row.MemoryLimit), row.PastKillsFix))
			}
			if past := row.PastThrottling; past.Spans > 0 && float64(past.Time) >= margin.Noticeable*float64(r.Duration) {
				title := fmt.Sprintf("Throttled for %s of its history: %s", usage.Elapsed(past.Time), who)
				if past.ThrottledTime > 0 {
					title = fmt.Sprintf("Throttled in %s of periods, for %s of its history: %s",
						phrase.Share(float64(past.ThrottledTime)/float64(past.Time)), usage.Elapsed(past.Time), who)
				}
				problems = append(problems, runProblem(Throttled, w, title, underLimit("CPU", past.CPULimit, row.CPULimit), row.PastThrottlingFix))
			}
			if row.MemoryLimit > 0 && row.MemoryLimit < row.HeapSizedFrom {
				why := fmt.Sprintf("it sized its heap from a limit of %s when it was measured; under %s it uses less than the replay shows, and may run out of heap",
					row.HeapSizedFrom, row.MemoryLimit)
				problems = append(problems, runProblem(SmallerHeap, w, "Cannot tell if its heap is enough: "+who, why,
					"try the new limit with `podfit run`, or fix the size of the heap, as with -Xmx, and measure again"))
			}
		}
	}
	return problems
}

func underLimit[Then, Now interface {
	~int64
	fmt.Stringer
}](resource string, then Then, now Now) string {
	if then == 0 {
		return fmt.Sprintf("the history does not say under which %s limit, so nothing shows that %s is higher", resource, now)
	}
	return fmt.Sprintf("its %s limit then was %s, and %s is no higher", resource, then, now)
}

// when gives a time in a run, with the time of day if the run follows a history.
func when(r *engine.Result, at time.Duration) string {
	if r.Replays {
		return fmt.Sprintf("%s (%s)", usage.Elapsed(at), r.Start.Add(at).Format(usage.ClockTime))
	}
	return usage.Elapsed(at)
}
