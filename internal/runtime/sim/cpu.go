package sim

import (
	"math"
	"time"

	"podfit/internal/kube/kubelet"
)

// slack absorbs rounding in sums of cores.
const slack = 1e-9

// runner is a task's place on its node's CPUs. A node keeps them side by side,
// since a busy one visits them all at every step.
type runner struct {
	// cpu is the demand in cores at cpuAt, within threads and quota. From then
	// to the node's time the task got all of it, which is not yet metered.
	cpu   line
	cpuAt time.Duration
	// capped says that its quota cuts the demand, and podCapped that the pod's holds it back, as of the last sharing.
	capped, podCapped bool
	// exclusive says that it has CPUs to itself.
	exclusive bool
	claim     kubelet.Claim
	meter     meter
	task      *task
	// pace is nil unless the demand comes in bursts.
	pace *pace
}

// meter is the CPU that a task has had since it was last recorded. All but peak are in seconds.
type meter struct {
	got, starved, active, throttled, peak float64
}

// advance moves the node to a time no later than its next event. While every
// task gets what it wants, each is left to be metered when its pod next moves.
func (n *node) advance(to time.Duration) {
	from, seconds := n.at, inSeconds(to-n.at)
	if to == from {
		return
	}
	contended := n.contended(from) || n.contended(to)
	crowded := max(n.demand.value, n.demand.after(seconds))+n.sprint > n.cores
	n.at = to
	if n.demand.move(seconds); !contended && !crowded {
		return
	}
	// Shares are not linear in demand, so take steps in which it moves by little.
	steps := time.Duration(1)
	if contended {
		steps = time.Duration(min(max(math.Ceil(n.swing*seconds/(0.05*n.cores+slack)), 1), 16))
	}
	for ; steps > 0; steps-- {
		end := from + (to-from)/steps
		if contended {
			n.share(from+(end-from)/2, nil)
		}
		n.run(from, end, contended)
		from = end
	}
}

// contended reports whether any task may get less than its own demand and quota
// allow, at a time from the node's own to its next event.
func (n *node) contended(at time.Duration) bool {
	if n.static || n.demand.after(inSeconds(at-n.at)) > n.cores {
		return true
	}
	if n.podQuotas {
		for i := range n.slots {
			if s := &n.slots[i]; s.overQuota(at) {
				return true
			}
		}
	}
	return false
}

// run meters a span in which each task gets its claim or, with no contention, all that it wants.
func (n *node) run(from, to time.Duration, contended bool) {
	n.bursts = n.bursts[:0]
	var busy float64
	for i := range n.runners {
		r := &n.runners[i]
		r.catchUp(from)
		got, throttled := r.run(to, contended)
		if busy += got; r.pace != nil && got > 0 {
			n.bursts = append(n.bursts, burst{r, got, throttled})
		}
	}
	if n.swing > 0 {
		n.version++
	}
	for _, b := range n.bursts {
		if b.pace.version != n.version {
			cores := b.task.parallel
			if busy-b.mean+cores > n.cores {
				n.share(to, b.runner)
				cores = b.claim.Got
			}
			*b.pace = b.task.paceOn(cores)
			b.pace.version = n.version
		}
		b.run(inSeconds(to - from))
	}
}

// catchUp meters the time in which the task got all that it wanted.
func (r *runner) catchUp(to time.Duration) {
	if r.cpuAt < to {
		r.runFreely(to)
	}
}

func (r *runner) runFreely(to time.Duration) {
	seconds := inSeconds(to - r.cpuAt)
	if got, throttled := r.run(to, false); r.pace != nil && got > 0 {
		*r.pace = r.task.paceOn(r.task.parallel)
		burst{r, got, throttled}.run(seconds)
	}
}

// wants returns the demand at a time.
func (r *runner) wants(at time.Duration) float64 {
	if want := r.cpu.after(inSeconds(at - r.cpuAt)); want > 0 {
		return want
	}
	return 0
}

// run meters up to a time. It returns the task's mean cores, and whether it was throttled throughout.
func (r *runner) run(to time.Duration, contended bool) (got float64, throttled bool) {
	seconds := inSeconds(to - r.cpuAt)
	m, want := &r.meter, r.cpu.after(seconds/2)
	got, throttled = want, r.capped
	peak := want + math.Abs(r.cpu.slope)*seconds/2
	if contended {
		got, peak = r.claim.Got, r.claim.Got
		if throttled = r.podCapped || r.capped && got >= want-slack; !throttled && got < want {
			m.starved += (want - got) * seconds
		}
	}
	if m.got += got * seconds; peak > m.peak {
		m.peak = peak
	}
	if throttled {
		m.throttled += seconds
	}
	if throttled || got > 0 && r.pace == nil {
		m.active += seconds
	}
	r.cpu.move(seconds)
	r.cpuAt = to
	return got, throttled
}
