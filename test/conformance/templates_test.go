//go:build servers

package conformance

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/controlplane"
	"podfit/test/answer"
)

// workloadLabel names, on a pod, the workload that made it.
const workloadLabel = "workload"

var replicatedKinds = []string{"Deployment", "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "Job"}

// workloads come in the order in which podfit places them: DaemonSets first.
func (g *generator) workloads() (workloads []controlplane.Object) {
	kinds := slices.Repeat([]string{"DaemonSet"}, g.between(0, 2))
	for range g.between(2, 4) {
		kinds = append(kinds, pick(g, replicatedKinds...))
	}
	for i, kind := range kinds {
		workloads = append(workloads, g.workload(kind, g.template(fmt.Sprint("load-", i))))
	}
	return workloads
}

// template has hard rules about its own pods only, so that a pod which is
// Pending stays so whatever comes later.
func (g *generator) template(name string) corev1.PodTemplateSpec {
	pod := g.pod(8)
	pod.Labels[workloadLabel] = name
	g.nodeRules(&pod.Spec, 0.2)
	g.softPodRules(&pod.Spec, 0.2)
	own := `{matchLabels: {workload: ` + name + `}}`
	terms := parse[[]corev1.PodAffinityTerm](`[{topologyKey: %s, labelSelector: %s}]`, pick(g, topologyKeys...), own)
	switch g.IntN(8) {
	case 0:
		pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = terms
	case 1:
		pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = terms
	case 2, 3:
		g.spread(&pod.Spec, func() string { return own })
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
}

func (g *generator) workload(kind string, template corev1.PodTemplateSpec) controlplane.Object {
	meta, replicas := g.meta(template.Labels[workloadLabel]), new(int32(pick(g, 0, 1, 3, 5, 8, 12)))
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{workloadLabel: meta.Name}}
	switch kind {
	case "Deployment":
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template}}
	case "ReplicaSet":
		return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: template}}
	case "ReplicationController":
		return &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: replicas, Template: &template}}
	case "StatefulSet":
		// In order, each pod would wait for a kubelet to start the one before.
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template, PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
	case "DaemonSet":
		// The controller makes these pods in no order, so they must not depend on each other.
		for i := range template.Spec.TopologySpreadConstraints {
			template.Spec.TopologySpreadConstraints[i].NodeAffinityPolicy = nil
		}
		template.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
		template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	}
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: replicas, Template: template}}
	overlay(&job.Spec, pick(g, `{}`, `completions: 4`, `{completions: 6, completionMode: Indexed}`, `parallelism: null`, `suspend: true`))
	return job
}

// TestInvalidWorkloads covers what the API server says to a faulty workload. A
// template is validated but not defaulted, so the rules differ from a pod's.
func TestInvalidWorkloads(t *testing.T) {
	eachRound(t, func(r *round) {
		r.load(r.node("only"), r.runtimeClass())
		for range 2 * probesPerRound {
			template := r.template("faulty")
			r.spoil(&template.Spec)
			workload := r.workload(pick(r.generator, append(replicatedKinds, "DaemonSet")...), template)
			want := r.refusal(workload, nil)
			if want == "" {
				continue
			}
			r.seen[answer.Rejected]++
			ask(r, r.inputWith(workload), []string{"plan"}, func(plan answer.Plan) error {
				if len(plan.Pods) == 0 || plan.Pods[0].Status != answer.Rejected {
					return fmt.Errorf("podfit accepts %s; Kubernetes says: %s", ownerOf(workload), want)
				}
				return answer.CompareRefusal(plan.Pods[0].Message, want)
			})
		}
	})
}
