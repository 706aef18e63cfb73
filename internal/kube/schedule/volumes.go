package schedule

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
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
		s.claims[claimKey{item.Obj.Namespace, item.Obj.Name}] = item
	}
	for _, item := range set.Volumes {
		s.volumes[item.Obj.Name] = item.Obj
		if ref := item.Obj.Spec.ClaimRef; ref == nil {
			s.free[*object.ClassOf(&item.Obj.ObjectMeta, &item.Obj.Spec.StorageClassName)]++
		} else if item.Obj.Status.Phase != corev1.VolumeReleased {
			s.reserved[claimKey{ref.Namespace, ref.Name}] = item.Obj
		}
	}
	for _, item := range set.StorageClasses {
		s.classes[item.Obj.Name] = item.Obj
		if object.IsDefaultClass(item.Obj) {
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
	// blocked is why no node will do.
	blocked Hold
	// assumed says what was taken on trust.
	assumed []string
}

// Assumptions lists what podfit must assume about a pod's claims, since the input does not say.
func (s *Scheduler) Assumptions(shape *cluster.Shape) []string {
	return s.storage.rulesFor(shape).assumed
}

func (s *storage) rulesFor(shape *cluster.Shape) (r volumeRules) {
	for i := 0; i < len(shape.Spec.Volumes) && !r.blocked.Holds(); i++ {
		volume := &shape.Spec.Volumes[i]
		if e := volume.Ephemeral; e != nil && e.VolumeClaimTemplate != nil {
			s.addUnbound(&r, "the claim for volume "+volume.Name, object.ClassOf(&e.VolumeClaimTemplate.ObjectMeta, e.VolumeClaimTemplate.Spec.StorageClassName), false)
		}
		source := volume.PersistentVolumeClaim
		if source == nil {
			continue
		}
		key := claimKey{shape.Namespace, source.ClaimName}
		claim, ok := s.claims[key]
		switch {
		case !ok && s.set.Whole("PersistentVolumeClaim"):
			r.blocked = Hold{ClaimUnusable, fmt.Sprintf("persistentvolumeclaim %q not found", key.name)}
		case !ok:
			r.assumed = append(r.assumed, "PersistentVolumeClaim "+key.name+" is not in the input")
		case claim.Obj.Status.Phase == corev1.ClaimLost:
			r.blocked = Hold{ClaimUnusable, fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", key.name, claim.Obj.Spec.VolumeName)}
		case claim.Obj.DeletionTimestamp != nil:
			r.blocked = Hold{ClaimUnusable, fmt.Sprintf("persistentvolumeclaim %q is being deleted", key.name)}
		case s.volumes[claim.Obj.Spec.VolumeName] != nil:
			r.bound = append(r.bound, s.volumes[claim.Obj.Spec.VolumeName])
		case claim.Obj.Spec.VolumeName != "":
			r.assumed = append(r.assumed, "PersistentVolume "+claim.Obj.Spec.VolumeName+" is not in the input")
		case s.reserved[key] != nil:
			r.bound = append(r.bound, s.reserved[key])
		default:
			waiting := claim.Stored || claim.Obj.Status.Phase == corev1.ClaimPending
			s.addUnbound(&r, "PersistentVolumeClaim "+key.name, object.ClassOf(&claim.Obj.ObjectMeta, claim.Obj.Spec.StorageClassName), waiting)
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
		r.blocked = Hold{ClaimUnbound, "pod has unbound immediate PersistentVolumeClaims"}
	case hopeless:
		r.unserved = true
	case !provisions:
		r.assumed = append(r.assumed, claim+" is not bound yet")
	case len(class.AllowedTopologies) > 0:
		r.unbound = append(r.unbound, class)
	}
}
