package change

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
)

// Total is a node pool or a namespace, before and after.
type Total struct {
	Name          string
	Before, After Sum
}

// Sum is what some pods request and, for a pool, what its nodes offer.
type Sum struct {
	Requests, Allocatable quantity.Amounts
	Nodes                 int
}

// Differs reports whether the change alters the total.
func (t *Total) Differs() bool {
	before, after := &t.Before.Requests, &t.After.Requests
	return t.Before.Nodes != t.After.Nodes || slices.ContainsFunc(append(before.Names(), after.Names()...),
		func(name corev1.ResourceName) bool { return before.Get(name) != after.Get(name) })
}

func poolSums(p *plan.Plan) map[string]Sum {
	sums := map[string]Sum{}
	for _, n := range p.Cluster.Nodes {
		if !n.Gone && !p.Blind() {
			sum := sums[n.Pool()]
			sum.Nodes++
			sum.Requests.Add(&n.Used.Requests)
			sum.Allocatable.Add(&n.Allocatable)
			sums[n.Pool()] = sum
		}
	}
	return sums
}

func namespaceSums(p *plan.Plan) map[string]Sum {
	sums := map[string]Sum{}
	for _, pod := range p.Cluster.Pods {
		if pod.Status.Active() && !pod.Unmade {
			sum := sums[pod.Shape.Namespace]
			sum.Requests.Add(&pod.Shape.Load.Requests)
			sums[pod.Shape.Namespace] = sum
		}
	}
	return sums
}

// totals pairs the sums of two plans, in order of name.
func totals(before, after *plan.Plan, sums func(*plan.Plan) map[string]Sum) []Total {
	was, now := sums(before), sums(after)
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(names)
	var all []Total
	for _, name := range slices.Compact(names) {
		all = append(all, Total{name, was[name], now[name]})
	}
	return all
}
