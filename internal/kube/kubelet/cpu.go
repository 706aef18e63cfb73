package kubelet

import (
	"math"
	"time"
)

// Claim is one cgroup among siblings that compete for CPU.
type Claim struct {
	// Share is from Config.Share.
	Share float64
	// Want is the cores that it would use, within its quota and threads.
	Want float64
	// Got is set by Divide.
	Got float64
}

// Divide hands out cores as the kernel's scheduler does: by share among those
// that still want more, so that none is idle while one does.
func Divide(cores float64, claims []*Claim) {
	// The level is the cores per share. What modest claims leave raises it, which may content more of them.
	level := 0.0
	for {
		left, shares := cores, 0.0
		for _, c := range claims {
			if c.Want <= level*c.Share {
				left -= c.Want
			} else {
				shares += c.Share
			}
		}
		if shares == 0 || left/shares <= level {
			break
		}
		level = left / shares
	}
	for _, c := range claims {
		if c.Got = level * c.Share; c.Got > c.Want {
			c.Got = c.Want
		}
	}
}

// Finish returns how long some CPU work takes when it starts with a fresh period
// and runs on so many cores at once, and in how many periods it is throttled.
// On one core under a limit of 200m, 50ms of work takes 210ms.
func (g Cgroup) Finish(work time.Duration, cores float64) (took time.Duration, throttled int64) {
	if g.Cores() < cores && work > 0 {
		throttled = int64((work - 1) / g.Quota)
	}
	last := float64(work-time.Duration(throttled)*g.Quota) / cores
	return time.Duration(math.Min(float64(throttled)*float64(g.Period)+last, 1<<62)), throttled
}

// Burn returns how long so many busy threads take to spend a period's quota, to
// a tenth of a millisecond. They stall for the rest of the period.
func (g Cgroup) Burn(threads float64) time.Duration {
	const step = 100 * time.Microsecond
	return max(time.Duration(float64(g.Quota)/threads).Round(step), step)
}
