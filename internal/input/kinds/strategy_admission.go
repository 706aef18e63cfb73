package kinds

import (
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/admissionregistration"
)

// Kubernetes' validation of these two imports the clientset. Package policy compiles their expressions instead.
var (
	admissionPolicies = stepsOf(clusterWide, nil, func(p, _ *admissionregistration.ValidatingAdmissionPolicy) field.ErrorList {
		return append(validName(&p.ObjectMeta), required(p.Spec.MatchConstraints != nil, "matchConstraints")...)
	})
	admissionBindings = stepsOf(clusterWide, nil, func(b, _ *admissionregistration.ValidatingAdmissionPolicyBinding) field.ErrorList {
		return append(validName(&b.ObjectMeta), required(len(b.Spec.ValidationActions) > 0, "validationActions")...)
	})
)

func validName(meta *metav1.ObjectMeta) field.ErrorList {
	return apivalidation.ValidateObjectMeta(meta, clusterWide, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}

func required(present bool, name string) field.ErrorList {
	if present {
		return nil
	}
	return field.ErrorList{field.Required(field.NewPath("spec", name), "")}
}
