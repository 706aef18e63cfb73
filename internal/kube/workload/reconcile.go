package workload

import (
	"cmp"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Actions is how a controller acts on the cluster. An action may take effect at
// once, as in a plan, or over time; Reconcile goes as far as it can either way.
type Actions interface {
	// Create makes one of the workload's pods, or returns nil if it is refused.
	Create(w *Workload, slot Slot) *cluster.Pod
	// Delete removes a pod, or marks it Terminating.
	Delete(p *cluster.Pod)
}

// Slot says which pod to create. The zero value is one more replica.
type Slot struct {
	// Name is the pod's name. Without one, it gets Prefix, or the workload's name, and a number.
	Name, Prefix string
	// Revision is nil for the current one. Template overrides the revision's.
	Revision *Revision
	Template *object.Template
	Pin      *cluster.Node
}

// Reconcile creates and deletes pods to match the spec, and rolls a changed
// template out. Call it again whenever one of the workload's pods changes. For a
// Job or CronJob it only tops up one run to Replicas.
func (w *Workload) Reconcile(c *cluster.Cluster, a Actions) {
	switch {
	case !w.Exists():
	case w.Outcome == object.Pruned:
		w.reconcileReplicas(a) // it wants none, and the garbage collector takes them all at once
	case w.copies != nil:
		w.reconcileCopies(c, a)
	case w.Kind == DaemonSet:
		w.reconcileDaemons(c, a)
	case w.Kind == StatefulSet:
		w.reconcileOrdinals(a)
	case w.Job != nil:
		w.reconcileJob(a)
	case w.sets != nil:
		w.reconcileDeployment(c, a)
	default:
		w.reconcileReplicas(a)
	}
}

// IsLive reports whether a pod counts as one of its owner's replicas.
func IsLive(p *cluster.Pod) bool { return p.Status.Active() && !p.Terminating && !p.Unmade }

func isReady(p *cluster.Pod) bool { return p.Ready && IsLive(p) }

// RevisionFor returns the revision that a slot's pod is made from.
func (w *Workload) RevisionFor(slot Slot) *Revision { return cmp.Or(slot.Revision, &w.Current) }
