package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AffinityTerm is one inter-pod rule of any of the four sorts.
type AffinityTerm struct {
	*corev1.PodAffinityTerm
	Anti, Required bool
	// Weight is 1 to 100 for a preferred term.
	Weight int32
	// Index is the term's place in its own list.
	Index int
}

// AffinityTerms lists a pod's affinity terms, then its anti-affinity terms, required ones first.
func AffinityTerms(spec *corev1.PodSpec) (terms []AffinityTerm) {
	add := func(anti bool, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			terms = append(terms, AffinityTerm{PodAffinityTerm: &required[i], Anti: anti, Required: true, Index: i})
		}
		for i := range preferred {
			terms = append(terms, AffinityTerm{PodAffinityTerm: &preferred[i].PodAffinityTerm, Anti: anti, Weight: preferred[i].Weight, Index: i})
		}
	}
	if spec.Affinity == nil {
		return nil
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		add(false, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		add(true, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms
}

// PinnedNodes returns the node names that a pod's required affinity allows, if
// every term names its nodes as a DaemonSet's pods do. Otherwise it returns nil.
func PinnedNodes(spec *corev1.PodSpec) map[string]bool {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil || spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	var pinned map[string]bool
	for _, term := range spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		var names []string
		named := false
		for _, r := range term.MatchFields {
			if r.Key == metav1.ObjectNameField && r.Operator == corev1.NodeSelectorOpIn {
				names = slices.DeleteFunc(slices.Clone(r.Values), func(name string) bool { return named && !slices.Contains(names, name) })
				named = true
			}
		}
		if !named {
			return nil
		}
		if pinned == nil {
			pinned = map[string]bool{}
		}
		for _, name := range names {
			pinned[name] = true
		}
	}
	return pinned
}
