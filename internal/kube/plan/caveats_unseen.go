package plan

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// changes reports whether the files add an object or alter it.
func changes(source *object.Source) bool {
	return source.Written() && source.Outcome != object.Unchanged
}

// scheduler mentions a pod that is for another scheduler. If the files ask for one, podfit cannot tell whether the pod runs.
func (c *caveats) scheduler(pod *cluster.Pod) {
	source, path := pod.Source()
	name := cmp.Or(pod.Shape.Spec.SchedulerName, corev1.DefaultSchedulerName)
	if c.Scheduler.Handles(pod.Shape.Spec) || pod.Direct != "" {
		return
	}
	id, severity, topic, outcome := diag.NotModelled, diag.Warning, name, "its new pods are placed by the default scheduler's rules"
	if c.Set.Scheduler != nil {
		outcome = "its pods stay Pending"
	} else if changes(&source) {
		id, severity, topic = diag.Unchecked, diag.Critical, source.Ref.String()
	}
	if c.first(diag.Ref{Kind: "scheduler", Name: topic}) {
		c.add(id, severity, source, path+".schedulerName", "if it is kube-scheduler, add a KubeSchedulerConfiguration with that profile",
			"scheduler %q is not modelled: %s", name, outcome)
	}
}

// jobQuota mentions a CronJob whose namespace may have no more Jobs. Whether one has gone by the time of its run is not known.
func (c *caveats) jobQuota(pod *cluster.Pod) {
	const key corev1.ResourceName = "count/jobs.batch"
	source, _ := pod.Source()
	if source.Ref.Kind != workload.CronJob || !changes(&source) {
		return
	}
	for _, quota := range c.Set.Quotas {
		hard, counts := quota.Obj.Spec.Hard[key]
		if used := quota.Obj.Status.Used[key]; counts && quota.Ref.Namespace == source.Ref.Namespace && used.Cmp(hard) >= 0 {
			c.add(diag.Unchecked, diag.Critical, source, "spec.jobTemplate", "raise "+string(key)+", or keep fewer finished Jobs",
				"%s has no room for the Job that each run makes, unless another is deleted first", quota.Ref.Label())
			return
		}
	}
}

// outsiders mentions a part of the scheduler or the kubelet that podfit leaves out, and that has a say about a pod of the files.
func (c *caveats) outsiders(pod *cluster.Pod) {
	source, path := pod.Source()
	if !changes(&source) {
		return
	}
	say := func(format string, args ...any) {
		if c.first(diag.Ref{Kind: "outsider for", Name: source.Ref.String()}) {
			c.add(diag.Unchecked, diag.Critical, source, path, "try one of its pods on the cluster", format, args...)
		}
	}
	if part := c.Scheduler.Outsider(pod.Shape); part != "" && pod.Direct == "" {
		say("the scheduler has %s, which may keep its pods Pending", part)
	}
	if k := c.Set.Kubelet; k != nil && c.Kubelet.Aligns(k.Obj, pod.Shape) {
		say("the kubelet rejects a pod like this unless it fits its NUMA nodes, and Kubernetes does not report those")
	}
}
