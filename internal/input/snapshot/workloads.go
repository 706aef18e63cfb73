package snapshot

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/object"
)

func cutTemplate(whole *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	cut := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: whole.Labels, Annotations: object.KeptAnnotations(whole.Annotations)},
		Spec:       cutPodSpec(&whole.Spec),
	}
	keepSecurity(&cut.Spec, &whole.Spec)
	object.KeepDigests(&cut, whole, nil)
	return cut
}

func cutDeployment(m metav1.ObjectMeta, o *appsv1.Deployment) Object {
	s, status := &o.Spec, o.Status
	status.Conditions = nil
	return &appsv1.Deployment{ObjectMeta: m, Status: status, Spec: appsv1.DeploymentSpec{
		Replicas: s.Replicas, Selector: s.Selector, Template: cutTemplate(&s.Template), Strategy: s.Strategy,
		MinReadySeconds: s.MinReadySeconds, Paused: s.Paused, ProgressDeadlineSeconds: s.ProgressDeadlineSeconds,
	}}
}

func cutReplicaSet(m metav1.ObjectMeta, o *appsv1.ReplicaSet) Object {
	s := &o.Spec
	return &appsv1.ReplicaSet{ObjectMeta: m, Status: appsv1.ReplicaSetStatus{Replicas: o.Status.Replicas}, Spec: appsv1.ReplicaSetSpec{
		Replicas: s.Replicas, Selector: s.Selector, Template: cutTemplate(&s.Template), MinReadySeconds: s.MinReadySeconds,
	}}
}

func cutReplicationController(m metav1.ObjectMeta, o *corev1.ReplicationController) Object {
	c := &corev1.ReplicationController{
		ObjectMeta: m,
		Spec:       corev1.ReplicationControllerSpec{Replicas: o.Spec.Replicas, Selector: o.Spec.Selector},
		Status:     corev1.ReplicationControllerStatus{Replicas: o.Status.Replicas},
	}
	if o.Spec.Template != nil {
		c.Spec.Template = new(cutTemplate(o.Spec.Template))
	}
	return c
}

func cutStatefulSet(m metav1.ObjectMeta, o *appsv1.StatefulSet) Object {
	s, status := &o.Spec, o.Status
	status.Conditions = nil
	set := &appsv1.StatefulSet{ObjectMeta: m, Status: status, Spec: appsv1.StatefulSetSpec{
		Replicas: s.Replicas, Selector: s.Selector, Template: cutTemplate(&s.Template), Ordinals: s.Ordinals, ServiceName: s.ServiceName,
		PodManagementPolicy: s.PodManagementPolicy, UpdateStrategy: s.UpdateStrategy, MinReadySeconds: s.MinReadySeconds,
	}}
	for i := range s.VolumeClaimTemplates {
		claim := &s.VolumeClaimTemplates[i]
		meta := metav1.ObjectMeta{Name: claim.Name, Labels: claim.Labels, Annotations: object.KeptAnnotations(claim.Annotations)}
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates,
			corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: cutClaimSpec(&claim.Spec)})
	}
	return set
}

func cutDaemonSet(m metav1.ObjectMeta, o *appsv1.DaemonSet) Object {
	s, status := &o.Spec, o.Status
	status.Conditions = nil
	return &appsv1.DaemonSet{ObjectMeta: m, Status: status, Spec: appsv1.DaemonSetSpec{
		Selector: s.Selector, Template: cutTemplate(&s.Template), UpdateStrategy: s.UpdateStrategy, MinReadySeconds: s.MinReadySeconds,
	}}
}

func cutJobSpec(s *batchv1.JobSpec) batchv1.JobSpec {
	return batchv1.JobSpec{
		Parallelism: s.Parallelism, Completions: s.Completions, CompletionMode: s.CompletionMode, Suspend: s.Suspend,
		ActiveDeadlineSeconds: s.ActiveDeadlineSeconds, BackoffLimit: s.BackoffLimit,
		BackoffLimitPerIndex: s.BackoffLimitPerIndex, MaxFailedIndexes: s.MaxFailedIndexes,
		PodFailurePolicy: s.PodFailurePolicy, PodReplacementPolicy: s.PodReplacementPolicy, SuccessPolicy: s.SuccessPolicy, ManagedBy: s.ManagedBy,
		Selector: s.Selector, ManualSelector: s.ManualSelector, Template: cutTemplate(&s.Template),
	}
}

func cutJob(m metav1.ObjectMeta, o *batchv1.Job) Object {
	s := &o.Status
	job := &batchv1.Job{ObjectMeta: m, Spec: cutJobSpec(&o.Spec), Status: batchv1.JobStatus{
		StartTime: s.StartTime, CompletionTime: s.CompletionTime,
		Active: s.Active, Succeeded: s.Succeeded, Failed: s.Failed, CompletedIndexes: s.CompletedIndexes,
	}}
	for _, c := range s.Conditions {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: c.Type, Status: c.Status})
	}
	return job
}

func cutCronJob(m metav1.ObjectMeta, o *batchv1.CronJob) Object {
	s := &o.Spec
	return &batchv1.CronJob{ObjectMeta: m, Spec: batchv1.CronJobSpec{
		Schedule: s.Schedule, TimeZone: s.TimeZone, StartingDeadlineSeconds: s.StartingDeadlineSeconds,
		ConcurrencyPolicy: s.ConcurrencyPolicy, Suspend: s.Suspend,
		JobTemplate: batchv1.JobTemplateSpec{Spec: cutJobSpec(&s.JobTemplate.Spec)},
	}}
}

func cutAutoscaler(m metav1.ObjectMeta, o *autoscalingv2.HorizontalPodAutoscaler) Object {
	s := &o.Spec
	a := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: m,
		Spec:       autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: s.ScaleTargetRef, MinReplicas: s.MinReplicas, MaxReplicas: s.MaxReplicas, Behavior: s.Behavior},
		Status:     autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: o.Status.CurrentReplicas, DesiredReplicas: o.Status.DesiredReplicas},
	}
	for _, metric := range s.Metrics {
		// Of an external metric only the type stays: its name can be a whole query.
		a.Spec.Metrics = append(a.Spec.Metrics, autoscalingv2.MetricSpec{Type: metric.Type, Resource: metric.Resource, ContainerResource: metric.ContainerResource})
	}
	return a
}
