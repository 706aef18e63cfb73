package admit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

const claimsResource = "persistentvolumeclaims"

// newClaim is a claim that is made for a pod. Its name is that of its volume.
type newClaim struct {
	*corev1.PersistentVolumeClaim
	// kept is set for a StatefulSet's, which outlasts the pod.
	kept bool
}

// nameFor is the claim's name beside a pod.
func (c *newClaim) nameFor(pod string) string {
	if c.kept {
		return c.Name + "-" + pod
	}
	return pod + "-" + c.Name
}

func (s *Server) newClaims(shape *cluster.Shape) (claims []*newClaim) {
	for i := range shape.Spec.Volumes {
		if v := &shape.Spec.Volumes[i]; v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: v.Ephemeral.VolumeClaimTemplate.ObjectMeta, Spec: v.Ephemeral.VolumeClaimTemplate.Spec}
			claim.Name, claim.Namespace = v.Name, shape.Namespace
			claims = append(claims, &newClaim{withDefaultClass(claim, s.set.StorageClasses), claim.Labels[object.KeptClaimLabel] != ""})
		}
	}
	return claims
}

// checkClaims refuses a pod whose claims are refused.
func (s *Server) checkClaims(shape *cluster.Shape) *diag.Refusal {
	for _, claim := range s.newClaims(shape) {
		if r := checkClaimSize(claim.PersistentVolumeClaim, s.limitRanges[shape.Namespace]); r != nil {
			r.Field = "spec.volumes"
			return r.Of(claimsResource, claim.Name)
		}
	}
	return nil
}

// Upstream: PersistentVolumeClaimValidateLimitFunc.
func checkClaimSize(claim *corev1.PersistentVolumeClaim, ranges []limitRange) *diag.Refusal {
	const breach = "%s storage usage per PersistentVolumeClaim is %s, but request is %s"
	size := claim.Spec.Resources.Requests.Storage()
	for _, r := range ranges {
		var errs []error
		for _, item := range r.items {
			if item.Type != corev1.LimitTypePersistentVolumeClaim {
				continue
			}
			if least := item.Min.Storage(); size.Cmp(*least) < 0 {
				errs = append(errs, fmt.Errorf(breach, "minimum", least, size))
			}
			if most, bounded := item.Max[corev1.ResourceStorage]; bounded && size.Cmp(most) > 0 {
				errs = append(errs, fmt.Errorf(breach, "maximum", &most, size))
			}
		}
		if len(errs) > 0 {
			return &diag.Refusal{
				By: diag.ByPolicy, Resource: claimsResource, Rule: r.ref, Field: sizeField, Text: utilerrors.NewAggregate(errs).Error(),
				Fix: "change the claim's size, or " + r.ref.String(),
			}
		}
	}
	return nil
}

const sizeField = "spec.resources.requests.storage"

// checkResize gives a class that the input lacks the benefit of the doubt, unless classes is whole.
// Upstream: persistentVolumeClaimResize.Validate.
func checkResize(claim, old *corev1.PersistentVolumeClaim, classes []object.Item[storagev1.StorageClass], whole bool) *diag.Refusal {
	if claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	r := &diag.Refusal{By: diag.ByPolicy, Resource: claimsResource, Field: sizeField}
	if cmp.Or(old.Status.Phase, corev1.ClaimBound) != corev1.ClaimBound {
		r.Text, r.Fix = "Only bound persistent volume claims can be expanded", "delete the claim, which has no volume yet, and apply it again"
		return r
	}
	name := className(old)
	at := slices.IndexFunc(classes, func(c object.Item[storagev1.StorageClass]) bool { return c.Ref.Name == name })
	if name != "" && (at < 0 && !whole || at >= 0 && ptr.Deref(classes[at].Obj.AllowVolumeExpansion, !whole && classes[at].Stored)) {
		return nil
	}
	r.Text = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"
	r.Fix = "set allowVolumeExpansion on its StorageClass, or copy the data to a new claim"
	return r
}

// claimCharges lists what the claims that are made for a pod add to a quota.
func (s *Server) claimCharges(q *Quota, shape *cluster.Shape) (charges []charge) {
	if len(q.objects) == 0 {
		return nil
	}
	for _, claim := range s.newClaims(shape) {
		for _, c := range q.chargesFor(usageOf(kinds.Named("PersistentVolumeClaim"), claim.PersistentVolumeClaim)) {
			c.claim = claim
			charges = append(charges, c)
		}
	}
	return charges
}

func claimRef(namespace, name string) diag.Ref {
	return diag.Ref{Kind: "PersistentVolumeClaim", Namespace: namespace, Name: name}
}

// noteClaims records the claims that a pod has, so that its successor is not charged for them again.
func (s *Server) noteClaims(p *cluster.Pod, charges []charge) {
	note := func(name string) {
		if ref := claimRef(p.Shape.Namespace, name); !s.claims[ref] {
			s.claims[ref] = true
			s.cluster.OnUndo(func() { delete(s.claims, ref) })
		}
	}
	for _, c := range charges {
		if c.claim != nil && c.claim.kept && !s.has(p.Shape.Namespace, c.claim.nameFor(p.Name)) {
			c.meter.Used.Add(c.amount)
			s.cluster.OnUndo(func() { c.meter.Used.Sub(c.amount) })
		}
	}
	for _, c := range charges {
		if c.claim != nil && c.claim.kept {
			note(c.claim.nameFor(p.Name))
		}
	}
	for i := 0; i < len(p.Shape.Spec.Volumes) && p.Stored(); i++ {
		if source := p.Shape.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			note(source.ClaimName)
		}
	}
}
