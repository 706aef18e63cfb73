package engine

import (
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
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
// the end of recorded history, or ten minutes past the time that the Usages take
// and the first run of each CronJob that is due within a day.
func DefaultFor(set *object.Set, start time.Time, assume Assumption) time.Duration {
	const margin = 10 * time.Minute // long enough for back-off and node pressure to play out
	var firstRun time.Duration
	recorded, written := historyLength(set), longestScript(set, assume)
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

// historyLength returns the time of the last change in the input's history, or 0.
func historyLength(set *object.Set) (length time.Duration) {
	for _, u := range set.Usages {
		if spec := &u.Obj.Spec; !spec.Start.IsZero() {
			length = max(length, spec.End())
		}
	}
	return length
}

// script is how long the written Usages of one workload's pod take.
type script struct {
	// init is the init containers one after another, and main the longest of the others.
	init, main time.Duration
	// exits says that a regular container ends, and fails that some container ends with an error.
	exits, fails bool
}

// longestScript returns the time by which every written Usage has played out, as many times as its Job runs it.
func longestScript(set *object.Set, assume Assumption) (longest time.Duration) {
	var growth time.Duration
	if assume == Limits {
		growth = maxGrowth
	}
	all, scripts := sync.OnceValue(func() targets { return targetsOf(set, nil, nil) }), map[diag.Ref]script{}
	for i := range set.Usages {
		item := &set.Usages[i]
		u, ref := &item.Obj.Spec, targetRef(item)
		if !u.Start.IsZero() {
			continue
		}
		s, role, spec := scripts[ref], Regular, all().find(ref)
		if index, err := containerOf(item, spec); err == nil { // Run reports the error
			role = roleOf(spec, index)
		}
		if role == Init && u.Exit != nil {
			s.init = min(s.init+time.Duration(u.Exit.After), usage.MaxDuration)
		} else {
			s.main = max(s.main, u.End())
		}
		s.exits, s.fails = s.exits || u.Exit != nil && role == Regular, s.fails || u.Exit != nil && u.Exit.Code != 0 && role != Sidecar
		scripts[ref] = s
	}
	for _, s := range scripts {
		longest = max(longest, s.init+max(s.main, growth))
	}
	for _, item := range set.Jobs {
		longest = max(longest, scripts[item.Ref].ofJob(&item.Obj.Spec))
	}
	for _, item := range set.CronJobs {
		longest = max(longest, scripts[item.Ref].ofJob(&item.Obj.Spec.JobTemplate.Spec))
	}
	return max(longest, growth)
}

// ofJob returns how long a Job takes to complete or to run out of retries. It stops
// at a day, unless one pod takes longer: a longer run should be asked for.
func (s script) ofJob(job *batchv1.JobSpec) time.Duration {
	const most = 24 * time.Hour
	once := s.init + s.main
	total := once
	switch {
	case s.fails:
		for retry := 0; retry < int(ptr.Deref(job.BackoffLimit, 6)) && total < most; retry++ {
			total += jobBackOff(retry) + once
		}
	case s.exits && once > 0:
		parallelism := max(int64(ptr.Deref(job.Parallelism, 1)), 1)
		rounds := (int64(ptr.Deref(job.Completions, 1)) + parallelism - 1) / parallelism
		total *= time.Duration(min(rounds, int64(most/once)+1))
	}
	return max(once, min(total, most))
}
