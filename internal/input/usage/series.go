package usage

import (
	"sort"
	"time"
)

// MilliCPU is CPU in thousandths of a core, written as a quantity.
type MilliCPU int64

// Bytes is memory or storage, written as a quantity.
type Bytes int64

// Amount is what a Series measures.
type Amount interface{ MilliCPU | Bytes }

// Series is an amount over time: linear between points, and held before the
// first and after the last. Two points at one time make a step. A Series that
// never changes is written as a single quantity.
type Series[T Amount] []Point[T]

// Point is an amount at a time.
type Point[T Amount] struct {
	At    Duration `json:"at"`
	Value T        `json:"value"`
}

// Steady returns a Series that never changes.
func Steady[T Amount](value T) Series[T] { return Series[T]{{Value: value}} }

// At returns the amount at time t. An empty Series is zero.
func (s Series[T]) At(t time.Duration) T {
	value, _, _ := s.Segment(t)
	return T(value + 0.5)
}

// Forever is the end of a Series' last segment.
const Forever = time.Duration(1 << 62)

// next returns the index of the first point after time t. It looks at the first few before it searches, to suit From.
func (s Series[T]) next(t time.Duration) int {
	for i := range min(len(s), 3) {
		if time.Duration(s[i].At) > t {
			return i
		}
	}
	return sort.Search(len(s), func(i int) bool { return time.Duration(s[i].At) > t })
}

// From drops the points that have no bearing from time t on, so that walking through a Series needs no search.
func (s Series[T]) From(t time.Duration) Series[T] { return s[max(s.next(t)-1, 0):] }

// Segment returns the amount at time t, its change per second, and until when that holds.
func (s Series[T]) Segment(t time.Duration) (value, slope float64, until time.Duration) {
	next := s.next(t)
	switch {
	case len(s) == 0:
		return 0, 0, Forever
	case next == 0:
		return float64(s[0].Value), 0, time.Duration(s[0].At)
	case next == len(s):
		return float64(s[next-1].Value), 0, Forever
	}
	from, to := s[next-1], s[next]
	slope = float64(to.Value-from.Value) / time.Duration(to.At-from.At).Seconds()
	// The conversion blocks fused multiply-add, so that every CPU gives the same result.
	return float64(from.Value) + float64(slope*(t-time.Duration(from.At)).Seconds()), slope, time.Duration(to.At)
}

// Peak returns the largest amount.
func (s Series[T]) Peak() T {
	var peak T
	for _, p := range s {
		peak = max(peak, p.Value)
	}
	return peak
}

// End returns the time of the last point.
func (s Series[T]) End() time.Duration {
	if len(s) == 0 {
		return 0
	}
	return time.Duration(s[len(s)-1].At)
}
