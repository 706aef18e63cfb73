package host

import (
	"errors"
	"fmt"
	"time"

	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/host/record"
)

const (
	sampleEvery = time.Second
	// shortestWindow is the least time that a rate is taken over. Within a few
	// quota periods, a throttled container looks either stopped or unlimited.
	shortestWindow = sampleEvery * 3 / 4
)

// Sample is called for every point of the report's series, so it does the dear part only once in each eviction interval.
func (h *host) Sample(of *engine.Node) error {
	n := h.node(of)
	if err := h.sampleContainers(n); err != nil {
		return err
	}
	now := h.now()
	thorough := now >= n.nextThorough
	if thorough {
		n.nextThorough = now.Truncate(kubelet.EvictionInterval) + kubelet.EvictionInterval
	}
	for _, p := range n.pods {
		p.Memory = p.ownMemory
		for _, c := range p.Containers {
			p.Memory += c.Now.Memory
		}
		if !thorough {
			continue
		}
		whole, err := p.group.WorkingSet()
		if err = errors.Join(err, h.sampleStorage(p)); err != nil {
			return err
		}
		p.ownMemory, p.Memory = max(0, p.ownMemory+quantity.Bytes(whole)-p.Memory), quantity.Bytes(whole)
	}
	return nil
}

func (h *host) sampleContainers(n *node) error {
	if h.now() < n.sampled+sampleEvery/10 {
		return nil
	}
	defer func() { n.sampled = h.now() }()
	for _, r := range n.runs() {
		if !r.running || r.exited() {
			continue
		}
		memory, err := r.group.WorkingSet()
		if err != nil {
			return err
		}
		if r.exited() { // its memory may have been freed under the reading
			continue
		}
		if err := r.account(h.now(), quantity.Bytes(memory)); err != nil {
			return err
		}
		if r.container.Source != engine.Written {
			if err := h.watchForOOM(r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) exited() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// account records what the container has used since the last time.
func (r *run) account(at time.Duration, memory quantity.Bytes) error {
	cpu, err := r.group.CPU()
	if err != nil {
		return err
	}
	c, now, seconds := r.container, reading{at, cpu}, (at - r.last.at).Seconds()
	use := engine.Use{
		Seconds: seconds, CPUSeconds: (cpu.Used - r.last.Used).Seconds(), ByteSeconds: float64(memory) * seconds, PeakMemory: memory,
		Periods: float64(cpu.Periods - r.last.Periods), Throttled: float64(cpu.Throttled - r.last.Throttled),
	}
	c.Now.Memory, r.last = memory, now
	span, shortLife := at-r.window.at, r.exited() && r.window.at == r.began
	if span >= shortestWindow || shortLife && span > 0 {
		c.Now.Cores = float64(cpu.Used-r.window.Used) / float64(span)
		use.PeakCores = c.Now.Cores
		if r.trace != nil {
			r.trace.Add(record.Sample{
				At: at - r.began, Cores: c.Now.Cores, HeldCores: float64(cpu.Held-r.window.Held) / float64(span),
				Throttled: cpu.Throttled > r.window.Throttled, Memory: memory, MemoryLimit: c.Cgroup.Memory,
			})
		}
		r.window = now
	}
	c.Record(&use)
	return nil
}

// watchForOOM notices a kill that took one process of several. Cgroup v1 cannot
// kill them together, as a current node does, so there podfit kills the rest.
func (h *host) watchForOOM(r *run) error {
	kills, err := r.group.OOMKills()
	switch {
	case err != nil || kills == r.oomKills:
	case r.container.Cgroup.OOMGroup:
		r.groupKilled = true
		r.stop(0)
	case r.sawKills < kills:
		r.sawKills = kills // if the victim was the main process, its exit comes before the next sample
	default:
		r.oomKills = kills
		h.Note(fmt.Sprintf("the OOM killer took a process in container %s of pod %s, which runs on", r.container.Spec.Name, r.pod.Key()))
	}
	return err
}

// sampleStorage measures what images wrote. A load generator writes nothing, and is taken at its Usage's word.
func (h *host) sampleStorage(p *pod) error {
	dirs := p.Storage.EmptyDirs
	use := make([]quantity.Bytes, len(dirs))
	if p.bundle != nil {
		written, err := h.images.keeper.Storage(p.UID)
		if err != nil {
			return err
		}
		for i, dir := range dirs {
			use[i] = quantity.Bytes(written.Volumes[dir.Name])
		}
		for _, r := range p.runs {
			if r != nil {
				r.container.Now.Storage = quantity.Bytes(written.Layers[r.id])
			}
		}
	}
	for _, r := range p.runs {
		if r == nil || !r.running || r.container.Source != engine.Written {
			continue
		}
		u := r.container.Usage
		at := usageTime(u, r.began, h.now())
		r.container.Now.Storage = quantity.Bytes(u.EphemeralStorage.At(at))
		for _, v := range u.Volumes {
			if i := kubelet.EmptyDirIndex(dirs, v.Name); i >= 0 {
				if use[i] += quantity.Bytes(v.Size.At(at)); dirs[i].InMemory {
					use[i] = min(use[i], dirs[i].Size)
				}
			}
		}
	}
	p.EmptyDirUse = use
	p.recordStorage(h.now())
	return nil
}

// recordStorage puts the pod's volumes down to its first regular container, since a replay adds up all their writers.
func (p *pod) recordStorage(now time.Duration) {
	for index, r := range p.runs {
		if r == nil || r.trace == nil {
			continue
		}
		r.trace.AddDisk(now-r.began, "", r.container.Now.Storage)
		for i, dir := range p.Storage.EmptyDirs {
			if !dir.InMemory && index == len(p.Shape.Spec.InitContainers) {
				r.trace.AddDisk(now-r.began, dir.Name, p.EmptyDirUse[i])
			}
		}
	}
}
