package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
)

// evictUntolerating ends the pods that a NoExecute taint from a file drives off their node, at once or in time.
// Upstream: the taint-eviction controller.
func (p *Plan) evictUntolerating() {
	for _, n := range p.Cluster.Nodes {
		for _, taint := range p.Set.NewTaints[n.Name] {
			if taint.Effect != corev1.TaintEffectNoExecute {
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
