package record

import (
	"math"
	"testing"
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
)

// burstsUnder records 80ms of work on two threads every half second, as a kernel with some quota would run it.
func burstsUnder(quota time.Duration) (spec usage.Spec, throttledShare float64) {
	var r Recorder
	trace := r.Begin(diag.Ref{Kind: "Pod", Name: "p"}, "app")
	trace.Add(Sample{At: time.Second, Cores: 0.16, HeldCores: 1})
	meter := trace.Meter(0, 0)
	var waiting, used, left time.Duration
	var throttles, active int64
	for at := time.Duration(0); at < time.Minute; at += time.Millisecond {
		if at%period == 0 {
			if left == 0 && waiting > 0 {
				throttles++
			}
			if left < quota {
				active++
			}
			left = quota
		}
		if at%TickEvery == 0 {
			meter.Tick(at, used, throttles)
		}
		if at%(500*time.Millisecond) == 10*time.Millisecond {
			waiting += 80 * time.Millisecond
			active++ // the idle period after each burst
		}
		work := min(waiting, left, 2*time.Millisecond)
		waiting, left, used = waiting-work, left-work, used+work
	}
	return trace.spec(), float64(throttles) / float64(active)
}

func TestARecordingTellsTheThrottlingUnderOtherLimits(t *testing.T) {
	for _, recorded := range []time.Duration{time.Second, 30 * time.Millisecond} {
		spec, _ := burstsUnder(recorded)
		for _, limit := range []usage.MilliCPU{300, 1000} {
			_, want := burstsUnder(period * time.Duration(limit) / 1000)
			if got := spec.ThrottledUnder(limit); math.Abs(got-want) > 0.1 || spec.Threads != 2 {
				t.Errorf("recorded with a quota of %s: %d threads, and %.2f throttled under %s, want %.2f", recorded, spec.Threads, got, limit, want)
			}
		}
	}
}
