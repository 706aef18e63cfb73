//go:build servers

package conformance

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/test/controlplane"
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
		template := g.template(fmt.Sprint("load-", i))
		if kind == "DaemonSet" {
			makeIndependent(&template.Spec)
		}
		workloads = append(workloads, g.workload(kind, template))
	}
	return workloads
}

// makeIndependent keeps a DaemonSet's pods, which come in no order, from depending on each other.
func makeIndependent(spec *corev1.PodSpec) {
	for i := range spec.TopologySpreadConstraints {
		spec.TopologySpreadConstraints[i].NodeAffinityPolicy = nil
	}
	spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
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
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	}
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	job := &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: replicas, Template: template}}
	overlay(&job.Spec, pick(g, `{}`, `completions: 4`, `{completions: 6, completionMode: Indexed}`, `parallelism: null`, `suspend: true`))
	if kind == "CronJob" {
		return &batchv1.CronJob{ObjectMeta: meta, Spec: batchv1.CronJobSpec{Schedule: "@daily", JobTemplate: batchv1.JobTemplateSpec{Spec: job.Spec}}}
	}
	return job
}
