package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// Gap is a setting that podfit leaves out, and what it does on a real node.
type Gap struct{ Field, Effect string }

// Unmodelled lists the settings in use that can change what becomes of a pod.
func Unmodelled(in *kubeletv1beta1.KubeletConfiguration) (gaps []Gap) {
	note := func(on bool, field, effect string) {
		if on {
			gaps = append(gaps, Gap{field, effect})
		}
	}
	const numa = "the kubelet may reject a pod that fits no NUMA node"
	note(in.MemorySwap.SwapBehavior == "LimitedSwap", "memorySwap.swapBehavior", "a Burstable container may swap where podfit has it OOM-killed")
	note(in.FeatureGates["MemoryQoS"], "featureGates.MemoryQoS", "a container is slowed down before it reaches its memory limit")
	note(in.MemoryManagerPolicy == kubeletv1beta1.StaticMemoryManagerPolicy, "memoryManagerPolicy", numa)
	note(insistsOnNUMA(in), "topologyManagerPolicy", numa)
	return gaps
}

func insistsOnNUMA(in *kubeletv1beta1.KubeletConfiguration) bool {
	return in.TopologyManagerPolicy == kubeletv1beta1.RestrictedTopologyManagerPolicy ||
		in.TopologyManagerPolicy == kubeletv1beta1.SingleNumaNodeTopologyManagerPolicy
}

// Aligns reports whether the kubelet rejects a pod for which it cannot find CPUs, memory or devices on few enough NUMA nodes.
// Upstream: the GetTopologyHints of the CPU, memory and device managers.
func (c Config) Aligns(in *kubeletv1beta1.KubeletConfiguration, s *cluster.Shape) bool {
	if in.MemoryManagerPolicy == kubeletv1beta1.StaticMemoryManagerPolicy && s.QOS == corev1.PodQOSGuaranteed {
		return true
	}
	return insistsOnNUMA(in) && (slices.ContainsFunc(s.Load.Requests.Other, func(o quantity.Named) bool { return IsDevice(o.Name) }) ||
		slices.ContainsFunc(object.Containers(s.Spec), func(container *corev1.Container) bool { return c.ExclusiveCPUs(s, container) > 0 }))
}
