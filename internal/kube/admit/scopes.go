package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
)

// scopesOf joins a quota's two ways of writing scopes.
func scopesOf(spec *corev1.ResourceQuotaSpec) (scopes []corev1.ScopedResourceSelectorRequirement) {
	for _, name := range spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if spec.ScopeSelector != nil {
		scopes = append(scopes, spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

func inScope(scopes []corev1.ScopedResourceSelectorRequirement, pod *cluster.Admitted) bool {
	return !slices.ContainsFunc(scopes, func(s corev1.ScopedResourceSelectorRequirement) bool { return !matchesScope(s, pod) })
}

func matchesScope(scope corev1.ScopedResourceSelectorRequirement, pod *cluster.Admitted) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return pod.QOS == corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return pod.QOS != corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(cluster.AffinityTerms(pod.Spec), func(t cluster.AffinityTerm) bool {
			return len(t.Namespaces) > 0 || t.NamespaceSelector != nil
		})
	case corev1.ResourceQuotaScopePriorityClass:
		name := pod.Spec.PriorityClassName
		listed := name != "" && slices.Contains(scope.Values, name)
		switch scope.Operator {
		case corev1.ScopeSelectorOpIn:
			return listed
		case corev1.ScopeSelectorOpNotIn:
			return !listed
		case corev1.ScopeSelectorOpDoesNotExist:
			return name == ""
		}
		return name != ""
	}
	return false
}
