package cluster

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Rules is a label selector. It stands in for labels.Selector, whose constructor
// validates with regular expressions and so is slow.
type Rules []metav1.LabelSelectorRequirement

// RulesOf converts a selector. A nil one matches nothing, and an empty one everything.
func RulesOf(s *metav1.LabelSelector) Rules {
	if s == nil {
		return Rules{{Operator: metav1.LabelSelectorOpIn}}
	}
	return append(Equalities(s.MatchLabels), s.MatchExpressions...)
}

// Equalities converts matchLabels, in order of key.
func Equalities(labels map[string]string) Rules {
	out := make(Rules, 0, len(labels))
	for key, value := range labels {
		out = append(out, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	slices.SortFunc(out, func(a, b metav1.LabelSelectorRequirement) int { return cmp.Compare(a.Key, b.Key) })
	return out
}

// WithOwn adds matchLabelKeys (op In) or mismatchLabelKeys (op NotIn), with the pod's own values.
func (rs Rules) WithOwn(keys []string, op metav1.LabelSelectorOperator, labels map[string]string) Rules {
	for _, key := range keys {
		if value, ok := labels[key]; ok {
			rs = append(rs, metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}})
		}
	}
	return rs
}

// Match reports whether the labels meet every rule.
func (rs Rules) Match(labels map[string]string) bool {
	for i := range rs {
		r := &rs[i]
		value, ok := labels[r.Key]
		if r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpNotIn {
			ok = ok && slices.Contains(r.Values, value)
		}
		if ok != (r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpExists) {
			return false
		}
	}
	return true
}
