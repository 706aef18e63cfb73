package autoscale

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/pools"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/nodespec"
)

// Launch is a node that an autoscaler adds.
type Launch struct {
	// Node is nil for one that is only estimated.
	Node *cluster.Node
	Pool *Pool
	// Type and Zone are empty for a pool whose nodes have no such label.
	Type, Zone, CapacityType string
	// Price is nil if it is not known.
	Price *nodespec.Price
	// Starting is set until the node arrives.
	Starting bool

	item    object.Item[corev1.Node]
	machine *machineType
	// reserved is set for a replacement, on which no Pending pod may count while it starts.
	reserved bool
}

// Hourly is the price, or 0.
func (l *Launch) Hourly() float64 {
	if l.Price == nil {
		return 0
	}
	return l.Price.Hourly
}

// choose settles a claim: the cheapest offering that is left, in the pool's zone with the fewest nodes.
// Karpenter picks among equal zones at random.
func (s *Scaler) choose(c *claim, zones zoneCounts) *Launch {
	c.prune()
	p, best, capacityType := c.pool, -1, ""
	type rank struct {
		exotic, onDemand int
		hourly           float64
	}
	var least rank
	for i := range c.left.all() {
		t := p.types[i]
		hourly, kind := t.cheapest(c.rule)
		r := rank{hourly: hourly}
		if t.exotic && len(c.minValues) == 0 {
			r.exotic = 1
		}
		if kind == pools.OnDemand && (p.group == pools.AWS || p.group == pools.AutoMode) { // AWS takes spot if it may, whatever the price
			r.onDemand = 1
		}
		if best < 0 || cmp.Or(r.exotic-least.exotic, r.onDemand-least.onDemand, cmp.Compare(r.hourly, least.hourly), cmp.Compare(t.Name, p.types[best].Name)) < 0 {
			best, least, capacityType = i, r, kind
		}
	}
	t := p.types[best]
	l := &Launch{Pool: p, Type: t.Name, Zone: zones.next(s, c.outline, best), CapacityType: capacityType, item: t.model, machine: t}
	zones.add(s, p, l.Zone)
	l.item.Obj = nodespec.Like(t.model.Obj, "", l.Zone)
	if p.Kind != ClusterAutoscaler {
		l.label(c.rule)
	} else if nodespec.IsSpot(l.item.Obj.Labels) {
		l.CapacityType = pools.Spot
	}
	if price, ok := s.PriceOf(&l.item.Source, l.item.Obj); ok {
		l.Price = &price
	}
	return l
}

// label gives a node of Karpenter's what its pool and its pods ask for. Upstream: resolveCustomLabelsFromRequirements.
func (l *Launch) label(r *rule) {
	n := l.item.Obj
	n.Spec.Taints, n.Annotations = l.Pool.taints, l.Pool.annotations
	n.Labels[pools.CapacityTypeLabel] = l.CapacityType
	for i := range r.all {
		if _, has := n.Labels[r.all[i].key]; !has {
			if value, called := r.all[i].example(); called {
				n.Labels[r.all[i].key] = value
			}
		}
	}
	n.Labels[corev1.LabelTopologyRegion] = cmp.Or(n.Labels[corev1.LabelTopologyRegion], regionOf(l.Zone))
	n.Labels[corev1.LabelFailureDomainBetaRegion] = n.Labels[corev1.LabelTopologyRegion]
	for _, key := range poolZoneLabels[l.Pool.group] {
		n.Labels[key] = l.Zone
	}
}

// poolZoneLabels has the disk driver's label, for a user's own type that no cloud's name ties to a driver.
var poolZoneLabels = map[string][]string{
	pools.AWS: {"topology.ebs.csi.aws.com/zone"}, pools.AutoMode: {"topology.ebs.csi.aws.com/zone"}, pools.Azure: {"topology.disk.csi.azure.com/zone"},
}

// add names a node and puts it in the cluster.
func (s *Scaler) add(l *Launch, slow bool) {
	if slow {
		if s.launched++; s.revive(l) {
			return
		}
	}
	stem := l.Pool.Name
	if s.named[stem] == nil {
		s.named[stem] = new(0)
	}
	n, last := l.item.Obj, s.named[stem]
	for n.Name == "" || s.Cluster.Node(n.Name) != nil {
		cluster.Assign(s.Cluster, last, *last+1)
		n.Name = stem + "-" + strconv.Itoa(*last)
	}
	n.Labels[corev1.LabelHostname] = n.Name
	l.item.Ref, l.item.Pos = diag.Ref{Kind: "Node", Name: n.Name}, l.Pool.Source.Pos
	l.Node = s.Cluster.AddNode(l.item.Source, n)
	if s.roster.launches == nil {
		s.roster.launches = map[*cluster.Node]*Launch{}
	}
	s.roster.launches[l.Node] = l
	cluster.Assign(s.Cluster, &s.Launches, append(s.Launches, l))
	if l.Starting = slow; slow {
		state := l.Node.NodeState
		state.Gone = true
		s.Cluster.SetNode(l.Node, state)
	}
}

// Arrive has a node that was starting join the cluster.
func (s *Scaler) Arrive(l *Launch) {
	state := l.Node.NodeState
	l.Starting, state.Gone = false, false
	s.Cluster.SetNode(l.Node, state)
}

// Retire removes a node for good.
func (s *Scaler) Retire(n *cluster.Node) {
	state := n.NodeState
	state.Gone, state.Cordoned = true, false
	s.Cluster.SetNode(n, state)
	if l := s.roster.launches[n]; l != nil {
		s.retired = append(s.retired, l)
	}
}

// revive has a launch take the place and the name of a retired node that is just like it, so that a long run does not pile them up.
func (s *Scaler) revive(l *Launch) bool {
	labels := l.item.Obj.Labels
	at := slices.IndexFunc(s.retired, func(old *Launch) bool {
		labels[corev1.LabelHostname] = old.Node.Name
		return old.machine == l.machine && len(old.Node.Pods) == 0 && maps.Equal(old.Node.Object.Labels, labels)
	})
	if at < 0 {
		return false
	}
	old := s.retired[at]
	l.Node, l.Starting, s.retired = old.Node, true, slices.Delete(s.retired, at, at+1)
	s.roster.launches[l.Node], s.Launches[slices.Index(s.Launches, old)] = l, l
	return true
}

// zoneCounts has, for some pools, the nodes in each zone, planned ones too.
type zoneCounts map[*Pool]map[string]int

func (z zoneCounts) of(s *Scaler, p *Pool) map[string]int {
	if z[p] == nil {
		z[p] = map[string]int{}
		for _, n := range p.members {
			if s.counts(n) {
				z[p][n.Object.Labels[corev1.LabelTopologyZone]]++
			}
		}
	}
	return z[p]
}

func (z zoneCounts) add(s *Scaler, p *Pool, zone string) { z.of(s, p)[zone]++ }

// next returns the emptiest zone that an outline allows for one of its types.
func (z zoneCounts) next(s *Scaler, o *outline, typeIndex int) string {
	allowed := slices.DeleteFunc(slices.Clone(o.pool.zonesOf(o.pool.types[typeIndex])), func(zone string) bool { return !o.rule.has(corev1.LabelTopologyZone, zone) })
	if len(allowed) == 0 {
		return ""
	}
	counts := z.of(s, o.pool)
	return slices.MinFunc(allowed, func(a, b string) int { return counts[a] - counts[b] })
}
