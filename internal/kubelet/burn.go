package kubelet

import "time"

// Burn returns how long so many busy threads take to spend a period's quota, to
// a tenth of a millisecond. They stall for the rest of the period.
func (g Cgroup) Burn(threads float64) time.Duration {
	const step = 100 * time.Microsecond
	return max(time.Duration(float64(g.Quota)/threads).Round(step), step)
}
