package cluster

import (
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// Status is what has become of a pod.
type Status uint8

// The statuses. Running and Evicted occur only over time, in simulate and run.
const (
	Absent Status = iota // not created yet, or deleted; never listed
	Pending
	Scheduled
	Running
	Rejected
	Preempted
	Evicted
	Succeeded
	Failed
	Unknown // admitted, in a cluster whose nodes or pods could not all be listed
)

func (s Status) String() string {
	return [...]string{"Absent", "Pending", "Scheduled", "Running", "Rejected", "Preempted", "Evicted", "Succeeded", "Failed", "Unknown"}[s]
}

// Active reports whether the pod exists and has not ended, and so counts against quota.
func (s Status) Active() bool { return s == Pending || s == Unknown || s.Placed() }

// Stuck reports whether the pod is wanted and has found no place.
func (s Status) Stuck() bool { return s == Pending || s == Rejected }

// Fails reports whether a plan cannot say that the pod runs, although it should.
func (s Status) Fails() bool { return s.Stuck() || s == Unknown }

// Placed reports whether the pod holds its requests on a node.
func (s Status) Placed() bool { return s == Scheduled || s == Running }

// Pod is one pod. Change its State only through Cluster.Set.
type Pod struct {
	Name  string
	Shape *Shape
	// Owner is the top owner, or nil for a bare pod.
	Owner *Owner
	// Input is nil for a pod that one of podfit's controllers made.
	Input *object.Pod
	// Pin is the only node that a DaemonSet's pod may use.
	Pin *Node
	// Direct is the nodeName of a pod that skips the scheduler.
	Direct string
	// Revision tells which of its owner's templates the pod was made from.
	Revision string
	// Unmade marks a stand-in for a pod that its controller could not create, or not yet.
	Unmade bool
	// Seq is the order of creation.
	Seq int
	State
}

// State is the part of a pod that changes.
type State struct {
	Status Status
	// Ready pods count as available to controllers and disruption budgets.
	Ready bool
	// Terminating pods hold their requests but no longer count as replicas.
	Terminating bool
	// Stalled pods have a node and do not start there, for want of a volume or a device. Message says which.
	Stalled bool
	// Node stays set after the pod has ended.
	Node      *Node
	Nominated *Node
	// Started is zero in a plan for a pod that podfit placed, which counts as the youngest.
	Started time.Time
	// Message is in Kubernetes' own wording.
	Message     string
	Refusal     *diag.Refusal // set for a Rejected pod
	Preempted   []*Pod
	PreemptedBy *Pod
}

// Key returns NAMESPACE/NAME.
func (p *Pod) Key() string { return p.Shape.Namespace + "/" + p.Name }

// NodeName is empty for a pod that was never bound. An existing pod's node may be missing from the input.
func (p *Pod) NodeName() string {
	switch {
	case p.Node != nil:
		return p.Node.Name
	case p.Status.Stuck():
		return ""
	}
	return p.Direct
}

// Top names the pod's top owner, or the pod itself if it is bare.
func (p *Pod) Top() diag.Ref {
	if p.Owner != nil {
		return p.Owner.Ref
	}
	return diag.Ref{Kind: "Pod", Namespace: p.Shape.Namespace, Name: p.Name}
}

// Source returns the object to edit in order to change the pod, and the path of the pod spec in it.
func (p *Pod) Source() (source object.Source, specPath string) {
	switch {
	case p.Owner != nil && p.Owner.SpecPath != "":
		return p.Owner.Source, p.Owner.SpecPath
	case p.Input != nil:
		return p.Input.Source, "spec"
	}
	return p.Owner.Source, "spec" // the owner is not in the input, so this points at one of its pods
}

// Owner is a workload, as far as its pods need to know it.
type Owner struct {
	object.Source
	// SpecPath is where the object keeps its pod spec, such as "spec.template.spec".
	// It is empty for an owner that is known only from its pods' references.
	SpecPath string
	// Replicas is how many pods the owner wants. Change it through Assign.
	Replicas int
	// Pods has the owner's pods of every status, oldest first.
	Pods []*Pod
	// Index numbers the owners of one plan from 0.
	Index int
}

// Stored reports whether the pod is one that the cluster had, and so is taken as it is.
func (p *Pod) Stored() bool { return p.Input != nil && p.Input.Stored }

// Fails reports whether a plan cannot say that the pod runs, although it should.
func (p *Pod) Fails() bool { return p.Status.Fails() || p.Stalls() }

// Stalls reports whether the pod is wanted, has a node, and does not start there.
func (s *State) Stalls() bool { return s.Stalled && s.Status.Placed() && !s.Terminating }

// Stuck reports whether the pod is wanted, and has found no place or does not start there.
func (p *Pod) Stuck() bool { return p.Status.Stuck() || p.Stalls() }

// BelongsToNode reports whether the pod is a DaemonSet's or a static one, which nobody misses once its node is gone.
func (p *Pod) BelongsToNode() bool {
	if p.Owner != nil {
		return p.Pin != nil || p.Owner.Ref.Kind == "DaemonSet"
	}
	return p.Input != nil && p.Input.Static()
}
