package schedule

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

var zoneLabels = []struct{ key, successor string }{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone}, {corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone}, {corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

// writeKey names the rules by what they ask, so that all volumes of one zone share their verdicts.
func (r *volumeRules) writeKey(b *strings.Builder) {
	for _, pv := range r.bound {
		writeWords(b, pv.Spec.NodeAffinity.String())
		for _, l := range zoneLabels {
			writeWords(b, pv.Labels[l.key])
		}
	}
	for _, class := range r.unbound {
		writeWords(b, class.Name)
	}
	writeWords(b, strconv.FormatBool(r.unserved))
}

// filter returns VolumeBinding and then VolumeZone, with each volume's affinity parsed once for all nodes.
// The helper for that in component-helpers would link in the whole clientset, and slow every start.
func (r *volumeRules) filter(p *profile) func(*corev1.Node) verdict {
	var affinities []*nodeaffinity.LazyErrorNodeSelector
	for _, pv := range r.bound {
		if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil {
			affinities = append(affinities, nodeaffinity.NewLazyErrorNodeSelector(a.Required))
		}
	}
	binding, zones := p.filters("VolumeBinding"), p.filters("VolumeZone")
	var unnamed corev1.Node // kube-scheduler shows a volume only the labels
	return func(n *corev1.Node) (v verdict) {
		unnamed.Labels = n.Labels
		for _, affinity := range affinities {
			if matches, err := affinity.Match(&unnamed); binding && (!matches || err != nil) {
				v |= 1 << VolumeAffinity
			}
		}
		if binding && (r.unserved || slices.ContainsFunc(r.unbound, func(class *storagev1.StorageClass) bool { return !allows(class, n.Labels) })) {
			v |= 1 << NoVolumeToBind
		}
		if v == 0 && zones && slices.ContainsFunc(r.bound, func(pv *corev1.PersistentVolume) bool { return !inZone(pv, n.Labels) }) {
			return 1 << VolumeZone
		}
		return v
	}
}

// inZone passes a node with no zone or region labels at all.
func inZone(pv *corev1.PersistentVolume, nodeLabels map[string]string) bool {
	labelled, inside := false, true
	for _, l := range zoneLabels {
		value, ok := nodeLabels[l.key]
		if labelled = labelled || ok; !ok {
			value, ok = nodeLabels[l.successor]
		}
		if wanted := pv.Labels[l.key]; wanted != "" && (!ok || !slices.Contains(strings.Split(wanted, "__"), value)) {
			inside = false
		}
	}
	return inside || !labelled
}

// allows reports whether one of the class's topologies has the node.
func allows(class *storagev1.StorageClass, nodeLabels map[string]string) bool {
	return slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
		return len(term.MatchLabelExpressions) > 0 && !slices.ContainsFunc(term.MatchLabelExpressions, func(r corev1.TopologySelectorLabelRequirement) bool {
			value, ok := nodeLabels[r.Key]
			return !ok || !slices.Contains(r.Values, value)
		})
	})
}
