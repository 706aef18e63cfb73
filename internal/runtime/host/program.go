package host

import (
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/kube/kubelet"
	"podfit/internal/runtime/host/load"
)

// programOf turns a Usage into the load generator's work. What it writes to a
// memory-backed volume goes to a file in memory. Nothing is written to disk.
func programOf(u *usage.Spec, dirs []kubelet.EmptyDir, now time.Duration) load.Program {
	p := load.Program{
		Threads: u.ThreadCount(), CPU: curveOf(u.CPU), Memory: []load.Curve{curveOf(u.Memory)},
		Offset: usageTime(u, now, now), ExitAfter: load.Never,
	}
	if u.Burst != nil {
		p.BurstWork, p.BurstEvery = time.Duration(u.Burst.Work), time.Duration(u.Burst.Every)
	}
	if u.Exit != nil {
		p.ExitAfter, p.ExitCode = time.Duration(u.Exit.After), u.Exit.Code
	}
	for _, v := range u.Volumes {
		if i := kubelet.EmptyDirIndex(dirs, v.Name); i >= 0 && dirs[i].InMemory {
			p.Memory = append(p.Memory, capped(curveOf(v.Size), int64(dirs[i].Size)))
		}
	}
	return p
}

// loadOf returns a pod's part of a load that is spread over the ready pods.
func loadOf(u *usage.Spec, ready int) load.Load {
	switch {
	case u.SpreadOver == 0:
		return 1
	case ready == 0:
		return 0
	}
	return load.Load(u.SpreadOver) / load.Load(ready)
}

// usageTime returns where on its Usage a container is, given when it began.
func usageTime(u *usage.Spec, began, now time.Duration) time.Duration {
	if u.OnRunClock() {
		return now
	}
	return now - began
}

func curveOf[T usage.Amount](s usage.Series[T]) load.Curve {
	curve := make(load.Curve, len(s))
	for i, p := range s {
		curve[i] = load.Point{At: time.Duration(p.At), Value: int64(p.Value)}
	}
	return curve
}

// capped cuts a curve off at a ceiling, adding a point wherever it crosses.
func capped(curve load.Curve, ceiling int64) (cut load.Curve) {
	for i, p := range curve {
		if before := curve[max(i-1, 0)]; (before.Value > ceiling) != (p.Value > ceiling) {
			share := float64(ceiling-before.Value) / float64(p.Value-before.Value)
			cut = append(cut, load.Point{At: before.At + time.Duration(share*float64(p.At-before.At)), Value: ceiling})
		}
		cut = append(cut, load.Point{At: p.At, Value: min(p.Value, ceiling)})
	}
	return cut
}
