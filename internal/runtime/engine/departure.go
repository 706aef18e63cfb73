package engine

import (
	"fmt"
	"slices"
	"time"

	"podfit/internal/kube/autoscale"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/schedule"
	"podfit/internal/phrase"
)

// evictionPatience is how long budgets may hold up a removal before it is called off.
const evictionPatience = 10 * time.Minute

// departure is a removal under way: its nodes are cordoned, any replacement arrives, and then their pods are evicted.
type departure struct {
	*autoscale.Removal
	giveUp alarm
	// begun is set once its replacement has arrived.
	begun bool
}

// shrink begins the removals that are due.
func (e *engine) shrink() {
	f := &e.fleet
	removals, again := f.shrinker.Next(e.opts.Start.Add(e.now))
	if !again.IsZero() {
		e.arm(&f.look, again.Sub(e.opts.Start))
	}
	for _, r := range removals {
		for _, n := range r.Nodes {
			e.cluster.Cordon(n, true)
			e.log(Event{Reason: ReasonScaleDown, Node: n.Name, Message: whyRemoved(r)})
		}
		if r.Replacement != nil {
			e.plan.Scaler.Launch(r.Replacement)
			e.launched(r.Replacement)
		}
		f.departures = append(f.departures, &departure{Removal: r})
	}
}

func whyRemoved(r *autoscale.Removal) string {
	switch {
	case r.Replacement != nil:
		return "a cheaper " + r.Replacement.Type + " will do"
	case len(r.Moves) > 0:
		return "other nodes have room for " + phrase.Count(len(r.Moves), "pod")
	}
	return "empty"
}

// advanceDepartures takes each removal as far as it can go now, and reports whether that changed anything.
func (e *engine) advanceDepartures() (acted bool) {
	f := &e.fleet
	f.wanted = f.wanted || len(f.leaving) > 0
	clear(f.leaving)
	f.departures = slices.DeleteFunc(f.departures, func(d *departure) bool {
		if d.Replacement != nil && !d.begun {
			if d.Replacement.Starting {
				return false
			}
			if d.begun = true; e.plan.Scaler.Overtaken(d.Removal) {
				e.callOff(d, "other pods have taken the room for its own")
				acted = true
				return true
			}
		}
		evicted, held, stopping := e.evictFrom(d)
		switch acted = acted || evicted; {
		case held && d.giveUp.rings(e.now):
			e.callOff(d, "a disruption budget keeps its pods")
		case held || stopping:
			e.arm(&d.giveUp, e.now+evictionPatience)
			return false
		default:
			for _, n := range d.Nodes {
				e.remove(e.nodes[n.Index])
			}
		}
		acted = true
		return true
	})
	return acted
}

func (e *engine) callOff(d *departure, why string) {
	for _, n := range d.Nodes {
		e.cluster.Cordon(n, false)
		e.log(Event{Reason: ReasonScaleDown, Node: n.Name, Message: "called off: " + why})
	}
}

// evictFrom evicts the pods in the order in which they were found a place, as far as their budgets allow.
func (e *engine) evictFrom(d *departure) (evicted, held, stopping bool) {
	for _, of := range d.Evictable() {
		p := e.pods[of]
		if p.ending != nil {
			continue
		}
		if held = slices.ContainsFunc(e.plan.Scheduler.BudgetsOf(of), func(b *schedule.Budget) bool { return !b.LetsGo(of) }); held {
			break
		}
		evicted = true
		e.displace(p, p.grace())
	}
	for _, n := range d.Nodes {
		for _, of := range n.Pods {
			if e.pods[of].ending == nil || !autoscale.Moves(of) {
				continue
			}
			if stopping = true; of.Owner != nil {
				e.fleet.leaving[of.Owner] = true
			}
		}
	}
	return evicted, held, stopping
}

// displace ends a pod whose node is to go.
func (e *engine) displace(p *Pod, grace time.Duration) {
	how := ending{status: cluster.Absent, disrupted: true}
	if p.Owner == nil && autoscale.Moves(p.Pod) {
		how.status, how.message = cluster.Failed, fmt.Sprintf("The autoscaler removed its node %s, and nothing recreates it", p.Host().Name)
	}
	e.end(p, how, grace)
}

// remove takes away a node, with the pods that are left on it.
func (e *engine) remove(n *Node) {
	e.plan.Scaler.Retire(n.Node)
	for _, of := range slices.Clone(n.Pods) {
		e.displace(e.pods[of], kubelet.MinGrace)
	}
	e.countNode(n, -1)
	e.result.Fleet.Removed++
	n.left, e.fleet.wanted = true, true // its pool has room again
	e.log(Event{Reason: ReasonNodeRemoved, Node: n.Name, Message: "Removed", Routine: true})
}
