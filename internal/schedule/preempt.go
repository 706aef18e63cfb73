package schedule

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/cluster"
)

// eviction is the cheapest way to make room on one node.
type eviction struct {
	// victims is empty if there is no way. The most important comes first.
	victims    []*cluster.Pod
	violations int
	sum        int64

	// A cached eviction holds while the node is as of version-1 and the budgets allow the same.
	version int
	allowed []allowance
}

type allowance struct {
	budget *Budget
	pods   int
}

type evictionKey struct {
	fit      *fit
	priority int32
}

// keptLoad is what a node's pods request once those below a priority are gone.
type keptLoad struct {
	version  int
	priority int32
	lower    int
	requests cluster.Amounts
}

// ineligible says why the pod may not preempt, or "".
func (s *session) ineligible(p *cluster.Pod) string {
	if policy := p.Shape.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever {
		return "not eligible due to preemptionPolicy=Never."
	}
	if n := p.Nominated; n != nil && s.check(p, n)&hopeless == 0 &&
		slices.ContainsFunc(n.Pods, func(q *cluster.Pod) bool { return q.Terminating && q.Shape.Priority < p.Shape.Priority }) {
		return "not eligible due to a terminating pod on the nominated node."
	}
	return ""
}

func (p *profile) preempts() bool { return p.enabled("DefaultPreemption", p.plugins.PostFilter) }

func (s *session) outranksAny(p *cluster.Pod) bool {
	for priority := range s.priorities {
		if priority < p.Shape.Priority {
			return true
		}
	}
	return false
}

// preempt picks the node whose victims matter least.
func (s *session) preempt(p *cluster.Pod) Decision {
	if !s.outranksAny(p) || !s.class.profile.preempts() || s.ineligible(p) != "" {
		return Decision{}
	}
	v, nodes := s.view, s.view.nodes
	if p.Pin != nil {
		nodes = []*cluster.Node{p.Pin}
	}
	// Unless a possible victim counts toward a rule about peers, victims depend on the node alone and can be kept.
	var cache []eviction
	if p.Pin == nil && !s.victimsArePeers() {
		cache = cached(v, v.evictions, evictionKey{s.class.fit, p.Shape.Priority}, func() []eviction {
			v.columns += 3 // an eviction is several times the size of other cells
			return make([]eviction, len(v.nodes))
		})
	}
	var best *eviction
	var host *cluster.Node
	for _, n := range nodes {
		if fixed := &s.static.nodes[n.Index]; fixed.early|fixed.late != 0 {
			continue
		}
		var e *eviction
		if cache == nil || len(s.nominated) > 0 && len(s.nominated[n]) > 0 {
			if s.check(p, n)&hopeless != 0 {
				continue
			}
			e = new(s.evict(p, n))
		} else {
			if s.filterPeers(int32(n.Index)) != 0 {
				continue
			}
			if e = &cache[n.Index]; !e.holds(v.log.latest[n.Index] + 1) {
				*e = s.evict(p, n)
			}
		}
		if len(e.victims) > 0 && (best == nil || cmp.Or(e.compare(best), cmp.Compare(v.rank[n.Index], v.rank[host.Index])) < 0) {
			best, host = e, n
		}
	}
	if best == nil {
		return Decision{}
	}
	return Decision{Node: host, Victims: slices.Clone(best.victims)}
}

// victimsArePeers reports whether a pod that could be preempted counts toward one of the hard rules.
func (s *session) victimsArePeers() bool {
	for _, t := range s.tallies[:s.hard] {
		if t.census.lowest < s.member.shape.Priority {
			return true
		}
	}
	return false
}

func (e *eviction) holds(version int) bool {
	return e.version == version && !slices.ContainsFunc(e.allowed, func(a allowance) bool { return a.budget.Allowed() != a.pods })
}

// compare is negative if e does less harm.
func (e *eviction) compare(other *eviction) int {
	if e.violations != other.violations {
		return e.violations - other.violations
	}
	top, otherTop := e.victims[0], other.victims[0]
	if order := cmp.Or(cmp.Compare(top.Shape.Priority, otherTop.Shape.Priority), cmp.Compare(e.sum, other.sum), len(e.victims)-len(other.victims)); order != 0 {
		return order
	}
	return cmp.Compare(started(otherTop), started(top))
}

// started takes a pod with no start time as starting now.
func started(p *cluster.Pod) int64 {
	if p.Started.IsZero() {
		return math.MaxInt64
	}
	return p.Started.UnixNano()
}

