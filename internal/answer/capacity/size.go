package capacity

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/plan"
)

// Goal is what a cluster must do beyond running every pod.
type Goal struct {
	// Survive, if set, is what it must be able to lose any one of.
	Survive Domain
	// Headroom is the share of CPU and of memory to keep unrequested, from 0 to below 1.
	Headroom float64
	// AutoscalersAtMax runs each autoscaled workload at its maxReplicas.
	AutoscalersAtMax bool
	Rollouts         Rollouts
	// Browse says that the types are a catalogue, of which only the best few are wanted.
	Browse bool
	// Replace leaves the existing nodes out, and finds room for their pods too.
	Replace bool
}

// Rollouts says which workloads must have room for their surge pods.
type Rollouts string

// The choices, besides none.
const (
	OneAtATime Rollouts = "one"
	AllAtOnce  Rollouts = "all"
)

// Sizing is how many nodes of each type are needed.
type Sizing struct {
	Goal Goal
	// Tried counts the types that were given.
	Tried int
	// Existing counts the nodes that the new ones join.
	Existing int
	// Unbound counts the pods that need a place because their node is not among those.
	Unbound int
	ByPrice bool
	// Options has the best first.
	Options []Option
	// Findings are what the best option assumes or leaves out.
	Findings []diag.Finding
}

// Option is the answer for one type of node.
type Option struct {
	Type nodespec.Type
	// Count meets the goal, Blockers aside, and one fewer does not.
	Count int
	// Floor is the count that a perfect packing would need. Exhaustive is set if every count from there up to Count was tried.
	Floor      int
	Exhaustive bool
	// Blockers are what no count helps.
	Blockers []Blocker
	// Binding is what goes wrong with one node fewer, or nil.
	Binding *Blocker
	// Zones and Usage cover the new nodes.
	Zones []ZoneCount
	Usage []Usage

	caveats []diag.Finding
	asked   *question
}

// Plan builds the plan with Count new nodes.
func (o *Option) Plan() (*plan.Plan, error) { return o.asked.build(o.Count) }

// Loaded returns a plan of the input that has placed nothing, which is enough to read its objects from.
func (o *Option) Loaded() (*plan.Plan, error) { return plan.New(o.asked.set, o.asked.opts) }

// Works reports whether Count meets the whole goal.
func (o *Option) Works() bool { return len(o.Blockers) == 0 }

// Size finds the fewest nodes of each type with which a plan of set meets the goal.
func Size(set *object.Set, opts plan.Options, types []nodespec.Type, goal Goal) (*Sizing, error) {
	cfg, err := kubelet.ConfigOf(set.Kubelet)
	if err != nil {
		return nil, err
	}
	s := &Sizing{Goal: goal, ByPrice: !slices.ContainsFunc(types, func(t nodespec.Type) bool { return t.Price == nil }), Tried: len(types)}
	if err := checkTypes(set, types, goal); err != nil {
		return nil, err
	}
	base := *set
	var homes map[diag.Ref]int
	if goal.Replace {
		rolled, err := RolledOut(set, opts)
		if err != nil {
			return nil, err
		}
		base, homes = *rolled, homesOf(rolled)
		base.Nodes = nil
	}
	base.Pods, s.Unbound = unbindHomeless(&base)
	s.Existing, opts.Progress, opts.CronJobsRun, opts.FixedNodes = len(base.Nodes), nil, true, true
	if goal.AutoscalersAtMax {
		if opts.Scale, err = atMaximum(set, opts.Scale); err != nil {
			return nil, err
		}
	}

	types = slices.Clone(types)
	for i := range types {
		if types[i] = types[i].In(set); !s.ByPrice {
			types[i].Price = nil
		}
	}
	q := question{set: &base, homes: homes, neighbours: set.Nodes, opts: opts, kubelet: cfg, goal: goal}
	if goal.Browse && len(types) > shortlist {
		s.Options, err = q.browse(types)
	} else {
		s.Options, err = q.sizeEach(types)
	}
	if err != nil {
		return nil, err
	}
	s.Findings = slices.Concat(unknownDaemonSets(set), s.Options[0].caveats)
	return s, nil
}

// sizeEach asks the question of each type, side by side, and ranks the answers.
func (q question) sizeEach(types []nodespec.Type) ([]Option, error) {
	options, errs, turns := make([]Option, len(types)), make([]error, len(types)), make(chan struct{}, workers())
	var wg sync.WaitGroup
	for i, t := range types {
		own := q
		own.nodeType = t
		wg.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			options[i], errs[i] = newSearch(&own).run()
		})
	}
	wg.Wait()
	slices.SortStableFunc(options, rank)
	return options, cmp.Or(errs...)
}

func checkTypes(set *object.Set, types []nodespec.Type, goal Goal) error {
	var errs diag.Errors
	for _, t := range types {
		fail := func(problem, fix string) {
			errs = append(errs, &diag.Error{Object: fmt.Sprintf("--node-type %q", t.Text), Problem: problem, Fix: fix})
		}
		// A price= may be in any unit, so it is not ranked against a list price.
		if (t.Price == nil || !t.Priced() && len(set.MachineTypes) == 0) && slices.ContainsFunc(types, func(other nodespec.Type) bool { return other.Priced() }) {
			fail("it has no price, but another type has", "add price= to every type or to none")
		}
		if zones := len(t.Zones(set.Nodes)); goal.Survive == Zone && (zones == 0 || zones == 1 && len(set.Nodes) == 0) {
			fail("surviving the loss of a zone takes two zones or more", "add zones=3 to the type")
		}
		if goal.Browse && len(errs) > 0 {
			break // a catalogue's types would all say the same
		}
	}
	return errs.Err()
}

// unbindHomeless makes Pending the running pods whose node is not in the set, or
// they would need no room at all. Pods that belong to such a node are dropped.
func unbindHomeless(set *object.Set) (pods []*object.Pod, unbound int) {
	nodes := map[string]bool{"": true}
	for _, n := range set.Nodes {
		nodes[n.Ref.Name] = true
	}
	for _, pod := range set.Pods {
		ran := pod.HasRun()
		home := pod.NodeName
		nodeBound := pod.BelongsToNode()
		if nodeBound && home == "" {
			for name := range cluster.PinnedNodes(pod.Template.Spec) {
				home = name
			}
		}
		switch {
		case nodes[home] || !ran || pod.Ended():
			pods = append(pods, pod)
		case !nodeBound && !pod.Deleted:
			homeless := *pod
			homeless.NodeName, homeless.Phase, homeless.Ready = "", corev1.PodPending, false
			pods, unbound = append(pods, &homeless), unbound+1
		}
	}
	return pods, unbound
}

// workers is how many plans to hold at once. Each is the size of the cluster, so memory sets the cap.
func workers() int { return min(runtime.GOMAXPROCS(0), 4) }
