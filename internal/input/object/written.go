package object

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
)

// HoldsCluster reports whether the input has a cluster in it: a live one, a snapshot, or a dump with its pods.
func (s *Set) HoldsCluster() bool {
	return s.Reading != nil || slices.ContainsFunc(s.Pods, func(p *Pod) bool { return p.FromCluster || p.Replaces != nil })
}

// Written names the objects that did not come from a cluster, and so would be
// applied to it. Configurations, Usage and metrics only describe a cluster.
func (s *Set) Written() map[diag.Ref]bool {
	refs := map[diag.Ref]bool{}
	for _, p := range s.Pods {
		if !p.FromCluster {
			refs[p.Ref] = true
		}
	}
	noteWritten(refs, s.Nodes)
	noteWritten(refs, s.Deployments)
	noteWritten(refs, s.ReplicaSets)
	noteWritten(refs, s.ReplicationControllers)
	noteWritten(refs, s.StatefulSets)
	noteWritten(refs, s.DaemonSets)
	noteWritten(refs, s.Jobs)
	noteWritten(refs, s.CronJobs)
	noteWritten(refs, s.Namespaces)
	noteWritten(refs, s.LimitRanges)
	noteWritten(refs, s.Quotas)
	noteWritten(refs, s.PriorityClasses)
	noteWritten(refs, s.RuntimeClasses)
	noteWritten(refs, s.Services)
	noteWritten(refs, s.Budgets)
	noteWritten(refs, s.Autoscalers)
	noteWritten(refs, s.Claims)
	noteWritten(refs, s.Volumes)
	noteWritten(refs, s.StorageClasses)
	return refs
}

func noteWritten[T any](refs map[diag.Ref]bool, items []Item[T]) {
	for i := range items {
		if !items[i].FromCluster {
			refs[items[i].Ref] = true
		}
	}
}

// Lacks reports whether a namespace is known not to exist, and no file puts anything in it.
func (s *Set) Lacks(namespace string) bool {
	if !s.Whole("Namespace") || len(s.Namespaces) == 0 ||
		slices.ContainsFunc(s.Namespaces, func(n Item[corev1.Namespace]) bool { return n.Ref.Name == namespace }) {
		return false
	}
	for ref := range s.Written() {
		if ref.Namespace == namespace {
			return false
		}
	}
	return true
}
