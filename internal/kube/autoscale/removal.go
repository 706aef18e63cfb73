package autoscale

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/pools"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/schedule"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// Removal is what an autoscaler makes of taking some nodes away.
type Removal struct {
	Nodes []*cluster.Node
	// Pool is the first node's, or nil if no autoscaler manages it.
	Pool *Pool
	// Blockers keep the nodes. With none, they go once After has passed with no change.
	Blockers []Blocker
	After    time.Duration
	Moves    []Move
	// Replacement is the cheaper node that comes first, or nil.
	Replacement *Launch
	// Saves is the fall in the price of an hour, as far as prices are known.
	Saves float64

	// explained is set if someone will read the Blockers, which are then worth a look at every node.
	explained bool
}

// Blocker is one thing that keeps a node.
type Blocker struct {
	// Pod is nil if it is about the node or its pool.
	Pod        *cluster.Pod
	Cause, Fix string
}

// Move is where the scheduler would put a pod's replacement. To is empty for the Replacement.
type Move struct {
	Pod *cluster.Pod
	To  string
}

// Goes reports whether the nodes are removed.
func (r *Removal) Goes() bool { return len(r.Blockers) == 0 }

func (r *Removal) block(pod *cluster.Pod, cause, fix string) {
	r.Blockers = append(r.Blockers, Blocker{pod, cause, fix})
}

// Removal says whether a node's autoscaler would remove it as the cluster is now, and if not, why.
func (s *Scaler) Removal(n *cluster.Node) *Removal {
	r := s.judge(n, time.Time{})
	r.explained = true
	s.try(r)()
	return r
}

// Spare returns the removals that would follow one another among some nodes. It leaves the cluster as it was.
func (s *Scaler) Spare(nodes []*cluster.Node) (removals []*Removal) {
	for _, n := range byDisruption(s, nodes) {
		r := s.judge(n, time.Time{})
		if !r.Goes() {
			continue
		}
		if undo := s.try(r); r.Goes() {
			removals = append(removals, r)
			defer undo()
		} else {
			undo()
		}
	}
	return removals
}

// Overtaken reports whether the pods of a removal have lost their room while its Replacement started, and the nodes can stay.
// They cannot if that would leave a pool past its limits. The pods then wait for the node that their going makes room for.
func (s *Scaler) Overtaken(r *Removal) bool {
	left := s.newRound(nil, anyNode).allowanceOf(r.Replacement.Pool)
	if left.nodes < 0 || slices.ContainsFunc(left.resources, func(each quantity.Named) bool { return each.Value < 0 }) {
		return false
	}
	again := &Removal{Nodes: r.Nodes}
	s.try(again)()
	return !again.Goes()
}

// moving lists the pods that need another node if theirs goes.
func moving(p *Pool, nodes ...*cluster.Node) (pods []*cluster.Pod) {
	for _, n := range nodes {
		for _, pod := range n.Pods {
			if Moves(pod) && !pod.Terminating && (p == nil || p.Kind != ClusterAutoscaler || pod.Shape.Priority >= expendable) {
				pods = append(pods, pod)
			}
		}
	}
	// As the control loop would make and place their replacements.
	order := func(pod *cluster.Pod) int {
		source, _ := pod.Source()
		return source.Order
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		return cmp.Or(cmp.Compare(b.Shape.Priority, a.Shape.Priority), order(a)-order(b), a.Seq-b.Seq)
	})
	return append(slices.DeleteFunc(slices.Clone(pods), returns), slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return !returns(pod) })...)
}

// returns reports whether a pod's replacement could land on a node that is being emptied.
func returns(pod *cluster.Pod) bool {
	return cluster.ToleratesCordon(pod.Shape.Spec)
}

// Evictable lists the pods that are still to be evicted, in order. Those that would return go only with the node. Upstream: IsEvictable.
func (r *Removal) Evictable() []*cluster.Pod {
	return slices.DeleteFunc(moving(r.Pool, r.Nodes...), returns)
}

// try takes the nodes away and places their pods, or adds the blocker that stops that. The caller undoes it.
func (s *Scaler) try(r *Removal) (undo func()) {
	undoCluster, was := s.Checkpoint(), s.trying
	s.trying = true
	pods := moving(r.Pool, r.Nodes...)
	for _, n := range r.Nodes {
		if price, ok := s.PriceOf(&n.Source, n.Object); ok {
			r.Saves += price.Hourly
		}
		state := n.NodeState
		state.Gone = true
		s.Cluster.SetNode(n, state)
		for _, pod := range slices.Clone(n.Pods) {
			s.Cluster.Set(pod, cluster.State{Status: cluster.Absent})
		}
	}
	for _, pod := range pods {
		s.Cluster.Set(pod, cluster.State{Status: cluster.Pending})
	}
	if r.Pool == nil || r.Pool.Kind == ClusterAutoscaler || len(pods) == 0 || s.consolidate(r, pods) {
		s.reschedule(r, pods)
	}
	return func() {
		undoCluster()
		s.trying = was
	}
}

