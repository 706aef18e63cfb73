package sim

import (
	"cmp"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/usage"
	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// task is one run of a container.
type task struct {
	*runner
	node *node

	// until is when the lines stop being true: that of the CPU at cpuUntil, or one in bytes at bytesUntil.
	until, cpuUntil, bytesUntil, exitAt time.Duration
	held                                held
	// memory includes what this run has added to volumes in memory.
	memory, storage line
	// files is what this run has added to each volume of its Usage.
	files []file
	ahead ahead
	peak  peak

	*engine.Container
	pod *pod
	// origin is the 0s of its Usage.
	origin   time.Duration
	exitCode int
	// parallel is the most cores that it can be on at once, and quota its limit in cores.
	parallel, quota float64
}

// ahead is what is still to come of a Usage's points.
type ahead struct {
	cpu             cursor[usage.MilliCPU]
	memory, storage cursor[usage.Bytes]
}

type file struct {
	line
	dir  int
	size cursor[usage.Bytes]
}

// start begins a run of one of the pod's containers.
func (p *pod) start(c *engine.Container, now time.Duration) {
	n, own := p.node, exclusiveCPUs(c)
	t := &task{
		Container: c, pod: p, node: n, origin: now, exitAt: usage.Forever,
		parallel: min(float64(c.Usage.ThreadCount()), cmp.Or(own, n.cores)), quota: c.Cgroup.Cores(),
	}
	t.ahead.cpu.points, t.ahead.memory.points, t.ahead.storage.points = c.Usage.CPU, c.Usage.Memory, c.Usage.EphemeralStorage
	p.addTask(t, runner{cpuAt: now, exclusive: own > 0, claim: kubelet.Claim{Share: float64(n.Kubelet.Share(c.Cgroup))}})
	if c.Usage.Burst != nil {
		t.pace = &pace{}
	}
	p.recordsEach = p.recordsEach || len(c.Usage.Throttling) > 0
	if c.Usage.OnRunClock() {
		t.origin = 0
	}
	if exit := c.Usage.Exit; exit != nil {
		t.exitAt, t.exitCode = now+time.Duration(exit.After), exit.Code
	}
	for _, v := range c.Usage.Volumes {
		// An older revision of the workload may lack the volume.
		if dir := kubelet.EmptyDirIndex(p.Storage.EmptyDirs, v.Name); dir >= 0 {
			t.files = append(t.files, file{dir: dir, size: cursor[usage.Bytes]{points: v.Size}})
		}
	}
	t.read(now)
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
	t.readCPU(now)
	t.readBytes(now)
}

func (t *task) readCPU(now time.Duration) {
	f := &follower{now: now, origin: t.origin, until: usage.Forever}
	demand := follow(f, &t.ahead.cpu)
	load := t.load()
	demand = line{demand.value * load / 1000, demand.slope * load / 1000}
	if b := t.Usage.Burst; b != nil {
		demand = line{value: load * float64(t.Usage.ThreadCount()) * float64(b.Work) / float64(b.Every)}
	}
	demand = f.atMost(demand, t.parallel)
	if t.capped = f.above(demand, t.quota); t.capped {
		demand = line{value: t.quota}
	}
	if t.cpu != demand {
		t.cpu = demand
		t.node.version++
	}
	t.cpuUntil, t.until = f.until, min(f.until, t.bytesUntil)
}

func (t *task) readBytes(now time.Duration) {
	f := &follower{now: now, origin: t.origin, until: usage.Forever}
	if t.memory = follow(f, &t.ahead.memory); len(t.ahead.storage.points) > 0 {
		t.storage = follow(f, &t.ahead.storage)
	}
	for i := range t.files {
		t.files[i].line = t.added(f, &t.files[i])
		if t.Pod.Storage.EmptyDirs[t.files[i].dir].InMemory {
			t.memory.add(t.files[i].line)
		}
	}
	t.bytesUntil, t.until = f.until, min(f.until, t.cpuUntil)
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
	size := follow(f, &v.size)
	size.value -= t.pod.left[written{t.Index, v.dir}]
	if !f.above(size, 0) {
		return line{}
	}
	if dir := t.Pod.Storage.EmptyDirs[v.dir]; dir.InMemory {
		others := t.pod.emptyDir(v.dir).value - v.value
		return f.atMost(size, max(math.Round(float64(dir.Size)-others), 0))
	}
	return size
}

// held is the memory that a task has had since it was last recorded.
type held struct{ seconds, byteSeconds, most float64 }

// hold meters the memory of the next seconds, and moves its line to their end.
func (t *task) hold(seconds float64) {
	h, end := &t.held, t.memory.after(seconds)
	h.seconds, h.byteSeconds = h.seconds+seconds, h.byteSeconds+float64(t.memory.after(seconds/2)*seconds)
	if t.memory.value > h.most {
		h.most = t.memory.value
	}
	if t.memory.value = end; end > h.most {
		h.most = end
	}
}

// record tells the engine what the meters have, and moves the lines in bytes on by the last seconds.
func (t *task) record(seconds float64) {
	t.hold(seconds)
	// Field by field, since to copy a struct that was just written stalls the CPU.
	m, use := &t.meter, engine.Use{}
	use.Seconds, use.CPUSeconds, use.StarvedSeconds, use.PeakCores = t.held.seconds, m.got, m.starved, m.peak
	use.ByteSeconds, use.PeakMemory = t.held.byteSeconds, toBytes(t.held.most)
	if t.Cgroup.Memory > 0 { // a kill comes a byte late
		use.PeakMemory = min(use.PeakMemory, t.Cgroup.Memory)
	}
	if t.Cgroup.Quota > 0 || t.Pod.Cgroup.Quota > 0 {
		use.Periods, use.Throttled = m.active/t.Cgroup.Period.Seconds(), m.throttled/t.Cgroup.Period.Seconds()
		if len(t.Usage.Throttling) > 0 && t.load() > 0 {
			limit := usage.MilliCPU(1000*min(t.quota, t.pod.quota)/t.load() + 0.5)
			use.Throttled = max(use.Throttled, use.Periods*t.Usage.ThrottledUnder(limit))
		}
	}
	t.Record(&use)
	t.meter, t.held = meter{}, held{}
	t.storage.move(seconds)
	for i := range t.files {
		t.files[i].move(seconds)
	}
}

// end takes the task out of its pod, and leaves its files behind. Held is its
// last memory, which even a run of no length has used.
func (t *task) end(held quantity.Bytes) {
	t.Record(&engine.Use{PeakMemory: held})
	p := t.pod
	p.next = p.at
	for _, v := range t.files {
		if p.left == nil {
			p.left = map[written]float64{}
		}
		p.left[written{t.Index, v.dir}] += v.value
		p.leftIn[v.dir] += v.value
	}
	p.removeTask(t)
	t.Now = engine.Gauge{}
}
