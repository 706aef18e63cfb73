package sim

import (
	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// exhausted is a cgroup that is out of memory.
type exhausted struct {
	scope engine.Scope
	limit quantity.Bytes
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
	victim.end(held)
	return engine.Change{Kind: engine.Exited, Container: victim.Container, ExitCode: kubelet.OOMExitCode, OOM: oom}
}

// resident returns the task's memory without its files, which no process's score counts.
func (t *task) resident() quantity.Bytes {
	memory := t.memory.value
	for _, v := range t.files {
		if t.Pod.Storage.EmptyDirs[v.dir].InMemory {
			memory -= v.value
		}
	}
	return toBytes(memory)
}
