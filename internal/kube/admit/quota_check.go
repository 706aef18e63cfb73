package admit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// CheckQuota returns why one more pod of this shape would be refused, or nil.
func (s *Server) CheckQuota(shape *cluster.Shape) *diag.Refusal { return s.CheckQuotaFor(shape, "") }

// CheckQuotaFor is CheckQuota for a pod whose name is known, so that a claim of that name is not counted twice.
func (s *Server) CheckQuotaFor(shape *cluster.Shape, name string) *diag.Refusal {
	if len(s.quotas) == 0 {
		return nil
	}
	b := s.billFor(shape)
	charges := b.charges
	ofClaims := 0
	for ofClaims < len(charges) && charges[ofClaims].claim != nil {
		ofClaims++
	}
	if refusal := s.checkClaimCharges(shape.Namespace, cmp.Or(name, "pod"), charges[:ofClaims]); refusal != nil {
		return refusal
	}
	tooMuch := func(_ *cluster.Shape, charges []charge) *diag.Refusal { return exceeded("the pod", charges) }
	if !b.specified {
		if refusal := byEachQuota(shape, charges[ofClaims:], unspecified); refusal != nil {
			return refusal
		}
		b.specified = true
	}
	return byEachQuota(shape, charges[ofClaims:], tooMuch)
}

func byEachQuota(shape *cluster.Shape, rest []charge, check func(*cluster.Shape, []charge) *diag.Refusal) *diag.Refusal {
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].quota == rest[0].quota {
			n++
		}
		if refusal := check(shape, rest[:n]); refusal != nil {
			refusal.By, refusal.Rule, refusal.Field = diag.ByQuota, rest[0].quota.Ref, "spec.containers"
			return refusal
		}
		rest = rest[n:]
	}
	return nil
}

// checkClaimCharges takes a pod's new claims one by one, as its controller makes them.
func (s *Server) checkClaimCharges(namespace, pod string, charges []charge) *diag.Refusal {
	meters := map[*Meter]*Meter{}
	for _, c := range charges {
		claim := c.claim.nameFor(pod)
		if s.has(namespace, claim) {
			continue
		}
		if meters[c.meter] == nil {
			meters[c.meter] = &Meter{Key: c.meter.Key, Hard: c.meter.Hard, Used: c.meter.Used.DeepCopy()}
		}
		c.meter = meters[c.meter]
		if r := exceeded("the pod's claim", []charge{c}); r != nil {
			r.Field = "spec.volumes"
			return r.Of(claimsResource, claim)
		}
		c.meter.Used.Add(c.amount)
	}
	return nil
}

// unspecified refuses a pod with a container that lacks a cpu or memory value that the quota counts.
func unspecified(shape *cluster.Shape, charges []charge) *diag.Refusal {
	if shape.Spec.Resources != nil && resourcehelper.IsPodLevelResourcesSet(&corev1.Pod{Spec: corev1.PodSpec{Resources: shape.Spec.Resources}}) {
		return nil
	}
	var gaps []string
	for _, c := range charges {
		if !isCompute(c.meter.resource) {
			continue
		}
		var lacking []string
		for _, container := range object.Containers(shape.Spec) {
			list := container.Resources.Requests
			if c.meter.limit {
				list = container.Resources.Limits
			}
			if _, ok := list[c.meter.resource]; !ok {
				lacking = append(lacking, container.Name)
			}
		}
		if slices.Sort(lacking); len(lacking) > 0 {
			gaps = append(gaps, fmt.Sprintf("%s for: %s", c.meter.Key, strings.Join(lacking, ",")))
		}
	}
	if len(gaps) == 0 {
		return nil
	}
	return &diag.Refusal{
		Text:  fmt.Sprintf("failed quota: %s: must specify %s", charges[0].quota.Ref.Name, strings.Join(gaps, "; ")),
		Cause: "a quota on cpu or memory makes that value compulsory in every container, init containers too",
		Fix:   "set those values, or add a LimitRange that gives the namespace defaults",
	}
}

// exceeded checks the charges of one quota. who is their subject in the cause.
// Upstream: CheckRequest in the ResourceQuota plugin.
func exceeded(who string, charges []charge) *diag.Refusal {
	var requested, used, limited, left []string
	for _, c := range charges {
		total := c.meter.Used.DeepCopy()
		if total.Add(c.amount); c.amount.IsZero() || total.Cmp(c.meter.Hard) <= 0 {
			continue
		}
		pair := func(q resource.Quantity) string { return string(c.meter.Key) + "=" + q.String() }
		requested, used, limited = append(requested, pair(c.amount)), append(used, pair(c.meter.Used)), append(limited, pair(c.meter.Hard))
		free := c.meter.Hard.DeepCopy()
		if free.Sub(c.meter.Used); free.Sign() < 0 {
			free = resource.Quantity{}
		}
		left = append(left, fmt.Sprintf("needs %s of %s, %s left", new(c.amount), c.meter.Key, &free))
	}
	if len(requested) == 0 {
		return nil
	}
	q := charges[0].quota
	return &diag.Refusal{
		Text: fmt.Sprintf("exceeded quota: %s, requested: %s, used: %s, limited: %s", q.Ref.Name,
			strings.Join(requested, ","), strings.Join(used, ","), strings.Join(limited, ",")),
		By: diag.ByQuota, Rule: q.Ref, Exceeds: true,
		Cause: who + " " + strings.Join(left, "; "),
		Fix:   "ask for less, run fewer pods in the namespace, or raise " + q.Ref.String(),
	}
}

// CreateReplicaSet counts a Deployment's new ReplicaSet against the quotas, or returns why it is refused.
func (s *Server) CreateReplicaSet(namespace, name string) *diag.Refusal {
	k := kinds.Named("ReplicaSet")
	var all []charge
	for _, q := range s.quotas[namespace] {
		if len(q.objects) == 0 {
			continue
		}
		charges := q.chargesFor(countOf(k))
		if r := exceeded("the Deployment's new ReplicaSet", charges); r != nil {
			r.Fix = "raise " + q.Ref.String() + ", or lower revisionHistoryLimit so that old ReplicaSets go"
			return r.Of(k.Plural(), name)
		}
		all = append(all, charges...)
	}
	for _, c := range all {
		c.meter.Used.Add(c.amount)
		s.cluster.OnUndo(func() { c.meter.Used.Sub(c.amount) })
	}
	return nil
}
