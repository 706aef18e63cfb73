package devices

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Hold is why a pod is not even queued, or not bound. The zero value is none.
type Hold struct {
	// Message is in Kubernetes' wording, and Cause and Fix in podfit's.
	Message, Cause, Fix string
}

// HoldOf looks for a claim that is missing, or that the pod cannot reserve.
// Upstream: PreEnqueue in the DynamicResources plugin, and the resource claim controller's events.
func (l *Ledger) HoldOf(p *cluster.Pod) Hold {
	for _, c := range l.claimsOf(p) {
		switch missing := c.spec == nil && l.lacks(c.missing.Kind); {
		case missing && c.private:
			return Hold{
				Message: fmt.Sprintf("PodResourceClaim %s: resource claim template %q: resourceclaimtemplate.resource.k8s.io %[2]q not found", c.entry, c.missing.Name),
				Fix:     "add the ResourceClaimTemplate to namespace " + c.namespace + ", or correct its name",
			}
		case missing:
			return Hold{Message: fmt.Sprintf("could not find ResourceClaim %q", c.namespace+"/"+c.name), Fix: "add the ResourceClaim, or correct its name"}
		case c.refusal != nil:
			text := fmt.Sprintf("resourceclaims.resource.k8s.io %q is forbidden: %s", cmp.Or(c.stem, c.name), c.refusal.Text)
			if len(c.extended) > 0 {
				return Hold{"create claim for extended resources: " + text, c.refusal.Cause, c.refusal.Fix}
			}
			return Hold{fmt.Sprintf("PodResourceClaim %s: create ResourceClaim : %s", c.entry, text), c.refusal.Cause, c.refusal.Fix}
		case c.written != nil && c.written.DeletionTimestamp != nil:
			return Hold{Message: fmt.Sprintf("resourceclaim %q is being deleted", c.name), Fix: "create the claim again once it has gone"}
		case c.users >= resourcev1.ResourceClaimReservedForMaxSize:
			return Hold{
				Message: fmt.Sprintf("ResourceClaim.resource.k8s.io %q is invalid: status.reservedFor: Too many: %d: must have at most %d items", c.name, c.users+1, c.users),
				Fix:     "share the claim among fewer pods",
			}
		}
	}
	return Hold{}
}

// BindFailure is why the scheduler cannot bind a pod with this need to a node that has passed its filters.
// Upstream: bindClaim in the DynamicResources plugin.
func (need *Need) BindFailure(p *cluster.Pod, n *cluster.Node) Hold {
	const failed = `running PreBind plugin "DynamicResources": `
	entries := p.Shape.Spec.ResourceClaims
	for i, entry := range entries {
		name := entry.ResourceClaimName
		if name != nil && slices.ContainsFunc(entries[:i], func(e corev1.PodResourceClaim) bool { return ptr.Equal(e.ResourceClaimName, name) }) {
			return Hold{
				fmt.Sprintf(failed+"add reservation to claim %s/%s: ResourceClaim.resource.k8s.io %[2]q is invalid: status.reservedFor: Duplicate value", p.Shape.Namespace, *name),
				"the pod names ResourceClaim " + *name + " twice, and can reserve it only once", "name it once; several containers can use one entry",
			}
		}
	}
	// The claim for extended resources is then empty, and is passed over only if the pod has no other.
	if len(entries) > 0 && len(need.extended) > 0 && need.pluggedOn(n) == 1<<len(need.extended)-1 {
		return Hold{
			failed + "nil or empty request mappings, no update of pod " + p.Key() + " ExtendedResourceClaimStatus",
			"the scheduler chooses " + n.Name + ", where a device plugin has the pod's extended resources, and fails to bind a pod with a claim there",
			"ask for those devices through a claim too, or keep the pod off the nodes with the device plugin",
		}
	}
	return Hold{}
}

// lacks reports whether an object of some kind that is not in the input does not exist.
func (l *Ledger) lacks(kind string) bool {
	return l.set.Whole(kind) || l.set.Reading == nil && l.classes.known && (!l.set.HoldsCluster || len(l.set.DeviceTemplates)+len(l.set.DeviceClaims) > 0)
}

// Unread reports whether the input is a cluster without its devices. Its pods are then placed as if they had no claims.
func (l *Ledger) Unread() bool {
	return l.unread
}

func unread(set *object.Set) bool {
	if gap := set.Reading.Gap("resourceslices.resource.k8s.io"); gap != nil && gap.Reason == object.NotServed {
		return false
	}
	return set.HoldsCluster && len(set.DeviceSlices) == 0 && !set.Whole("ResourceSlice") && (set.Reading != nil || len(set.DeviceClasses) == 0) &&
		!slices.ContainsFunc(set.Nodes, func(n object.Item[corev1.Node]) bool { return n.Made != nil && len(n.Made.Devices) > 0 })
}

// FallsBackToAll returns a claim that the scheduler allocates for a pod, and in which an alternative after the first asks for all devices, or "".
func (l *Ledger) FallsBackToAll(p *cluster.Pod) string {
	for _, c := range l.claimsOf(p) {
		for i := 0; c.spec != nil && (c.written == nil || c.written.Status.Allocation == nil) && i < len(c.spec.Devices.Requests); i++ {
			if all := alternatives(&c.spec.Devices.Requests[i]); len(all) > 1 && slices.ContainsFunc(all[1:], func(r request) bool { return r.count == 0 }) {
				return cmp.Or(c.entry, c.name)
			}
		}
	}
	return ""
}

// Assumed lists the claims, templates and classes that a pod needs, and that are taken on trust.
func (l *Ledger) Assumed(p *cluster.Pod) (refs []diag.Ref) {
	for _, c := range l.claimsOf(p) {
		if c.spec == nil && !l.lacks(c.missing.Kind) {
			refs = append(refs, c.missing)
		}
		for i := 0; c.open() && !l.classes.known && i < len(c.spec.Devices.Requests); i++ {
			for _, r := range alternatives(&c.spec.Devices.Requests[i]) {
				if l.classes.byName[r.class] == nil {
					refs = append(refs, diag.Ref{Kind: "DeviceClass", Name: r.class})
				}
			}
		}
	}
	return refs
}
