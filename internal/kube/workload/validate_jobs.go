package workload

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a CronJob's timeZone must work on machines with no zone files

	"k8s.io/utils/ptr"

	"podfit/internal/kube/admit"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const fixLongName = "shorten the name"

// validateJobSpec checks what a Job and a CronJob's template have in common.
func validateJobSpec(f *admit.Faults, job *batchv1.JobSpec, path *field.Path) {
	notNegative(f, int(*job.Parallelism), path.Child("parallelism"))
	notNegative(f, int(ptr.Deref(job.Completions, 0)), path.Child("completions"))
	notNegative(f, int(*job.BackoffLimit), path.Child("backoffLimit"))
	mode := ptr.Deref(job.CompletionMode, batchv1.NonIndexedCompletion)
	admit.OneOf(f, path.Child("completionMode"), mode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)
	if mode == batchv1.IndexedCompletion && job.Completions == nil {
		f.Add("set completions to the number of indexes", field.Required(path.Child("completions"), "when completion mode is Indexed"))
	}
	if policy := job.Template.Spec.RestartPolicy; job.PodFailurePolicy != nil && policy == corev1.RestartPolicyOnFailure {
		f.Add("set restartPolicy to Never", field.Invalid(path.Child("template", "spec", "restartPolicy"), policy,
			`only "Never" is supported when podFailurePolicy is specified`))
	}
}

// validateJobName checks the label, and the hostnames, that the name goes into.
func validateJobName(f *admit.Faults, job *batchv1.Job) {
	if len(job.Name) > validation.LabelValueMaxLength && !ptr.Deref(job.Spec.ManualSelector, false) {
		tooLong := fmt.Sprintf("must be no more than %d characters", validation.LabelValueMaxLength)
		if len(job.Labels) == 0 { // it then shares its template's
			f.Add(fixLongName, field.Invalid(field.NewPath("metadata", "labels"), job.Name, tooLong))
		}
		f.Add(fixLongName, field.Invalid(specPath.Child("template", "labels"), job.Name, tooLong))
	}
	if completions := ptr.Deref(job.Spec.Completions, 0); completions > 0 && ptr.Deref(job.Spec.CompletionMode, "") == batchv1.IndexedCompletion {
		if last := fmt.Sprintf("%s-%d", job.Name, completions-1); len(validation.IsDNS1123Label(last)) > 0 {
			f.Add("use a short name without dots", field.Invalid(namePath, job.Name, "will not able to create pod with invalid DNS label: "+last))
		}
	}
}

func validateCronJob(f *admit.Faults, c *batchv1.CronJob) {
	const fix = `write five fields, such as "0 * * * *"`
	if path := specPath.Child("schedule"); c.Spec.Schedule == "" {
		f.Add(fix, field.Required(path, ""))
	} else if strings.Contains(c.Spec.Schedule, "TZ") {
		f.Add("set timeZone", field.Invalid(path, c.Spec.Schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead"))
	} else if _, err := cron.ParseStandard(c.Spec.Schedule); err != nil {
		f.Add(fix, field.Invalid(path, c.Spec.Schedule, err.Error()))
	}
	notNegative(f, int(ptr.Deref(c.Spec.StartingDeadlineSeconds, 0)), specPath.Child("startingDeadlineSeconds"))
	if zone := c.Spec.TimeZone; zone != nil {
		if _, err := time.LoadLocation(*zone); err != nil {
			f.Add("write one such as Europe/Paris", field.Invalid(specPath.Child("timeZone"), *zone, err.Error()))
		}
	}
	if policy := c.Spec.ConcurrencyPolicy; policy != "" {
		admit.OneOf(f, specPath.Child("concurrencyPolicy"), policy, batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent)
	}
	// The controller adds 11 characters to name each Job.
	if most := validation.LabelValueMaxLength - 11; len(c.Name) > most {
		f.Add(fixLongName, field.Invalid(namePath, c.Name, fmt.Sprintf("must be no more than %d characters", most)))
	}
}
