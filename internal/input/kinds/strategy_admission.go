package kinds

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	policy "k8s.io/kubernetes/pkg/apis/admissionregistration"
)

// Kubernetes' validation of these two imports the clientset, so their rules are restated here.
// Upstream: pkg/apis/admissionregistration/validation.
var (
	admissionPolicies = stepsOf(clusterWide, nil, validatePolicy)
	admissionBindings = stepsOf(clusterWide, nil, validateBinding)
)

// faults collects what is wrong with an object.
type faults field.ErrorList

func (f *faults) add(errs ...*field.Error) { *f = append(*f, errs...) }

func (f *faults) require(path *field.Path, present bool) {
	if !present {
		f.add(field.Required(path, ""))
	}
}

func (f *faults) invalid(path *field.Path, value string, problems ...string) {
	for _, problem := range problems {
		f.add(field.Invalid(path, value, problem))
	}
}

func (f *faults) selector(path *field.Path, s *metav1.LabelSelector) {
	f.add(metav1validation.ValidateLabelSelector(s, metav1validation.LabelSelectorValidationOptions{}, path)...)
}

// oneOf passes a value that is not set.
func oneOf[S ~string](f *faults, path *field.Path, value *S, allowed ...S) {
	if value != nil && !slices.Contains(allowed, *value) {
		f.add(field.NotSupported(path, *value, allowed))
	}
}

func distinct[S ~string](f *faults, path *field.Path, values []S) {
	seen := map[S]bool{}
	for i, value := range values {
		if seen[value] {
			f.add(field.Duplicate(path.Index(i), value))
		}
		seen[value] = true
	}
}

// someOrAll wants a list with entries, in which "*" stands alone.
func someOrAll[S ~string](f *faults, path *field.Path, values []S) {
	f.require(path, len(values) > 0)
	if len(values) > 1 && slices.Contains(values, "*") {
		f.invalid(path, "*", "if '*' is present, must not specify other values")
	}
}

func metadataFaults(meta *metav1.ObjectMeta) *faults {
	return new(faults(apivalidation.ValidateObjectMeta(meta, clusterWide, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))))
}

func validatePolicy(p, old *policy.ValidatingAdmissionPolicy) field.ErrorList {
	const mostConditions, mostAnnotations = 64, 20
	f, path, spec := metadataFaults(&p.ObjectMeta), field.NewPath("spec"), &p.Spec
	oneOf(f, path.Child("failurePolicy"), spec.FailurePolicy, policy.Fail, policy.Ignore)
	f.paramKind(path.Child("paramKind"), spec.ParamKind)
	f.require(path.Child("matchConstraints", "resourceRules"), spec.MatchConstraints != nil && len(spec.MatchConstraints.ResourceRules) > 0)
	f.matchResources(path.Child("matchConstraints"), spec.MatchConstraints)
	f.require(path.Child("validations"), len(spec.Validations)+len(spec.AuditAnnotations) > 0)
	for i, v := range spec.Validations {
		at := path.Child("validations").Index(i)
		oneOf(f, at.Child("reason"), v.Reason, metav1.StatusReasonForbidden, metav1.StatusReasonInvalid, metav1.StatusReasonRequestEntityTooLarge)
		if message := strings.TrimSpace(v.Message); message == "" && v.Message != "" || strings.ContainsAny(message, "\r\n") {
			f.invalid(at.Child("message"), v.Message, "must be one line that is not empty")
		}
	}
	qualifiedNames := func(path *field.Path, prefix string, names []string, most int) {
		for i, name := range names {
			f.invalid(path.Index(i), name, validation.IsQualifiedName(prefix+name)...)
		}
		if distinct(f, path, names); len(names) > most {
			f.add(field.TooMany(path, len(names), most))
		}
	}
	var conditions, keys []string
	for _, c := range spec.MatchConditions {
		conditions = append(conditions, c.Name)
	}
	for _, a := range spec.AuditAnnotations {
		keys = append(keys, a.Key)
	}
	qualifiedNames(path.Child("matchConditions"), "", conditions, mostConditions)
	qualifiedNames(path.Child("auditAnnotations"), p.Name+"/", keys, mostAnnotations)
	f.expressions(path, spec, old)
	return field.ErrorList(*f)
}

