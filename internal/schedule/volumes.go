package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"podfit/internal/cluster"
	"podfit/internal/object"
)

// storage finds the volume behind each claim.
type storage struct {
	set     *object.Set
	claims  map[claimKey]object.Item[corev1.PersistentVolumeClaim]
	volumes map[string]*corev1.PersistentVolume
	// reserved are the volumes that name their claim.
	reserved map[claimKey]*corev1.PersistentVolume
	// free counts, by class, the volumes that a claim could still get.
	free         map[string]int
	classes      map[string]*storagev1.StorageClass
	defaultClass *storagev1.StorageClass
}

type claimKey struct{ namespace, name string }

func readStorage(set *object.Set) *storage {
	s := &storage{
		set: set, claims: map[claimKey]object.Item[corev1.PersistentVolumeClaim]{}, volumes: map[string]*corev1.PersistentVolume{},
		reserved: map[claimKey]*corev1.PersistentVolume{}, free: map[string]int{}, classes: map[string]*storagev1.StorageClass{},
	}
	for _, item := range set.Claims {
		// Applying a claim again does not unbind it.
		if item.Replaces != nil {
			item = *item.Replaces
		}
		s.claims[claimKey{item.Obj.Namespace, item.Obj.Name}] = item
	}
	for _, item := range set.Volumes {
		s.volumes[item.Obj.Name] = item.Obj
		if ref := item.Obj.Spec.ClaimRef; ref == nil {
			s.free[item.Obj.Spec.StorageClassName]++
		} else if item.Obj.Status.Phase != corev1.VolumeReleased {
			s.reserved[claimKey{ref.Namespace, ref.Name}] = item.Obj
		}
	}
	for _, item := range set.StorageClasses {
		s.classes[item.Obj.Name] = item.Obj
		if item.Obj.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" {
			s.defaultClass = item.Obj
		}
	}
	return s
}

// exclusiveClaims returns the pod's ReadWriteOncePod claims.
func (s *storage) exclusiveClaims(shape *cluster.Shape) (keys []claimKey) {
	for i := range shape.Spec.Volumes {
		if source := shape.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			key := claimKey{shape.Namespace, source.ClaimName}
			if claim, ok := s.claims[key]; ok && slices.Contains(claim.Obj.Spec.AccessModes, corev1.ReadWriteOncePod) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// volumeRules is what a pod's claims ask of a node.
type volumeRules struct {
	bound []*corev1.PersistentVolume
	// unbound are the classes that will make a volume, in their allowed topologies.
	unbound []*storagev1.StorageClass
	// unserved is set if a claim waits for its pod, and there is no volume for it and nothing to make one.
	unserved bool
	// blocked is why no node will do, or "".
	blocked string
	// assumed says what was taken on trust.
	assumed []string
}

// Assumptions lists what podfit must assume about a pod's claims, since the input does not say.
func (s *Scheduler) Assumptions(shape *cluster.Shape) []string {
	return s.storage.rulesFor(shape).assumed
}

func (s *storage) rulesFor(shape *cluster.Shape) (r volumeRules) {
	for i := 0; i < len(shape.Spec.Volumes) && r.blocked == ""; i++ {
		volume := &shape.Spec.Volumes[i]
		if e := volume.Ephemeral; e != nil && e.VolumeClaimTemplate != nil {
			s.addUnbound(&r, "the claim for volume "+volume.Name, e.VolumeClaimTemplate.Spec.StorageClassName, false)
		}
		source := volume.PersistentVolumeClaim
		if source == nil {
			continue
		}
		key := claimKey{shape.Namespace, source.ClaimName}
		claim, ok := s.claims[key]
		switch {
		case !ok && s.set.Whole("PersistentVolumeClaim"):
			r.blocked = fmt.Sprintf("persistentvolumeclaim %q not found", key.name)
		case !ok:
			r.assumed = append(r.assumed, "PersistentVolumeClaim "+key.name+" is not in the input")
		case claim.Obj.Status.Phase == corev1.ClaimLost:
			r.blocked = fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", key.name, claim.Obj.Spec.VolumeName)
		case claim.Obj.DeletionTimestamp != nil:
			r.blocked = fmt.Sprintf("persistentvolumeclaim %q is being deleted", key.name)
		case s.volumes[claim.Obj.Spec.VolumeName] != nil:
			r.bound = append(r.bound, s.volumes[claim.Obj.Spec.VolumeName])
		case claim.Obj.Spec.VolumeName != "":
			r.assumed = append(r.assumed, "PersistentVolume "+claim.Obj.Spec.VolumeName+" is not in the input")
		case s.reserved[key] != nil:
			r.bound = append(r.bound, s.reserved[key])
		default:
			waiting := claim.FromCluster || claim.Obj.Status.Phase == corev1.ClaimPending
			s.addUnbound(&r, "PersistentVolumeClaim "+key.name, claim.Obj.Spec.StorageClassName, waiting)
		}
	}
	return r
}

// addUnbound takes a claim with no volume. One that is waiting had its chance to bind, and a new one has yet to get it.
func (s *storage) addUnbound(r *volumeRules, claim string, className *string, waiting bool) {
	class, name := s.defaultClass, ""
	if className != nil {
		class, name = s.classes[*className], *className
	} else if class != nil {
		name = class.Name
	}
	delayed := class != nil && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
	provisions := class != nil && class.Provisioner != "kubernetes.io/no-provisioner"
	hopeless := !provisions && s.free[name] == 0 && s.set.Whole("StorageClass") && s.set.Whole("PersistentVolume")
	switch {
	case !delayed && (waiting || hopeless):
		r.blocked = "pod has unbound immediate PersistentVolumeClaims"
	case hopeless:
		r.unserved = true
	case !provisions:
		r.assumed = append(r.assumed, claim+" is not bound yet")
	case len(class.AllowedTopologies) > 0:
		r.unbound = append(r.unbound, class)
	}
}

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
