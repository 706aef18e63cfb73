package engine

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// job is one run of a Job or CronJob.
type job struct {
	*batchv1.JobSpec
	owner *Workload
	name  string
	// pods has those that have not ended.
	pods              []*Pod
	succeeded, failed int
	// failedIndexes wait to be tried again.
	failedIndexes []int
	// streak counts the failures since the last success. They put off new pods until notBefore.
	streak    int
	notBefore time.Duration
	// doom is why the Job has failed, once it has.
	doom          string
	changed, done bool
}

func (e *engine) addJob(w *Workload, name string) *job {
	j := &job{JobSpec: w.controller.Job, owner: w, name: name}
	w.jobs = append(w.jobs, j)
	e.wakeJob(j)
	if j.ActiveDeadlineSeconds != nil && !j.suspended() {
		e.after(secondsOf(*j.ActiveDeadlineSeconds), func() { e.doom(j, "Job was active longer than specified deadline") })
	}
	return j
}

// resume picks a Job up where the cluster left it.
func (j *job) resume() {
	c := j.owner.controller
	j.succeeded, j.done = c.Succeeded, c.Finished
	for _, p := range c.Pods {
		if p.Status == cluster.Failed {
			j.failed++
		}
	}
}

// adoptJobPod finds an existing pod's Job. A CronJob's are known only by their pods.
func (e *engine) adoptJobPod(p *Pod) {
	w, name := p.Workload, p.Workload.Ref.Name
	if w.controller.Cron != nil && p.Input.Controller != nil {
		name = p.Input.Controller.Name
	}
	if at := slices.IndexFunc(w.jobs, func(j *job) bool { return j.name == name }); at >= 0 {
		p.job = w.jobs[at]
	} else {
		p.job = e.addJob(w, name)
	}
	p.job.pods = append(p.job.pods, p)
}

// takeIndex returns the lowest completion index that has no pod and has not succeeded, or nil if the Job has none.
func (j *job) takeIndex() *int {
	switch {
	case ptr.Deref(j.CompletionMode, "") != batchv1.IndexedCompletion:
		return nil
	case len(j.failedIndexes) == 0:
		return new(j.succeeded + len(j.pods))
	}
	slices.Sort(j.failedIndexes)
	index := j.failedIndexes[0]
	j.failedIndexes = j.failedIndexes[1:]
	return &index
}

func (j *job) suspended() bool { return j.Suspend != nil && *j.Suspend }

func (e *engine) wakeJob(j *job) {
	j.changed = true
	e.wake(j.owner)
}

func (e *engine) doom(j *job, why string) {
	if j.doom == "" {
		j.doom = why
		e.wakeJob(j)
	}
}

func (j *job) wanted() int { return j.owner.controller.JobWants(j.succeeded, len(j.pods)) }

func (e *engine) reconcileJobs(w *Workload, a *actions) {
	if c := w.controller; c.Hook && c.Cron == nil && c.Exists() && !c.Finished && len(w.jobs)+w.FailedJobs == 0 {
		e.addJob(w, w.Ref.Name)
	}
	for _, j := range w.jobs {
		if j.changed && !j.done {
			e.reconcileJob(j, a)
		}
	}
	w.jobs = slices.DeleteFunc(w.jobs, func(j *job) bool { return j.done })
	w.controller.Replicas = 0
	for _, j := range w.jobs {
		w.controller.Replicas += j.wanted()
	}
	if w.cron != nil && len(w.jobs) == 0 {
		e.catchUp(w)
	}
}

func (e *engine) reconcileJob(j *job, a *actions) {
	if j.doom == "" && j.pastBackoffLimit() {
		j.doom = "Job has reached the specified backoff limit"
	}
	switch {
	case j.doom != "":
		e.log(Event{Reason: ReasonJobFailed, Workload: j.owner, Message: j.doom})
		j.owner.FailedJobs++
		j.stop(e, ending{status: cluster.Failed, message: j.doom})
	case j.wanted() == 0 && len(j.pods) == 0 && !j.suspended() && (j.succeeded > 0 || j.Completions != nil && *j.Completions == 0):
		e.log(Event{Reason: ReasonJobCompleted, Workload: j.owner, Message: fmt.Sprintf("Job %s completed", j.name)})
		if j.done = true; j.owner.controller.Cron == nil {
			j.owner.controller.Finish(e.cluster)
		}
	case len(j.pods) > j.wanted(): // it has been suspended, or its parallelism lowered
		for _, p := range slices.Clone(j.pods[j.wanted():]) {
			j.pods, p.job = without(j.pods, p), nil
			e.end(p, ending{status: cluster.Absent}, p.grace())
		}
	case j.notBefore <= e.now:
		a.job = j
		for len(j.pods) < j.wanted() {
			if a.Create(j.owner.controller, workload.Slot{}) == nil {
				break
			}
		}
		j.changed = len(j.pods) < j.wanted()
	}
}

// stop ends a Job and its pods.
func (j *job) stop(e *engine, how ending) {
	j.done = true
	for _, p := range slices.Clone(j.pods) {
		e.end(p, how, p.grace())
	}
}

// pastBackoffLimit counts failed pods and, with restartPolicy OnFailure, restarts.
func (j *job) pastBackoffLimit() bool {
	restarts := 0
	for _, p := range j.pods {
		for _, c := range p.Containers {
			if p.Shape.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
				restarts += c.Restarts
			}
		}
	}
	limit := int(*j.BackoffLimit)
	return j.failed > limit || restarts >= max(limit, 1)
}

func (e *engine) jobPodEnded(p *Pod) {
	j := p.job
	j.pods, p.job = without(j.pods, p), nil
	if j.done {
		return
	}
	e.wakeJob(j)
	if p.Status == cluster.Succeeded {
		j.succeeded, j.streak, j.notBefore = j.succeeded+1, 0, 0
		return
	}
	if p.Completion != nil {
		j.failedIndexes = append(j.failedIndexes, *p.Completion)
	}
	switch j.actionOn(p) {
	case batchv1.PodFailurePolicyActionFailJob:
		e.doom(j, fmt.Sprintf("Pod %s matched a FailJob rule of the podFailurePolicy", p.Key()))
	case batchv1.PodFailurePolicyActionIgnore:
	default:
		j.failed++
	}
	wait := jobBackOff(j.streak)
	j.streak, j.notBefore = j.streak+1, e.now+wait
	e.after(wait, func() { e.wakeJob(j) })
}

// jobBackOff is how long a Job waits to replace a failed pod, after so many earlier failures in a row.
func jobBackOff(streak int) time.Duration { return min(10*time.Second<<min(streak, 6), 10*time.Minute) }

// actionOn returns the action of the first podFailurePolicy rule that a failed pod matches.
func (j *job) actionOn(p *Pod) batchv1.PodFailurePolicyAction {
	if j.PodFailurePolicy == nil {
		return batchv1.PodFailurePolicyActionCount
	}
	for _, rule := range j.PodFailurePolicy.Rules {
		byCode := rule.OnExitCodes != nil && slices.ContainsFunc(p.Containers, func(c *Container) bool {
			on := rule.OnExitCodes
			return c.exitCode != 0 && (on.ContainerName == nil || *on.ContainerName == c.Spec.Name) &&
				slices.Contains(on.Values, int32(c.exitCode)) == (on.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
		})
		byCondition := p.ending != nil && p.ending.disrupted &&
			slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
				return c.Type == corev1.DisruptionTarget && (c.Status == "" || c.Status == corev1.ConditionTrue)
			})
		if byCode || byCondition {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}
