package workload

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"podfit/internal/object"
)

// Reapplies reports whether a file's pod is the one that the cluster already has, so that applying it changes nothing.
func Reapplies(p *object.Pod) bool {
	if p.Replaces == nil {
		return false
	}
	has, wants := p.Replaces.Template.Spec, p.Template.Spec
	return madeFrom(has, wants) && (p.NodeName == "" || p.NodeName == p.Replaces.NodeName) &&
		(wants.PriorityClassName == "" || wants.PriorityClassName == has.PriorityClassName) &&
		equality.Semantic.DeepDerivative(wants.NodeSelector, has.NodeSelector) &&
		equality.Semantic.DeepDerivative(wants.Affinity, has.Affinity) &&
		equality.Semantic.DeepDerivative(wants.Resources, has.Resources)
}

// runsAsReported reports whether a CronJob is as its cluster has it, and the
// cluster's pods are known. Whether a run is in progress then need not be assumed.
func (r *Registry) runsAsReported(w *Workload) bool {
	return w.Cron != nil && w.previous != nil && r.holdsCluster &&
		(w.FromCluster || object.Fingerprint(w.template) == object.Fingerprint(w.previous))
}
