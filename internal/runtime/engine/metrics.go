package engine

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// panel is the pods that an autoscaler's target is measured on. Only their use
// changes from one look to the next, so the rest is worked out once.
type panel struct {
	pods   []podMetric
	probes []podProbe
	// guessed is set if every container merely is assumed to use its requests.
	guessed bool
}

// podProbe reads one container of the panel's pod at an index.
type podProbe struct {
	Probe
	pod int
}

// panelOf takes in each pod that is not on its way out.
func (e *engine) panelOf(t target, pods []*Pod) panel {
	all := panel{make([]podMetric, 0, len(pods)), make([]podProbe, 0, len(pods)), e.opts.Assume == Requests}
	for _, p := range pods {
		if p.ending != nil {
			continue
		}
		for _, c := range p.Containers {
			if !t.counts(c) || c.Phase != Running && c.Phase != Starting {
				continue
			}
			all.guessed = all.guessed && c.Source == Assumed
			if probe := e.probe(c); probe != nil {
				all.probes = append(all.probes, podProbe{probe, len(all.pods)})
			}
		}
		all.pods = append(all.pods, t.describe(p))
	}
	return all
}

func (p *panel) read(resource corev1.ResourceName, now time.Duration) []podMetric {
	for i := range p.pods {
		p.pods[i].use = 0
	}
	cpu := resource == corev1.ResourceCPU
	for _, probe := range p.probes {
		if cpu {
			p.pods[probe.pod].use += int64(probe.CoresAt(now)*1000 + 0.5)
		} else {
			p.pods[probe.pod].use += int64(probe.MemoryAt(now))
		}
	}
	return p.pods
}

func (t target) counts(c *Container) bool {
	return c.Role != Init && (t.container == "" || t.container == c.Spec.Name)
}

// describe returns a pod's part in the target, but for its use.
func (t target) describe(p *Pod) podMetric {
	m, requested := podMetric{missing: true}, true
	for _, c := range p.Containers {
		if !t.counts(c) {
			continue
		}
		request := int64(c.requests.Memory)
		if t.resource == corev1.ResourceCPU {
			request = int64(c.requests.CPU)
		}
		_, written := c.Spec.Resources.Requests[t.resource]
		m.request, requested = m.request+request, requested && written
		m.missing = m.missing && c.Phase != Running
	}
	if pod := p.Shape.Spec.Resources; pod != nil && t.container == "" && amountOf(t.resource, pod.Requests) > 0 {
		m.request = amountOf(t.resource, p.Shape.Requests)
	} else {
		m.unrequested = !requested
	}
	m.unready = p.Status != cluster.Running || t.resource == corev1.ResourceCPU && !p.Ready && !m.missing
	m.missing = m.missing && !m.unready
	return m
}

func (e *engine) probe(c *Container) Probe {
	if prober, ok := e.runtime.(Prober); ok {
		return prober.Probe(c)
	}
	return sampler{e, c}
}

// sampler is the Probe of a Runtime that has none. It samples each node once at any one time.
type sampler struct {
	engine    *engine
	container *Container
}

func (s sampler) gauge(now time.Duration) Gauge {
	if n := s.container.Pod.Node; n.sampled != now {
		n.sampled = now
		s.engine.check(s.engine.runtime.Sample(n))
	}
	return s.container.Now
}

func (s sampler) CoresAt(now time.Duration) float64         { return s.gauge(now).Cores }
func (s sampler) MemoryAt(now time.Duration) quantity.Bytes { return s.gauge(now).Memory }
