package workload

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"podfit/internal/kube/admit"
	"podfit/internal/kube/cluster"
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
func (w *Workload) validate(written metav1.Object, before *Workload) *cluster.Refusal {
	var f admit.Faults
	if w.Ref.Kind == StatefulSet {
		f.ShortName(w.Ref.Name, namePath) // it goes into its pods' hostnames
	} else {
		f.Name(w.Ref.Name)
	}
	f.Labels(written.GetLabels(), field.NewPath("metadata", "labels"))
	spec := specPath
	if w.Cron != nil {
		spec = spec.Child("jobTemplate", "spec")
	}
	if w.Job != nil {
		validateJobSpec(&f, w.Job, spec)
	} else {
		notNegative(&f, w.Replicas, spec.Child("replicas"))
		notNegative(&f, int(w.Strategy.MinReady/time.Second), spec.Child("minReadySeconds"))
		w.validateSelector(&f, spec)
	}
	f.Labels(w.template.Labels, spec.Child("template", "labels"))
	f.Template(&w.template.Spec, spec.Child("template", "spec"))
	w.validateLifetime(&f, spec.Child("template", "spec"))
	w.validateKind(&f, written)
	if before != nil {
		w.validateUpdate(&f, before)
	}
	return f.Refusal()
}

func notNegative(f *admit.Faults, n int, path *field.Path) {
	f.Add("use 0 or more", apivalidation.ValidateNonnegativeField(int64(n), path)...)
}

func (w *Workload) validateSelector(f *admit.Faults, spec *field.Path) {
	const fix = "make spec.selector.matchLabels a subset of spec.template.metadata.labels"
	switch {
	case w.selector == nil && w.Ref.Kind != DaemonSet:
		f.Add(fix, field.Required(spec.Child("selector"), ""))
	case w.selector != nil && len(w.selector.MatchLabels)+len(w.selector.MatchExpressions) == 0:
		kind := strings.Replace(w.Ref.Kind, ReplicaSet, Deployment, 1) // as the API server words it
		f.Add(fix, field.Invalid(spec.Child("selector"), w.selector, "empty selector is invalid for "+strings.ToLower(kind)))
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

// validateLifetime checks that a Job's pods can end, and that no other workload's do.
func (w *Workload) validateLifetime(f *admit.Faults, spec *field.Path) {
	if w.Job == nil && w.template.Spec.ActiveDeadlineSeconds != nil {
		kind := strings.Replace(w.Ref.Kind, Deployment, ReplicaSet, 1)
		f.Add("remove it, or use a Job", field.Forbidden(spec.Child("activeDeadlineSeconds"), "activeDeadlineSeconds in "+kind+" is not Supported"))
	}
	path := spec.Child("restartPolicy")
	policy := cmp.Or(w.template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	switch {
	case w.Job != nil && policy == corev1.RestartPolicyAlways:
		f.Add("set restartPolicy to Never or OnFailure", field.Required(path, `valid values: "OnFailure", "Never"`))
	case w.Job == nil && policy != corev1.RestartPolicyAlways:
		f.Add("remove restartPolicy, or use a Job", field.NotSupported(path, policy, []corev1.RestartPolicy{corev1.RestartPolicyAlways}))
	}
}

// PodRefusal returns why the API server accepts the workload and then refuses each of its pods, or nil.
func (w *Workload) PodRefusal() *cluster.Refusal {
	// Each pod is labelled with the name, a dash and a hash of up to 10 characters.
	const longest = validation.LabelValueMaxLength - 11
	if w.Ref.Kind != StatefulSet || w.previous != nil || w.Implied || len(w.Ref.Name) <= longest {
		return nil
	}
	var f admit.Faults
	f.Add(fmt.Sprintf("shorten the StatefulSet's name to %d characters", longest), field.Invalid(field.NewPath("metadata", "labels"),
		w.Ref.Name+"-"+w.Current.Name, fmt.Sprintf("must be no more than %d characters", validation.LabelValueMaxLength)))
	return f.Refusal()
}
