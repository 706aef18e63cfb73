package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/host/record"
)

func (h *host) now() time.Duration { return time.Since(h.start) }

func (h *host) Wait(ctx context.Context, until time.Duration) (now time.Duration, changes []engine.Change, err error) {
	timer := time.NewTimer(min(until, h.nextSample) - h.now())
	defer timer.Stop()
	for waiting := true; waiting; {
		select {
		case <-ctx.Done():
			return min(h.now(), until), nil, ctx.Err()
		case news := <-h.reports:
			var change engine.Change
			change, err = h.receive(news)
			changes, waiting = append(changes, change), false
		case <-timer.C:
			waiting = false
		case <-h.nextTick():
			h.tick()
		}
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
			r.beginRecording(h.Recorder)
		}
		return change, r.pin()
	}
	var err error
	if news.failure != nil { // the runtime may have removed the cgroup
		change.Message = h.redact.Replace(news.failure.Error())
	} else {
		change.OOM, err = r.finish(news)
	}
	crashed := news.exitCode != 0 && news.failure == nil && change.OOM == nil && !r.stopped
	if crashed && r.container.Source != engine.Written && h.Log == nil && !h.offeredLogs {
		h.offeredLogs = true
		h.Note(fmt.Sprintf("--logs would show what container %s of pod %s wrote before it failed", r.container.Spec.Name, r.pod.Key()))
	}
	r.container.Now, r.pod.runs[r.container.Index] = engine.Gauge{}, nil
	return change, errors.Join(err, r.group.Remove())
}

// finish takes a run's last readings, and finds out whether it ran out of memory.
func (r *run) finish(news report) (oom *engine.OOM, err error) {
	kills, killsErr := r.group.OOMKills()
	mark, markErr := r.group.PeakWorkingSet()
	if err := errors.Join(killsErr, markErr); err != nil {
		return nil, err
	}
	memory := r.container.Now.Memory
	if r.groupKilled || kills > r.oomKills && news.exitCode != 0 {
		oom = r.explainOOM(max(memory, quantity.Bytes(mark)))
		memory = oom.Memory
	} else if memory == 0 { // it was gone before the first sample
		memory = quantity.Bytes(mark)
	}
	err = r.account(max(news.reading.at, r.last.at), memory)
	if r.trace != nil {
		r.trace.End(record.End{After: r.last.at - r.began, Code: news.exitCode, Stopped: r.stopped, OOMKilled: oom != nil, Memory: memory})
	}
	return oom, err
}

// explainOOM works out which limit was met, from how near each cgroup came to its own.
func (r *run) explainOOM(memory quantity.Bytes) *engine.OOM {
	near := func(use, limit quantity.Bytes) bool { return limit > 0 && use >= limit-limit/20-1<<20 }
	podMark, _ := r.pod.group.PeakWorkingSet() // without it the node is blamed
	own, podLimit := r.container.Cgroup.Memory, r.pod.Cgroup.Memory
	podFull := near(quantity.Bytes(podMark), podLimit)
	if near(memory, own) || podFull && own == podLimit && len(r.pod.Containers) == 1 {
		return &engine.OOM{Scope: engine.ContainerScope, Memory: own}
	}
	oom, limit := &engine.OOM{Scope: engine.NodeScope, Memory: memory}, r.pod.node.Kubelet.PodsMemory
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
