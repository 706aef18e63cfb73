package sim

import (
	"math"
	"time"

	"podfit/internal/kube/kubelet"
)

// burst is a task whose CPU demand comes all at once. A saturated one is over its quota even on average.
type burst struct {
	*runner
	mean      float64
	saturated bool
}

// idlePeriods is how long the kernel's period timer runs on after a burst.
const idlePeriods = 2

// pace is the parts of the time that a task's bursts keep its quota periods active, and throttled.
type pace struct {
	active, throttled float64
	// version is the node's when this was worked out, which takes a sharing of the whole node.
	version int
}

func (b burst) run(seconds float64) {
	if !b.saturated {
		b.meter.active += b.pace.active * seconds
		b.meter.throttled += b.pace.throttled * seconds
	}
}

// paceOn times bursts that run on so many cores until their quota is spent.
func (t *task) paceOn(cores float64) pace {
	cgroup, spec := t.Cgroup, t.Usage.Burst
	if t.pod.quota < t.quota {
		cgroup = t.Pod.Cgroup
	}
	work := time.Duration(min(float64(spec.Work)*float64(t.Usage.ThreadCount()), 1<<62))
	took, throttled := cgroup.Finish(work, cores)
	free, _ := kubelet.Cgroup{}.Finish(work, cores)
	t.RecordBurst(took, took-free)
	// perBurst is the part of the time that one period of every burst takes up.
	perBurst := t.load() * float64(cgroup.Period) / float64(spec.Every)
	active := min(perBurst*(math.Ceil(float64(took)/float64(cgroup.Period))+idlePeriods), 1)
	return pace{active: active, throttled: min(perBurst*float64(throttled), active)}
}
