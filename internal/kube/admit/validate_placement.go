package admit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

// sorted puts errors that came from a map in a fixed order.
func sorted(errs field.ErrorList) field.ErrorList {
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errs
}

// OneOf checks an enumerated field.
func OneOf[T ~string](f *Faults, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		f.Add("use one of the supported values", field.NotSupported(path, value, allowed))
	}
}

// Selector checks a label selector, which may be nil.
func (f *Faults) Selector(s *metav1.LabelSelector, path *field.Path) {
	if s == nil {
		return
	}
	f.Labels(s.MatchLabels, path.Child("matchLabels"))
	for i, expr := range s.MatchExpressions {
		f.Add("correct the selector", metav1validation.ValidateLabelSelectorRequirement(expr,
			metav1validation.LabelSelectorValidationOptions{}, path.Child("matchExpressions").Index(i))...)
	}
}

// placement checks the rules that the scheduler reads.
func (f *Faults) placement(spec *corev1.PodSpec, path *field.Path) {
	if spec.RestartPolicy != "" {
		OneOf(f, path.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	}
	f.Labels(spec.NodeSelector, path.Child("nodeSelector"))
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		f.nodeAffinity(spec.Affinity.NodeAffinity, path.Child("affinity", "nodeAffinity"))
	}
	for _, term := range cluster.AffinityTerms(spec) {
		f.podAffinity(term, path.Child("affinity"))
	}
	for i := range spec.TopologySpreadConstraints {
		f.spread(spec.TopologySpreadConstraints, i, path.Child("topologySpreadConstraints").Index(i))
	}
	for i, t := range spec.Tolerations {
		f.toleration(t, path.Child("tolerations").Index(i))
	}
}

func (f *Faults) weight(weight int32, path *field.Path) {
	if weight < 1 || weight > 100 {
		f.Add("use a weight from 1 to 100", field.Invalid(path.Child("weight"), weight, "must be in the range 1-100"))
	}
}

func (f *Faults) nodeAffinity(a *corev1.NodeAffinity, path *field.Path) {
	if s := a.RequiredDuringSchedulingIgnoredDuringExecution; s != nil {
		terms := path.Child(required, "nodeSelectorTerms")
		if len(s.NodeSelectorTerms) == 0 {
			f.Add("add a term, or remove the rule", field.Required(terms, "must have at least one node selector term"))
		}
		for i, term := range s.NodeSelectorTerms {
			f.nodeTerm(term, terms.Index(i))
			for j, expr := range term.MatchExpressions {
				for k, value := range expr.Values {
					f.labelValue(value, terms.Index(i).Child("matchExpressions").Index(j).Child("values").Index(k))
				}
			}
		}
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		f.weight(term.Weight, path.Child(preferred).Index(i))
		f.nodeTerm(term.Preference, path.Child(preferred).Index(i).Child("preference"))
	}
}

