package schedule

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/kube/cluster"
	"podfit/internal/kube/volumes"
	"podfit/internal/kubeversion"
)

// class is a shape's scheduling rules, worked out once.
type class struct {
	profile *profile
	fit     *fit
	// blocked is why no node will do, whatever is on it.
	blocked Hold
	// pinned, if not nil, are the only node names that the pod's affinity allows.
	pinned map[string]bool
	// claiming is set if its pods have claims, which a session adds to a copy of the class.
	claiming bool
	// staticKey is equal for shapes that nodes' labels and taints treat alike.
	staticKey string
	images    []string
	// pulled has the ids of those that some node has, when the index knew so many images.
	pulled      []int32
	knownImages int

	hardSpread []spreadRule
	// systemSpread is set for the built-in constraints, which also score nodes that lack a label.
	systemSpread bool

	affinity []term
	// affine matches the pods that satisfy every term in affinity.
	affine     *selector
	selfAffine bool
	anti       []term
	preferred  []term
}

type spreadRule struct {
	*corev1.TopologySpreadConstraint
	pods *census
	// self is 1 if the pod counts toward its own constraint.
	self int32
}

func (s *Scheduler) classOf(m *member) *class {
	if m.class != nil {
		return m.class
	}
	spec := m.shape.Spec
	p := s.profiles[schedulerName(spec)]
	if p == nil {
		p = s.profiles[corev1.DefaultSchedulerName]
	}
	if p == nil {
		p = defaultProfile(schedulerName(spec))
	}
	c := &class{profile: p, fit: s.fitOf(p, m.shape.Admitted), claiming: volumes.Uses(m.shape) || s.Devices.Uses(m.shape)}
	m.class = c
	if p.filters(NodeAffinity.String()) {
		if c.pinned = cluster.PinnedNodes(spec); c.pinned != nil && len(c.pinned) == 0 {
			c.blocked = Hold{TermsConflict, "pod affinity terms conflict"}
		}
	}
	c.staticKey = s.index.staticKey(spec, c)
	c.images = imagesOf(spec, s.version.Has(kubeversion.ImageVolumesScore))
	c.systemSpread = p.systemSpread && len(spec.TopologySpreadConstraints) == 0
	if p.filters(Spread.String()) {
		c.hardSpread = s.spreadRules(p, m, true)
	}
	s.addTerms(c, m)
	return c
}

func (x *index) staticKey(spec *corev1.PodSpec, c *class) string {
	b := &x.key
	b.Reset()
	writeWords(b, c.profile.name)
	for _, t := range spec.Tolerations {
		writeWords(b, t.Key, string(t.Operator), t.Value, string(t.Effect))
	}
	writeRules(b, cluster.Equalities(spec.NodeSelector))
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		writeWords(b, spec.Affinity.NodeAffinity.String())
	}
	if key := b.Bytes(); string(key) != x.lastStatic {
		x.lastStatic = string(key)
	}
	return x.lastStatic
}

// spreadRules resolves a shape's hard constraints, or else its soft ones.
func (s *Scheduler) spreadRules(p *profile, m *member, hard bool) (rules []spreadRule) {
	constraints := m.shape.Spec.TopologySpreadConstraints
	byDefault := len(constraints) == 0
	if byDefault {
		constraints = p.defaultSpread
	}
	var siblings cluster.Rules
	for i := range constraints {
		constraint := &constraints[i]
		if hard != (constraint.WhenUnsatisfiable == corev1.DoNotSchedule) {
			continue
		}
		if byDefault && siblings == nil {
			siblings = defaultSelector(m)
		}
		rs := siblings
		switch {
		case !byDefault:
			rs = cluster.RulesOf(constraint.LabelSelector).WithOwn(constraint.MatchLabelKeys, metav1.LabelSelectorOpIn, m.shape.Labels)
		case len(rs) == 0:
			return nil
		}
		rule := spreadRule{TopologySpreadConstraint: constraint}
		if rs.Match(m.shape.Labels) {
			rule.self = 1
		}
		if len(rs) == 0 {
			rs = cluster.RulesOf(nil) // an empty selector counts no pod, though it matches this one
		}
		rule.pods = s.index.selector(query{namespaces: []string{m.shape.Namespace}, rules: rs}).census(true)
		rules = append(slices.Grow(rules, len(constraints)-i), rule)
	}
	return rules
}

// defaultSelector picks the pods that share this one's Services and controller.
func defaultSelector(m *member) cluster.Rules {
	picks := map[string]string{}
	for _, s := range m.selectors {
		maps.Copy(picks, s.service)
	}
	if m.shape.Siblings == nil {
		return cluster.Equalities(picks)
	}
	maps.Copy(picks, m.shape.Siblings.MatchLabels)
	return append(cluster.Equalities(picks), m.shape.Siblings.MatchExpressions...)
}

func (s *Scheduler) addTerms(c *class, m *member) {
	var all []query
	for _, t := range m.terms {
		switch {
		case !t.required:
			c.preferred = append(c.preferred, t)
		case !c.profile.filters(PodAffinity.String()):
		case t.anti:
			c.anti = append(c.anti, t)
		default:
			c.affinity, all = append(c.affinity, t), append(all, t.query)
		}
	}
	if len(all) > 0 {
		c.affine = s.index.selector(all...)
		c.selfAffine = s.index.matches(c.affine, m.shape)
	}
}
