package admit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

// validateQuota finds what would make the API server refuse a ResourceQuota.
func validateQuota(source object.Source, spec *corev1.ResourceQuotaSpec) (errs diag.Errors) {
	scopes := scopesOf(spec)
	for i, scope := range scopes {
		// Each of the two ways of writing scopes is checked for conflicts on its own.
		field, peers := "spec.scopes", scopes[:len(spec.Scopes)]
		if i >= len(spec.Scopes) {
			field, peers = fmt.Sprintf("spec.scopeSelector.matchExpressions[%d]", i-len(spec.Scopes)), scopes[len(spec.Scopes):]
		}
		if problem, fix := scopeProblem(scope, peers); problem != "" {
			errs = append(errs, source.Error(field, problem, fix))
		}
	}
	for _, key := range quantity.SortedNames(spec.Hard) {
		if problem, fix := hardProblem(key, spec.Hard[key], scopes); problem != "" {
			errs = append(errs, source.Error("spec.hard."+string(key), problem, fix))
		}
	}
	return errs
}

type scope = corev1.ScopedResourceSelectorRequirement

func hasScope(scopes []scope, names ...corev1.ResourceQuotaScope) bool {
	return slices.ContainsFunc(scopes, func(s scope) bool { return slices.Contains(names, s.ScopeName) })
}

func scopeProblem(s scope, peers []scope) (problem, fix string) {
	byName := s.ScopeName == corev1.ResourceQuotaScopePriorityClass || s.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass
	listed := s.Operator == corev1.ScopeSelectorOpIn || s.Operator == corev1.ScopeSelectorOpNotIn
	switch {
	case !slices.Contains(podScopes, s.ScopeName) && !byName:
		return fmt.Sprintf("unsupported scope %q", s.ScopeName), fmt.Sprintf("use one of %v", podScopes)
	case hasScope(peers, "Not"+s.ScopeName):
		return "conflicting scopes", fmt.Sprintf("keep either %s or Not%[1]s", s.ScopeName)
	case !listed && s.Operator != corev1.ScopeSelectorOpExists && s.Operator != corev1.ScopeSelectorOpDoesNotExist:
		return fmt.Sprintf("%q is not a valid selector operator", s.Operator), "use In, NotIn, Exists or DoesNotExist"
	case !byName && s.Operator != corev1.ScopeSelectorOpExists:
		return fmt.Sprintf("the operator must be 'Exists' when scope is %s", s.ScopeName), "write operator: Exists"
	case listed != (len(s.Values) > 0):
		return fmt.Sprintf("the values do not suit the operator %s", s.Operator), "give values with In and NotIn, and none with the others"
	}
	return "", ""
}

func hardProblem(key corev1.ResourceName, q resource.Quantity, scopes []scope) (problem, fix string) {
	const outOfScope = "unsupported scope applied to resource"
	m, tracked := meterFor(key)
	counts := key == corev1.ResourcePods || key != corev1.ResourceRequestsStorage && slices.Contains(otherQuotaKeys, key)
	switch whole := q.DeepCopy(); {
	case q.Sign() < 0:
		return "must be greater than or equal to 0", "remove the minus sign"
	case counts && !whole.RoundUp(0):
		return "must be an integer", "write a whole number"
	case strings.Contains(string(key), "/") || key == corev1.ResourcePods:
	case !tracked && !slices.Contains(otherQuotaKeys, key):
		return "must be a standard resource for quota", "use keys such as requests.cpu, limits.memory, pods or requests.nvidia.com/gpu"
	case hasScope(scopes, corev1.ResourceQuotaScopeBestEffort):
		return outOfScope, "a BestEffort quota can only count pods"
	case hasScope(scopes, podScopes...) && (!tracked || !isCompute(m.resource)):
		return outOfScope, "a quota with scopes can only count pods, cpu and memory; move this to one without"
	}
	return "", ""
}

// otherQuotaKeys are the standard keys that count something other than pods.
var otherQuotaKeys = []corev1.ResourceName{
	corev1.ResourceQuotas, corev1.ResourceServices, corev1.ResourceReplicationControllers, corev1.ResourceSecrets,
	corev1.ResourcePersistentVolumeClaims, corev1.ResourceConfigMaps, corev1.ResourceServicesNodePorts,
	corev1.ResourceServicesLoadBalancers, corev1.ResourceRequestsStorage,
}