func (f *Faults) nodeTerm(term corev1.NodeSelectorTerm, path *field.Path) {
	const fix = "make the values suit the operator"
	for i, expr := range term.MatchExpressions {
		at := path.Child("matchExpressions").Index(i)
		switch expr.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			if len(expr.Values) == 0 {
				f.Add(fix, field.Required(at.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'"))
			}
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			if len(expr.Values) > 0 {
				f.Add(fix, field.Forbidden(at.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"))
			}
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			if len(expr.Values) != 1 {
				f.Add(fix, field.Required(at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'"))
			}
		default:
			f.Add("use In, NotIn, Exists, DoesNotExist, Gt or Lt", field.Invalid(at.Child("operator"), expr.Operator, "not a valid selector operator"))
		}
		f.labelKey(expr.Key, at.Child("key"))
	}
	for i, expr := range term.MatchFields {
		at := path.Child("matchFields").Index(i)
		if expr.Operator != corev1.NodeSelectorOpIn && expr.Operator != corev1.NodeSelectorOpNotIn {
			f.Add("use In or NotIn", field.Invalid(at.Child("operator"), expr.Operator, "not a valid selector operator"))
		} else if len(expr.Values) != 1 {
			f.Add("write a term for each node", field.Required(at.Child("values"), "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"))
		}
		if expr.Key != metav1.ObjectNameField {
			f.Add("use metadata.name", field.Invalid(at.Child("key"), expr.Key, "not a valid field selector key"))
		}
	}
}

func termPath(term cluster.AffinityTerm, affinity *field.Path) *field.Path {
	sort, strength := "podAffinity", preferred
	if term.Anti {
		sort = "podAntiAffinity"
	}
	if term.Required {
		strength = required
	}
	return affinity.Child(sort, strength).Index(term.Index)
}

func (f *Faults) podAffinity(term cluster.AffinityTerm, path *field.Path) {
	if path = termPath(term, path); !term.Required {
		f.weight(term.Weight, path)
		path = path.Child("podAffinityTerm")
	}
	f.Selector(term.LabelSelector, path.Child("labelSelector"))
	f.Selector(term.NamespaceSelector, path.Child("namespaceSelector"))
	for _, name := range term.Namespaces {
		if !plainName(name) {
			f.invalid("name each namespace, or for all write namespaceSelector: {}", path.Child("namespace"), name, validation.IsDNS1123Label(name))
		}
	}
	if term.TopologyKey == "" {
		f.Add(fixTopologyKey, field.Required(path.Child("topologyKey"), "can not be empty"))
	}
	f.labelKey(term.TopologyKey, path.Child("topologyKey"))
	f.ownKeys(term.MatchLabelKeys, term.LabelSelector, path.Child("matchLabelKeys"))
	f.ownKeys(term.MismatchLabelKeys, term.LabelSelector, path.Child("mismatchLabelKeys"))
	for i, key := range term.MatchLabelKeys {
		if slices.Contains(term.MismatchLabelKeys, key) {
			f.Add("keep it in one of the two", field.Invalid(path.Child("matchLabelKeys").Index(i), key, "exists in both matchLabelKeys and mismatchLabelKeys"))
		}
	}
}

// validateOwnKeys checks a pod once its own values for matchLabelKeys have joined each selector.
func validateOwnKeys(t *object.Template) *cluster.Refusal {
	var f Faults
	check := func(keys []string, s *metav1.LabelSelector, path func() *field.Path) {
		for i, key := range keys {
			_, labelled := t.Labels[key]
			if labelled && slices.ContainsFunc(cluster.RulesOf(s), func(r metav1.LabelSelectorRequirement) bool { return r.Key == key }) {
				f.Add("remove "+key+" from matchLabelKeys or from labelSelector", field.Invalid(path().Index(i), key, "exists in both matchLabelKeys and labelSelector"))
			}
		}
	}
	for _, term := range cluster.AffinityTerms(t.Spec) {
		check(term.MatchLabelKeys, term.LabelSelector, func() *field.Path {
			path := termPath(term, field.NewPath("spec", "affinity"))
			if !term.Required {
				return path.Child("podAffinityTerm")
			}
			return path
		})
	}
	for i, c := range t.Spec.TopologySpreadConstraints {
		check(c.MatchLabelKeys, c.LabelSelector, func() *field.Path { return field.NewPath("spec", "topologySpreadConstraints").Index(i) })
	}
	return f.Refusal()
}

// ownKeys checks the keys whose values a rule takes from the pod's own labels.
func (f *Faults) ownKeys(keys []string, s *metav1.LabelSelector, path *field.Path) {
	if len(keys) > 0 && s == nil {
		f.Add("add a labelSelector", field.Forbidden(path, "must not be specified when labelSelector is not set"))
	}
}

const fixTopologyKey = "set it to a node label, such as kubernetes.io/hostname"

func (f *Faults) spread(all []corev1.TopologySpreadConstraint, i int, path *field.Path) {
	c := all[i]
	if c.MaxSkew <= 0 {
		f.Add("set maxSkew to 1 or more", field.Invalid(path.Child("maxSkew"), c.MaxSkew, "must be greater than zero"))
	}
	if c.TopologyKey == "" {
		f.Add(fixTopologyKey, field.Required(path.Child("topologyKey"), "can not be empty"))
	}
	OneOf(f, path.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	if slices.ContainsFunc(all[i+1:], func(o corev1.TopologySpreadConstraint) bool {
		return o.TopologyKey == c.TopologyKey && o.WhenUnsatisfiable == c.WhenUnsatisfiable
	}) {
		f.Add("keep one of the two", field.Duplicate(path.Child("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%v, %v}", c.TopologyKey, c.WhenUnsatisfiable)))
	}
	if c.MinDomains != nil && *c.MinDomains <= 0 {
		f.Add("set minDomains to 1 or more", field.Invalid(path.Child("minDomains"), *c.MinDomains, "must be greater than zero"))
	}
	if c.MinDomains != nil && c.WhenUnsatisfiable != corev1.DoNotSchedule {
		f.Add("remove minDomains", field.Invalid(path.Child("minDomains"), *c.MinDomains,
			fmt.Sprintf("can only use minDomains if whenUnsatisfiable=%s, not %s", corev1.DoNotSchedule, c.WhenUnsatisfiable)))
	}
	policy := func(name string, p *corev1.NodeInclusionPolicy) {
		if p != nil {
			OneOf(f, path.Child(name), *p, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		}
	}
	policy("nodeAffinityPolicy", c.NodeAffinityPolicy)
	policy("nodeTaintsPolicy", c.NodeTaintsPolicy)
	f.ownKeys(c.MatchLabelKeys, c.LabelSelector, path.Child("matchLabelKeys"))
	f.Selector(c.LabelSelector, path.Child("labelSelector"))
}

func (f *Faults) toleration(t corev1.Toleration, path *field.Path) {
	if t.Key != "" {
		f.labelKey(t.Key, path.Child("key"))
	}
	if t.Operator == "" || t.Operator == corev1.TolerationOpEqual {
		f.labelValue(t.Value, path.Child("operator"))
	}
	if t.Key == "" && t.Operator != corev1.TolerationOpExists {
		f.Add("name a key, or set operator: Exists", field.Invalid(path.Child("operator"), t.Operator,
			"operator must be Exists when `key` is empty, which means \"match all values and all keys\""))
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		f.Add("remove tolerationSeconds", field.Invalid(path.Child("effect"), t.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set"))
	}
	if t.Operator == corev1.TolerationOpExists && t.Value != "" {
		f.Add("remove the value", field.Invalid(path.Child("operator"), t.Value, "value must be empty when `operator` is 'Exists'"))
	}
	if t.Operator != "" {
		OneOf(f, path.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		OneOf(f, path.Child("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
}
