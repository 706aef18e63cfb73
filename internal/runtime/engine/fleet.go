package engine

import (
	"cmp"
	"fmt"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/kube/autoscale"
	"podfit/internal/kube/cluster"
)

// Fleet is the cluster's nodes over a run. A node counts, and is paid for, from its launch until it is removed.
type Fleet struct {
	// Series has an entry for each Step of the run.
	Series []FleetSample
	// Least and Most are the range of the count, and Launched and Removed what the autoscalers did.
	Least, Most       int
	Launched, Removed int
	// NodeHours sums every node's time, and Dollars the cost of those whose price is known.
	NodeHours, Dollars float64
}

// FleetSample is the most nodes in one Step, and the mean price of an hour.
type FleetSample struct {
	Nodes  int
	Hourly float64
}

// fleet is the engine's account of the nodes, and of what their autoscalers are to do next.
type fleet struct {
	// count and hourly have held since the time since.
	count  int
	hourly float64
	since  time.Duration
	// step is the present Step so far. Its Hourly is still a sum in dollars.
	step FleetSample

	// shrinker is nil if no pool can grow or shrink.
	shrinker *autoscale.Shrinker
	// wanted says that a pod may now get a node that it did not get before.
	wanted      bool
	round, look alarm
	departures  []*departure
	// leaving has the controllers with a pod that is still stopping on a node that is to go.
	leaving map[*cluster.Owner]bool
}

// alarm is a moment at which to act once the control loop has come to rest.
type alarm struct {
	set bool
	at  time.Duration
}

// arm sets an alarm, unless it is set for sooner.
func (e *engine) arm(a *alarm, at time.Duration) {
	if !a.set || at < a.at {
		*a = alarm{true, at}
		e.at(at, func() {})
	}
}

func (a *alarm) rings(now time.Duration) bool {
	rings := a.set && a.at <= now
	a.set = a.set && !rings
	return rings
}

func (e *engine) startFleet() {
	for _, of := range e.cluster.Nodes {
		if n := e.nodeFor(of); !n.Gone {
			e.join(n)
			e.countNode(n, +1)
		}
	}
	e.result.Fleet.Least = e.fleet.count
	if scaler := e.plan.Scaler; scaler.Active() {
		e.fleet.shrinker, e.fleet.wanted, e.fleet.leaving = scaler.NewShrinker(), true, map[*cluster.Owner]bool{}
	}
}

// nodeFor gives a new node of the cluster's its kubelet.
func (e *engine) nodeFor(of *cluster.Node) *Node {
	if of.Index == len(e.nodes) {
		k := e.plan.Kubelet.On(of)
		e.nodes = append(e.nodes, &Node{Node: of, Kubelet: k, Monitors: k.Monitors(), Burstable: k.BurstableTier(nil)})
	}
	return e.nodes[of.Index]
}

func (e *engine) join(n *Node) {
	if n.joined {
		return
	}
	n.joined, e.result.Nodes = true, append(e.result.Nodes, n)
	e.check(e.runtime.AddNode(n))
}

// countNode starts or stops the bill for a node.
func (e *engine) countNode(n *Node, by int) {
	f, total := &e.fleet, &e.result.Fleet
	e.bill()
	if price, known := e.plan.Scaler.PriceOf(&n.Source, n.Object); known {
		f.hourly += float64(by) * price.Hourly
	}
	f.count += by
	f.step.Nodes, total.Least, total.Most = max(f.step.Nodes, f.count), min(total.Least, f.count), max(total.Most, f.count)
}

func (e *engine) bill() {
	f, total := &e.fleet, &e.result.Fleet
	hours := (e.now - f.since).Hours()
	total.NodeHours, total.Dollars = total.NodeHours+hours*float64(f.count), total.Dollars+hours*f.hourly
	f.step.Hourly, f.since = f.step.Hourly+hours*f.hourly, e.now
}

func (e *engine) closeFleetStep() {
	f, total := &e.fleet, &e.result.Fleet
	e.bill()
	f.step.Hourly = ratio(f.step.Hourly, (e.now - e.series.closed).Hours())
	total.Series, f.step = append(total.Series, f.step), FleetSample{Nodes: f.count}
}

// tendNodes lets the node autoscalers act on a cluster that is at rest, and reports whether they did.
func (e *engine) tendNodes() (acted bool) {
	f := &e.fleet
	if f.shrinker == nil {
		return false
	}
	if f.round.rings(e.now) {
		f.wanted = false
		for _, l := range e.plan.Grow(func(pod *cluster.Pod) bool { return f.leaving[pod.Owner] }) {
			// A round that meets a pool's limit may leave some of it for the next.
			acted, f.wanted = true, e.plan.Scaler.LeftSome
			e.launched(l)
		}
	}
	// A node that looks spare may be about to get the pods that wait.
	if len(f.departures) == 0 && !f.wanted && f.look.rings(e.now) {
		e.shrink()
	}
	for e.advanceDepartures() {
		acted = true
		e.settle()
	}
	if f.wanted {
		e.arm(&f.round, e.now+e.plan.Scaler.Reaction())
	}
	if len(f.departures) == 0 && (f.shrinker.Stale() || f.look.set && f.look.at <= e.now) {
		f.look.set = f.look.set && f.look.at > e.now
		e.arm(&f.look, e.now+autoscale.ScanInterval)
	}
	return acted
}

// launched waits for a node that an autoscaler has just asked for.
func (e *engine) launched(l *autoscale.Launch) {
	n := e.nodeFor(l.Node)
	e.countNode(n, +1)
	e.result.Fleet.Launched++
	what := cmp.Or(l.Type, "a node")
	if l.Zone != "" {
		what += " in " + l.Zone
	}
	e.log(Event{Reason: ReasonNodeLaunched, Node: n.Name, Message: fmt.Sprintf("%s adds %s", l.Pool.Label(), what)})
	startup := l.Pool.Kind.Startup()
	if e.opts.NodeStartup != nil {
		startup = *e.opts.NodeStartup
	}
	e.after(startup, func() {
		e.plan.Scaler.Arrive(l)
		e.join(n)
		n.arrived, e.fleet.wanted = e.now, true
		e.log(Event{Reason: ReasonNodeReady, Node: n.Name, Message: "Ready after " + usage.Elapsed(startup)})
	})
}
