package policy

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"

	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// call is a Request as the API server's libraries take it.
type call struct {
	Request
	attributes admission.Attributes
	// versioned is nil until some policy matches.
	versioned *admission.VersionedAttributes
}

// anyone stands for whoever applies.
var anyone = &user.DefaultInfo{Name: "podfit", Groups: []string{user.AllAuthenticated}}

func newCall(r Request) *call {
	operation := admission.Create
	if r.Old != nil {
		operation = admission.Update
	}
	resource := r.Kind.GroupVersion().WithResource(r.Kind.Resource)
	return &call{Request: r, attributes: admission.NewAttributesRecord(
		nil, nil, r.Kind.GroupVersionKind, r.Object.GetNamespace(), r.Object.GetName(), resource, "", operation, nil, false, anyone)}
}

func (c *call) input() *admission.VersionedAttributes {
	if c.versioned == nil {
		c.versioned = &admission.VersionedAttributes{
			Attributes: c.attributes, VersionedKind: c.Kind.GroupVersionKind,
			VersionedObject: admission.NewLazyObject(c.asSent(c.Object)), VersionedOldObject: admission.NewLazyObject(c.asSent(c.Old)),
		}
	}
	return c.versioned
}

func (c *call) asSent(obj kinds.APIObject) runtime.Object {
	switch o := obj.(type) {
	case nil:
		return nil
	case *object.Other:
		return decoded(o)
	}
	own := kinds.Shallow(obj)
	own.GetObjectKind().SetGroupVersionKind(c.Kind.GroupVersionKind)
	return own
}

// Upstream: Matcher.Matches in k8s.io/apiserver/pkg/admission/plugin/policy/matching.
func (c *call) matches(m *admissionv1.MatchResources) bool {
	if m == nil {
		return true
	}
	covers := func(rule admissionv1.NamedRuleWithOperations) bool {
		if m.MatchPolicy == nil || *m.MatchPolicy == admissionv1.Equivalent {
			rule.APIVersions = []string{"*"}
		}
		matcher := rules.Matcher{Rule: rule.RuleWithOperations, Attr: c.attributes}
		return matcher.Matches() && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, c.Object.GetName()))
	}
	selects := func(s *metav1.LabelSelector, obj metav1.Object) bool {
		return s == nil || cluster.RulesOf(s).Match(obj.GetLabels())
	}
	switch {
	case rules.IsExemptAdmissionConfigurationResource(c.attributes):
	case c.Namespace != nil && !selects(m.NamespaceSelector, c.Namespace):
	case c.Kind == kinds.Named("Namespace") && !selects(m.NamespaceSelector, c.Object):
	case !selects(m.ObjectSelector, c.Object) && (c.Old == nil || !selects(m.ObjectSelector, c.Old)):
	case slices.ContainsFunc(m.ExcludeResourceRules, covers):
	default:
		return len(m.ResourceRules) == 0 || slices.ContainsFunc(m.ResourceRules, covers)
	}
	return false
}
