package schedule

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"podfit/internal/kube/cluster"
)

// static is what each node's labels and taints mean for some pods, whatever runs there.
type static struct {
	nodes []staticNode
}

type staticNode struct {
	// early fails before the resource check.
	early verdict
	// taints counts untolerated PreferNoSchedule taints, and prefers sums matching affinity weights.
	taints, prefers int32
	// selected and tolerated feed a spread constraint's node inclusion policies.
	selected, tolerated bool
}

func newStatic(nodes []*cluster.Node, c *class, spec *corev1.PodSpec) *static {
	p := c.profile
	required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	enforced := nodeaffinity.NewRequiredNodeAffinity(nil, &corev1.Affinity{NodeAffinity: p.addedAffinity})
	preferred := preferences(spec, p)
	cordons, taints, affinity := p.filters("NodeUnschedulable"), p.filters(Taints.String()), p.filters(NodeAffinity.String())

	s := &static{nodes: make([]staticNode, len(nodes))}
	for i, n := range nodes {
		at := &s.nodes[i]
		// A selector that does not parse matches no node, as in kube-scheduler.
		at.selected, _ = required.Match(n.Object)
		allowed, _ := enforced.Match(n.Object)
		at.tolerated = cluster.Untolerated(spec.Tolerations, n.Taints) == nil
		switch {
		case c.pinned != nil && !c.pinned[n.Name]:
			at.early = 1 << Unpinned
		case cordons && n.Cordoned && !cluster.ToleratesCordon(spec):
			at.early = 1 << Cordoned
		case taints && !at.tolerated:
			at.early = 1 << Tainted
		case affinity && !allowed:
			at.early = 1 << EnforcedAffinity
		case affinity && !at.selected:
			at.early = 1 << Unselected
		}
		if at.early != 0 {
			continue
		}
		for j := range n.Taints {
			if t := &n.Taints[j]; t.Effect == corev1.TaintEffectPreferNoSchedule && !cluster.Tolerates(spec.Tolerations, t) {
				at.taints++
			}
		}
		if preferred != nil {
			at.prefers = int32(preferred.Score(n.Object))
		}
	}
	return s
}

// preferences joins the pod's preferred node affinity and the profile's. It is nil if there is none that parses.
func preferences(spec *corev1.PodSpec, p *profile) *nodeaffinity.PreferredSchedulingTerms {
	var terms []corev1.PreferredSchedulingTerm
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		terms = append(terms, spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	if p.addedAffinity != nil {
		terms = append(terms, p.addedAffinity.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	if len(terms) == 0 {
		return nil
	}
	parsed, _ := nodeaffinity.NewPreferredSchedulingTerms(terms)
	return parsed
}
