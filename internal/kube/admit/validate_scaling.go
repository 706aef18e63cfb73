package admit

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// validateScaling finds the autoscalers and disruption budgets in files that the API server would refuse.
func validateScaling(set *object.Set) (errs diag.Errors) {
	for _, item := range set.Autoscalers {
		switch spec := &item.Obj.Spec; {
		case item.FromCluster:
		case spec.MaxReplicas < 1:
			errs = append(errs, item.Error("spec.maxReplicas", "must be greater than 0", "set it to the most replicas that you want"))
		case spec.MinReplicas != nil && *spec.MinReplicas > spec.MaxReplicas:
			errs = append(errs, item.Error("spec.maxReplicas", "must be greater than or equal to `minReplicas`", "raise it, or lower minReplicas"))
		}
	}
	for _, item := range set.Budgets {
		spec := &item.Obj.Spec
		field, bound := "spec.minAvailable", spec.MinAvailable
		if bound == nil {
			field, bound = "spec.maxUnavailable", spec.MaxUnavailable
		}
		switch n, err := intstr.GetScaledValueFromIntOrPercent(bound, 100, true); {
		case item.FromCluster || bound == nil:
		case spec.MinAvailable != nil && spec.MaxUnavailable != nil:
			errs = append(errs, item.Error(field, "minAvailable and maxUnavailable cannot be both set", "remove one of them"))
		case err != nil || n < 0 || n > 100 && bound.Type == intstr.String:
			errs = append(errs, item.Error(field, "must be a count of 0 or more, or a percentage up to 100%", "write it like 1, without quotes, or 25%"))
		}
	}
	return errs
}