func (f *faults) paramKind(path *field.Path, kind *policy.ParamKind) {
	if kind == nil {
		return
	}
	version := kind.APIVersion
	if group, rest, grouped := strings.Cut(version, "/"); grouped {
		if version = rest; group != "" {
			f.invalid(path.Child("apiVersion"), group, validation.IsDNS1123Subdomain(group)...)
		}
	}
	f.invalid(path.Child("apiVersion"), version, validation.IsDNS1035Label(version)...)
	f.invalid(path.Child("kind"), kind.Kind, validation.IsDNS1035Label(strings.ToLower(kind.Kind))...)
}

func (f *faults) matchResources(path *field.Path, m *policy.MatchResources) {
	if m == nil {
		return
	}
	oneOf(f, path.Child("matchPolicy"), m.MatchPolicy, policy.Equivalent, policy.Exact)
	f.selector(path.Child("namespaceSelector"), m.NamespaceSelector)
	f.selector(path.Child("objectSelector"), m.ObjectSelector)
	for i, rule := range m.ResourceRules {
		f.rule(path.Child("resourceRules").Index(i), rule)
	}
	for i, rule := range m.ExcludeResourceRules {
		f.rule(path.Child("excludeResourceRules").Index(i), rule)
	}
}

func (f *faults) rule(path *field.Path, named policy.NamedRuleWithOperations) {
	r := named.RuleWithOperations
	someOrAll(f, path.Child("operations"), r.Operations)
	someOrAll(f, path.Child("apiGroups"), r.APIGroups)
	someOrAll(f, path.Child("apiVersions"), r.APIVersions)
	for i := range r.Operations {
		oneOf(f, path.Child("operations").Index(i), &r.Operations[i], policy.OperationAll, policy.Connect, policy.Create, policy.Delete, policy.Update)
	}
	for i, version := range r.APIVersions {
		f.require(path.Child("apiVersions").Index(i), version != "")
	}
	oneOf(f, path.Child("scope"), r.Scope, policy.AllScopes, policy.ClusterScope, policy.NamespacedScope)
	for i, name := range named.ResourceNames {
		f.invalid(path.Child("resourceNames").Index(i), name, content.IsPathSegmentName(name)...)
	}
	distinct(f, path.Child("resourceNames"), named.ResourceNames)
	f.require(path.Child("resources"), len(r.Resources) > 0)
	for i, name := range r.Resources {
		f.require(path.Child("resources").Index(i), name != "")
		// The server overlooks some wildcards that come after what they cover.
		wildcards := []string{"*"}
		if resource, sub, ok := strings.Cut(name, "/"); ok {
			wildcards = []string{resource + "/*", "*/" + sub}
		}
		for _, wildcard := range wildcards {
			if name != "*" && slices.Contains(r.Resources[:i], wildcard) {
				f.invalid(path.Child("resources").Index(i), name, fmt.Sprintf("if '%s' is present, must not specify %s", wildcard, name))
			}
		}
	}
	if len(r.Resources) > 1 && slices.Contains(r.Resources, "*/*") {
		f.invalid(path.Child("resources"), "*/*", "if '*/*' is present, must not specify other resources")
	}
}

func validateBinding(b, _ *policy.ValidatingAdmissionPolicyBinding) field.ErrorList {
	f, path, spec := metadataFaults(&b.ObjectMeta), field.NewPath("spec"), &b.Spec
	f.invalid(path.Child("policyName"), spec.PolicyName, apivalidation.NameIsDNSSubdomain(spec.PolicyName, false)...)
	f.matchResources(path.Child("matchResources"), spec.MatchResources)
	if ref, at := spec.ParamRef, path.Child("paramRef"); ref != nil {
		if (ref.Name == "") == (ref.Selector == nil) {
			f.add(field.Required(at, "exactly one of name and selector must be specified"))
		}
		f.invalid(at.Child("name"), ref.Name, content.IsPathSegmentName(ref.Name)...)
		f.selector(at.Child("selector"), ref.Selector)
		f.require(at.Child("parameterNotFoundAction"), ref.ParameterNotFoundAction != nil)
		oneOf(f, at.Child("parameterNotFoundAction"), ref.ParameterNotFoundAction, policy.AllowAction, policy.DenyAction)
	}
	actions, at := spec.ValidationActions, path.Child("validationActions")
	f.require(at, len(actions) > 0)
	distinct(f, at, actions)
	for i := range actions {
		oneOf(f, at.Index(i), &actions[i], policy.Audit, policy.Deny, policy.Warn)
	}
	if slices.Contains(actions, policy.Deny) && slices.Contains(actions, policy.Warn) {
		f.invalid(at, string(policy.Warn), "must not contain both Deny and Warn")
	}
	return field.ErrorList(*f)
}
