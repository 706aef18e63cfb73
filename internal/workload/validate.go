package workload

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"podfit/internal/admit"
	"podfit/internal/cluster"
)

// GroupKind is the kind as the API server's messages write it.
func (w *Workload) GroupKind() string {
	switch w.Ref.Kind {
	case ReplicationController:
		return w.Ref.Kind
	case Job, CronJob:
		return w.Ref.Kind + ".batch"
	}
	return w.Ref.Kind + ".apps"
}

// validate checks a workload from a file. before is the cluster's version, or nil.
func (w *Workload) validate(before *Workload) *cluster.Refusal {
	var f admit.Faults
	f.Name(w.Ref.Name)
	spec := field.NewPath("spec")
	if w.Cron != nil {
		if w.Cron.Schedule == "" {
			f.Add(`add a schedule, such as "0 * * * *"`, field.Required(spec.Child("schedule"), ""))
		}
		spec = spec.Child("jobTemplate", "spec")
	}
	notNegative := func(n int, name string) {
		f.Add("use 0 or more", apivalidation.ValidateNonnegativeField(int64(n), spec.Child(name))...)
	}
	if w.Job != nil {
		notNegative(int(*w.Job.Parallelism), "parallelism")
		notNegative(int(valueOr(w.Job.Completions, 0)), "completions")
	} else {
		notNegative(w.Replicas, "replicas")
		w.validateSelector(&f, spec)
	}
	f.Labels(w.template.Labels, spec.Child("template", "labels"))
	f.Template(&w.template.Spec, spec.Child("template", "spec"))
	w.validateRestartPolicy(&f, spec.Child("template", "spec", "restartPolicy"))
	if w.Ref.Kind == Deployment && !w.Strategy.Recreate {
		w.Strategy.validate(&f, spec.Child("strategy", "rollingUpdate"))
	}
	if before != nil && w.Ref.Kind != ReplicationController && !equality.Semantic.DeepEqual(w.selector, before.selector) {
		f.Add("keep the cluster's selector, or delete the workload first", field.Invalid(spec.Child("selector"), w.selector, apivalidation.FieldImmutableErrorMsg))
	}
	return f.Refusal()
}

func (w *Workload) validateSelector(f *admit.Faults, spec *field.Path) {
	const fix = "make spec.selector.matchLabels a subset of spec.template.metadata.labels"
	switch {
	case w.selector == nil && w.Ref.Kind != DaemonSet:
		f.Add(fix, field.Required(spec.Child("selector"), ""))
	case w.selector != nil && len(w.selector.MatchLabels)+len(w.selector.MatchExpressions) == 0:
		f.Add(fix, field.Invalid(spec.Child("selector"), w.selector, "empty selector is invalid for "+strings.ToLower(w.Ref.Kind)))
		return
	}
	f.Selector(w.selector, spec.Child("selector"))
	if !selects(w.selector, w.template.Labels) {
		f.Add(fix, field.Invalid(spec.Child("template", "metadata", "labels"), w.template.Labels, "`selector` does not match template `labels`"))
	}
}

func selects(s *metav1.LabelSelector, labels map[string]string) bool {
	return cluster.RulesOf(s).Match(labels)
}

func (w *Workload) validateRestartPolicy(f *admit.Faults, path *field.Path) {
	policy := cmp.Or(w.template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	switch {
	case w.Job != nil && policy == corev1.RestartPolicyAlways:
		f.Add("set restartPolicy to Never or OnFailure", field.Required(path, `valid values: "OnFailure", "Never"`))
	case w.Job == nil && policy != corev1.RestartPolicyAlways:
		f.Add("remove restartPolicy, or use a Job", field.NotSupported(path, policy, []corev1.RestartPolicy{corev1.RestartPolicyAlways}))
	}
}

func (s *Strategy) validate(f *admit.Faults, path *field.Path) {
	value := func(v intstr.IntOrString, name string) int {
		n, err := intstr.GetScaledValueFromIntOrPercent(&v, 100, true)
		if err != nil || n < 0 && v.Type == intstr.String {
			f.Add("write a whole number, or a percentage such as 25%", field.Invalid(path.Child(name), v, strings.Join(validation.IsValidPercent(v.StrVal), "; ")))
			return 1
		}
		f.Add("use 0 or more", apivalidation.ValidateNonnegativeField(int64(n), path.Child(name))...)
		return n
	}
	if unavailable, surge := value(s.MaxUnavailable, "maxUnavailable"), value(s.MaxSurge, "maxSurge"); unavailable == 0 && surge == 0 {
		f.Add("raise one of the two", field.Invalid(path.Child("maxUnavailable"), s.MaxUnavailable, "may not be 0 when `maxSurge` is 0"))
	}
}
