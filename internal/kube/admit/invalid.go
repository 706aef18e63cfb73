package admit

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Invalid words the errors of Kubernetes' validation as the API server does, and adds a fix
// for the first. obj is the object that has them. It returns nil if there are none.
func Invalid(errs field.ErrorList, obj kinds.Object) *diag.Refusal {
	if spec := kinds.PodSpec(obj); spec != nil && len(errs) > 0 {
		return newDraft(spec).invalid(errs)
	}
	return (&draft{spec: &corev1.PodSpec{}}).invalid(errs)
}

func (d *draft) invalid(errs field.ErrorList) *diag.Refusal {
	if len(errs) == 0 {
		return nil
	}
	sortWithinMaps(errs)
	for _, e := range errs {
		withhold(e)
	}
	first := errs[0]
	r := &diag.Refusal{By: diag.ByValidation, Text: errs.ToAggregate().Error(), Field: mapKey().ReplaceAllString(first.Field, ".$1")}
	if r.Cause, r.Fix = d.adviseOnResources(first); r.Fix == "" {
		r.Fix = fixFor(first)
	}
	return r
}

var mapKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^\]]*[^\]\d][^\]]*)\]`) })

// sortWithinMaps puts the errors that came from walking one map in a fixed order, and moves no others.
func sortWithinMaps(errs field.ErrorList) {
	parent := func(e *field.Error) string {
		if before, _, found := strings.Cut(e.Field, ".resources"); found {
			return before
		}
		if at := mapKey().FindStringIndex(e.Field); at != nil {
			return e.Field[:at[0]]
		}
		return e.Field
	}
	for rest := errs; len(rest) > 0; {
		n := 1
		for n < len(rest) && parent(rest[n]) == parent(rest[0]) {
			n++
		}
		slices.SortStableFunc(rest[:n], func(a, b *field.Error) int {
			return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(fmt.Sprint(a.BadValue), fmt.Sprint(b.BadValue)))
		})
		rest = rest[n:]
	}
}

// quotable are the fields whose value has parts, none of which can be a secret.
var quotable = []string{
	"labels", "selector", "labelSelector", "strategy", "updateStrategy", "rollingUpdate", "maxSurge", "maxUnavailable", "minAvailable",
	"scopes", "accessModes", "port", "targetPort", "clusterIPs", "requests", "limits",
}

// withhold removes from an error what could hold a variable's value or an argument:
// Kubernetes quotes a whole template that may not change, and appends a diff of a pod's spec.
func withhold(e *field.Error) {
	e.Detail, _, _ = strings.Cut(e.Detail, "\n")
	value := reflect.Indirect(reflect.ValueOf(e.BadValue))
	composite := slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}, value.Kind())
	if composite && !slices.Contains(quotable, lastName(e.Field)) {
		e.BadValue = field.OmitValueType{}
	}
}

// lastName is the last field of a path, without its index or key.
func lastName(path string) string {
	for strings.HasSuffix(path, "]") && strings.Contains(path, "[") {
		path = path[:strings.LastIndexByte(path, '[')]
	}
	return path[strings.LastIndexByte(path, '.')+1:]
}

// validate checks a new pod once admission has filled it in. Its metadata is checked apart, so that pods can share the verdict.
func (d *draft) validate(t *object.Template, forms *kinds.Forms) *diag.Refusal {
	var form *kinds.Form
	if !readsOwnLabels(d.spec) {
		form = forms.Of(d.spec)
	}
	if form != nil && form.Valid {
		return nil
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "pod"}, Spec: *d.spec.DeepCopy()}
	if readsOwnLabels(d.spec) {
		pod.Labels = t.Labels
	}
	kinds.Scheme.Default(pod)
	stored, errs := kinds.Pod.Write(pod, nil)
	dropped := stored != nil && d.dropLike(&stored.(*corev1.Pod).Spec)
	if form != nil {
		form.Valid = len(errs) == 0 && !dropped
	}
	if !t.Whole() {
		// A snapshot leaves out fields that the rest needs. The API server took the whole, and admission has only added resources.
		errs = slices.DeleteFunc(errs, func(e *field.Error) bool { return !strings.Contains(e.Field, ".resources") })
	}
	return d.invalid(errs)
}

// dropLike removes what the API server has dropped because its feature gate is off, of the fields that podfit reads. It reports whether there was any.
func (d *draft) dropLike(stored *corev1.PodSpec) (dropped bool) {
	if stored.Resources == nil && d.spec.Resources != nil {
		d.spec.Resources, dropped = nil, true
	}
	kept := object.Containers(stored)
	for i, c := range object.Containers(d.spec) {
		if kept[i].RestartPolicy == nil && c.RestartPolicy != nil {
			c.RestartPolicy, dropped = nil, true
		}
		if kept[i].RestartPolicyRules == nil && c.RestartPolicyRules != nil {
			c.RestartPolicyRules, dropped = nil, true
		}
	}
	return dropped
}

// readsOwnLabels reports whether a pod's labels become part of its selectors.
func readsOwnLabels(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool { return len(c.MatchLabelKeys) > 0 }) ||
		slices.ContainsFunc(cluster.AffinityTerms(spec), func(t cluster.AffinityTerm) bool { return len(t.MatchLabelKeys)+len(t.MismatchLabelKeys) > 0 })
}

// CheckMetadata validates the labels and annotations of a new pod.
func (s *Server) CheckMetadata(t *object.Template) *diag.Refusal {
	path := field.NewPath("metadata")
	errs := append(metav1validation.ValidateLabels(t.Labels, path.Child("labels")), apivalidation.ValidateAnnotations(t.Annotations, path.Child("annotations"))...)
	if len(errs) == 0 && len(t.Annotations) > 0 {
		defer kinds.Emulate(s.version)()
		pod := t.Pod("pod").DeepCopy()
		kinds.Scheme.Default(pod)
		_, errs = kinds.Pod.Write(pod, nil)
		errs = slices.DeleteFunc(errs, func(e *field.Error) bool { return !strings.HasPrefix(e.Field, "metadata.annotations") })
	}
	return Invalid(errs, &corev1.Pod{})
}

// CheckName validates the name of a new pod.
func CheckName(name string) *diag.Refusal {
	// The regular expression is slow for a million pods.
	plain := name != "" && len(name) < 64 && name[0] != '-' && name[len(name)-1] != '-' &&
		!strings.ContainsFunc(name, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if plain {
		return nil
	}
	var errs field.ErrorList
	for _, problem := range apivalidation.NameIsDNSSubdomain(name, false) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), name, problem))
	}
	return Invalid(errs, &corev1.Pod{})
}

// CheckOwnFields validates what a new pod does not share with its twins, and Admit so never sees.
// Of a kind that podfit does not decode, it validates the metadata.
func CheckOwnFields(e *object.Entry) *diag.Refusal {
	var errs field.ErrorList
	if e.Pod == nil {
		// Kubernetes' own kinds differ in the names that they allow, and the laxest rule is that of a path.
		validName := apivalidation.NameIsDNSSubdomain
		if kinds.BuiltIn(e.Kind.Group) {
			validName = func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
		}
		meta := &metav1.ObjectMeta{Name: e.Ref.Name, Labels: e.Whole().GetLabels(), Annotations: e.Annotations()}
		return Invalid(apivalidation.ValidateObjectMeta(meta, false, validName, field.NewPath("metadata")), e.Obj)
	}
	if e.Obj != nil {
		own := &metav1.ObjectMeta{Name: "pod", Finalizers: e.Whole().GetFinalizers()}
		errs = corevalidation.ValidateObjectMeta(own, false, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	}
	if e.Pod.NodeName != "" && len(e.Pod.Template.Spec.SchedulingGates) > 0 {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "nodeName"), "cannot be set until all schedulingGates have been cleared"))
	}
	if len(errs) == 0 {
		return nil
	}
	return Invalid(errs, &corev1.Pod{})
}
