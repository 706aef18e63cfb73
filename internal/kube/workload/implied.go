package workload

import (
	"slices"

	"podfit/internal/kube/cluster"
)

// podCopy is one pod of an implied owner, and the pod that stands in its place now.
type podCopy struct{ original, occupant *cluster.Pod }

// imply describes an owner that is not in the input by its pods: it wants as many as it has.
func (w *Workload) imply() {
	if len(w.Pods) == 0 {
		w.copies = []podCopy{}
		return
	}
	live := slices.DeleteFunc(slices.Clone(w.Pods), func(p *cluster.Pod) bool { return !IsLive(p) })
	model := newest(w.Pods)
	if len(live) > 0 {
		model = newest(live)
	}
	w.Replicas, w.Current = len(live), Revision{Template: model.Shape.Written, Siblings: model.Shape.Siblings, Admitted: w.Stored}
	if slices.Contains([]string{Deployment, ReplicaSet, ReplicationController}, w.Kind) {
		return
	}
	w.copies = make([]podCopy, len(live))
	for i, p := range live {
		w.copies[i] = podCopy{p, p}
	}
}

// reconcileCopies replaces each lost pod with a copy.
func (w *Workload) reconcileCopies(c *cluster.Cluster, a Actions) {
	wanted := 0
	for i := range w.copies {
		s := &w.copies[i]
		slot := Slot{Template: s.original.Shape.Written}
		if w.Kind == StatefulSet {
			slot.Name = s.original.Name
		}
		if w.Kind == DaemonSet {
			if slot.Pin = daemonNode(c, s.original); slot.Pin == nil || slot.Pin.Gone {
				continue
			}
		}
		if s.occupant.Status == cluster.Succeeded {
			continue
		}
		if wanted++; !s.occupant.Status.Active() {
			if p := a.Create(w, slot); p != nil {
				cluster.Assign(c, &s.occupant, p)
			}
		}
	}
	cluster.Assign(c, &w.Replicas, wanted)
}
