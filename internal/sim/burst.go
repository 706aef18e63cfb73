package sim

import (
	"math"
	"time"

	"podfit/internal/kubelet"
)

// burst is a task whose CPU demand comes all at once. A saturated one is over its quota even on average.
type burst struct {
	*task
	mean      float64
	saturated bool
}

// idlePeriods is how long the kernel's period timer runs on after a burst.
const idlePeriods = 2

// run meters the throttling of bursts that run on so many cores until their quota is spent.
func (b burst) run(seconds, cores float64) {
	cgroup, spec := b.Cgroup, b.Usage.Burst
	if b.pod.quota < b.quota {
		cgroup = b.Pod.Cgroup
	}
	work := time.Duration(min(float64(spec.Work)*float64(b.Usage.ThreadCount()), 1<<62))
	took, throttled := cgroup.Finish(work, cores)
	free, _ := kubelet.Cgroup{}.Finish(work, cores)
	b.RecordBurst(took, took-free)
	if !b.saturated {
		// perBurst is the part of the time that one period of every burst takes up.
		perBurst := b.load() * float64(cgroup.Period) / float64(spec.Every)
		active := min(perBurst*(math.Ceil(float64(took)/float64(cgroup.Period))+idlePeriods), 1)
		b.meter.active += active * seconds
		b.meter.throttled += min(perBurst*float64(throttled), active) * seconds
	}
}
