package volumes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// claim is a PersistentVolumeClaim: one of the input's, or one that is made for a pod.
type claim struct {
	key
	// title names a made claim in a finding.
	title string
	// written is nil for a made claim. ask is nil too for one that a pod names and the input lacks.
	written *object.Item[corev1.PersistentVolumeClaim]
	ask     *ask
	// ephemeral claims go with their pod.
	ephemeral bool
	// volumeReach is that of the volume reachOf.
	reachOf     *corev1.PersistentVolume
	volumeReach *cluster.Reach

	// Change the rest only through cluster.Assign.
	binding
	// users counts its placed pods.
	users int
	// mounts has, for a volume that one node attaches, the nodes with its pods. The first has it.
	mounts []mount
	// manyNodes is set if the cluster shows it in use on several nodes, whatever its modes say.
	manyNodes bool
}

// binding is the volume that a claim has. The zero value is none.
type binding struct {
	// volume is one of the input's. made is set in its place if a provisioner has made one, in reach.
	volume *corev1.PersistentVolume
	made   bool
	reach  *cluster.Reach
	// room is what a made volume was taken from, or nil.
	room *room
}

func (b *binding) bound() bool { return b.volume != nil || b.made }

// ask is what a claim wants of a volume.
type ask struct {
	class *class
	size  quantity.Bytes
	traits
	selector labels.Selector
	// node is the one for which the scheduler has already asked for a volume, or "".
	node string
}

// traits are what claims and volumes must agree on.
type traits struct {
	modes      modes
	block      bool
	attributes string
}

// modes is a set of access modes.
type modes uint8

var accessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany, corev1.ReadOnlyMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod}

func modesOf(list []corev1.PersistentVolumeAccessMode) (m modes) {
	for i, mode := range accessModes {
		if slices.Contains(list, mode) {
			m |= 1 << i
		}
	}
	return m
}

// oneNode reports whether one node at a time may attach a volume.
// Upstream: IsMultiAttachAllowed.
func (m modes) oneNode() bool { return m != 0 && m&0b11 == 0 }

func traitsOf(access []corev1.PersistentVolumeAccessMode, mode *corev1.PersistentVolumeMode, attributes *string) traits {
	return traits{modesOf(access), ptr.Deref(mode, "") == corev1.PersistentVolumeBlock, ptr.Deref(attributes, "")}
}

// askOf reads a template once for all the claims that are made from it.
func (l *Ledger) askOf(template *corev1.PersistentVolumeClaimTemplate) *ask {
	if l.asks[template] == nil {
		l.asks[template] = l.newAsk(&template.ObjectMeta, &template.Spec)
	}
	return l.asks[template]
}

func (l *Ledger) newAsk(meta *metav1.ObjectMeta, spec *corev1.PersistentVolumeClaimSpec) *ask {
	a := &ask{
		class: l.class(ptr.Deref(object.ClassOf(meta, spec.StorageClassName), l.defaultClass)), size: quantity.BytesOf(*spec.Resources.Requests.Storage()),
		traits: traitsOf(spec.AccessModes, spec.VolumeMode, spec.VolumeAttributesClassName), node: meta.Annotations[object.SelectedNodeAnnotation],
	}
	if spec.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
		if a.selector = selector; err != nil {
			a.selector = labels.Nothing()
		}
	}
	return a
}

func (l *Ledger) newClaim(name key, a *ask) *claim {
	c := &claim{key: name, ask: a}
	// A volume that names its claim is bound without a look at its class or labels.
	if pv := l.reserved[name]; pv != nil && sizeOf(pv) >= a.size {
		c.volume = pv
	}
	return c
}

// named returns a claim that is in the input, or has been made, or else a stand-in for it.
func (l *Ledger) named(name key) *claim {
	if c := l.claims[name]; c != nil {
		return c
	}
	c := &claim{key: name}
	if item := l.written[name]; item != nil {
		c = l.newClaim(name, l.newAsk(&item.Obj.ObjectMeta, &item.Obj.Spec))
		c.written = item
		if wanted := item.Obj.Spec.VolumeName; wanted != "" {
			c.volume = l.volumes[wanted]
		}
		if c.volume != nil && !isFor(c.volume, item) {
			c.volume = nil
		}
	}
	l.claims[name] = c
	return c
}

// isFor reports whether a volume names no claim, or this one and not an earlier one of its name.
func isFor(pv *corev1.PersistentVolume, item *object.Item[corev1.PersistentVolumeClaim]) bool {
	ref := pv.Spec.ClaimRef
	return ref == nil || ref.Namespace == item.Obj.Namespace && ref.Name == item.Obj.Name && pv.Status.Phase != corev1.VolumeReleased
}

// isOwnOf reports whether the claim is named for a StatefulSet's pod.
func (c *claim) isOwnOf(p *cluster.Pod) bool {
	stem, ends := strings.CutSuffix(c.name, p.Name)
	return ends && strings.HasSuffix(stem, "-")
}

// volumeName is the volume that the claim itself names, or "".
func (c *claim) volumeName() string {
	if c.written == nil {
		return ""
	}
	return c.written.Obj.Spec.VolumeName
}

// open reports whether a volume has yet to be chosen or made for the claim.
func (c *claim) open() bool { return c.ask != nil && !c.bound() && c.volumeName() == "" }

// unusable says why no pod can use the claim, or "".
// Upstream: podHasPVCs in the VolumeBinding plugin.
func (l *Ledger) unusable(c *claim) string {
	switch {
	case c.ask == nil && l.set.Whole("PersistentVolumeClaim"):
		return fmt.Sprintf("persistentvolumeclaim %q not found", c.name)
	case c.written == nil:
		return ""
	case c.written.Obj.Status.Phase == corev1.ClaimLost:
		return fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", c.name, c.volumeName())
	case c.written.Obj.DeletionTimestamp != nil:
		return fmt.Sprintf("persistentvolumeclaim %q is being deleted", c.name)
	}
	return ""
}

// stuck reports whether a claim that does not wait for a pod will never have a volume.
func (l *Ledger) stuck(c *claim) bool {
	switch {
	case c.ask == nil || c.bound():
		return false
	case c.volumeName() != "":
		return l.volumes[c.volumeName()] != nil || l.set.Whole("PersistentVolume") && c.written.Obj.Status.Phase != corev1.ClaimBound
	case c.ask.class.delayed:
		return false
	}
	// A cluster's claim has had its chance, unless the files bring its class.
	waited := c.written != nil && (c.written.Stored && !c.ask.class.isNew || !c.written.Stored && c.written.Obj.Status.Phase == corev1.ClaimPending)
	return waited || c.ask.class.finite
}

// gap says what the input does not show about a claim, or "".
func (l *Ledger) gap(c *claim) string {
	switch {
	case l.unusable(c) != "" || l.stuck(c) || c.volume != nil:
		return ""
	case c.ask == nil:
		return "PersistentVolumeClaim " + c.name + " is not in the input"
	case c.volumeName() != "":
		return "PersistentVolume " + c.volumeName() + " is not in the input"
	case c.ask.class.provisions || c.ask.class.finite:
		return ""
	}
	return cmp.Or(c.title, "PersistentVolumeClaim "+c.name) + " is not bound yet"
}
