// Package plan is the control loop. It sets admission, the controllers, the scheduler
// and the kubelets' admission to work in a fixed order until nothing more can change.
// It has no clock. Under Settle a pod that is placed is Ready at once, and one that
// is deleted is gone; under Run a Driver decides how long such things take.
package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
	"podfit/internal/kube/autoscale"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/schedule"
	"podfit/internal/kube/workload"
	"podfit/internal/kubeversion"
)

// Options are the choices that are not in the input.
type Options struct {
	// Seed orders nodes that tie.
	Seed uint64
	// Version is 0 to follow the cluster or its nodes.
	Version kubeversion.Minor
	// Scale overrides replica counts.
	Scale map[diag.Ref]int
	// CronJobsRun counts a run of each of a cluster's CronJobs, also of one that has no pod now.
	CronJobsRun bool
	// FixedNodes turns the node autoscalers off, for a question about a certain number of nodes.
	FixedNodes bool
	// Progress, if not nil, is called now and then with the number of pods created and expected.
	Progress func(done, total int)
}

// Plan is a cluster and the control plane that acts on it. Every part follows
// Cluster's checkpoints. One Plan is not safe for concurrent use, but many can share a Set.
type Plan struct {
	Set       *object.Set
	Options   Options
	Version   kubeversion.Minor
	Kubelet   kubelet.Config
	Cluster   *cluster.Cluster
	Admission *admit.Server
	Scheduler *schedule.Scheduler
	Workloads *workload.Registry
	Scaler    *autoscale.Scaler
	// NoPreemption keeps Settle from displacing pods.
	NoPreemption bool
	// NoMessages spares Settle the look at every node that says why a pod is Pending.
	NoMessages bool

	names  names
	shapes map[shapeKey]admitted
	// usual has, by a workload's Index, the first shape of its existing pods and of its new ones. shapes has the rest.
	usual   [][2]keyedShape
	queue   queue
	release release
	// stalled has the pods that wait on their nodes.
	stalled map[*cluster.Pod]bool
	// traced is how the scheduler saw the nodes when it placed the pod whose Seq is trace.
	trace  int
	traced []schedule.Assessment
}

// Build plans the input.
func Build(set *object.Set, opts Options) (*Plan, error) {
	p, err := New(set, opts)
	if err != nil {
		return nil, err
	}
	p.Settle()
	return p, nil
}

// New loads the nodes, the policies and the existing pods. It creates and schedules nothing.
func New(set *object.Set, opts Options) (*Plan, error) { return newAfter(nil, set, opts) }

// Check finds what is wrong with the nodes and the configurations. It costs nothing for each pod.
func Check(set *object.Set) error {
	_, err := New(&object.Set{Nodes: set.Nodes, Kubelet: set.Kubelet, Scheduler: set.Scheduler}, Options{})
	return err
}

// Rebuild plans the same input on other nodes, without admitting its pods
// again. The two plans must not be used at the same time.
func (p *Plan) Rebuild(nodes []object.Item[corev1.Node]) (*Plan, error) {
	set := *p.Set
	set.Nodes = nodes
	return p.Beside(&set, p.Options)
}

// Extend takes the same input with more nodes at its end, each like one that the plan has. Settle then acts on them.
func (p *Plan) Extend(set *object.Set) {
	for _, item := range set.Nodes[len(p.Set.Nodes):] {
		p.Cluster.AddNode(item.Source, p.completeNode(item))
	}
	cluster.Assign(p.Cluster, &p.Set, set)
}

func newAfter(earlier *Plan, set *object.Set, opts Options) (*Plan, error) {
	p := &Plan{
		Set: set, Options: opts, Version: cmp.Or(opts.Version, set.Release.Nearest()), Cluster: &cluster.Cluster{},
		Workloads: workload.Read(set), shapes: map[shapeKey]admitted{}, stalled: map[*cluster.Pod]bool{},
	}
	p.usual = make([][2]keyedShape, len(p.Workloads.All))
	var kubeletErr, scheduleErr error
	p.Kubelet, kubeletErr = kubelet.ConfigOf(set.Kubelet)
	p.Kubelet = p.Kubelet.In(p.Version)
	p.Workloads.In(p.Version)
	p.Admission = admit.New(set, p.Version, p.Cluster)
	p.Scheduler, scheduleErr = schedule.New(set, p.Cluster, schedule.Options{Version: p.Version, Seed: opts.Seed, Quota: p.Admission})
	var checked []*cluster.Node
	if earlier != nil {
		checked = earlier.Cluster.Nodes
	}
	if err := p.addNodes(checked).With(kubeletErr).With(scheduleErr).Err(); err != nil {
		return nil, err
	}
	if earlier != nil && earlier.Version == p.Version {
		p.Admission.Reuse(earlier.Admission)
		p.Cluster.Pods = make([]*cluster.Pod, 0, len(earlier.Cluster.Pods))
		// Sizing the lists ahead spares each several rounds of growth.
		for _, n := range p.Cluster.Nodes {
			n.Pods = make([]*cluster.Pod, 0, min(len(earlier.Cluster.Pods)*3/2/len(p.Cluster.Nodes)+1, 128))
		}
	}
	p.queue.init(p)
	p.Cluster.Watch(p.followStalls)
	p.addExistingPods()
	p.Scheduler.Devices.Loaded()
	p.release.begin(p.Workloads.All)
	if err := p.Workloads.Prepare(p.Cluster, opts.Scale, opts.CronJobsRun); err != nil {
		return nil, err
	}
	p.Scaler = p.newScaler()
	p.evictUntolerating()
	for _, w := range p.Workloads.All {
		w.CreateSet = p.Admission.CreateReplicaSet
		p.Wake(w)
	}
	return p, nil
}

// Checkpoint is the cluster's, for a caller that settles again and again. Its undo
// also spares the controllers a second look at the pods that it has put back.
func (p *Plan) Checkpoint() (undo func()) {
	dirty, undoCluster := slices.Clone(p.queue.dirty.all()), p.Cluster.Checkpoint()
	return func() {
		undoCluster()
		p.queue.dirty.reset(dirty)
	}
}

// Scale sets a workload's replica count. Settle then acts on it.
func (p *Plan) Scale(w *workload.Workload, replicas int) {
	cluster.Assign(p.Cluster, &w.Replicas, replicas)
	p.Wake(w)
}

// Restart begins a rollout of a workload's unchanged template. Settle then acts on it.
func (p *Plan) Restart(w *workload.Workload) {
	w.Restart(p.Cluster)
	p.Wake(w)
}

// WorkloadOf returns a pod's owner, or nil for a bare pod.
func (p *Plan) WorkloadOf(pod *cluster.Pod) *workload.Workload {
	if pod.Owner == nil {
		return nil
	}
	return p.Workloads.Of(pod.Owner)
}

// Failed reports whether some pod is Pending, Rejected or Unknown, or does not start on its node.
func (p *Plan) Failed() bool {
	return slices.ContainsFunc(p.Cluster.Pods, func(pod *cluster.Pod) bool { return pod.Fails() })
}
