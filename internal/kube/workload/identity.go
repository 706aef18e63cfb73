package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/kube/cluster"
)

// identity is what in the input can tell a StatefulSet's pods from each other.
type identity struct {
	// selected is set if some selector names a label that differs from pod to pod.
	selected bool
	// claims has NAMESPACE/NAME of those that a pod must name for its shape to be judged rightly: one pod at a time may
	// have it, or a LimitRange might refuse it if it were new. The ledger of volumes finds the others by the pod's name.
	claims map[string]bool
}

func (r *Registry) identityFor() *identity {
	id := &r.identity
	if id.claims != nil {
		return id
	}
	bounded := map[string]bool{}
	for _, item := range r.set.LimitRanges {
		if slices.ContainsFunc(item.Obj.Spec.Limits, func(l corev1.LimitRangeItem) bool { return l.Type == corev1.LimitTypePersistentVolumeClaim }) {
			bounded[item.Ref.Namespace] = true
		}
	}
	id.claims = map[string]bool{}
	for _, item := range r.set.Claims {
		if bounded[item.Ref.Namespace] || slices.Contains(item.Obj.Spec.AccessModes, corev1.ReadWriteOncePod) {
			id.claims[item.Ref.Namespace+"/"+item.Ref.Name] = true
		}
	}
	for _, item := range r.set.Services {
		id.note(&metav1.LabelSelector{MatchLabels: item.Obj.Spec.Selector}, nil)
	}
	for _, item := range r.set.Budgets {
		id.note(item.Obj.Spec.Selector, nil)
	}
	for _, w := range r.All {
		if !w.Implied {
			id.noteSpec(&w.template.Spec)
		}
	}
	for i, p := range r.set.Pods {
		if i == 0 || p.Template != r.set.Pods[i-1].Template {
			id.noteSpec(p.Template.Spec)
		}
	}
	return id
}

func (id *identity) noteSpec(spec *corev1.PodSpec) {
	for _, term := range cluster.AffinityTerms(spec) {
		id.note(term.LabelSelector, slices.Concat(term.MatchLabelKeys, term.MismatchLabelKeys))
	}
	for _, c := range spec.TopologySpreadConstraints {
		id.note(c.LabelSelector, c.MatchLabelKeys)
	}
}

func (id *identity) note(s *metav1.LabelSelector, keys []string) {
	for _, key := range []string{appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel} {
		id.selected = id.selected || slices.Contains(keys, key) || s != nil && (s.MatchLabels[key] != "" ||
			slices.ContainsFunc(s.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == key }))
	}
}
