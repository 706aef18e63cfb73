package engine

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
)

// wants returns the most memory or ephemeral storage that a container is known to want.
func (c *Container) wants(name corev1.ResourceName) quantity.Bytes {
	inMemory := name == corev1.ResourceMemory
	peak, seen := c.Usage.EphemeralStorage.Peak(), c.Now.Storage
	if inMemory {
		peak, seen = c.Usage.Memory.Peak(), c.Total.PeakMemory
	}
	return max(quantity.Bytes(peak)+c.writes(name), seen)
}

// writes returns the most that a container puts in the volumes that count as memory, or as ephemeral storage.
func (c *Container) writes(name corev1.ResourceName) (sum quantity.Bytes) {
	for _, v := range c.Usage.Volumes {
		if c.Pod.hasEmptyDir(v.Name, name == corev1.ResourceMemory) {
			sum += quantity.Bytes(v.Size.Peak())
		}
	}
	return sum
}

// wants sums the containers that run side by side, and the files that init containers leave.
func (p *Pod) wants(name corev1.ResourceName) quantity.Bytes {
	var together, init quantity.Bytes
	for _, c := range p.Containers {
		if c.Role == Init {
			init, together = max(init, c.wants(name)), together+c.writes(name)
		} else {
			together += c.wants(name)
		}
	}
	return max(together, init)
}

func (p *Pod) hasEmptyDir(name string, inMemory bool) bool {
	return slices.ContainsFunc(p.Storage.EmptyDirs, func(d kubelet.EmptyDir) bool { return d.Name == name && d.InMemory == inMemory })
}

// roundUp returns an amount that someone would write: whole Mi, or M if it is already.
func roundUp(b quantity.Bytes) quantity.Bytes {
	const mi = 1 << 20
	if b%1e6 == 0 {
		return b
	}
	return (b + mi - 1) / mi * mi
}
