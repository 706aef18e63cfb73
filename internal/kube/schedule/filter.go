package schedule

import (
	"cmp"
	"slices"

	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// check runs the filters for a pod on a node as it is.
func (s *session) check(p *cluster.Pod, n *cluster.Node) verdict {
	return s.checkWith(p, n, &n.Used.Requests, n.Pods)
}

// checkWith runs the filters on a node that holds pods, whose requests sum to
// used. The pod must fit both with and without the pods nominated to the node:
// with, so as to leave them room; without, since they may never arrive.
func (s *session) checkWith(p *cluster.Pod, n *cluster.Node, used *quantity.Amounts, pods []*cluster.Pod) verdict {
	if n.Gone || p.Pin != nil && p.Pin != n {
		return 1 << Unpinned
	}
	if len(s.nominated) > 0 {
		if v := s.checkNominated(p, n, used, pods); v != 0 {
			return v
		}
	}
	return s.filter(n, used, pods)
}

func (s *session) checkNominated(p *cluster.Pod, n *cluster.Node, used *quantity.Amounts, pods []*cluster.Pod) verdict {
	ahead := slices.DeleteFunc(slices.Clone(s.nominated[n]), func(q *cluster.Pod) bool {
		return q == p || q.Shape.Priority < p.Shape.Priority
	})
	if len(ahead) == 0 {
		return 0
	}
	sum := used.Clone()
	for _, q := range ahead {
		sum.Add(&q.Shape.Load.Requests)
		s.pretend(q, n, +1)
	}
	v := s.filter(n, &sum, slices.Concat(pods, ahead))
	for _, q := range ahead {
		s.pretend(q, n, -1)
	}
	return v
}

// pretend moves the tallies as if a pod had come to a node or left it. The caller moves them back.
func (s *session) pretend(p *cluster.Pod, n *cluster.Node, delta int32) {
	if s.hard == 0 {
		return
	}
	for _, c := range s.index.memberOf(p).censuses {
		if !c.liveOnly || !p.Terminating {
			for _, t := range c.tallies {
				t.add(int32(n.Index), delta)
			}
		}
	}
}

// filter runs the filters in kube-scheduler's order, and stops at the first that fails.
func (s *session) filter(n *cluster.Node, used *quantity.Amounts, pods []*cluster.Pod) verdict {
	fixed := &s.static.nodes[n.Index]
	if fixed.early != 0 {
		return fixed.early
	}
	if v := s.class.fit.filter(n, used, pods); v != 0 {
		return v
	}
	v := s.filterPeers(int32(n.Index))
	if f := s.class.fit; f.claiming && v != 1<<ClaimInUse {
		if v = cmp.Or(s.filterVolumes(n, pods), v); v == 0 {
			return f.filterDevices(n)
		}
	}
	return v
}

// filterPeers runs the filters that look at pods on other nodes too.
func (s *session) filterPeers(node int32) verdict {
	if s.hard == 0 {
		return 0
	}
	if anyAt(s.claims, node) {
		return 1 << ClaimInUse
	}
	for i, t := range s.hardSpread {
		rule := &s.class.hardSpread[i]
		count, labelled := t.at(node)
		if !labelled {
			return 1 << SpreadLabelMissing
		}
		least := t.least
		if rule.MinDomains != nil && t.scope.domains < *rule.MinDomains {
			least = 0
		}
		if count+rule.self-least > rule.MaxSkew {
			return 1 << SpreadSkewed
		}
	}
	switch {
	case !s.hasAffinePods(node):
		return 1 << NoAffinePod
	case anyAt(s.anti, node):
		return 1 << OwnAntiAffinity
	case anyAt(s.theirAnti, node):
		return 1 << TheirAntiAffinity
	}
	return 0
}

func anyAt(tallies []*tally, node int32) bool {
	for _, t := range tallies {
		if count, _ := t.at(node); count > 0 {
			return true
		}
	}
	return false
}

// hasAffinePods lets the first of a group that is affine to itself go anywhere, or none could start.
func (s *session) hasAffinePods(node int32) bool {
	near, first := true, s.class.selfAffine
	for _, t := range s.affinity {
		count, labelled := t.at(node)
		if !labelled {
			return false
		}
		near, first = near && count > 0, first && t.total == 0
	}
	return near || first
}

// scan checks a pod on each node that is not gone. Where the load shows room, it mostly need not read the node itself.
func (s *session) scan(p *cluster.Pod, visit func(*cluster.Node, verdict)) {
	s.prepareScan()
	f := s.class.fit
	plain := p.Pin == nil && len(s.nominated)+len(f.ports)+len(f.needs.Other) == 0 && f.claims.Devices == nil && (!f.claiming || s.claimed != nil)
	for i, n := range s.view.nodes {
		switch l := &s.view.loads[i]; {
		case l.freeCPU == gone:
		case !plain || l.freeCPU < int64(f.needs.CPU) || l.freeMemory < int64(f.needs.Memory) || l.freeStorage < int64(f.needs.Storage):
			visit(n, s.check(p, n))
		case s.static.nodes[i].early != 0:
			visit(n, s.static.nodes[i].early)
		default:
			v := s.filterPeers(int32(i))
			if f.claiming && v != 1<<ClaimInUse {
				v = cmp.Or(s.claimed.volumes[i], v)
			}
			visit(n, v)
		}
	}
}
