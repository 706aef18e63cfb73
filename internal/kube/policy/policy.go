// Package policy evaluates ValidatingAdmissionPolicies with the API server's own CEL libraries.
// Where the outcome hangs on who applies, on parameters that were not read, on a webhook or on a mutation, it says that it cannot tell.
package policy

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Policies are a cluster's policies with their bindings. The zero value has none.
type Policies struct {
	byName map[string]*compiled
	// bindings are those that deny, sorted by name.
	bindings []*admissionv1.ValidatingAdmissionPolicyBinding
	params   map[admissionv1.ParamKind][]*object.Other

	outsiders []outsider
	// mutating has what each MutatingAdmissionPolicy matches, unless it changes only metadata.
	mutating map[string]*admissionv1.MatchResources
}

// Put adds or replaces a policy, a binding, a webhook, or an object that may be some policy's parameters. It ignores others.
func (p *Policies) Put(obj object.Object) {
	if p.byName == nil {
		p.byName, p.params = map[string]*compiled{}, map[admissionv1.ParamKind][]*object.Other{}
		p.mutating = map[string]*admissionv1.MatchResources{}
	}
	switch o := obj.(type) {
	case *admissionv1.ValidatingAdmissionPolicy:
		p.byName[o.Name] = &compiled{ValidatingAdmissionPolicy: o}
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		p.bindings = slices.DeleteFunc(p.bindings, func(b *admissionv1.ValidatingAdmissionPolicyBinding) bool { return b.Name == o.Name })
		if slices.Contains(o.Spec.ValidationActions, admissionv1.Deny) {
			p.bindings = append(p.bindings, o)
			slices.SortFunc(p.bindings, func(a, b *admissionv1.ValidatingAdmissionPolicyBinding) int { return cmp.Compare(a.Name, b.Name) })
		}
	case *object.Other:
		if o.GroupVersionKind().Group == admissionv1.GroupName {
			p.putOutsider(o)
		}
		if kind := (admissionv1.ParamKind{APIVersion: o.APIVersion, Kind: o.Kind}); o.JSON != nil && o.Kind != "Secret" {
			p.params[kind] = append(p.params[kind], o)
		}
	}
}

// Empty reports whether no policy can refuse anything.
func (p *Policies) Empty() bool { return len(p.bindings)+len(p.outsiders) == 0 }

// Request is an object on its way into the cluster.
type Request struct {
	Kind *kinds.Kind
	// Old is nil for a new object, and Namespace for a cluster-wide one.
	Object, Old kinds.APIObject
	Namespace   *corev1.Namespace
}

// Check returns the first denial or else, if podfit cannot tell whether some policy denies, why not.
// Upstream: dispatcher.Dispatch in k8s.io/apiserver/pkg/admission/plugin/policy/validating.
func (p *Policies) Check(r Request) (refusal *diag.Refusal, doubt string) {
	if p.Empty() {
		return nil, ""
	}
	call := newCall(r)
	for _, binding := range p.bindings {
		policy := p.byName[binding.Spec.PolicyName]
		if policy == nil || policy.Spec.MatchConstraints == nil || !call.matches(policy.Spec.MatchConstraints) || !call.matches(binding.Spec.MatchResources) {
			continue
		}
		ref := diag.Ref{Kind: "ValidatingAdmissionPolicy", Name: policy.Name}
		params := p.paramsFor(policy.Spec.ParamKind, binding.Spec.ParamRef, r.Object.GetNamespace())
		if len(params) == 0 {
			doubt = cmp.Or(doubt, fmt.Sprintf("%s applies to it, and its parameters, a %s, are not in the input", ref, policy.Spec.ParamKind.Kind))
		}
		for _, param := range params {
			switch message, denied := policy.evaluate(call, param); {
			case !denied:
			case policy.mentions("authorizer", "userInfo"):
				doubt = cmp.Or(doubt, fmt.Sprintf("%s refuses it for some users: %s", ref, message))
			default:
				return &diag.Refusal{
					By: diag.ByPolicy, Rule: ref, Resource: r.Kind.Plural(), Fix: "meet the policy, or ask for an exception in binding " + binding.Name,
					Text: fmt.Sprintf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: %s", policy.Name, binding.Name, message),
				}, ""
			}
		}
	}
	return nil, cmp.Or(doubt, p.doubtOutsiders(call))
}

// paramsFor returns the parameters to evaluate a policy with, which is one nil if it takes none.
// Upstream: CollectParams.
func (p *Policies) paramsFor(kind *admissionv1.ParamKind, ref *admissionv1.ParamRef, namespace string) (params []runtime.Object) {
	if kind == nil || ref == nil {
		return []runtime.Object{nil}
	}
	said := map[string]bool{}
	// A file's version comes after the cluster's.
	for _, o := range slices.Backward(p.params[*kind]) {
		named := o.Name == ref.Name || ref.Selector != nil && cluster.RulesOf(ref.Selector).Match(o.Labels)
		if named && !said[o.Name] && (o.Namespace == "" || o.Namespace == cmp.Or(ref.Namespace, namespace)) {
			params, said[o.Name] = append(params, decoded(o)), true
		}
	}
	return params
}

func decoded(o *object.Other) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	_ = json.Unmarshal(o.JSON, &u.Object) // it was read as an object
	u.SetNamespace(o.Namespace)
	return u
}
