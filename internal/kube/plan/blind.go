package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
)

// Blind reports whether the nodes' room is unknown, because some nodes or pods
// could not be listed. Admission still works, but no pod is given a node.
func (p *Plan) Blind() bool { return p.Set.Reading.HidesRoom() }

// placeBlind lets a new pod through as Unknown, unless no node would take it
// even with only the pods that could be listed.
func (p *Plan) placeBlind(pod *cluster.Pod) bool {
	if pod.Stored() {
		return false
	}
	spec := pod.Shape.Spec
	dependsOnPeers := len(cluster.AffinityTerms(spec))+len(spec.TopologySpreadConstraints) > 0
	if p.Set.Reading.Gap("nodes") == nil && pod.Direct == "" && !dependsOnPeers && p.Scheduler.Place(pod, true).Node == nil {
		return false
	}
	p.Cluster.Set(pod, cluster.State{
		Status: cluster.Unknown, Ready: true,
		Message: "admitted; whether a node has room is unknown, because not every node and pod could be listed",
	})
	return true
}

// Unschedulable returns the real scheduler's last word on a pod that it has not placed, or nil.
func Unschedulable(pod *cluster.Pod) *corev1.PodCondition {
	if !pod.Stored() || pod.Input.Status == nil || pod.Input.NodeName != "" {
		return nil
	}
	conditions := pod.Input.Status.Conditions
	if i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled }); i >= 0 {
		return &conditions[i]
	}
	return nil
}

func reportedMessage(pod *cluster.Pod) string {
	if c := Unschedulable(pod); c != nil && c.Message != "" {
		return c.Message
	}
	return "the scheduler has not said why"
}
