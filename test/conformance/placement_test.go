//go:build servers

package conformance

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// probesPerRound is high because a probe costs far less than a cluster.
const probesPerRound = 12

// TestFit covers resource arithmetic, on nodes that hold resizing and terminating pods.
func TestFit(t *testing.T) {
	eachRound(t, func(r *round) {
		nodes := r.nodes(r.between(2, 6))
		r.load(r.runtimeClass())
		r.load(objects(nodes)...)
		inFlux := r.chance(0.6)
		for _, pod := range r.residents(nodes, len(nodes)*r.between(1, 3), 8) {
			if r.chance(0.15) {
				r.podLevel(pod)
			} else if inFlux && r.chance(0.3) {
				r.resize(pod)
			}
			if r.refusal(pod, nil) != "" {
				continue
			}
			r.load(pod)
			if inFlux && r.chance(0.15) {
				r.terminate(pod)
			}
		}
		if inFlux {
			r.useDump()
		}
		r.startScheduler(nil)
		for range probesPerRound {
			pod := r.pod(len(cpus))
			if r.chance(0.2) {
				r.podLevel(pod)
			}
			r.probe(pod, r.try(pod))
		}
	})
}

// TestRules covers every filter and score of the default profile but volumes.
func TestRules(t *testing.T) {
	eachRound(t, func(r *round) {
		r.loadRuledCluster()
		r.startScheduler(nil)
		for range probesPerRound {
			pod := r.pod(7)
			r.constrain(pod, 0.3)
			if r.chance(0.03) {
				pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/approval"}}
			}
			r.probe(pod, r.try(pod))
		}
	})
}

// loadRuledCluster loads tainted nodes, Services and pods with rules of their
// own. Half the time podfit gets a dump of them, with some pods terminating.
func (r *round) loadRuledCluster() {
	nodes := r.nodes(r.between(4, 12))
	r.taint(nodes)
	r.load(r.runtimeClass())
	r.load(objects(nodes)...)
	r.load(r.services()...)
	dump := r.chance(0.5)
	for _, pod := range r.residents(nodes, 2*len(nodes), 5) {
		r.constrain(pod, 0.12)
		if r.chance(0.25) {
			pod.Namespace = r.away
		}
		r.load(pod)
		if dump && r.chance(0.15) {
			r.terminate(pod)
		}
	}
	if dump {
		r.useDump()
	}
}
