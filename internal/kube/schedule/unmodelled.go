package schedule

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"podfit/internal/kube/cluster"
)

// Unmodelled lists the parts of the scheduler's configuration that podfit leaves out.
func (s *Scheduler) Unmodelled() []string {
	parts := map[string]bool{}
	if s.set.Scheduler != nil && len(s.set.Scheduler.Obj.Extenders) > 0 {
		parts["extenders"] = true
	}
	for _, p := range s.profiles {
		ps := &p.plugins
		for _, e := range slices.Concat(ps.MultiPoint.Enabled, ps.QueueSort.Enabled, ps.PreFilter.Enabled, ps.Filter.Enabled,
			ps.PostFilter.Enabled, ps.Score.Enabled, ps.Permit.Enabled) {
			if !knownPlugin(e.Name) {
				parts["plugin "+e.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(parts))
}

// Outsider names an extender or a plugin that podfit does not know, and that can keep a pod from running. It is empty if there is none.
// Upstream: HTTPExtender.IsInterested.
func (s *Scheduler) Outsider(shape *cluster.Shape) string {
	p := s.profiles[schedulerName(shape.Spec)]
	if p == nil || s.set.Scheduler == nil {
		return ""
	}
	for _, e := range s.set.Scheduler.Obj.Extenders {
		asked := slices.ContainsFunc(e.ManagedResources, func(r schedulerv1.ExtenderManagedResource) bool {
			return shape.Load.Requests.Get(corev1.ResourceName(r.Name)) > 0
		})
		if e.FilterVerb+e.BindVerb+e.PreemptVerb != "" && (asked || len(e.ManagedResources) == 0) {
			return "an extender"
		}
	}
	ps := &p.plugins
	for _, e := range slices.Concat(ps.MultiPoint.Enabled, ps.PreEnqueue.Enabled, ps.PreFilter.Enabled, ps.Filter.Enabled, ps.Reserve.Enabled, ps.Permit.Enabled) {
		if !knownPlugin(e.Name) {
			return "plugin " + e.Name
		}
	}
	return ""
}

func knownPlugin(name string) bool {
	return slices.Contains(pluginNames[:], name) || slices.Contains(unscoredPlugins, name)
}
