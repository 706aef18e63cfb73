package sim

import (
	"slices"
	"time"

	"podfit/internal/cluster"
	"podfit/internal/engine"
	"podfit/internal/kubelet"
	"podfit/internal/usage"
)

// node is the kernel of one node. All its lines are as of at, and hold until next.
type node struct {
	*engine.Node
	pods     []*pod
	at, next time.Duration
	// alarmed says that an Alarm is out and the engine has not looked yet.
	alarmed bool
	changed bool
	place   int // in the queue

	// Scratch space for sharing CPU.
	top, burstable, bestEffort, siblings []*kubelet.Claim
}

func (n *node) pod(p *engine.Pod) *pod {
	return n.pods[slices.IndexFunc(n.pods, func(q *pod) bool { return q.Pod == p })]
}

// settle ends the tasks that are due or out of memory, and finds the node's next event.
func (n *node) settle(changes []engine.Change) []engine.Change {
	for {
		w := n.watch()
		switch {
		case w.due != nil:
			// Even a run of no length has used its memory.
			w.due.Record(&engine.Use{PeakMemory: w.due.memory.bytes()})
			changes = append(changes, engine.Change{Kind: engine.Exited, Container: w.due.Container, ExitCode: w.due.exitCode})
			w.due.end()
		case len(w.exhausted.tasks) > 0:
			changes = append(changes, w.exhausted.kill())
		default:
			if w.alarm && !n.alarmed {
				n.alarmed, changes = true, append(changes, engine.Change{Kind: engine.Alarm, Node: n.Node})
			}
			n.next = w.next
			return changes
		}
	}
}

// outlook is what is due on a node now, and when something is next.
type outlook struct {
	now, next time.Duration
	due       *task
	exhausted exhausted
	alarm     bool
}

// past reports whether a line is over its limit, and else notes when it will be.
func (o *outlook) past(l line, limit cluster.Bytes) bool {
	if l.slope > 0 {
		o.next = min(o.next, l.passes(limit, o.now))
	}
	return l.over(limit)
}

func (o *outlook) alarmPast(l line, limit cluster.Bytes) {
	if o.past(l, limit) {
		o.alarm = true
	}
}

// watch looks over the node. It stops at the first cgroup that is out of memory, innermost first.
func (n *node) watch() outlook {
	o := outlook{now: n.at, next: usage.Forever}
	var memory, disk line
	for _, p := range n.pods {
		for i, t := range p.tasks {
			if t.until <= n.at {
				t.read(n.at)
			}
			o.next = min(o.next, t.until, t.exitAt)
			if o.past(t.memory, t.Cgroup.Memory) {
				o.exhausted = exhausted{engine.ContainerScope, t.Cgroup.Memory, t.memory.value, p.tasks[i : i+1]}
				return o
			}
			if t.exitAt <= n.at {
				o.due = t
				return o
			}
		}
		used := p.memory()
		if o.past(used, p.Cgroup.Memory) && len(p.tasks) > 0 {
			o.exhausted = exhausted{engine.PodScope, p.Cgroup.Memory, used.value, p.tasks}
			return o
		}
		memory.add(used)
		disk.add(o.watchStorage(p))
	}
	if limit := n.Kubelet.PodsMemory - n.Kubelet.HugePages; o.past(memory, limit) {
		o.exhausted = exhausted{engine.NodeScope, limit, memory.value, nil}
		for _, p := range n.pods {
			o.exhausted.tasks = append(o.exhausted.tasks, p.tasks...)
		}
	}
	for i, used := range [...]line{memory, disk} {
		o.alarmPast(used, max(min(n.Monitors[i].HardLine, n.Monitors[i].SoftLine), 1))
	}
	return o
}

// watchStorage holds a pod's files against their limits, and returns what they take of the disk.
func (o *outlook) watchStorage(p *pod) (disk line) {
	for _, t := range p.tasks {
		if t.storage != (line{}) {
			o.alarmPast(t.storage, p.Storage.Containers[t.Index])
			disk.add(t.storage)
		}
	}
	for i, dir := range p.Storage.EmptyDirs {
		if !dir.InMemory {
			size := p.emptyDir(i)
			o.alarmPast(size, dir.Size)
			disk.add(size)
		}
	}
	o.alarmPast(disk, p.Storage.Pod)
	return disk
}

// exhausted is a cgroup that is out of memory.
type exhausted struct {
	scope engine.Scope
	limit cluster.Bytes
	used  float64
	tasks []*task
}

// kill ends the task with the highest score, as the kernel's OOM killer does.
func (e exhausted) kill() engine.Change {
	var victim, runnerUp *task
	score := func(t *task) int64 { return kubelet.Badness(t.resident(), t.OOMScoreAdj, e.limit) }
	for _, t := range e.tasks {
		if victim == nil || score(t) >= score(victim) {
			victim, runnerUp = t, victim
		} else if runnerUp == nil || score(t) >= score(runnerUp) {
			runnerUp = t
		}
	}
	// Demand that steps past a limit is never held, so the victim had no more than fitted.
	held := victim.memory.bytes()
	if fitted := toBytes(victim.memory.value - (e.used - float64(e.limit))); fitted > 0 && (e.scope != engine.NodeScope || held > e.limit) {
		held = fitted
	}
	oom := &engine.OOM{Scope: e.scope, Memory: held}
	if runnerUp != nil {
		oom.RunnerUp, oom.RunnerUpMemory = runnerUp.Container, runnerUp.resident()
	}
	victim.Record(&engine.Use{PeakMemory: held})
	victim.end()
	return engine.Change{Kind: engine.Exited, Container: victim.Container, ExitCode: kubelet.OOMExitCode, OOM: oom}
}

// resident returns the task's memory without its files, which no process's score counts.
func (t *task) resident() cluster.Bytes {
	memory := t.memory.value
	for _, v := range t.files {
		if t.Pod.Storage.EmptyDirs[v.dir].InMemory {
			memory -= v.value
		}
	}
	return toBytes(memory)
}

// publish tells the engine what everything uses now.
func (n *node) publish() {
	n.share(0, nil)
	for _, p := range n.pods {
		p.Memory = p.memory().bytes()
		for dir := range p.EmptyDirUse {
			p.EmptyDirUse[dir] = p.emptyDir(dir).bytes()
		}
		for _, t := range p.tasks {
			t.Now = engine.Gauge{Cores: t.claim.Got, Memory: t.memory.bytes(), Storage: t.storage.bytes()}
		}
	}
}
