// Package schedule picks a node for each pending pod, using the filters and
// scores of kube-scheduler's default profile. It considers every node and breaks
// ties by seed, so a run can be repeated. It does no I/O and changes nothing:
// the caller binds the pod, and the scheduler follows the cluster.
//
// docs/architecture.md explains how it avoids looking at every node for every pod.
package schedule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/devices"
	"podfit/internal/kube/volumes"
	"podfit/internal/kubeversion"
)

// Scheduler places pods in one cluster. It is not safe for concurrent use.
type Scheduler struct {
	// Volumes and Devices say what has become of the claims.
	Volumes *volumes.Ledger
	Devices *devices.Ledger

	cluster  *cluster.Cluster
	set      *object.Set
	version  kubeversion.Minor
	seed     uint64
	profiles map[string]*profile

	// index is nil until there is something to place, so that a dump of a healthy cluster costs nothing.
	index   *index
	budgets []*Budget
	view    *view
	// pulled outlives views.
	pulled  imageIndex
	session *session
	// lastFit is the node at which Fits last stopped, and so a likely one for the next pod.
	lastFit int
	// nominated lists, by node, the Pending pods that have been promised room there.
	nominated map[*cluster.Node][]*cluster.Pod
	// priorities counts the placed pods of each priority.
	priorities map[int32]int
}

// Options are the choices that are not in the input.
type Options struct {
	Version kubeversion.Minor
	// Seed orders nodes that tie. With 0 the first in the input wins.
	Seed uint64
	// Quota may be nil.
	Quota devices.Quota
}

// New reads the scheduler's configuration, Services, budgets and volumes from set.
func New(set *object.Set, c *cluster.Cluster, opts Options) (*Scheduler, error) {
	profiles, err := readProfiles(set.Scheduler)
	s := &Scheduler{
		cluster: c, set: set, version: opts.Version, seed: opts.Seed, profiles: profiles,
		nominated: map[*cluster.Node][]*cluster.Pod{}, priorities: map[int32]int{},
	}
	s.Volumes, s.Devices = volumes.New(set, c, s.touchFor), devices.New(set, c, opts.Version, opts.Quota, s.touchFor)
	s.Volumes.Scoring = opts.Version.Has(kubeversion.StorageScores)
	c.Watch(s.follow)
	c.WatchNodes(s.followNode)
	return s, err
}

// Decision is where a pod should go. Node is nil if it must stay Pending.
type Decision struct {
	Node *cluster.Node
	// Victims must leave Node first.
	Victims []*cluster.Pod
}

// Place finds a top-scoring node for a Pending pod. If none has room and preempt
// is set, it looks for pods of lower priority to displace.
func (s *Scheduler) Place(p *cluster.Pod, preempt bool) Decision {
	if d := s.decide(p, preempt); d.Node != nil && s.session.bindFailure(p, d.Node).Message == "" {
		return d
	}
	return Decision{}
}

// decide is Place up to the binding.
func (s *Scheduler) decide(p *cluster.Pod, preempt bool) Decision {
	if s.held(p).Holds() {
		return Decision{}
	}
	ses := s.open(p)
	if ses.class.blocked.Holds() {
		return Decision{}
	}
	n := ses.choose(p)
	if ses.failedOn(p) != nil {
		return Decision{}
	}
	if n != nil || !preempt {
		return Decision{Node: n}
	}
	return ses.preempt(p)
}

// held says why the scheduler does not even try the pod.
func (s *Scheduler) held(p *cluster.Pod) Hold {
	spec := p.Shape.Spec
	if len(spec.SchedulingGates) > 0 {
		return Hold{Gated, "Scheduling is blocked due to non-empty scheduling gates"}
	}
	// With no configuration to say otherwise, a new pod's scheduler is assumed to act like the default one.
	if !s.Handles(spec) && (s.set.Scheduler != nil || p.Stored()) {
		return Hold{NoProfile, "waiting for scheduler " + schedulerName(spec) + ", which has no profile here"}
	}
	if s.Devices.Uses(p.Shape) {
		if hold := s.Devices.HoldOf(p); hold.Message != "" {
			return Hold{NoDeviceClaim, hold.Message}
		}
	}
	return Hold{}
}

// Handles reports whether a profile has the pod's schedulerName.
func (s *Scheduler) Handles(spec *corev1.PodSpec) bool { return s.profiles[schedulerName(spec)] != nil }

// WaitsOnPeers reports whether placing some other pod could make room for this
// one, as it can with required affinity or a hard spread constraint.
func (s *Scheduler) WaitsOnPeers(p *cluster.Pod) bool {
	s.start()
	class := s.classOf(s.index.memberOf(p))
	return len(class.affinity) > 0 || len(class.hardSpread) > 0
}

// start builds the index from the pods so far.
func (s *Scheduler) start() {
	if s.index != nil {
		return
	}
	s.index = newIndex(s.set, s.Volumes)
	s.budgets = readBudgets(s.set, s.index)
	for _, p := range s.cluster.Pods {
		s.follow(p, cluster.State{})
	}
	for _, b := range s.budgets {
		b.healthyAtStart = b.Healthy
	}
}

// follow keeps the counters in step with a pod.
func (s *Scheduler) follow(p *cluster.Pod, before cluster.State) {
	if s.index == nil {
		return
	}
	if from, to := nomination(&before), nomination(&p.State); from != to {
		if from != nil {
			if s.nominated[from] = slices.DeleteFunc(s.nominated[from], func(q *cluster.Pod) bool { return q == p }); len(s.nominated[from]) == 0 {
				delete(s.nominated, from)
			}
			s.touch(from)
		}
		if to != nil {
			s.nominated[to] = append(s.nominated[to], p)
			s.touch(to)
		}
	}
	from, to := before.Host(), p.Host()
	if from == to && (to == nil || before.Terminating == p.Terminating && before.Ready == p.Ready && before.Started.Equal(p.Started)) {
		return
	}
	m := s.index.memberOf(p)
	if from != nil {
		m.count(&before, -1)
		if s.priorities[p.Shape.Priority]--; s.priorities[p.Shape.Priority] == 0 {
			delete(s.priorities, p.Shape.Priority)
		}
		s.touch(from)
	}
	if to != nil {
		m.count(&p.State, +1)
		s.priorities[p.Shape.Priority]++
		s.touch(to)
	}
	m.track(p, from != nil, to != nil)
}

// followNode keeps the view when a node only leaves or comes back, as each does in turn when outages are tried.
func (s *Scheduler) followNode(n *cluster.Node, before cluster.NodeState) {
	v := s.view
	if v == nil || v.epoch != s.cluster.Epoch-1 || n.Gone == before.Gone || n.Cordoned != before.Cordoned || !slices.Equal(n.Taints, before.Taints) {
		return
	}
	s.session.close()
	s.session, v.epoch = nil, s.cluster.Epoch
	v.notePresence(n)
	s.touch(n)
}

func nomination(s *cluster.State) *cluster.Node {
	if s.Status == cluster.Pending {
		return s.Nominated
	}
	return nil
}

// touch notes that a node's pods changed.
func (s *Scheduler) touch(n *cluster.Node) {
	if s.view != nil && s.view.epoch == s.cluster.Epoch {
		s.view.log.add(n.Index)
		s.view.noteLoad(n)
	} else {
		s.session.abandon()
		s.view, s.session = nil, nil
	}
}
