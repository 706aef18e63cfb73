package workload

import (
	"math"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/kube/cluster"
)

// JobWants returns how many pods one run of a Job or CronJob should have, when so many have succeeded and so many are active.
// Upstream: manageJob.
func (w *Workload) JobWants(succeeded, active int) int {
	switch parallelism := max(int(*w.Job.Parallelism), 0); {
	case ptr.Deref(w.Job.Suspend, false):
		return 0
	case w.Job.Completions != nil:
		return max(min(parallelism, int(*w.Job.Completions)-succeeded), 0)
	case succeeded > 0:
		return active // a work queue starts no more pods after its first success
	default:
		return parallelism
	}
}

// AwaitsTermination reports whether a Job replaces a pod that is being deleted only once it has gone.
// Upstream: onlyReplaceFailedPods.
func (w *Workload) AwaitsTermination() bool {
	return w.Job != nil && (w.Job.PodFailurePolicy != nil || ptr.Deref(w.Job.PodReplacementPolicy, "") == batchv1.Failed)
}

// occupied counts the pods that keep the controller from making another.
func (w *Workload) occupied() int {
	if w.AwaitsTermination() {
		return count(w.Pods, func(p *cluster.Pod) bool { return p.Status.Active() && !p.Unmade })
	}
	return count(w.Pods, IsLive)
}

// jobSize is how many pods a Job runs at once, from now on.
func (w *Workload) jobSize() int {
	if w.Finished || w.Cron != nil && ptr.Deref(w.Cron.Suspend, false) {
		return 0
	}
	return w.JobWants(w.Succeeded, count(w.Pods, IsLive))
}

// scaleJob makes a Job run so many pods at once, which may take more completions.
func (w *Workload) scaleJob(pods int) {
	w.Job.Parallelism, w.Job.Suspend, w.Finished = new(int32(pods)), nil, false
	if w.Job.Completions != nil {
		w.Job.Completions = new(max(*w.Job.Completions, int32(min(w.Succeeded+pods, math.MaxInt32))))
	}
}

// Finish ends a Job whose pods have all succeeded.
func (w *Workload) Finish(c *cluster.Cluster) {
	cluster.Assign(c, &w.Finished, true)
	cluster.Assign(c, &w.Replicas, 0)
}

// RunAgain starts a finished Job afresh, as a hook's second turn does.
func (w *Workload) RunAgain(c *cluster.Cluster) {
	cluster.Assign(c, &w.Finished, false)
	cluster.Assign(c, &w.Succeeded, 0)
	cluster.Assign(c, &w.Replicas, w.jobSize())
}

// reconcileJob tops one run up to Replicas, or stops the pods that are too many, as when it is suspended.
func (w *Workload) reconcileJob(a Actions) {
	for n := w.occupied(); n < w.Replicas && a.Create(w, Slot{}) != nil; {
		n++
	}
	if w.Cron == nil && !w.Finished && count(w.Pods, IsLive) > w.Replicas {
		w.reconcileReplicas(a)
	}
}