// reschedule asks the scheduler itself, so that no removal leaves a pod without a place.
func (s *Scaler) reschedule(r *Removal, pods []*cluster.Pod) {
	for placed := true; placed && len(pods) > 0; {
		before := len(pods)
		pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool {
			n := s.Scheduler.Place(pod, false).Node
			if n == nil {
				return false
			}
			s.Cluster.Set(pod, cluster.State{Status: cluster.Scheduled, Ready: true, Node: n})
			move := Move{pod, n.Name}
			if r.Replacement != nil && r.Replacement.Node == n {
				move.To = ""
			}
			r.Moves = append(r.Moves, move)
			return true
		})
		placed = len(pods) < before
	}
	if len(pods) > 0 {
		s.blockHomeless(r, pods)
	}
}

func (s *Scaler) blockHomeless(r *Removal, pods []*cluster.Pod) {
	cause := "it fits on no other node"
	if len(pods) > 1 {
		cause = fmt.Sprintf("it and %s fit on no other node", phrase.Count(len(pods)-1, "more pod"))
	}
	if r.explained {
		cause += ": " + schedule.Gist(s.Scheduler.Diagnose(pods[0]).Message)
	}
	r.block(pods[0], cause, "lower requests until the pods fit on the other nodes")
	r.Moves, r.Replacement = nil, nil
}

// consolidate is Karpenter's own trial: the pods must fit on the other nodes and at most one new one, which must be cheaper.
// It adds that node. Upstream: consolidation.computeConsolidation.
func (s *Scaler) consolidate(r *Removal, pods []*cluster.Pod) bool {
	const rounding = 1e-9 // of a sum of prices
	const noCheaper = "lower their requests, or let the pool use smaller types"
	s.follow()
	nodePools, _ := s.contenders()
	trial := s.pack(nodePools, pods, anyNode)
	switch {
	case len(trial.left) > 0:
		s.blockHomeless(r, trial.left)
		return false
	case len(trial.claims) > 1:
		r.block(nil, fmt.Sprintf("its pods would need %d new nodes, counting what they prefer, and Karpenter replaces with one at most", len(trial.claims)), noCheaper)
		return false
	case len(trial.claims) == 0:
		return s.balances(r, pods)
	}
	l := s.choose(trial.claims[0], zoneCounts{})
	allSpot := !slices.ContainsFunc(r.Nodes, func(n *cluster.Node) bool { return !nodespec.IsSpot(n.Object.Labels) })
	switch {
	case l.Price == nil || l.Hourly() >= r.Saves-rounding:
		r.block(nil, "its pods do not all fit on the other nodes, and no cheaper type holds the rest", noCheaper)
		return false
	case allSpot && l.CapacityType == pools.Spot:
		r.block(nil, "a "+l.Type+" would hold its pods, but Karpenter replaces spot with spot only behind a feature gate", "turn on SpotToSpotConsolidation")
		return false
	}
	r.Replacement, r.Saves = l, r.Saves-l.Hourly()
	// Its DaemonSets are not run in a trial, so their room is set aside.
	standIn := *l
	standIn.item.Obj = nodespec.Like(l.item.Obj, "", "")
	standIn.item.Made = new(*l.item.Made)
	standIn.item.Made.System = l.machine.overhead
	s.add(&standIn, false)
	l.Node, l.reserved = standIn.Node, true
	// Pods that wait already get to a new node first.
	for _, pod := range s.Cluster.Pods {
		if Provisionable(pod) && !slices.Contains(pods, pod) && s.Scheduler.Place(pod, false).Node == l.Node {
			s.Cluster.Set(pod, cluster.State{Status: cluster.Scheduled, Ready: true, Node: l.Node})
		}
	}
	return s.balances(r, pods)
}

// balances applies the policy Balanced: the share of the pool's price that is saved must be half the share that is disrupted.
func (s *Scaler) balances(r *Removal, pods []*cluster.Pod) bool {
	if r.Pool.disruption.ConsolidationPolicy != pools.Balanced {
		return true
	}
	disrupted := float64(len(r.Nodes)) + costOf(pods)
	hourly, cost := 0.0, disrupted
	for _, n := range r.Pool.members {
		if price, _ := s.Prices.Of(&n.Source, n.Object); !n.Gone || slices.Contains(r.Nodes, n) {
			hourly += price.Hourly
		}
		if !n.Gone {
			cost += 1 + costOf(moving(r.Pool, n))
		}
	}
	if r.Saves*cost < hourly*disrupted/2 {
		r.block(nil, "under the policy Balanced, it saves too little for the pods that it disturbs", "set consolidationPolicy: "+pools.WhenUnderutilized)
		r.Replacement = nil
		return false
	}
	return true
}

// costOf weighs the eviction of some pods. Upstream: EvictionCost.
func costOf(pods []*cluster.Pod) (cost float64) {
	for _, pod := range pods {
		deletion, _ := strconv.ParseFloat(pod.Shape.Written.Annotations[corev1.PodDeletionCost], 64)
		cost += min(max(1+deletion/(1<<27)+float64(pod.Shape.Priority)/(1<<25), 0), 10)
	}
	return cost
}

// byDisruption puts first the nodes that save the most for the pods that they disturb.
func byDisruption(s *Scaler, nodes []*cluster.Node) []*cluster.Node {
	worth := make(map[*cluster.Node]float64, len(nodes))
	for _, n := range nodes {
		price, known := s.Prices.Of(&n.Source, n.Object)
		if !known {
			price.Hourly = 1e-6
		}
		worth[n] = price.Hourly / (1 + costOf(moving(nil, n)))
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b *cluster.Node) int { return cmp.Compare(worth[b], worth[a]) })
}
