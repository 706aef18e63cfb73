//go:build servers

package conformance

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/test/controlplane"
)

// TestPreemption covers victims and the choice of node, with budgets whose
// status the real controller works out. Once a pod has preempted, the next
// ones meet a nominated pod and terminating victims.
func TestPreemption(t *testing.T) {
	eachRound(t, func(r *round) {
		r.load(r.priorityClasses()...)
		var residents []*corev1.Pod
		for _, node := range r.nodes(r.between(2, 5)) {
			overlay(&node.Status, `allocatable: {cpu: 4, pods: 6}`)
			r.load(node)
			for free := 4000; free > 400; {
				pod := r.run(r.rankedPod(min(free, pick(r.generator, 800, 1000, 1500, 2000)), priorityNames[:3]...), node)
				r.constrain(pod, 0.08)
				residents = append(residents, pod)
				free -= int(pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue())
			}
		}
		// podfit would replace a ReplicaSet's victims, and no controller does here.
		mostPreemptions := 2
		if r.chance(0.4) {
			r.loadOwner(residents)
			mostPreemptions = 1
		}
		r.load(objects(residents)...)
		for i := range r.between(0, 3) {
			r.load(r.budget(fmt.Sprint("budget-", i)))
		}
		r.startScheduler(nil)
		for preemptions, probes := 0, 0; preemptions < mostPreemptions && probes < 6; probes++ {
			pod := r.rankedPod(pick(r.generator, 100, 300, 900, 1600, 2500, 3800), priorityNames[1:]...)
			pod.Labels["track"] = "canary" // or a ReplicaSet would adopt it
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

// loadOwner puts the stable pods under a ReplicaSet, whose size a budget's percentage refers to.
func (r *round) loadOwner(pods []*corev1.Pod) {
	owned := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return pod.Labels["track"] != "stable" })
	set := &appsv1.ReplicaSet{ObjectMeta: r.meta("stable"), Spec: parse[appsv1.ReplicaSetSpec](`{replicas: %d, selector: {matchLabels: {track: stable}},
template: {metadata: {labels: {track: stable}}, spec: {priorityClassName: scavenger, containers: [{name: main, image: main}]}}}`, len(owned))}
	r.load(set)
	stored, err := controlplane.Get(r.t.Context(), plane.Client, set)
	r.must(err)
	for _, pod := range owned {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(stored, controlplane.KindOf(set))}
	}
}

func (g *generator) rankedPod(milliCPU int, classes ...string) *corev1.Pod {
	pod := g.pod(1)
	pod.Spec = parse[corev1.PodSpec](`{priorityClassName: "%s", terminationGracePeriodSeconds: 3600,
containers: [{name: main, image: main, resources: {requests: {cpu: %dm}}}]}`, pick(g, append([]string{""}, classes...)...), milliCPU)
	return pod
}

func (g *generator) budget(name string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: g.meta(name), Spec: parse[policyv1.PodDisruptionBudgetSpec](`{selector: %s, %s}`,
		g.selector(), pick(g, `minAvailable: 1`, `minAvailable: 2`, `minAvailable: 4`, `minAvailable: "50%"`, `maxUnavailable: 1`, `maxUnavailable: "34%"`))}
}
