// Package margin is the one rule for how far above what a container used its limits belong.
// `recommend` and the fixes that `simulate` prints both take it from here.
package margin

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/quantity"
)

const (
	// Slack comes on top of each memory limit, since small containers grow by the most times.
	Slack quantity.Bytes = 128 << 20
	// Noticeable is the part of its periods, or of its demand, that a container must lose for that to count.
	Noticeable = 0.01
)

// Factor is how many times its peak a container's memory limit is. One that has already
// jumped to five times its median may jump as far again. It is from 2 to 8, in halves.
func Factor(peak, median quantity.Bytes) float64 {
	return min(max(math.Round(2*float64(peak)/float64(max(median, 1)))/2, 2), 8)
}

// MemoryLimit is generous because a limit takes no room on a node, and passing it kills.
func MemoryLimit(peak, median quantity.Bytes) quantity.Bytes {
	return RoundMemory(quantity.Bytes(float64(peak)*Factor(peak, median)) + Slack)
}

// Median returns the memory that a Usage is at or below for half of its time.
func Median(u *usage.Spec) quantity.Bytes {
	const samples = 201
	var values [samples]usage.Bytes
	for i := range values {
		values[i] = u.Memory.At(u.End() / (samples - 1) * time.Duration(i))
	}
	slices.Sort(values[:])
	return quantity.Bytes(values[samples/2])
}

// CPULimit is twice the peak, since a measurement is a mean over many periods, and half above what bursts need,
// since the kernel hands each CPU its quota in slices and the next burst may be longer.
func CPULimit(peak, bursts quantity.MilliCPU) quantity.MilliCPU {
	return RoundCPU(max(2*peak, bursts+bursts/2))
}

// Bursts returns the least CPU limit that lets a Usage's bursts through, or 0 if it tells of none.
func Bursts(u *usage.Spec, period time.Duration) quantity.MilliCPU {
	if b := u.Burst; b != nil {
		// A burst passes unhindered if it fits in one period, or if every thread has a core.
		inOnePeriod := float64(b.Work) * math.Ceil(float64(period)/float64(b.Every))
		return quantity.MilliCPU(u.ThreadCount()) * quantity.MilliCPU(math.Ceil(min(inOnePeriod/float64(period), 1)*1000))
	}
	if i := slices.IndexFunc(u.Throttling, func(p usage.Throttling) bool { return p.Share == 0 }); i >= 0 {
		return quantity.MilliCPU(u.Throttling[i].Limit)
	}
	return 0
}

// RoundMemory rounds up to an amount that someone would write, by at most 1Mi or 3%.
func RoundMemory(b quantity.Bytes) quantity.Bytes {
	step := quantity.Bytes(1) << max(bits.Len64(uint64(b))-6, 20)
	return (b + step - 1) / step * step
}

// RoundCPU rounds up to an amount that someone would write.
func RoundCPU(m quantity.MilliCPU) quantity.MilliCPU {
	step := quantity.MilliCPU(50)
	if m < 200 {
		step = 5
	} else if m < 2000 {
		step = 10
	}
	return (m + step - 1) / step * step
}
