package host

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/settings"
	"podfit/internal/kube/kubelet"
	"podfit/internal/runtime/host/record"
)

func (r *run) beginRecording(recorder *record.Recorder) {
	c := r.container
	r.trace = recorder.Begin(r.pod.Top(), c.Spec.Name)
	cpu, memory := kubelet.Limits(r.pod.Shape.Spec, c.Spec)
	r.trace.Limits = record.Limits{CPU: cpu, Memory: memory, SizeHeap: r.sizesHeap}
	r.meter = r.trace.Meter(r.last.Used, r.last.Throttled)
}

// sizesHeap looks at the command and the env that a program really gets, its image's among them.
func sizesHeap(spec *corev1.Container, args, env []string) bool {
	started := &corev1.Container{Image: spec.Image, Command: args}
	for _, v := range spec.Env {
		if v.ValueFrom != nil && v.ValueFrom.ResourceFieldRef != nil {
			started.Env = append(started.Env, v)
		}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		started.Env = append(started.Env, corev1.EnvVar{Name: name, Value: value})
	}
	return settings.HeapShare(started) > 0
}

// nextTick never fires unless the run is recorded.
func (h *host) nextTick() <-chan time.Time {
	if h.Recorder == nil {
		return nil
	}
	return time.After(record.TickEvery - h.now()%record.TickEvery)
}

// tick reads the CPU time of each container that is recorded.
func (h *host) tick() {
	for _, n := range h.nodes {
		for _, r := range n.runs() {
			if r.meter == nil || r.exited() {
				continue
			}
			if cpu, err := r.group.CPU(); err == nil { // the next sample reports a fault that lasts
				r.meter.Tick(h.now()-r.began.Truncate(record.TickEvery), cpu.Used, cpu.Throttled)
			}
		}
	}
}
