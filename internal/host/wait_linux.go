package host

import (
	"context"
	"errors"
	"time"

	"podfit/internal/cluster"
	"podfit/internal/engine"
	"podfit/internal/host/record"
	"podfit/internal/kubelet"
)

func (h *host) now() time.Duration { return time.Since(h.start) }

func (h *host) Wait(ctx context.Context, until time.Duration) (now time.Duration, changes []engine.Change, err error) {
	timer := time.NewTimer(min(until, h.nextSample) - h.now())
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return min(h.now(), until), nil, ctx.Err()
	case news := <-h.reports:
		var change engine.Change
		change, err = h.receive(news)
		changes = append(changes, change)
	case <-timer.C:
	}
	if now = h.now(); err == nil && now >= h.nextSample {
		h.nextSample = now.Truncate(sampleEvery) + sampleEvery
		for _, n := range h.nodes {
			err = errors.Join(err, h.sampleContainers(n))
			changes = append(changes, engine.Change{Kind: engine.Alarm, Node: n.Node})
		}
	}
	return min(now, until), changes, err
}

func (h *host) receive(news report) (engine.Change, error) {
	r := news.run
	change := engine.Change{Kind: news.kind, Container: r.container, ExitCode: news.exitCode}
	switch {
	case news.fault != nil:
		return change, news.fault
	case news.kind == engine.Started:
		r.running, r.began, r.last, r.window = true, news.reading.at, news.reading, news.reading
		if h.Recorder != nil {
			r.trace = h.Recorder.Begin(r.pod.Top(), r.container.Spec.Name)
		}
		return change, r.pin()
	}
	err := h.finish(r, news, &change)
	r.container.Now, r.pod.runs[r.container.Index] = engine.Gauge{}, nil
	return change, errors.Join(err, r.group.Remove())
}

// finish takes a run's last readings, and finds out whether it ran out of memory.
func (h *host) finish(r *run, news report, change *engine.Change) error {
	kills, killsErr := r.group.OOMKills()
	mark, markErr := r.group.PeakWorkingSet()
	if err := errors.Join(killsErr, markErr); err != nil {
		return err
	}
	memory, end := r.container.Now.Memory, record.End{After: news.reading.at - r.began, Code: news.exitCode, Stopped: r.stopped}
	// A kill that an earlier sample saw was one that the container survived.
	if end.OOMKilled = r.groupKilled || kills > r.oomKills && news.exitCode != 0; end.OOMKilled {
		memory = max(memory, cluster.Bytes(mark))
		change.OOM = r.explainOOM(memory)
		if change.OOM.Scope == engine.ContainerScope {
			memory = r.container.Cgroup.Memory
		}
		if change.OOM.Memory = memory; news.failure != nil {
			change.ExitCode = kubelet.OOMExitCode
		}
	} else if news.failure != nil {
		change.Message = h.redact.Replace(news.failure.Error())
	} else if memory == 0 { // it was gone before the first sample
		memory = cluster.Bytes(mark)
	}
	if !r.running {
		return nil
	}
	err := r.account(max(news.reading.at, r.last.at), memory)
	if r.trace != nil {
		end.Memory = memory
		r.trace.End(end)
	}
	return err
}

// explainOOM works out which limit was met, from how near each cgroup came to its own.
func (r *run) explainOOM(memory cluster.Bytes) *engine.OOM {
	near := func(use, limit cluster.Bytes) bool { return limit > 0 && use >= limit-limit/20-1<<20 }
	podMark, _ := r.pod.group.PeakWorkingSet() // without it the node is blamed
	own, podLimit := r.container.Cgroup.Memory, r.pod.Cgroup.Memory
	podFull := near(cluster.Bytes(podMark), podLimit)
	if near(memory, own) || podFull && own == podLimit && len(r.pod.Containers) == 1 {
		return &engine.OOM{Scope: engine.ContainerScope}
	}
	oom, limit := &engine.OOM{Scope: engine.NodeScope}, r.pod.node.Kubelet.PodsMemory
	if podFull {
		oom.Scope, limit = engine.PodScope, podLimit
	}
	badness := func(c *engine.Container) int64 { return kubelet.Badness(c.Now.Memory, c.OOMScoreAdj, limit) }
	for _, other := range r.pod.node.runs() {
		rival := other != r && other.running && (!podFull || other.pod == r.pod)
		if rival && (oom.RunnerUp == nil || badness(other.container) > badness(oom.RunnerUp)) {
			oom.RunnerUp, oom.RunnerUpMemory = other.container, other.container.Now.Memory
		}
	}
	return oom
}
