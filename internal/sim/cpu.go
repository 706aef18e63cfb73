package sim

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/engine"
	"podfit/internal/kubelet"
)

// slack absorbs rounding in sums of cores.
const slack = 1e-9

// advance records what the tasks use up to a time no later than the node's next event.
func (n *node) advance(to time.Duration) {
	if to == n.at {
		return
	}
	seconds := (to - n.at).Seconds()
	n.at = to
	contended, swing := n.contention(seconds)
	if !contended {
		for _, p := range n.pods {
			for _, t := range p.tasks {
				t.claim.Got, t.podCapped = t.cpu.after(seconds/2), false
			}
		}
		n.run(seconds, false)
		return
	}
	// Shares are not linear in demand, so take steps in which it moves by little.
	steps := min(math.Ceil(swing/(0.02*n.cores())), 32)
	for range max(int(steps), 1) {
		step := seconds / max(steps, 1)
		n.share(step/2, nil)
		n.run(step, true)
	}
}

func (n *node) cores() float64 { return float64(n.Kubelet.CPU) / 1000 }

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
	return contended || n.Kubelet.StaticCPUs || max(all.value, all.after(seconds)) > n.cores(), swing * seconds
}

// run records a span in which each task gets its claim, and moves the lines to its end.
func (n *node) run(seconds float64, contended bool) {
	periods := seconds / n.Kubelet.CFSPeriod.Seconds()
	var bursty []*task
	var busy float64
	for _, p := range n.pods {
		for _, t := range p.tasks {
			got := t.claim.Got
			busy += got
			use := engine.Use{
				Seconds: seconds, CPUSeconds: got * seconds, PeakCores: got,
				ByteSeconds: t.memory.after(seconds/2) * seconds, PeakMemory: t.memory.bytes(),
			}
			if !contended && t.cpu.slope != 0 {
				use.PeakCores = got + math.Abs(t.cpu.slope)*seconds/2
			}
			throttled := t.podCapped || t.capped && got >= t.quota-slack
			if throttled {
				use.Throttled = periods
			} else if contended {
				use.StarvedSeconds = (t.claim.Want - got) * seconds
			}
			if t.Usage.Burst != nil {
				bursty = append(bursty, t)
			}
			if (t.Cgroup.Quota > 0 || p.Cgroup.Quota > 0) && got > 0 && (throttled || t.Usage.Burst == nil) {
				use.Periods = periods
			}
			t.move(seconds)
			if t.memory.slope > 0 {
				use.PeakMemory = t.memory.bytes()
				if limit := t.Cgroup.Memory; limit > 0 {
					use.PeakMemory = min(use.PeakMemory, limit)
				}
			}
			t.Record(&use)
		}
	}
	if len(bursty) > 0 {
		n.runBursts(bursty, periods, busy)
	}
}

func (t *task) move(seconds float64) {
	t.cpu.move(seconds)
	t.memory.move(seconds)
	t.storage.move(seconds)
	for i := range t.files {
		t.files[i].move(seconds)
	}
}

// idlePeriods is how long the kernel's period timer runs on after a burst.
const idlePeriods = 2

// runBursts records the throttling of tasks whose mean demand fits their quota
// but whose bursts may not. Busy is the cores in use on the node.
func (n *node) runBursts(tasks []*task, periods, busy float64) {
	got, saturated := make([]float64, len(tasks)), make([]bool, len(tasks))
	for i, t := range tasks {
		got[i], saturated[i] = t.claim.Got, t.podCapped || t.capped && t.claim.Got >= t.quota-slack
	}
	for i, t := range tasks {
		cores := t.parallel
		if busy-got[i]+cores > n.cores() {
			n.share(0, t)
			cores = t.claim.Got
		}
		if cores == 0 || got[i] == 0 {
			continue
		}
		cgroup := t.Cgroup
		if t.pod.quota < t.quota {
			cgroup = t.Pod.Cgroup
		}
		b := t.Usage.Burst
		work := time.Duration(min(float64(b.Work)*float64(t.Usage.ThreadCount()), 1<<62))
		took, throttled := cgroup.Finish(work, cores)
		free, _ := kubelet.Cgroup{}.Finish(work, cores)
		t.RecordBurst(took, took-free)
		if cgroup.Quota > 0 && !saturated[i] {
			bursts := t.load() * periods * float64(cgroup.Period) / float64(b.Every)
			active := min(bursts*(math.Ceil(float64(took)/float64(cgroup.Period))+idlePeriods), periods)
			t.Record(&engine.Use{Periods: active, Throttled: min(bursts*float64(throttled), active)})
		}
	}
}

// share hands out the node's CPU for the demand some seconds on, down the tree
// of tiers, pods and containers. A sprinting task wants all that its threads
// can use, as it does during a burst until its quota is spent.
func (n *node) share(seconds float64, sprinting *task) {
	k := n.Kubelet
	burstable := kubelet.Claim{Share: float64(k.Share(n.Burstable))}
	bestEffort := kubelet.Claim{Share: float64(k.Share(k.BestEffortTier()))}
	n.top, n.burstable, n.bestEffort = append(n.top[:0], &burstable, &bestEffort), n.burstable[:0], n.bestEffort[:0]
	pool := n.cores()
	for _, p := range n.pods {
		p.gather(seconds, sprinting)
		if k.StaticCPUs {
			pool -= p.exclusiveCPUs()
		}
		switch p.Shape.QOS {
		case corev1.PodQOSBurstable:
			n.burstable, burstable.Want = append(n.burstable, &p.claim), burstable.Want+p.claim.Want
		case corev1.PodQOSBestEffort:
			n.bestEffort, bestEffort.Want = append(n.bestEffort, &p.claim), bestEffort.Want+p.claim.Want
		default:
			n.top = append(n.top, &p.claim)
		}
	}
	kubelet.Divide(max(pool, 0), n.top)
	kubelet.Divide(burstable.Got, n.burstable)
	kubelet.Divide(bestEffort.Got, n.bestEffort)
	for _, p := range n.pods {
		n.siblings = n.siblings[:0]
		for _, t := range p.tasks {
			if t.claim.Got = t.claim.Want; t.exclusive == 0 {
				n.siblings = append(n.siblings, &t.claim)
			}
		}
		kubelet.Divide(p.claim.Got, n.siblings)
		for _, t := range p.tasks {
			t.podCapped = p.claim.Got >= p.quota-slack && t.claim.Got < t.claim.Want-slack
		}
	}
}

// gather sets what the pod and its tasks want of the shared CPUs.
func (p *pod) gather(seconds float64, sprinting *task) {
	want, quota := 0.0, p.quota
	for _, t := range p.tasks {
		if t.claim.Want = max(t.cpu.after(seconds), 0); t == sprinting {
			t.claim.Want, quota = t.parallel, math.Inf(1)
		}
		if t.exclusive == 0 {
			want += t.claim.Want
		}
	}
	p.claim.Want = min(want, quota)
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
