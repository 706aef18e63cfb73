// Package change compares two plans of one cluster, without and with the user's
// files, and says what the files do to it. Trouble that both plans have is not
// the change's. It does no I/O.
package change

import (
	"slices"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/workload"
)

// Change is the difference between two settled plans.
type Change struct {
	// Workloads are those, bare pods included, that the change does something to, in input order.
	Workloads []Workload
	// Already counts the pods that are Pending or Rejected with or without the change.
	Already int
	// Pools sums the placed pods' requests. Namespaces counts Pending pods too, as a quota does.
	Pools, Namespaces []Total
}

// Workload is what the change does to one workload.
type Workload struct {
	Ref diag.Ref
	// Before and After count the pods that it wants.
	Before, After int
	// Replaced counts the old pods that give way to a new template, and Outdated those that stay.
	Replaced, Outdated int
	Rollout            Rollout
	// WaitsFor is the pod, running but not Ready, that alone holds up a Stuck rollout.
	WaitsFor *cluster.Pod
	// Broken are the pods that the change leaves Pending or Rejected, and Displaced those that it preempts or evicts.
	Broken, Displaced []*cluster.Pod
	// Unknown counts the pods that the change adds to nodes whose room could not be read.
	Unknown int
}

// Rollout is how the replacement of a workload's pods ends.
type Rollout string

// The outcomes. A workload whose template stays the same has none.
const (
	Finishes Rollout = "Finishes"
	Stuck    Rollout = "Stuck"
	// Held is by the workload's own wish: paused, OnDelete or a partition.
	Held Rollout = "Held"
	// Unknown is for a rollout that admission lets through, onto nodes that could not be read.
	Unknown Rollout = "Unknown"
)

// Compare reads the difference between the plan without the change and the plan with it.
func Compare(before, after *plan.Plan) *Change {
	c := &Change{Pools: totals(before, after, poolSums), Namespaces: totals(before, after, namespaceSums)}
	was, _ := byOwner(before)
	now, order := byOwner(after)
	twins := twinsIn(before)
	for _, ref := range order {
		old, pods := was[ref], now[ref]
		if before.Workloads.Find(ref) == nil && len(old) == 0 {
			old = twins(pods) // a dump without the Deployment has them under its ReplicaSets
		}
		w := Workload{Ref: ref, Before: wanted(before, ref, old), After: wanted(after, ref, pods)}
		// Which of a workload's pods are the unlucky ones can differ between plans, so only the number counts.
		w.Broken = beyond(old, pods, isBroken)
		w.Unknown = len(beyond(old, pods, isUnknown))
		switch owner := after.Workloads.Find(ref); {
		case owner == nil:
			if len(old) > 0 && old[0].Input != pods[0].Input {
				w.Replaced, w.Broken = 1, matching(pods, isBroken)
			}
		case owner.Recreated:
			w.Replaced, w.Broken = min(w.Before, w.After), matching(pods, isBroken)
		case owner.Changed:
			w.roll(after, owner, old)
		case ref.Kind == workload.DaemonSet && after.Set.Reading.Gap("nodes") != nil && before.Workloads.Find(ref) == nil:
			w.Rollout = Unknown // it has a pod for each node, and none could be listed
		}
		w.Displaced = beyond(old, pods, isDisplaced)
		c.Already += len(matching(pods, isBroken)) - len(w.Broken)
		if w.Before != w.After || w.Rollout != "" || w.Replaced+len(w.Broken)+w.Unknown+len(w.Displaced) > 0 {
			c.Workloads = append(c.Workloads, w)
		}
	}
	return c
}

// Fails reports whether the change is not known to work: it breaks a pod, sticks, or needs room that could not be read.
func (c *Change) Fails() bool {
	return slices.ContainsFunc(c.Workloads, func(w Workload) bool {
		return len(w.Broken) > 0 || w.Unknown > 0 || w.Rollout == Stuck || w.Rollout == Unknown
	})
}

// roll describes the rollout of a changed template.
func (w *Workload) roll(after *plan.Plan, owner *workload.Workload, old []*cluster.Pod) {
	w.Outdated = owner.Outdated()
	w.Replaced = max(min(len(matching(old, workload.IsLive)), w.After)-w.Outdated, 0)
	if owner.Strategy.Hold {
		w.Rollout, w.Replaced = Held, 0
		return
	}
	// Every pod of the new template is the change's, however the old ones fared.
	w.Broken = matching(owner.Pods, func(p *cluster.Pod) bool { return isBroken(p) && p.Input == nil })
	w.Unknown = len(matching(owner.Pods, isUnknown))
	unready := matching(owner.Pods, func(p *cluster.Pod) bool { return workload.IsLive(p) && !p.Ready })
	switch {
	case len(w.Broken) > 0:
		w.Rollout = Stuck
	case w.Outdated > 0 && len(unready) > 0:
		w.Rollout, w.WaitsFor = Stuck, unready[0]
	case w.Unknown > 0 || w.Outdated > 0 && after.Blind():
		w.Rollout = Unknown
	case w.Outdated > 0:
		w.Rollout = Held
	default:
		w.Rollout = Finishes
	}
}

// byOwner groups a plan's pods by top owner. A workload with no pods is in the order too.
func byOwner(p *plan.Plan) (pods map[diag.Ref][]*cluster.Pod, order []diag.Ref) {
	pods = map[diag.Ref][]*cluster.Pod{}
	for _, w := range p.Workloads.All {
		pods[w.Ref], order = w.Pods, append(order, w.Ref)
	}
	for _, pod := range p.Cluster.Pods {
		if pod.Owner == nil && pod.Status != cluster.Absent {
			pods[pod.Top()], order = []*cluster.Pod{pod}, append(order, pod.Top())
		}
	}
	return pods, order
}

// twinsIn returns a function that finds in a plan the same pods of the input as another plan has.
func twinsIn(p *plan.Plan) func([]*cluster.Pod) []*cluster.Pod {
	byInput := map[*object.Pod]*cluster.Pod{}
	for _, pod := range p.Cluster.Pods {
		if pod.Input != nil {
			byInput[pod.Input] = pod
		}
	}
	return func(pods []*cluster.Pod) (twins []*cluster.Pod) {
		for _, pod := range pods {
			if twin := byInput[pod.Input]; twin != nil {
				twins = append(twins, twin)
			}
		}
		return twins
	}
}

func wanted(p *plan.Plan, ref diag.Ref, pods []*cluster.Pod) int {
	if w := p.Workloads.Find(ref); w != nil {
		return w.Replicas
	}
	return len(matching(pods, func(p *cluster.Pod) bool { return p.Status.Active() || p.Status == cluster.Rejected }))
}

func isBroken(p *cluster.Pod) bool { return p.Status.Stuck() }

// isDisplaced is for a pod that was preempted, or that a taint drove off its node.
func isDisplaced(p *cluster.Pod) bool {
	return p.Status == cluster.Preempted || p.Status == cluster.Failed && p.Input != nil && !p.Input.Ended()
}

func isUnknown(p *cluster.Pod) bool { return p.Status == cluster.Unknown }

func matching(pods []*cluster.Pod, match func(*cluster.Pod) bool) (found []*cluster.Pod) {
	for _, p := range pods {
		if match(p) {
			found = append(found, p)
		}
	}
	return found
}

// beyond returns the matching pods, less as many of the oldest as matched before.
func beyond(before, after []*cluster.Pod, match func(*cluster.Pod) bool) []*cluster.Pod {
	found := matching(after, match)
	return found[min(len(matching(before, match)), len(found)):]
}
