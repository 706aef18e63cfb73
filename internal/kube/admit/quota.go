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
	"podfit/internal/quantity"
)

// Quota is a ResourceQuota and what the pods use of it.
type Quota struct {
	object.Source
	// Meters are the keys that count pods, sorted.
	Meters []Meter

	// objects are the other keys, such as services or requests.storage.
	objects  []Meter
	scopes   []corev1.ScopedResourceSelectorRequirement
	reported corev1.ResourceList
}

// Meter is one key of a quota.
type Meter struct {
	Key        corev1.ResourceName
	Used, Hard resource.Quantity

	resource corev1.ResourceName
	limit    bool
}

const countPods = "count/pods"

// meterFor reads a quota key, and reports whether pods count toward it.
func meterFor(key corev1.ResourceName) (Meter, bool) {
	if key == corev1.ResourcePods || key == countPods {
		return Meter{Key: key, resource: corev1.ResourcePods}, true
	}
	rest, limit := strings.CutPrefix(string(key), "limits.")
	requested := false
	if !limit {
		rest, requested = strings.CutPrefix(rest, corev1.DefaultResourceRequestsPrefix)
	}
	name := corev1.ResourceName(rest)
	tracked := isCompute(name) || name == corev1.ResourceEphemeralStorage ||
		quantity.IsHugePages(name) && !limit || quantity.IsExtended(name) && requested
	return Meter{Key: key, resource: name, limit: limit}, tracked
}

func (s *Server) readQuotas() {
	s.quotas, s.claims = map[string][]*Quota{}, map[diag.Ref]bool{}
	for _, item := range s.set.Quotas {
		s.quotas[item.Obj.Namespace] = append(s.quotas[item.Obj.Namespace], newQuota(item))
	}
}

func newQuota(item object.Item[corev1.ResourceQuota]) *Quota {
	q := &Quota{Source: item.Source, scopes: scopesOf(&item.Obj.Spec)}
	if item.Stored {
		q.reported = item.Obj.Status.Used
	}
	hard := rounded(item.Obj.Spec.Hard)
	for _, key := range quantity.SortedNames(hard) {
		if m, tracked := meterFor(key); tracked {
			m.Hard = hard[key]
			q.Meters = append(q.Meters, m)
		} else if len(q.scopes) == 0 {
			q.objects = append(q.objects, Meter{Key: key, Hard: hard[key]})
		}
	}
	return q
}

// raiseTo sets the meters of objects to what is counted, where that is more.
func (q *Quota) raiseTo(counted corev1.ResourceList) {
	for i := range q.objects {
		if m := &q.objects[i]; m.Used.Cmp(counted[m.Key]) < 0 {
			m.Used = counted[m.Key].DeepCopy()
		}
	}
}

// chargesFor lists what an object's usage adds to the quota.
func (q *Quota) chargesFor(usage corev1.ResourceList) (charges []charge) {
	for i := range q.objects {
		if amount := usage[q.objects[i].Key]; amount.Sign() > 0 {
			charges = append(charges, charge{quota: q, meter: &q.objects[i], amount: amount})
		}
	}
	return charges
}

