package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// keepUnwritten leaves a node what a file does not mention. Its kubelet and others set those, and an apply keeps them.
func keepUnwritten(node, before *corev1.Node) {
	node.Labels = labels.Merge(before.Labels, node.Labels)
	if node.Spec.Taints == nil {
		node.Spec.Taints = before.Spec.Taints
	}
	node.Spec.Unschedulable = node.Spec.Unschedulable || before.Spec.Unschedulable
}

// evictUntolerating ends the pods that a NoExecute taint from a file drives off their node, at once or in time.
func (p *Plan) evictUntolerating() {
	for i, item := range p.Set.Nodes {
		if item.Replaces == nil {
			continue
		}
		n := p.Cluster.Nodes[i]
		for _, taint := range n.Taints {
			if taint.Effect != corev1.TaintEffectNoExecute || slices.ContainsFunc(item.Replaces.Obj.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
				continue
			}
			for _, pod := range slices.Clone(n.Pods) {
				lasting := slices.DeleteFunc(slices.Clone(pod.Shape.Spec.Tolerations), func(t corev1.Toleration) bool { return t.TolerationSeconds != nil })
				if !cluster.Tolerates(lasting, &taint) && !pod.Input.Static() {
					message := fmt.Sprintf("Marking for deletion Pod %s: it does not tolerate the taint %s", pod.Key(), taint.ToString())
					p.Cluster.Set(pod, cluster.State{Status: cluster.Failed, Node: n, Message: message})
				}
			}
		}
	}
}

// recreations mentions the changes that `kubectl apply` refuses, and that the plan makes by deleting the object first.
func (c *caveats) recreations() {
	note := func(source object.Source, field string) {
		if source.Hook == object.NoHook {
			c.add(Assumed, diag.Warning, source, field, "delete it before applying, or give it a new name",
				"the cluster has it with another %s, which kubectl apply cannot change; assumed to be deleted and created anew", field)
		}
	}
	for _, w := range c.Workloads.All {
		if w.Recreated {
			note(w.Source, "spec")
		}
	}
	for _, in := range c.Set.Pods {
		if in.Replaces != nil && !workload.Reapplies(in) {
			note(in.Source, "spec")
		}
	}
	for _, item := range c.Set.PriorityClasses {
		if item.Replaces != nil && item.Replaces.Obj.Value != item.Obj.Value {
			note(item.Source, "value")
		}
	}
}
