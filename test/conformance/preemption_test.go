//go:build servers

package conformance

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// TestPreemption covers victims and the choice of node, with budgets whose
// status the real controller works out. Once a pod has preempted, the next
// ones meet a nominated pod and terminating victims.
func TestPreemption(t *testing.T) {
	eachRound(t, func(r *round) {
		r.load(r.priorityClasses()...)
		for _, node := range r.nodes(r.between(2, 5)) {
			overlay(&node.Status, `allocatable: {cpu: 4, pods: 6}`)
			r.load(node)
			for free := 4000; free > 400; {
				pod := r.run(r.rankedPod(min(free, pick(r.generator, 800, 1000, 1500, 2000)), priorityNames[:3]...), node)
				r.constrain(pod, 0.08)
				r.load(pod)
				free -= int(pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue())
			}
		}
		for i := range r.between(0, 3) {
			r.load(r.budget(fmt.Sprint("budget-", i)))
		}
		r.startScheduler(nil)
		for preemptions, probes := 0, 0; preemptions < 2 && probes < 6; probes++ {
			pod := r.rankedPod(pick(r.generator, 100, 300, 900, 1600, 2500, 3800), priorityNames[1:]...)
			r.constrain(pod, 0.2)
			verdict := r.schedule(pod)
			r.probe(pod, verdict)
			if r.scheduler.pod(pod.Name).preemptedAll {
				preemptions++
				r.useDump()
			} else {
				r.forget(pod)
			}
		}
	})
}

func (g *generator) rankedPod(milliCPU int, classes ...string) *corev1.Pod {
	pod := g.pod(1)
	pod.Spec = parse[corev1.PodSpec](`{priorityClassName: "%s", terminationGracePeriodSeconds: 3600,
containers: [{name: main, image: main, resources: {requests: {cpu: %dm}}}]}`, pick(g, append([]string{""}, classes...)...), milliCPU)
	return pod
}

func (g *generator) budget(name string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: g.meta(name), Spec: parse[policyv1.PodDisruptionBudgetSpec](`{selector: %s, %s}`,
		g.selector(), pick(g, `minAvailable: 1`, `minAvailable: 2`, `minAvailable: 4`, `minAvailable: "50%"`, `maxUnavailable: 1`))}
}
