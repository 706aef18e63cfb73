package schedule

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// query picks pods by namespace and labels. It stands in for labels.Selector,
// whose constructor validates with regular expressions and so is slow.
type query struct {
	namespaces []string
	// namespaceRules, if anyNamespace is set, pick further namespaces by their labels.
	anyNamespace   bool
	namespaceRules rules
	rules          rules
}

type rules []metav1.LabelSelectorRequirement

// nothing is the rule of a nil selector.
var nothing = rules{{Operator: metav1.LabelSelectorOpIn}}

func rulesOf(s *metav1.LabelSelector) rules {
	if s == nil {
		return slices.Clip(nothing)
	}
	return append(equalities(s.MatchLabels), s.MatchExpressions...)
}

func equalities(labels map[string]string) rules {
	out := make(rules, 0, len(labels))
	for key, value := range labels {
		out = append(out, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	slices.SortFunc(out, func(a, b metav1.LabelSelectorRequirement) int { return cmp.Compare(a.Key, b.Key) })
	return out
}

// withOwn adds matchLabelKeys (op In) or mismatchLabelKeys (op NotIn), with the pod's own values.
func (rs rules) withOwn(keys []string, op metav1.LabelSelectorOperator, labels map[string]string) rules {
	for _, key := range keys {
		if value, ok := labels[key]; ok {
			rs = append(rs, metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}})
		}
	}
	return rs
}

func (rs rules) match(labels map[string]string) bool {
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

func (rs rules) writeKey(b *strings.Builder) {
	for _, r := range rs {
		writeWords(b, r.Key, string(r.Operator))
		writeWords(b, r.Values...)
	}
	writeWords(b)
}

func (q *query) writeKey(b *strings.Builder) {
	writeWords(b, q.namespaces...)
	if q.anyNamespace {
		b.WriteByte('*')
		q.namespaceRules.writeKey(b)
	}
	q.rules.writeKey(b)
}

// writeWords ends each word, and the list, with a byte that no valid label has.
func writeWords(b *strings.Builder, words ...string) {
	for _, w := range words {
		b.WriteString(w)
		b.WriteByte(0)
	}
	b.WriteByte(1)
}
