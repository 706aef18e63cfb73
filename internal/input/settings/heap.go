package settings

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"podfit/internal/input/usage"
	"podfit/internal/quantity"

	corev1 "k8s.io/api/core/v1"
)

// DefaultHeapShare is what a JVM in a container takes of its memory limit when nothing says otherwise.
const DefaultHeapShare = 0.25

// javaImage matches the last part of the names of images that hold a Java runtime and little else.
var javaImage = regexp.MustCompile(`(^|[^a-z])(java|openjdk|jdk|jre|temurin|corretto|amazoncorretto|tomcat|jetty|wildfly)([^a-z]|$)`)

// HeapShare returns the part of its memory limit, from 0 to 1, that a container's program sizes its
// heap from. It is 0 unless the container shows that it does: a JVM with no -Xmx, or a variable that is set from the limit.
func HeapShare(c *corev1.Container) float64 {
	found := Read(c)
	percent, stated := found.Get(JVMHeapPercent)
	_, fixed := found.Get(JVMHeap)
	switch {
	case stated:
		return float64(percent.Value) / 10_000
	case slices.ContainsFunc(c.Env, isFromMemoryLimit):
		return 1
	case !fixed && (mentionsJava(c) || javaImage.MatchString(path.Base(c.Image))):
		return DefaultHeapShare
	}
	return 0
}

func isFromMemoryLimit(v corev1.EnvVar) bool {
	return v.ValueFrom != nil && v.ValueFrom.ResourceFieldRef != nil && v.ValueFrom.ResourceFieldRef.Resource == "limits.memory"
}

// mentionsJava reports whether the env, command or args are those of a JVM.
func mentionsJava(c *corev1.Container) bool {
	for _, text := range slices.Concat(c.Command, c.Args) {
		if slices.ContainsFunc(strings.Fields(text), func(word string) bool { return path.Base(word) == "java" }) {
			return true
		}
	}
	return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool {
		return v.Name == "JAVA_TOOL_OPTIONS" || v.Name == "JAVA_HOME" || slices.ContainsFunc(launcherSuffixes, func(suffix string) bool { return strings.HasSuffix(v.Name, suffix) })
	})
}

// heapSigns returns the variables that a cut-down env needs for HeapShare to find in it what it does in the whole container.
func heapSigns(c *corev1.Container, cut []corev1.EnvVar) []corev1.EnvVar {
	switch share := HeapShare(c); {
	case share == HeapShare(&corev1.Container{Image: c.Image, Env: cut}):
		return nil
	case share == 1:
		limit := &corev1.ResourceFieldSelector{Resource: "limits.memory"}
		return []corev1.EnvVar{{Name: "MEMORY_LIMIT", ValueFrom: &corev1.EnvVarSource{ResourceFieldRef: limit}}}
	}
	return []corev1.EnvVar{{Name: "JAVA_OPTS"}}
}

// MeasuredIn returns a cluster's history with the limits that its container has in a pod, wherever it names none itself.
func MeasuredIn(pod *corev1.PodSpec, u *usage.Spec) *usage.Spec {
	all := slices.Concat(pod.Containers, pod.InitContainers)
	at := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == u.Container || u.Container == "" })
	if at < 0 || u.Start.IsZero() {
		return u
	}
	c := &all[at]
	limits := c.Resources.Limits
	memory := usage.Bytes(quantity.BytesOf(*limits.Memory()))
	u = u.Under(usage.MilliCPU(quantity.CPUOf(*limits.Cpu())), memory)
	if u.HeapSizedFrom == 0 && HeapShare(c) > 0 {
		u.HeapSizedFrom = memory
	}
	return u
}
