package workload

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"podfit/internal/input/object"
)

// unset is the Replicas of a workload that does not say.
const unset = -1 << 40

func replicasOf(p *int32) int {
	if p == nil {
		return unset
	}
	return int(*p)
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// read turns one object into a Workload, as `kubectl apply` would leave it.
func read[T any](item object.Item[T], convert func(*T) *Workload) *Workload {
	w := convert(item.Obj)
	w.Source = item.Source
	var before *Workload
	if item.Replaces != nil {
		before = read(*item.Replaces, convert)
		w.previous, w.Succeeded, w.Finished = before.template, before.Succeeded, before.Finished
		w.stateful.updateRevision = before.stateful.updateRevision
	}
	if w.Replicas == unset {
		// Leaving replicas out keeps the cluster's count, which is how an autoscaled workload is applied.
		if w.Replicas = 1; before != nil {
			w.Replicas = before.Replicas
		}
	}
	if w.SpecPath == "" {
		w.SpecPath = "spec.template.spec"
	}
	if w.NodeName = w.template.Spec.NodeName; item.FromCluster {
		// A cluster's object is not validated, and one that was edited by hand can hold anything.
		w.Replicas, w.stateful.first, w.stateful.partition = max(w.Replicas, 0), max(w.stateful.first, 0), max(w.stateful.partition, 0)
		w.previous = w.template
		return w
	}
	if w.Invalid = w.validate(any(item.Obj).(metav1.Object), before); w.Invalid != nil && before != nil {
		before.Source, before.Invalid = w.Source, w.Invalid
		return before
	}
	if w.Invalid != nil {
		w.Replicas = 0
	}
	if before != nil {
		w.applyOver(before)
	}
	return w
}

func fromDeployment(d *appsv1.Deployment) *Workload {
	rolling, quarter := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}), intstr.FromString("25%")
	w := &Workload{template: &d.Spec.Template, selector: d.Spec.Selector, Strategy: Strategy{
		Recreate: d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType, Hold: d.Spec.Paused,
		MaxSurge: ptr.Deref(rolling.MaxSurge, quarter), MaxUnavailable: ptr.Deref(rolling.MaxUnavailable, quarter),
		MinReady: seconds(d.Spec.MinReadySeconds),
	}}
	w.Replicas = replicasOf(d.Spec.Replicas)
	return w
}

func fromReplicaSet(rs *appsv1.ReplicaSet) *Workload {
	w := &Workload{template: &rs.Spec.Template, selector: rs.Spec.Selector, Strategy: Strategy{Hold: true, MinReady: seconds(rs.Spec.MinReadySeconds)}}
	w.Replicas = replicasOf(rs.Spec.Replicas)
	return w
}

func fromReplicationController(rc *corev1.ReplicationController) *Workload {
	w := &Workload{template: cmp.Or(rc.Spec.Template, &corev1.PodTemplateSpec{}), Strategy: Strategy{Hold: true}}
	if w.selector = (&metav1.LabelSelector{MatchLabels: rc.Spec.Selector}); len(rc.Spec.Selector) == 0 {
		w.selector.MatchLabels = w.template.Labels
	}
	w.Replicas = replicasOf(rc.Spec.Replicas)
	return w
}

func fromStatefulSet(s *appsv1.StatefulSet) *Workload {
	w := &Workload{template: &s.Spec.Template, selector: s.Spec.Selector, Strategy: Strategy{
		Hold: s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType, MinReady: seconds(s.Spec.MinReadySeconds),
	}}
	w.Replicas = replicasOf(s.Spec.Replicas)
	w.stateful = statefulSpec{
		ordered:        s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		first:          int(ptr.Deref(s.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start),
		partition:      int(ptr.Deref(ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)),
		updateRevision: s.Status.UpdateRevision,
		service:        s.Spec.ServiceName,
		claims:         s.Spec.VolumeClaimTemplates,
	}
	return w
}

func fromDaemonSet(d *appsv1.DaemonSet) *Workload {
	rolling := ptr.Deref(d.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
	return &Workload{template: &d.Spec.Template, selector: d.Spec.Selector, Strategy: Strategy{
		Hold: d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType, MinReady: seconds(d.Spec.MinReadySeconds),
		MaxSurge: ptr.Deref(rolling.MaxSurge, intstr.FromInt32(0)), MaxUnavailable: ptr.Deref(rolling.MaxUnavailable, intstr.FromInt32(1)),
	}}
}

func fromJob(j *batchv1.Job) *Workload {
	spec := j.Spec
	if spec.Parallelism == nil && spec.Completions == nil {
		spec.Completions = new(int32(1))
	}
	spec.Parallelism, spec.BackoffLimit = cmp.Or(spec.Parallelism, new(int32(1))), cmp.Or(spec.BackoffLimit, new(int32(6)))
	w := &Workload{template: &spec.Template, Job: &spec, Succeeded: int(j.Status.Succeeded), Strategy: Strategy{Hold: true}}
	w.Finished = j.Status.CompletionTime != nil || slices.ContainsFunc(j.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && c.Type != batchv1.JobSuspended
	})
	return w
}

func fromCronJob(c *batchv1.CronJob) *Workload {
	w := fromJob(&batchv1.Job{Spec: c.Spec.JobTemplate.Spec})
	w.Cron, w.SpecPath = &c.Spec, "spec.jobTemplate.spec.template.spec"
	return w
}

// jobSize is how many pods a Job runs at once, from now on.
func (w *Workload) jobSize() int {
	suspended := ptr.Deref(w.Job.Suspend, false) || w.Cron != nil && ptr.Deref(w.Cron.Suspend, false)
	switch {
	case w.Finished || suspended:
		return 0
	case w.Job.Completions != nil:
		return max(min(int(*w.Job.Parallelism), int(*w.Job.Completions)-w.Succeeded), 0)
	case w.Succeeded > 0:
		return 0 // a work queue starts no more pods after its first success
	}
	return max(int(*w.Job.Parallelism), 0)
}
