package sim

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/usage"
	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// pod is a pod's cgroup and volumes. Its memory and files change with no regard
// to its neighbours, so it has a time of its own and moves on only when it must.
type pod struct {
	*slot
	node  *node
	tasks []*task
	// unrecorded is set while the engine has not been told of all that the tasks have used up to the pod's time.
	unrecorded bool
	// recordsEach is set if a Usage gives a least share of throttling, which holds for each stretch.
	recordsEach bool

	*engine.Pod
	// ready is how many pods share the workload's load, or 0 if this one gets none.
	ready int
	// left is what exited containers wrote to each emptyDir. The files outlive them.
	left map[written]float64
	// leftIn sums left by emptyDir.
	leftIn []float64
}

type written struct{ container, dir int }

// tier is the cgroup that a pod's is in.
type tier uint8

const (
	kubepods tier = iota
	burstable
	bestEffort
)

func newSlot(n *node, of *engine.Pod) slot {
	s := slot{at: n.at, quota: of.Cgroup.Cores(), podClaim: kubelet.Claim{Share: float64(n.Kubelet.Share(of.Cgroup))}}
	s.pod = &pod{Pod: of, node: n, leftIn: make([]float64, len(of.Storage.EmptyDirs))}
	switch of.Shape.QOS {
	case corev1.PodQOSBurstable:
		s.tier = burstable
	case corev1.PodQOSBestEffort:
		s.tier = bestEffort
	}
	return s
}

// advance brings the pod up to its node's time, and records what its tasks have used.
func (p *pod) advance(to time.Duration) {
	if to == p.at && !p.unrecorded {
		return
	}
	seconds := inSeconds(to - p.at)
	p.at, p.unrecorded = to, false
	p.memory.move(seconds)
	p.disk.move(seconds)
	p.demand.move(seconds)
	for _, t := range p.tasks {
		t.catchUp(to)
		t.record(seconds)
	}
}

// settle ends the tasks that are due or out of memory, and finds the pod's next event.
func (p *pod) settle(changes []engine.Change) []engine.Change {
	for {
		o := outlook{now: p.at, next: usage.Forever}
		change, ended := p.endOne(&o)
		if !ended {
			p.watchStorage(&o)
			p.next, p.alarm = o.next, o.alarm
			p.sumCPU()
			return changes
		}
		changes = append(changes, change)
	}
}

// sumCPU notes what the tasks want together, from now to the pod's next event.
func (p *pod) sumCPU() {
	p.demand, p.swing, p.sprint = line{}, 0, 0
	for i := range p.runners {
		r := &p.runners[i]
		p.demand.add(r.cpu)
		if p.swing += math.Abs(r.cpu.slope); r.pace != nil {
			p.sprint = max(p.sprint, r.task.parallel)
		}
	}
	p.mayPassQuota = p.overQuota(p.at) || p.overQuota(p.next)
}

// endOne ends a task if one must go, looking at the innermost cgroups first.
func (p *pod) endOne(o *outlook) (change engine.Change, ended bool) {
	p.memory = line{}
	p.shareTmpfs(o)
	for i, t := range p.tasks {
		if t.until <= p.at {
			t.read(p.at)
		}
		if o.past(t.memory, t.Cgroup.Memory) {
			return exhausted{engine.ContainerScope, t.Cgroup.Memory, t.memory.value, p.tasks[i : i+1]}.kill(), true
		}
		if t.exitAt <= p.at {
			t.end(t.memory.bytes())
			return engine.Change{Kind: engine.Exited, Container: t.Container, ExitCode: t.exitCode}, true
		}
		o.next = min(o.next, t.until, t.exitAt)
		p.memory.add(t.memory)
	}
	for dir, left := range p.leftIn {
		if p.Storage.EmptyDirs[dir].InMemory {
			p.memory.value += left
		}
	}
	if o.past(p.memory, p.Cgroup.Memory) && len(p.tasks) > 0 {
		return exhausted{engine.PodScope, p.Cgroup.Memory, p.memory.value, p.tasks}.kill(), true
	}
	return change, false
}

// shareTmpfs stops the tasks that write to one volume in memory when together they have filled it.
func (p *pod) shareTmpfs(o *outlook) {
	if len(p.tasks) < 2 {
		return
	}
	for i, dir := range p.Storage.EmptyDirs {
		if !dir.InMemory {
			continue
		}
		for _, t := range p.tasks {
			if len(t.files) > 0 {
				t.read(p.at)
			}
		}
		o.past(p.emptyDir(i), dir.Size)
	}
}

// watchStorage sums the pod's files on disk, and holds them against their limits.
func (p *pod) watchStorage(o *outlook) {
	p.disk = line{}
	for _, t := range p.tasks {
		if t.storage != (line{}) {
			o.alarmPast(t.storage, p.Storage.Containers[t.Index])
			p.disk.add(t.storage)
		}
	}
	for i, dir := range p.Storage.EmptyDirs {
		if !dir.InMemory {
			size := p.emptyDir(i)
			o.alarmPast(size, dir.Size)
			p.disk.add(size)
		}
	}
	o.alarmPast(p.disk, p.Storage.Pod)
}

// emptyDir returns the size of one volume.
func (p *pod) emptyDir(dir int) line {
	sum := line{value: p.leftIn[dir]}
	for _, t := range p.tasks {
		for _, v := range t.files {
			if v.dir == dir {
				sum.add(v.line)
			}
		}
	}
	return sum
}

// outlook collects when the next limit will be passed.
type outlook struct {
	now, next time.Duration
	alarm     bool
}

// past reports whether a line is over its limit, and else notes when it will be.
func (o *outlook) past(l line, limit quantity.Bytes) bool {
	if l.slope > 0 {
		o.next = min(o.next, l.passes(limit, o.now))
	}
	return l.over(limit)
}

func (o *outlook) alarmPast(l line, limit quantity.Bytes) {
	if o.past(l, limit) {
		o.alarm = true
	}
}
