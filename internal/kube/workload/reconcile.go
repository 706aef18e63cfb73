package workload

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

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
	// Template overrides the current revision's.
	Template *object.Template
	Pin      *cluster.Node
}

// Reconcile creates and deletes pods to match the spec, and rolls a changed
// template out. Call it again whenever one of the workload's pods changes. For a
// Job or CronJob it only tops up one run to Replicas.
func (w *Workload) Reconcile(c *cluster.Cluster, a Actions) {
	switch {
	case !w.Exists():
	case w.seats != nil:
		w.reconcileSeats(c, a)
	case w.Ref.Kind == DaemonSet:
		w.reconcileDaemons(c, a)
	case w.Ref.Kind == StatefulSet:
		w.reconcileOrdinals(a)
	case w.Job != nil:
		fresh, _ := w.live()
		w.grow(a, fresh, w.Replicas)
	default:
		w.reconcileReplicas(a)
	}
}

// IsLive reports whether a pod counts as one of its owner's replicas.
func IsLive(p *cluster.Pod) bool { return p.Status.Active() && !p.Terminating && !p.Unmade }

func isReady(p *cluster.Pod) bool { return p.Ready && IsLive(p) }

// live splits the replicas into those of the current revision and the rest.
func (w *Workload) live() (fresh, old []*cluster.Pod) {
	for _, p := range w.Pods {
		switch {
		case !IsLive(p):
		case p.Revision == w.Current.Name:
			fresh = append(fresh, p)
		default:
			old = append(old, p)
		}
	}
	return fresh, old
}

// grow adds pods until there are want of them or one is refused.
func (w *Workload) grow(a Actions, pods []*cluster.Pod, want int) []*cluster.Pod {
	for len(pods) < want {
		p := a.Create(w, Slot{})
		if p == nil {
			break
		}
		pods = append(pods, p)
	}
	return pods
}

func (w *Workload) reconcileReplicas(a Actions) {
	fresh, old := w.live()
	if w.Strategy.Hold {
		fresh, old = append(fresh, old...), nil
	}
	if surplus := len(fresh) - w.Replicas; surplus > 0 {
		sortForDeletion(fresh)
		for _, p := range fresh[:surplus] {
			a.Delete(p)
		}
		fresh = fresh[surplus:]
	}
	if !w.Strategy.Recreate {
		w.roll(a, fresh, old)
		return
	}
	for _, p := range old {
		a.Delete(p)
	}
	if w.Strategy.Hold || !slices.ContainsFunc(w.Pods, func(p *cluster.Pod) bool { return p.Status.Active() && p.Revision != w.Current.Name }) {
		w.grow(a, fresh, w.Replicas)
	}
}

// roll adds new pods within the surge, and stops old ones while enough stay available.
func (w *Workload) roll(a Actions, fresh, old []*cluster.Pod) {
	surge, unavailable := w.Bounds()
	sortForDeletion(old) // those that are not ready come first, and cost no availability
	ready := count(fresh, isReady)
	for {
		had := len(fresh)
		fresh = w.grow(a, fresh, min(w.Replicas, w.Replicas+surge-len(old)))
		ready += count(fresh[had:], isReady)
		spare := min(len(old)+ready-(w.Replicas-unavailable), len(old))
		if spare <= 0 {
			return
		}
		for _, p := range old[:spare] {
			if IsLive(p) { // a new pod may have preempted it
				a.Delete(p)
			}
		}
		old = old[spare:]
	}
}

// sortForDeletion puts first the pods that a ReplicaSet gives up first.
func sortForDeletion(pods []*cluster.Pod) {
	siblings := map[*cluster.Node]int{}
	for _, p := range pods {
		siblings[p.Node]++
	}
	progress := func(p *cluster.Pod) int {
		switch {
		case p.Ready:
			return 2
		case p.Status.Placed():
			return 1
		}
		return 0
	}
	cost := func(p *cluster.Pod) int {
		text, ok := p.Shape.Written.Annotations[corev1.PodDeletionCost]
		if !ok {
			return 0
		}
		n, _ := strconv.Atoi(text)
		return n
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		order := cmp.Or(progress(a)-progress(b), cmp.Compare(cost(a), cost(b)), siblings[b.Node]-siblings[a.Node])
		if order == 0 && a.Input != nil && b.Input != nil {
			order = b.Input.Created.Compare(a.Input.Created)
		}
		return cmp.Or(order, b.Seq-a.Seq)
	})
}
