package history

import (
	"slices"
	"time"

	"podfit/internal/input/usage"
)

// skip moves the start past a time in which nothing was measured, as when the
// server keeps less than was asked for. A short replay would else see none of the data.
func (r *Result) skip(empty time.Duration) {
	r.Start = r.Start.Add(empty)
	by := usage.Duration(empty)
	for _, u := range r.Usages {
		spec := &u.Spec
		if spec.Start = r.Start; spec.Clock != usage.RunClock {
			continue
		}
		spec.CPU, spec.Memory = advance(spec.CPU, by), advance(spec.Memory, by)
		for i, r := range spec.Replicas {
			spec.Replicas[i].CPU, spec.Replicas[i].Memory = advance(r.CPU, by), advance(r.Memory, by)
		}
		for i, h := range spec.Hidden {
			spec.Hidden[i].From, spec.Hidden[i].To = max(h.From-by, 0), h.To-by
		}
		spec.Hidden = slices.DeleteFunc(spec.Hidden, func(h usage.Hidden) bool { return h.To <= 0 })
	}
}

func advance[T usage.Amount](series usage.Series[T], by usage.Duration) usage.Series[T] {
	series = series.From(time.Duration(by))
	for i := range series {
		series[i].At = max(series[i].At-by, 0)
	}
	return series
}
