package sim

import (
	"math"
	"time"

	"podfit/internal/engine"
	"podfit/internal/kubelet"
)

// slack absorbs rounding in sums of cores.
const slack = 1e-9

// advance meters the tasks' CPU up to a time no later than the node's next event.
func (n *node) advance(to time.Duration) {
	if to == n.at {
		return
	}
	seconds := (to - n.at).Seconds()
	n.at = to
	contended, swing := n.contention(seconds)
	// Shares are not linear in demand, so take steps in which it moves by little.
	steps := 1.0
	if contended {
		steps = min(max(math.Ceil(swing/(0.05*n.cores+slack)), 1), 16)
	}
	for range int(steps) {
		if contended {
			n.share(seconds/steps/2, nil)
		}
		n.run(seconds/steps, contended)
	}
}

// contention reports whether any task may get less than its own demand and quota
// allow in the coming seconds, and by how many cores demand moves meanwhile.
func (n *node) contention(seconds float64) (contended bool, swing float64) {
	var all line
	for _, p := range n.pods {
		var sum line
		for _, t := range p.tasks {
			sum.add(t.cpu)
			swing += math.Abs(t.cpu.slope)
		}
		contended = contended || sum.value > p.quota+slack || sum.after(seconds) > p.quota+slack
		all.add(sum)
	}
	return contended || n.Kubelet.StaticCPUs || all.value > n.cores || all.after(seconds) > n.cores, swing * seconds
}

// run meters a span in which each task gets its claim or, with no contention, all that it wants.
func (n *node) run(seconds float64, contended bool) {
	var bursts []burst
	var busy float64
	for _, p := range n.pods {
		for _, t := range p.tasks {
			got, throttled := t.run(seconds, contended)
			if busy += got; t.bursty && got > 0 {
				bursts = append(bursts, burst{t, got, throttled})
			}
		}
	}
	for _, b := range bursts {
		cores := b.parallel
		if busy-b.mean+cores > n.cores {
			n.share(0, b.task)
			cores = b.claim.Got
		}
		b.run(seconds, cores)
	}
}

// run returns the task's mean cores, and whether it was throttled throughout.
func (t *task) run(seconds float64, contended bool) (got float64, throttled bool) {
	m, want := &t.meter, t.cpu.after(seconds/2)
	got, throttled = want, t.capped
	peak := want + math.Abs(t.cpu.slope)*seconds/2
	if contended {
		got, peak = t.claim.Got, t.claim.Got
		if throttled = t.podCapped || t.capped && got >= want-slack; !throttled && got < want {
			m.starved += (want - got) * seconds
		}
	}
	if m.got += got * seconds; peak > m.peak {
		m.peak = peak
	}
	if throttled {
		m.throttled += seconds
	}
	if throttled || got > 0 && !t.bursty {
		m.active += seconds
	}
	t.cpu.move(seconds)
	return got, throttled
}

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

// share hands out the node's CPU for the demand some seconds on, down the tree
// of tiers, pods and containers. A sprinting task wants all that its threads
// can use, as it does during a burst until its quota is spent.
func (n *node) share(seconds float64, sprinting *task) {
	n.groups = [3]kubelet.Claim{burstable: {Share: float64(n.Kubelet.Share(n.Burstable))}, bestEffort: {Share: n.bestEffortShare}}
	for i := range n.tiers {
		n.tiers[i] = n.tiers[i][:0]
	}
	pool := n.cores
	for _, p := range n.pods {
		p.gather(seconds, sprinting)
		n.tiers[p.tier] = append(n.tiers[p.tier], &p.claim)
		if n.groups[p.tier].Want += p.claim.Want; p.tier == kubepods && n.Kubelet.StaticCPUs {
			pool -= p.exclusiveCPUs()
		}
	}
	n.tiers[kubepods] = append(n.tiers[kubepods], &n.groups[burstable], &n.groups[bestEffort])
	n.groups[kubepods].Got = max(pool, 0)
	for i, claims := range n.tiers {
		if group := n.groups[i]; tier(i) != kubepods && group.Got >= group.Want {
			for _, c := range claims {
				c.Got = c.Want
			}
		} else {
			kubelet.Divide(group.Got, claims)
		}
	}
	for _, p := range n.pods {
		n.shareInside(p)
	}
}

// gather sets what the pod and its tasks want of the shared CPUs.
func (p *pod) gather(seconds float64, sprinting *task) {
	want, quota := 0.0, p.quota
	for _, t := range p.tasks {
		if t.claim.Want = t.cpu.after(seconds); t.claim.Want < 0 {
			t.claim.Want = 0
		}
		if t == sprinting {
			t.claim.Want, quota = t.parallel, math.Inf(1)
		}
		if t.exclusive == 0 {
			want += t.claim.Want
		}
	}
	if p.claim.Want = want; want > quota {
		p.claim.Want = quota
	}
}

// shareInside divides what a pod got among its containers.
func (n *node) shareInside(p *pod) {
	if len(p.tasks) == 1 && p.tasks[0].exclusive == 0 {
		p.tasks[0].claim.Got = p.claim.Got
	} else {
		n.siblings = n.siblings[:0]
		for _, t := range p.tasks {
			if t.claim.Got = t.claim.Want; t.exclusive == 0 {
				n.siblings = append(n.siblings, &t.claim)
			}
		}
		kubelet.Divide(p.claim.Got, n.siblings)
	}
	for _, t := range p.tasks {
		t.podCapped = p.claim.Got >= p.quota-slack && t.claim.Got < t.claim.Want-slack
	}
}

// exclusiveCPUs counts the CPUs that the pod keeps from all others, idle or not.
func (p *pod) exclusiveCPUs() (sum float64) {
	for _, c := range p.Containers {
		if c.Role != engine.Init || c.Phase == engine.Running {
			sum += exclusiveCPUs(c)
		}
	}
	return sum
}
