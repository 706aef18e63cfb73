// Package autoscale adds the nodes that Karpenter or cluster-autoscaler would launch for Pending pods, and says which
// nodes they would remove. One packer serves both. It binds no pod, follows the cluster's checkpoints, and has no clock.
package autoscale

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/schedule"
	"podfit/internal/quantity"
)

// Control is the control plane that an autoscaler is part of.
type Control struct {
	Set       *object.Set
	Cluster   *cluster.Cluster
	Scheduler *schedule.Scheduler
	Kubelet   kubelet.Config
	// DaemonSets returns the next pod of each.
	DaemonSets func() []*cluster.Shape
	// Checkpoint starts a trial, and returns what undoes it.
	Checkpoint func() (undo func())
}

// Scaler is all of a cluster's node autoscalers. With none it adds no node.
type Scaler struct {
	Control
	// Launches has the nodes that it has added, in order.
	Launches []*Launch
	// LeftSome says that the last round had pods for which it found no node.
	LeftSome bool
	Prices   nodespec.Prices
	// autopilot bills for pods, not for nodes.
	autopilot bool

	// pools has Karpenter's in the order in which it tries them, and then cluster-autoscaler's.
	pools   []*Pool
	rules   rules
	daemons func() []*cluster.Shape
	// unshaped names the groups that could grow, but have no node to tell what they would add.
	unshaped []string
	findings []diag.Finding

	// outage is what no node can be launched in. Change it through Assign.
	outage outage
	roster roster
	// retired has the launched nodes that were removed, and launched counts every launch that takes time.
	retired  []*Launch
	launched int
	// named counts the names given so far, by pool.
	named map[string]*int
	// fixed is set if the autoscalers are off, and trying while a removal is being tried.
	fixed, trying bool
}

type outage struct {
	zones, pools []string
}

// Present reports whether a set has an autoscaler that can start with no nodes.
func Present(set *object.Set) bool {
	return set.Autopilot || len(set.Bounded) > 0 || slices.ContainsFunc(set.Others, isNodePool)
}

// New reads the autoscalers of a cluster that has its nodes and existing pods. With fixed it leaves them all off.
func New(c Control, fixed bool) *Scaler {
	s := &Scaler{Control: c, Prices: nodespec.PricesOf(c.Set), rules: rules{}, daemons: sync.OnceValue(c.DaemonSets), named: map[string]*int{}, fixed: fixed}
	switch s.autopilot = c.Set.IsAutopilot(); {
	case fixed:
	case s.autopilot:
		s.addAutopilot()
	default:
		s.readNodePools()
		s.readGroups()
	}
	for i, p := range s.pools {
		p.index = i
	}
	return s
}

// Active reports whether there is a pool that can grow or shrink.
func (s *Scaler) Active() bool { return len(s.pools) > 0 }

// Reaction is how long a Pending pod waits for the next round. Karpenter's follows a second with no new pod.
func (s *Scaler) Reaction() time.Duration {
	if s.pools[0].Kind == Karpenter {
		return time.Second
	}
	return ScanInterval
}

// Close keeps new nodes out of the zones and the pools that are down, until a checkpoint undoes that.
func (s *Scaler) Close(zones, pools []string) {
	cluster.Assign(s.Cluster, &s.outage, outage{zones, pools})
}

// closed reports whether a pool is down. An outage knows it by the name that its nodes have for it.
func (s *Scaler) closed(p *Pool) bool {
	return slices.Contains(s.outage.pools, p.Name) || len(p.members) > 0 && slices.Contains(s.outage.pools, p.members[0].Pool())
}

// contenders lists the pools that are tried together: all of Karpenter's, and then each of cluster-autoscaler's alone.
func (s *Scaler) contenders() (nodePools, groups []*Pool) {
	for _, p := range s.pools {
		switch {
		case p.static || s.closed(p):
		case p.Kind == ClusterAutoscaler:
			groups = append(groups, p)
		default:
			nodePools = append(nodePools, p)
		}
	}
	return nodePools, groups
}

// Grow is one round of the autoscalers. It adds nodes for pods that the scheduler has just failed to place, and returns them.
// The scheduler may pack them otherwise, and what is left over calls for another round.
// With slow, the nodes are Gone until they Arrive.
func (s *Scaler) Grow(pending []*cluster.Pod, slow bool) []*Launch {
	if !s.Active() {
		return nil
	}
	s.follow()
	claims := s.topUp()
	if s.LeftSome = len(pending) > 0; len(claims) == 0 && s.LeftSome {
		claims = s.claimsFor(pending)
	}
	launches := make([]*Launch, len(claims))
	taken := zoneCounts{}
	for i, c := range claims {
		launches[i] = s.choose(c, taken)
		s.add(launches[i], slow)
	}
	return launches
}

// claimsFor asks Karpenter first, since it acts within a second, and cluster-autoscaler only every ten.
func (s *Scaler) claimsFor(pending []*cluster.Pod) []*claim {
	nodePools, groups := s.contenders()
	for _, reach := range []reach{peersFirst, newNodesOnly} {
		best, unsure := s.pack(nodePools, pending, reach), false
		left := best.left
		for _, g := range groups {
			if len(best.claims) > 0 && best.kind != ClusterAutoscaler {
				break
			}
			trial := s.pack([]*Pool{g}, left, reach)
			if unsure = unsure || trial.usedReadyNodes; len(trial.claims) > 0 && (len(best.claims) == 0 || trial.waste() < best.waste()) {
				best = trial
			}
		}
		// The packer knows fewer rules than the scheduler. If all its hopes are in nodes that the scheduler has turned down, it tries without those.
		if len(best.claims) > 0 || !unsure && !best.usedReadyNodes || s.Starting() {
			s.LeftSome = len(best.left) > 0
			return best.claims
		}
	}
	return nil
}

// topUp returns the nodes that static pools lack.
func (s *Scaler) topUp() []*claim {
	r := s.newRound(nil, newNodesOnly)
	for _, p := range s.pools {
		for count := s.size(p); p.static && count < p.least && !s.closed(p); count++ {
			c, _ := r.open(p, &demand{requests: &quantity.Amounts{}, shape: emptyShape, volumes: []*rule{anything}}, &stage{wants: anything, lenient: true})
			if c == nil {
				break
			}
			r.charge(c)
			r.claims = append(r.claims, c)
		}
	}
	return r.claims
}

// emptyShape goes on any node.
var emptyShape = &cluster.Shape{Admitted: &cluster.Admitted{Spec: &corev1.PodSpec{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}}}

// PriceOf is what a node adds to the bill, if that is known.
func (s *Scaler) PriceOf(source *object.Source, node *corev1.Node) (price nodespec.Price, known bool) {
	if s.autopilot {
		return price, false
	}
	return s.Prices.Of(source, node)
}
