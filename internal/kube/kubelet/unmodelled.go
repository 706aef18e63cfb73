package kubelet

import kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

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
	note(in.TopologyManagerPolicy == kubeletv1beta1.RestrictedTopologyManagerPolicy ||
		in.TopologyManagerPolicy == kubeletv1beta1.SingleNumaNodeTopologyManagerPolicy, "topologyManagerPolicy", numa)
	return gaps
}