func byImportance(a, b *cluster.Pod) int {
	if a.Shape.Priority != b.Shape.Priority {
		return cmp.Compare(b.Shape.Priority, a.Shape.Priority)
	}
	return cmp.Or(cmp.Compare(started(a), started(b)), a.Seq-b.Seq)
}

func (s *session) keptLoad(n *cluster.Node, priority int32) *keptLoad {
	v := s.view
	if v.kept == nil {
		v.kept = make([]keptLoad, len(v.nodes))
	}
	k, version := &v.kept[n.Index], v.log.latest[n.Index]+1
	if k.version != version || k.priority != priority {
		*k = keptLoad{version: version, priority: priority}
		for _, q := range n.Pods {
			if q.Shape.Priority < priority {
				k.lower++
			} else {
				k.requests.Add(&q.Shape.Load.Requests)
			}
		}
	}
	return k
}

func split(n *cluster.Node, priority int32) (kept, lower []*cluster.Pod) {
	kept, lower = make([]*cluster.Pod, 0, len(n.Pods)), make([]*cluster.Pod, 0, len(n.Pods))
	for _, q := range n.Pods {
		if q.Shape.Priority < priority {
			lower = append(lower, q)
		} else {
			kept = append(kept, q)
		}
	}
	return kept, lower
}

// checkEmptied runs the filters as if every pod of lower priority had left the node.
func (s *session) checkEmptied(p *cluster.Pod, n *cluster.Node) verdict {
	k := s.keptLoad(n, p.Shape.Priority)
	if k.lower == 0 {
		return 1 << noVictims
	}
	if len(s.class.fit.ports) == 0 && len(s.nominated) == 0 {
		if v := s.class.fit.room(&n.Allocatable, &k.requests); v != 0 {
			return v
		}
		if !s.victimsArePeers() {
			return s.filter(n, &k.requests, nil)
		}
	}
	kept, lower := split(n, p.Shape.Priority)
	for _, q := range lower {
		s.pretend(q, n, -1)
	}
	v := s.checkWith(p, n, &k.requests, kept)
	for _, q := range lower {
		s.pretend(q, n, +1)
	}
	return v
}

// evict removes every pod of lower priority, then puts back as many as it can:
// first those that a budget protects, and the more important before the less.
func (s *session) evict(p *cluster.Pod, n *cluster.Node) eviction {
	e := eviction{version: s.view.log.latest[n.Index] + 1}
	if s.checkEmptied(p, n) != 0 {
		return e
	}
	kept, lower := split(n, p.Shape.Priority)
	slices.SortFunc(lower, byImportance)
	protected := s.protectedFirst(lower, &e)
	used := s.keptLoad(n, p.Shape.Priority).requests.Clone()
	for _, q := range lower {
		s.pretend(q, n, -1)
	}
	for i, q := range lower {
		used.Add(&q.Shape.Load.Requests)
		s.pretend(q, n, +1)
		if kept = append(kept, q); s.checkWith(p, n, &used, kept) == 0 {
			continue
		}
		used.Sub(&q.Shape.Load.Requests)
		s.pretend(q, n, -1)
		kept = kept[:len(kept)-1]
		// The offset makes every victim add to the sum, even one of negative priority.
		e.victims, e.sum = append(e.victims, q), e.sum+int64(q.Shape.Priority)+1<<31
		if i < protected {
			e.violations++
		}
	}
	for _, q := range e.victims {
		s.pretend(q, n, +1)
	}
	slices.SortFunc(e.victims, byImportance)
	return e
}

// protectedFirst moves to the front the pods whose loss would break a budget, and returns how many they are.
func (s *session) protectedFirst(pods []*cluster.Pod, e *eviction) int {
	if len(s.budgets) == 0 {
		return 0
	}
	var protected, others []*cluster.Pod
	taken := map[*Budget]int{}
	for _, q := range pods {
		breaks := false
		for _, b := range s.index.memberOf(q).budgets {
			if !b.guards(q) {
				continue
			}
			allowed := b.Allowed()
			if taken[b]++; taken[b] == 1 {
				e.allowed = append(e.allowed, allowance{b, allowed})
			}
			breaks = breaks || taken[b] > allowed
		}
		if breaks {
			protected = append(protected, q)
		} else {
			others = append(others, q)
		}
	}
	copy(pods[copy(pods, protected):], others)
	return len(protected)
}
