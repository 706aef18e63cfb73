package engine

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// autoscaler is a HorizontalPodAutoscaler at work.
type autoscaler struct {
	damper
	of          *Workload
	least, most int
	targets     []target
	// panels has an entry for each target. They hold until the workload is marked as changed.
	panels []panel
	// blind is set if some metric is not CPU or memory.
	blind, warned, saidUnknown bool
}

func (e *engine) addAutoscaler(w *Workload) {
	spec := &w.controller.Autoscaler.Obj.Spec
	a := &autoscaler{of: w, least: 1, most: int(spec.MaxReplicas)}
	if spec.MinReplicas != nil {
		a.least = max(int(*spec.MinReplicas), 1)
	}
	a.damper = newDamper(spec.Behavior, w.controller.Replicas)
	if len(spec.Metrics) == 0 {
		a.targets = []target{{resource: corev1.ResourceCPU, utilization: 80}}
	}
	for _, m := range spec.Metrics {
		if t, ok := targetOf(m); ok {
			a.targets = append(a.targets, t)
		} else {
			a.blind = true
		}
	}
	if a.blind {
		e.note(w, diag.NotModelled, diag.Warning, "", "its autoscaler has metrics other than CPU and memory; as when they cannot be read, it never scales down")
	}
	if len(a.targets) > 0 && w.controller.Replicas > 0 {
		if e.autoscalers = append(e.autoscalers, a); len(e.autoscalers) == 1 {
			e.keepScaling()
		}
	}
}

func targetOf(m autoscalingv2.MetricSpec) (t target, ok bool) {
	var goal autoscalingv2.MetricTarget
	switch {
	case m.Resource != nil:
		t.resource, goal = m.Resource.Name, m.Resource.Target
	case m.ContainerResource != nil:
		t.resource, t.container, goal = m.ContainerResource.Name, m.ContainerResource.Container, m.ContainerResource.Target
	}
	switch {
	case goal.AverageValue != nil:
		t.average = amountOf(t.resource, corev1.ResourceList{t.resource: *goal.AverageValue})
	case goal.AverageUtilization != nil:
		t.utilization = int64(*goal.AverageUtilization)
	}
	return t, (t.resource == corev1.ResourceCPU || t.resource == corev1.ResourceMemory) && t.average+t.utilization > 0
}

// amountOf returns CPU in millicores, or anything else in bytes.
func amountOf(name corev1.ResourceName, list corev1.ResourceList) int64 {
	if name == corev1.ResourceCPU {
		return int64(quantity.CPUOf(list[name]))
	}
	return int64(quantity.BytesOf(list[name]))
}

func (e *engine) keepScaling() {
	e.after(autoscaleInterval, func() {
		for _, a := range e.autoscalers {
			e.scale(a)
		}
		e.keepScaling()
	})
}

func (e *engine) scale(a *autoscaler) {
	w := a.of
	current := w.controller.Replicas
	wish, decider, ok := e.recommend(a, current)
	if !ok {
		return
	}
	next := max(min(a.damp(e.now, current, wish), a.most), a.least)
	if next == current {
		return
	}
	reason := "All metrics below target"
	if next > current {
		reason = fmt.Sprintf("%s resource utilization (percentage of request) above target", decider.resource)
		if decider.average > 0 {
			reason = fmt.Sprintf("%s resource above target", decider.resource)
		}
	}
	e.log(Event{Reason: ReasonRescaled, Workload: w, Replicas: next, Message: fmt.Sprintf("New size: %d; reason: %s", next, reason)})
	a.moved(e.now, next-current)
	w.controller.Replicas = next
	e.wake(w)
}

// noteUnknownLoad explains an autoscaler that stays still. Pods that each use their requests would have it grow without end.
func (e *engine) noteUnknownLoad(a *autoscaler) {
	if !a.saidUnknown {
		a.saidUnknown = true
		e.note(a.of, diag.Assumed, diag.Info, "write a Usage with spreadOver, or read history with --prometheus",
			"nothing says what load it has, so its autoscaler is taken to leave it at %s", phrase.Count(a.of.controller.Replicas, "replica"))
	}
}

// recommend returns the largest count that any target asks for. With a metric
// that cannot be read, only a rise counts.
func (e *engine) recommend(a *autoscaler, current int) (wish int, decider target, ok bool) {
	if a.of.changed || a.panels == nil {
		a.of.changed, a.panels = false, a.panels[:0]
		for _, t := range a.targets {
			a.panels = append(a.panels, e.panelOf(t, a.of.live))
		}
	}
	blind := a.blind
	for i, t := range a.targets {
		metrics := a.panels[i].read(t.resource, e.now)
		want, known := t.replicas(metrics, current, tolerances{a.down.tolerance, a.up.tolerance})
		if known && a.panels[i].guessed {
			e.noteUnknownLoad(a)
			known = false
		}
		if known && (!ok || want > wish) {
			wish, decider, ok = want, t, true
		}
		blind = blind || !known
		if !known && !a.warned && t.utilization > 0 && slices.ContainsFunc(metrics, func(m podMetric) bool { return m.unrequested }) {
			a.warned = true
			e.note(a.of, "autoscaler-no-request", diag.Warning, fmt.Sprintf("set a %s request on every container", t.resource),
				"its autoscaler cannot compute %s utilization, because a container has no request", t.resource)
		}
	}
	return wish, decider, ok && (!blind || wish >= current)
}
