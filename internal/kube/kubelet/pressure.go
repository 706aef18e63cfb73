package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
)

// Pressure is a node condition that keeps new pods away.
type Pressure string

// The conditions.
const (
	MemoryPressure Pressure = "MemoryPressure"
	DiskPressure   Pressure = "DiskPressure"
	PIDPressure    Pressure = "PIDPressure"
)

// Taint returns the taint that a node gets while it has the condition.
func (p Pressure) Taint() corev1.Taint {
	key := corev1.TaintNodeMemoryPressure
	switch p {
	case DiskPressure:
		key = corev1.TaintNodeDiskPressure
	case PIDPressure:
		key = corev1.TaintNodePIDPressure
	}
	return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
}

// On reports whether the node has the condition.
func (p Pressure) On(n *cluster.Node) bool {
	key := p.Taint().Key
	return slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.Key == key })
}
