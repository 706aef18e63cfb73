package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/engine"
	"podfit/internal/kubelet"
	"podfit/internal/usage"
)

// pod is a pod's cgroup and volumes.
type pod struct {
	*engine.Pod
	tasks []*task
	// left is what exited containers wrote to each emptyDir. The files outlive them.
	left map[written]float64
	// leftIn sums left by emptyDir.
	leftIn []float64

	// ready is how many pods share the workload's load, or 0 if this one gets none.
	ready int
	quota float64 // in cores
	claim kubelet.Claim
}

type written struct{ container, dir int }

func newPod(p *engine.Pod) *pod {
	return &pod{
		Pod: p, leftIn: make([]float64, len(p.Storage.EmptyDirs)),
		quota: p.Cgroup.Cores(), claim: kubelet.Claim{Share: float64(p.Node.Kubelet.Share(p.Cgroup))},
	}
}

// task is one run of a container.
type task struct {
	// until is when the lines below stop being true.
	until  time.Duration
	exitAt time.Duration
	// cpu is the demand in cores, within threads and quota. capped says that the quota cuts it.
	cpu    line
	capped bool
	// memory includes what this run has added to volumes in memory.
	memory, storage line
	// files is what this run has added to each volume of its Usage.
	files []file

	claim kubelet.Claim
	// podCapped says that the pod's quota holds it back, as of the last sharing.
	podCapped bool

	*engine.Container
	pod *pod
	// origin is the 0s of its Usage.
	origin   time.Duration
	exitCode int
	// parallel is the most cores that it can be on at once, and quota its limit in cores.
	parallel, quota float64
	// exclusive is the number of CPUs that it has to itself.
	exclusive float64
}

type file struct {
	line
	dir  int
	size usage.Series[usage.Bytes]
}

func newTask(p *pod, c *engine.Container, now time.Duration) *task {
	k := c.Pod.Node.Kubelet
	t := &task{
		Container: c, pod: p, origin: now, exitAt: usage.Forever,
		parallel: min(float64(c.Usage.ThreadCount()), float64(k.CPU)/1000), quota: c.Cgroup.Cores(),
		exclusive: exclusiveCPUs(c), claim: kubelet.Claim{Share: float64(k.Share(c.Cgroup))},
	}
	if t.exclusive > 0 {
		t.parallel = min(t.parallel, t.exclusive)
	}
	if c.Usage.Clock == usage.RunClock {
		t.origin = 0
	}
	if exit := c.Usage.Exit; exit != nil {
		t.exitAt, t.exitCode = now+time.Duration(exit.After), exit.Code
	}
	for _, v := range c.Usage.Volumes {
		// An older revision of the workload may lack the volume.
		if dir := slices.IndexFunc(p.Storage.EmptyDirs, func(d kubelet.EmptyDir) bool { return d.Name == v.Name }); dir >= 0 {
			t.files = append(t.files, file{dir: dir, size: v.Size})
		}
	}
	t.read(now)
	return t
}

func exclusiveCPUs(c *engine.Container) float64 {
	for _, g := range c.Grants {
		if g.Resource == corev1.ResourceCPU {
			return float64(len(g.IDs))
		}
	}
	return 0
}

// read sets the task's lines from its Usage.
func (t *task) read(now time.Duration) {
	f := &follower{now: now, origin: t.origin, until: usage.Forever}
	demand := follow(f, t.Usage.CPU)
	load := t.load()
	demand = line{demand.value * load / 1000, demand.slope * load / 1000}
	if b := t.Usage.Burst; b != nil {
		demand = line{value: load * float64(t.Usage.ThreadCount()) * float64(b.Work) / float64(b.Every)}
	}
	demand = f.atMost(demand, t.parallel)
	t.cpu, t.capped = f.atMost(demand, t.quota), f.above(demand, t.quota)
	t.memory, t.storage = follow(f, t.Usage.Memory), follow(f, t.Usage.EphemeralStorage)
	for i := range t.files {
		t.files[i].line = t.added(f, &t.files[i])
		if t.Pod.Storage.EmptyDirs[t.files[i].dir].InMemory {
			t.memory.add(t.files[i].line)
		}
	}
	t.until = f.until
}

// load returns the factor on the CPU demand. For bursts it changes how often they come.
func (t *task) load() float64 {
	switch {
	case t.Usage.SpreadOver == 0:
		return 1
	case t.pod.ready == 0:
		return 0
	}
	return float64(t.Usage.SpreadOver) / float64(t.pod.ready)
}

// added returns how far a volume has grown past what the container's earlier runs left in it.
func (t *task) added(f *follower, v *file) line {
	size := follow(f, v.size)
	size.value -= t.pod.left[written{t.Index, v.dir}]
	if !f.above(size, 0) {
		return line{}
	}
	if dir := t.Pod.Storage.EmptyDirs[v.dir]; dir.InMemory {
		return f.atMost(size, max(float64(dir.Size)-t.pod.leftIn[v.dir], 0))
	}
	return size
}

// end takes the task out of its pod, and leaves its files behind.
func (t *task) end() {
	p := t.pod
	for _, v := range t.files {
		if p.left == nil {
			p.left = map[written]float64{}
		}
		p.left[written{t.Index, v.dir}] += v.value
		p.leftIn[v.dir] += v.value
	}
	p.tasks = slices.DeleteFunc(p.tasks, func(other *task) bool { return other == t })
	t.Now = engine.Gauge{}
}

// memory returns the working set of the pod's cgroup.
func (p *pod) memory() (sum line) {
	for dir, left := range p.leftIn {
		if p.Storage.EmptyDirs[dir].InMemory {
			sum.value += left
		}
	}
	for _, t := range p.tasks {
		sum.add(t.memory)
	}
	return sum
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