// CreateReplicaSet counts a Deployment's new ReplicaSet against the quotas, or returns why it is refused.
func (s *Server) CreateReplicaSet(namespace, name string) *diag.Refusal {
	k := kinds.Named("ReplicaSet")
	var all []charge
	for _, q := range s.quotas[namespace] {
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

// Quotas returns every quota, by namespace and then in input order.
func (s *Server) Quotas() (all []*Quota) {
	for _, quotas := range s.quotas {
		all = append(all, quotas...)
	}
	slices.SortFunc(all, func(a, b *Quota) int {
		return cmp.Or(cmp.Compare(a.Ref.Namespace, b.Ref.Namespace), cmp.Compare(a.Order, b.Order))
	})
	return all
}

// TrustReportedUsage raises each meter to what the cluster reported, which
// counts the pods that the input lacks. Call it once the cluster's pods are in.
func (s *Server) TrustReportedUsage() {
	for _, q := range s.Quotas() {
		q.raiseTo(s.set.Counted[q.Ref.Namespace])
		for i := range q.Meters {
			if m := &q.Meters[i]; m.Used.Cmp(q.reported[m.Key]) < 0 {
				m.Used = q.reported[m.Key].DeepCopy()
			}
		}
	}
}

// charge is what one pod adds to one meter.
type charge struct {
	quota  *Quota
	meter  *Meter
	amount resource.Quantity
	// claim is set if it is a claim of the pod's that is counted.
	claim *newClaim
}

type chargeKey struct {
	namespace string
	admitted  *cluster.Admitted
}

// chargesFor lists a pod's charges, grouped by quota. Those of zero are there too.
func (s *Server) chargesFor(shape *cluster.Shape) []charge {
	quotas := s.quotas[shape.Namespace]
	if len(quotas) == 0 {
		return nil
	}
	key := chargeKey{shape.Namespace, shape.Admitted}
	charges, ok := s.charges[key]
	if ok {
		return charges
	}
	for _, q := range quotas {
		charges = append(charges, s.claimCharges(q, shape)...)
	}
	for _, q := range quotas {
		if !inScope(q.scopes, shape.Admitted) {
			continue
		}
		for i := range q.Meters {
			c := charge{quota: q, meter: &q.Meters[i]}
			switch {
			case c.meter.resource == corev1.ResourcePods:
				c.amount = units(1)
			case c.meter.limit:
				c.amount = shape.Limits[c.meter.resource]
			default:
				c.amount = shape.Requests[c.meter.resource]
			}
			charges = append(charges, c)
		}
	}
	s.charges[key] = charges
	return charges
}

// follow keeps the meters in step with a pod.
func (s *Server) follow(p *cluster.Pod, before cluster.State) {
	if p.Unmade || len(s.quotas[p.Shape.Namespace]) == 0 {
		return
	}
	charges := s.chargesFor(p.Shape)
	if before.Status == cluster.Absent && p.Status.Active() {
		s.noteClaims(p, charges)
	}
	for _, c := range charges {
		switch was, is := c.meter.counts(before.Status), c.meter.counts(p.Status); {
		case c.claim != nil && c.claim.kept:
		case is && !was:
			c.meter.Used.Add(c.amount)
		case was && !is:
			c.meter.Used.Sub(c.amount)
		}
	}
}

// counts reports whether a pod is charged. One that has ended is still an object, which count/pods counts.
func (m *Meter) counts(status cluster.Status) bool {
	return status.Active() || m.Key == countPods && (status == cluster.Succeeded || status == cluster.Failed || status == cluster.Evicted)
}

// CheckQuota returns why one more pod of this shape would be refused, or nil.
func (s *Server) CheckQuota(shape *cluster.Shape) *diag.Refusal { return s.CheckQuotaFor(shape, "") }

// CheckQuotaFor is CheckQuota for a pod whose name is known, so that a claim of that name is not counted twice.
func (s *Server) CheckQuotaFor(shape *cluster.Shape, name string) *diag.Refusal {
	charges := s.chargesFor(shape)
	var earlier []charge
	for ; len(charges) > 0 && charges[0].claim != nil; charges = charges[1:] {
		c := charges[0]
		claim := c.claim.nameFor(cmp.Or(name, "pod"))
		if s.claims[claimRef(shape.Namespace, claim)] {
			continue
		}
		meter := *c.meter
		meter.Used = meter.Used.DeepCopy()
		for _, e := range earlier {
			if e.meter == c.meter {
				meter.Used.Add(e.amount)
			}
		}
		if r := exceeded("the pod's claim", []charge{{quota: c.quota, meter: &meter, amount: c.amount}}); r != nil {
			r.Field = "spec.volumes"
			return r.Of(claimsResource, claim)
		}
		earlier = append(earlier, c)
	}
	tooMuch := func(_ *cluster.Shape, charges []charge) *diag.Refusal { return exceeded("the pod", charges) }
	for _, check := range []func(*cluster.Shape, []charge) *diag.Refusal{unspecified, tooMuch} {
		for rest := charges; len(rest) > 0; {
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
		left = append(left, fmt.Sprintf("needs %s of %s, %s left", &c.amount, c.meter.Key, &free))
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
