package kubelet

import (
	"cmp"
	"math"
	"slices"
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
// that still want more, so that none is idle while one does. It reorders claims.
func Divide(cores float64, claims []*Claim) {
	var want, shares float64
	for _, c := range claims {
		c.Got = c.Want
		want, shares = want+c.Want, shares+c.Share
	}
	if want <= cores {
		return
	}
	// The most modest go first, and what they leave raises the others' part.
	slices.SortStableFunc(claims, func(a, b *Claim) int { return cmp.Compare(a.Want*b.Share, b.Want*a.Share) })
	for _, c := range claims {
		c.Got = min(c.Want, cores*c.Share/shares)
		cores, shares = max(cores-c.Got, 0), shares-c.Share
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
