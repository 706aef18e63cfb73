package object

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// Containers returns a pod's init containers and then its regular ones.
func Containers(spec *corev1.PodSpec) []*corev1.Container {
	all := make([]*corev1.Container, 0, len(spec.InitContainers)+len(spec.Containers))
	for i := range spec.InitContainers {
		all = append(all, &spec.InitContainers[i])
	}
	for i := range spec.Containers {
		all = append(all, &spec.Containers[i])
	}
	return all
}

// IsSidecar reports whether an init container keeps running beside the regular ones.
func IsSidecar(c *corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// RunsOnce reports whether the i-th of Containers ends before the next one starts.
func RunsOnce(spec *corev1.PodSpec, i int) bool {
	return i < len(spec.InitContainers) && !IsSidecar(&spec.InitContainers[i])
}

// ContainerField is the path of the i-th of Containers from its spec, such as ".initContainers[0]".
func ContainerField(spec *corev1.PodSpec, i int) string {
	if inits := len(spec.InitContainers); i >= inits {
		return fmt.Sprintf(".containers[%d]", i-inits)
	}
	return fmt.Sprintf(".initContainers[%d]", i)
}
