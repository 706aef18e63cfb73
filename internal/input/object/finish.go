package object

import (
	"cmp"
	"maps"
	"slices"

	"podfit/internal/diag"
)

// Set returns what was added, or diag.Errors. The Builder may be added to
// afterwards; that does not change a Set already returned.
func (b *Builder) Set() (*Set, error) {
	if err := b.errs.Err(); err != nil {
		return nil, err
	}
	s := b.set.view(false)
	if s.Reading != nil {
		s.Pods, s.Jobs = skipIdleHooks(s.Pods, s.Skipped), valuesOf(skipIdleHooks(pointersTo(s.Jobs), s.Skipped))
	}
	s.Findings = slices.Concat(s.Findings, b.uncountedPods())
	return s, nil
}

// ClusterOnly returns the set as it was without the files' changes: the objects
// that have a uid, replaced ones included. Configurations, Usage and metrics
// describe a cluster and change nothing in it, so they stay.
func (s *Set) ClusterOnly() *Set {
	c := s.view(true)
	c.Findings = nil // they are about reading the files
	return c
}

// view copies the set with each kind in input order.
func (s *Set) view(clusterOnly bool) *Set {
	return &Set{
		Nodes:                  viewItems(s.Nodes, clusterOnly),
		Pods:                   viewVersions(s.Pods, clusterOnly),
		Deployments:            viewItems(s.Deployments, clusterOnly),
		ReplicaSets:            viewItems(s.ReplicaSets, clusterOnly),
		ReplicationControllers: viewItems(s.ReplicationControllers, clusterOnly),
		StatefulSets:           viewItems(s.StatefulSets, clusterOnly),
		DaemonSets:             viewItems(s.DaemonSets, clusterOnly),
		Jobs:                   viewItems(s.Jobs, clusterOnly),
		CronJobs:               viewItems(s.CronJobs, clusterOnly),
		Namespaces:             viewItems(s.Namespaces, clusterOnly),
		LimitRanges:            viewItems(s.LimitRanges, clusterOnly),
		Quotas:                 viewItems(s.Quotas, clusterOnly),
		PriorityClasses:        viewItems(s.PriorityClasses, clusterOnly),
		RuntimeClasses:         viewItems(s.RuntimeClasses, clusterOnly),
		Services:               viewItems(s.Services, clusterOnly),
		Budgets:                viewItems(s.Budgets, clusterOnly),
		Autoscalers:            viewItems(s.Autoscalers, clusterOnly),
		Claims:                 viewItems(s.Claims, clusterOnly),
		Volumes:                viewItems(s.Volumes, clusterOnly),
		StorageClasses:         viewItems(s.StorageClasses, clusterOnly),
		ConfigMaps:             viewItems(s.ConfigMaps, clusterOnly),
		Secrets:                viewItems(s.Secrets, clusterOnly),
		Usages:                 viewItems(s.Usages, false),
		PodMetrics:             viewItems(s.PodMetrics, false),
		NodeMetrics:            viewItems(s.NodeMetrics, false),
		Reading:                s.Reading,
		Kubelet:                s.Kubelet,
		Scheduler:              s.Scheduler,
		Skipped:                maps.Clone(s.Skipped),
		Findings:               s.Findings,
	}
}

func viewItems[T any](items []Item[T], clusterOnly bool) []Item[T] {
	return valuesOf(viewVersions(pointersTo(items), clusterOnly))
}

func pointersTo[T any](values []T) []*T {
	pointers := make([]*T, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}

func valuesOf[T any](pointers []*T) []T {
	values := slices.Grow([]T(nil), len(pointers))
	for _, p := range pointers {
		values = append(values, *p)
	}
	return values
}

func viewVersions[V interface {
	comparable
	version[V]
}](all []V, clusterOnly bool) []V {
	var none V
	kept := slices.Grow([]V(nil), len(all))
	for _, v := range all {
		if clusterOnly && !v.source().FromCluster {
			v = *v.replaces()
		}
		if v != none {
			kept = append(kept, v)
		}
	}
	slices.SortFunc(kept, func(a, b V) int { return cmp.Compare(a.source().Order, b.source().Order) })
	return kept
}

// uncountedPods reports the custom resources whose pods are not in the input.
// A dump that holds the pods of a namespace holds those of its operators too.
func (b *Builder) uncountedPods() []diag.Finding {
	if len(b.podMakers) == 0 {
		return nil
	}
	dumped := map[string]bool{}
	for _, p := range b.set.Pods {
		if p.FromCluster || p.Replaces != nil {
			dumped[p.Ref.Namespace], dumped[""] = true, true
		}
	}
	var findings []diag.Finding
	fix := "add a Deployment or StatefulSet with the same replicas and requests"
	if b.set.Reading == nil {
		fix += ", or read the running pods with --live"
	}
	for _, src := range b.podMakers {
		if src.FromCluster && dumped[src.Ref.Namespace] {
			continue
		}
		findings = append(findings, diag.Finding{
			ID: "not-modelled", Severity: diag.Warning, Object: src.Ref, Pos: src.Pos,
			Message: "the pods of this " + src.Ref.Kind + " are not counted: an operator makes them, and podfit does not model it",
			Fix:     fix,
		})
	}
	return findings
}
