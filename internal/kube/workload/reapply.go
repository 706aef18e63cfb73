package workload

import (
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
)

// Reapplies reports whether a file's pod is the one that the cluster already has, so that applying it moves
// nothing. Its images may differ, since those change in place.
func Reapplies(p *object.Pod) bool {
	if p.Replaces == nil {
		return false
	}
	has, wants := p.Replaces.Template.Spec, p.Template.Spec
	return hasContainers(has, wants, sizedAs) && (p.NodeName == "" || p.NodeName == p.Replaces.NodeName) &&
		(wants.PriorityClassName == "" || wants.PriorityClassName == has.PriorityClassName) &&
		equality.Semantic.DeepDerivative(wants.NodeSelector, has.NodeSelector) &&
		equality.Semantic.DeepDerivative(wants.Affinity, has.Affinity) &&
		equality.Semantic.DeepDerivative(wants.Resources, has.Resources)
}

// runsAsReported reports whether a CronJob is as its cluster has it, and the
// cluster's pods are known. Whether a run is in progress then need not be assumed.
func (r *Registry) runsAsReported(w *Workload) bool {
	return w.Cron != nil && w.previous != nil && r.holdsCluster &&
		(w.FromCluster || object.Fingerprint(w.template) == object.Fingerprint(w.previous))
}

// applyOver notes what a valid workload from a file does to the cluster's version.
func (w *Workload) applyOver(before *Workload) {
	differs := object.Fingerprint(w.template) != object.Fingerprint(before.template)
	switch {
	case w.Job == nil:
		w.Changed = differs
	case w.Cron != nil:
	case w.Hook != object.NoHook || differs || w.Job.Completions != nil && !ptr.Equal(w.Job.Completions, before.Job.Completions) &&
		ptr.Deref(w.Job.CompletionMode, "") != batchv1.IndexedCompletion:
		w.Recreated, w.previous, w.Succeeded, w.Finished = true, nil, 0, false
	case w.Job.Completions == nil:
		w.Job.Completions = before.Job.Completions // the server filled it in, and an apply leaves it
	}
}

// validateUpdate refuses a change to a field that is fixed once the workload exists.
func (w *Workload) validateUpdate(f *admit.Faults, before *Workload) {
	sameSelector := equality.Semantic.DeepEqual(w.selector, before.selector)
	switch {
	case w.Ref.Kind == StatefulSet:
		changed := w.stateful.fixedFieldChanged(&before.stateful)
		if !sameSelector {
			changed = "selector"
		}
		if changed != "" {
			f.Add("keep the cluster's "+changed+", or delete the StatefulSet first with --cascade=orphan", field.Forbidden(specPath,
				"updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
					"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"))
		}
	case w.Ref.Kind != ReplicationController && !sameSelector:
		f.Add("keep the cluster's selector, or delete the workload first", field.Invalid(specPath.Child("selector"), w.selector, apivalidation.FieldImmutableErrorMsg))
	}
}

func (s *statefulSpec) fixedFieldChanged(before *statefulSpec) string {
	sameClaim := func(a, b corev1.PersistentVolumeClaim) bool {
		const files = corev1.PersistentVolumeFilesystem
		return a.Name == b.Name && maps.Equal(a.Labels, b.Labels) && slices.Equal(a.Spec.AccessModes, b.Spec.AccessModes) &&
			ptr.Equal(a.Spec.StorageClassName, b.Spec.StorageClassName) && ptr.Deref(a.Spec.VolumeMode, files) == ptr.Deref(b.Spec.VolumeMode, files) &&
			equality.Semantic.DeepEqual(a.Spec.Resources, b.Spec.Resources)
	}
	switch {
	case s.service != before.service && s.service != "" && before.service != "":
		return "serviceName"
	case s.ordered != before.ordered:
		return "podManagementPolicy"
	case !slices.EqualFunc(s.claims, before.claims, sameClaim):
		return "volumeClaimTemplates"
	}
	return ""
}
