package schedule

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Budget is a PodDisruptionBudget and the state of the pods that it covers.
type Budget struct {
	*object.Item[policyv1.PodDisruptionBudget]
	// Healthy counts its pods that are Ready and not terminating.
	Healthy int
	// Index is its place among the scheduler's Budgets.
	Index int

	selector       *selector
	healthyAtStart int
	// owners are those of the selector's first seen members.
	owners []*cluster.Owner
	seen   int
}

func readBudgets(set *object.Set, x *index) (budgets []*Budget) {
	budgets = make([]*Budget, 0, len(set.Budgets))
	for i := range set.Budgets {
		item := &set.Budgets[i]
		b := &Budget{Item: item, Index: i}
		b.selector = x.selector(query{namespaces: []string{item.Obj.Namespace}, rules: cluster.RulesOf(item.Obj.Spec.Selector)})
		b.selector.budgets = append(b.selector.budgets, b)
		budgets = append(budgets, b)
	}
	return budgets
}

// Budgets returns the disruption budgets in input order. They follow the cluster.
func (s *Scheduler) Budgets() []*Budget {
	s.start()
	return s.budgets
}

// BudgetsOf returns those that cover a pod.
func (s *Scheduler) BudgetsOf(p *cluster.Pod) []*Budget {
	s.start()
	return s.index.memberOf(p).budgets
}

// expected sums the replica counts of the pods' controllers. Bare pods add nothing.
func (b *Budget) expected() (replicas int) {
	for _, m := range b.selector.members[b.seen:] {
		if m.owner != nil && !slices.Contains(b.owners, m.owner) {
			b.owners = append(b.owners, m.owner)
		}
	}
	b.seen = len(b.selector.members)
	for _, o := range b.owners {
		replicas += o.Replicas
	}
	return replicas
}

// Desired is how many of its pods the budget wants healthy.
func (b *Budget) Desired() int {
	expected := b.expected()
	// A malformed percentage counts as 0.
	if most := b.Obj.Spec.MaxUnavailable; most != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(most, expected, true)
		return max(expected-unavailable, 0)
	}
	least, _ := intstr.GetScaledValueFromIntOrPercent(b.Obj.Spec.MinAvailable, expected, true)
	return least
}

// Allowed is how many more pods may be disrupted: the cluster's own figure, moved
// by what has happened since, or else one derived from the spec.
func (b *Budget) Allowed() int {
	if status := &b.Obj.Status; status.ObservedGeneration > 0 {
		deficit := int(max(status.DesiredHealthy-status.CurrentHealthy, 0))
		return max(int(status.DisruptionsAllowed)-deficit+b.Healthy-b.healthyAtStart, 0)
	}
	// Any budget but a plain minimum is relative to the replica count, and allows nothing without one.
	if least := b.Obj.Spec.MinAvailable; (least == nil || least.Type == intstr.String) && b.expected() == 0 {
		return 0
	}
	return max(b.Healthy-b.Desired(), 0)
}

// guards reports whether preemption weighs the budget for a pod that it matches.
func (b *Budget) guards(p *cluster.Pod) bool {
	_, disrupted := b.Obj.Status.DisruptedPods[p.Name]
	return !disrupted && len(p.Shape.Labels) > 0 && len(b.selector.queries[0].rules) > 0
}

// Covers reports whether a pod is one of the budget's.
func (b *Budget) Covers(p *cluster.Pod) bool {
	return p.Shape.Namespace == b.Obj.Namespace && b.selector.queries[0].rules.Match(p.Shape.Labels)
}

// LetsGo reports whether the eviction of one of its running pods is allowed now.
// Upstream: EvictionREST.Create.
func (b *Budget) LetsGo(p *cluster.Pod) bool {
	policy := b.Obj.Spec.UnhealthyPodEvictionPolicy
	spare := policy != nil && *policy == policyv1.AlwaysAllow || b.Desired() > 0 && b.Healthy >= b.Desired()
	return !p.Ready && spare || b.Allowed() > 0
}

// Frozen reports whether the budget allows no disruption even when all of its pods are healthy.
func (b *Budget) Frozen() bool { return b.expected() > 0 && b.Desired() >= b.expected() }
