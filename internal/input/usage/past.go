package usage

import (
	"slices"
	"time"
)

// Throttling is the part of the periods, from 0 to 1, that a CPU limit throttles.
type Throttling struct {
	Limit MilliCPU `json:"limit"`
	Share float64  `json:"share"`
}

// ThrottledUnder reads Throttling at a limit: linear between its points, and held beyond them.
func (s *Spec) ThrottledUnder(limit MilliCPU) float64 {
	points := s.Throttling
	above := slices.IndexFunc(points, func(p Throttling) bool { return p.Limit >= limit })
	switch {
	case len(points) == 0:
		return 0
	case above < 0:
		return points[len(points)-1].Share
	case above == 0:
		return points[0].Share
	}
	low, high := points[above-1], points[above]
	return low.Share + (high.Share-low.Share)*float64(limit-low.Limit)/float64(high.Limit-low.Limit)
}

// Past sums the hidden spans of one cause.
type Past struct {
	Spans int
	// First is when the earliest began, and Time how long they took together.
	First, Time time.Duration
	// Kills is for OOMKilled. ThrottledTime is Time, weighed by each span's Share.
	Kills         int
	ThrottledTime time.Duration
	// CPULimit and MemoryLimit are the highest that are known. Unrecorded is set if some span names no limit.
	CPULimit    MilliCPU
	MemoryLimit Bytes
	Unrecorded  bool
}

// Past sums the spans of a cause that reach into the time from one moment to another.
// With a limit above zero, it leaves out those that are known to have been under a lower one.
func (s *Spec) Past(cause Cause, from, to time.Duration, limit int64) (sum Past) {
	for _, h := range s.Hidden {
		start, end := max(time.Duration(h.From), from), min(time.Duration(h.To), to)
		then := int64(h.MemoryLimit)
		if cause == Throttled {
			then = int64(h.CPULimit)
		}
		if h.Cause != cause || start > end || then > 0 && then < limit {
			continue
		}
		if sum.Spans == 0 || start < sum.First {
			sum.First = start
		}
		sum.Spans++
		sum.Kills += max(h.Kills, 1)
		sum.Time = min(sum.Time+end-start, MaxDuration)
		sum.ThrottledTime = min(sum.ThrottledTime+time.Duration(h.Share*float64(end-start)), MaxDuration)
		sum.CPULimit, sum.MemoryLimit = max(sum.CPULimit, h.CPULimit), max(sum.MemoryLimit, h.MemoryLimit)
		sum.Unrecorded = sum.Unrecorded || then == 0
	}
	return sum
}

// Under returns the Spec with these limits in each span that names none.
func (s *Spec) Under(cpu MilliCPU, memory Bytes) *Spec {
	own := *s
	own.Hidden = slices.Clone(s.Hidden)
	for i := range own.Hidden {
		switch h := &own.Hidden[i]; {
		case h.Cause == Throttled && h.CPULimit == 0:
			h.CPULimit = cpu
		case (h.Cause == OOMKilled || h.Cause == MemoryLimit) && h.MemoryLimit == 0:
			h.MemoryLimit = memory
		}
	}
	return &own
}
