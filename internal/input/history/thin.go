package history

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// point is a measurement in bytes or millicores.
type point struct {
	at    time.Duration
	value float64
}

// span is a stretch of time from the start of the history.
type span struct{ from, to time.Duration }

// maxPoints bounds a series, and with it the size of a snapshot and the cost of a replay.
const maxPoints = 1500

// bridge finds the gaps longer than longest, and holds the lower of each one's
// two ends across it: no data is not no use, nor is it a spike that lasted for hours.
func bridge(points []point, step, longest time.Duration) (bridged []point, gaps []span) {
	for i, p := range points {
		if i > 0 && p.at-points[i-1].at > longest {
			before := points[i-1]
			low := min(before.value, p.value)
			bridged = append(bridged, point{before.at + step, low}, point{p.at - step, low})
			gaps = append(gaps, span{before.at, p.at - step})
		}
		bridged = append(bridged, p)
	}
	return bridged, gaps
}

// thinMemory keeps the line within 2% of each measurement, or as near as
// maxPoints allows, and never lets it pass under the peak of any period.
func thinMemory(points []point, period time.Duration) []point {
	for share := 0.02; ; share *= 1.5 {
		kept := withPeaks(simplify(points, share, 1<<20), points, period)
		if len(kept) <= maxPoints {
			return kept
		}
	}
}

// thinCPU keeps the line within 5% of each measurement. If that takes too many
// points it averages neighbours first, which keeps the CPU time used.
func thinCPU(points []point) []point {
	for {
		if kept := simplify(points, 0.05, 2); len(kept) <= maxPoints {
			return kept
		}
		var halved []point
		for pair := range slices.Chunk(points, 2) {
			a, b := pair[0], pair[len(pair)-1]
			halved = append(halved, point{(a.at + b.at) / 2, (a.value + b.value) / 2})
		}
		points = halved
	}
}

// simplify drops the points that a straight line between kept ones passes
// within share of their value, or within least. It takes one pass: low and high
// are the slopes that suit every point since the last one kept.
func simplify(points []point, share, least float64) []point {
	if len(points) < 3 {
		return points
	}
	kept := []point{points[0]}
	low, high := math.Inf(-1), math.Inf(1)
	for i := 1; i < len(points); i++ {
		from, p := kept[len(kept)-1], points[i]
		if slope := (p.value - from.value) / float64(p.at-from.at); slope < low || slope > high {
			from, low, high = points[i-1], math.Inf(-1), math.Inf(1)
			kept = append(kept, from)
		}
		slack, run := max(p.value*share, least), float64(p.at-from.at)
		low, high = max(low, (p.value-slack-from.value)/run), min(high, (p.value+slack-from.value)/run)
	}
	return append(kept, points[len(points)-1])
}

// withPeaks puts back each period's highest point, unless the line stays level with it or above.
func withPeaks(kept, all []point, period time.Duration) []point {
	var peaks []point
	for _, p := range all {
		switch last := len(peaks) - 1; {
		case last < 0 || peaks[last].at/period != p.at/period:
			peaks = append(peaks, p)
		case p.value > peaks[last].value:
			peaks[last] = p
		}
	}
	byTime := func(a, b point) int { return cmp.Compare(a.at, b.at) }
	peaks = slices.DeleteFunc(peaks, func(peak point) bool {
		i, found := slices.BinarySearchFunc(kept, peak, byTime)
		return found || kept[i-1].value == peak.value && kept[i].value == peak.value
	})
	return slices.SortedFunc(slices.Values(slices.Concat(kept, peaks)), byTime)
}
