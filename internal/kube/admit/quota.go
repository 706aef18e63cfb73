package admit

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/diag"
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

// has reports whether a claim is in the input, or has been made.
func (s *Server) has(namespace, claim string) bool {
	if s.written == nil {
		s.written = make(map[diag.Ref]bool, len(s.set.Claims))
		for i := range s.set.Claims {
			s.written[s.set.Claims[i].Ref] = true
		}
	}
	return s.claims[claimRef(namespace, claim)] || s.written[claimRef(namespace, claim)]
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

// bill is what each pod of a shape adds to its namespace's quotas.
type bill struct {
	// charges are grouped by quota, with those of claims first. Those of zero are there too.
	charges []charge
	// known is set once they are worked out, and specified once the pod is known to state all that they need.
	known, specified bool
	// objects is set if some quota counts more than pods.
	objects bool
}

func (s *Server) billFor(shape *cluster.Shape) *bill {
	b := s.bills.Of(shape)
	if b.known {
		return b
	}
	quotas := s.quotas[shape.Namespace]
	for _, q := range quotas {
		b.charges, b.objects = append(b.charges, s.claimCharges(q, shape)...), b.objects || len(q.objects) > 0
	}
	for _, q := range quotas {
		if !inScope(q.scopes, shape.Admitted) {
			continue
		}
		b.charges = slices.Grow(b.charges, len(q.Meters))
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
			b.charges = append(b.charges, c)
		}
	}
	b.known = true
	return b
}

// follow keeps the meters in step with a pod.
func (s *Server) follow(p *cluster.Pod, before cluster.State) {
	if p.Unmade || before.Status.Active() && p.Status.Active() {
		return
	}
	b := s.billFor(p.Shape)
	if before.Status == cluster.Absent && p.Status.Active() && b.objects {
		s.noteClaims(p, b.charges)
	}
	for i := range b.charges {
		c := &b.charges[i]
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
	return status.Active() || (status == cluster.Succeeded || status == cluster.Failed || status == cluster.Evicted) && m.Key == countPods
}
