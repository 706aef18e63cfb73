package admit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/kubeversion"
)

func qos(spec *corev1.PodSpec, version kubeversion.Minor) corev1.PodQOSClass {
	class, _ := classify(spec, version)
	return class
}

// WhyQOS says in a sentence why an admitted pod has its QoS class.
func WhyQOS(spec *corev1.PodSpec, version kubeversion.Minor) string {
	class, gap := classify(spec, version)
	podLevel := decidedByPod(spec, version)
	switch {
	case class == corev1.PodQOSBestEffort && podLevel:
		return "spec.resources is present, so it alone decides, and it sets no cpu or memory"
	case class == corev1.PodQOSBestEffort:
		return "no container has a cpu or memory request or limit"
	case class == corev1.PodQOSGuaranteed && podLevel:
		return "the pod-level cpu and memory requests equal their limits"
	case class == corev1.PodQOSGuaranteed:
		return "every container has cpu and memory limits, and requests equal to them"
	}
	who := "container " + gap.container
	if podLevel {
		who = "spec.resources"
	}
	request, limit := gap.of.Requests[gap.resource], gap.of.Limits[gap.resource]
	if limit.IsZero() {
		return fmt.Sprintf("%s has no %s limit, which Guaranteed needs", who, gap.resource)
	}
	return fmt.Sprintf("%s requests %s %s with a limit of %s; Guaranteed needs them equal", who, &request, gap.resource, &limit)
}

// qosGap is the first thing that keeps a pod from being Guaranteed.
type qosGap struct {
	container string
	resource  corev1.ResourceName
	of        *corev1.ResourceRequirements
}

func decidedByPod(spec *corev1.PodSpec, version kubeversion.Minor) bool {
	r := spec.Resources
	return r != nil && (len(r.Requests)+len(r.Limits) > 0 || !version.Has(kubeversion.EmptyPodResourcesIgnored))
}

func classify(spec *corev1.PodSpec, version kubeversion.Minor) (corev1.PodQOSClass, qosGap) {
	var gap qosGap
	asks := false
	look := func(container string, r *corev1.ResourceRequirements) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := r.Requests[name], r.Limits[name]
			asks = asks || request.Sign() > 0 || limit.Sign() > 0
			if gap.of == nil && (limit.Sign() <= 0 || request.Cmp(limit) != 0) {
				gap = qosGap{container, name, r}
			}
		}
	}
	if decidedByPod(spec, version) {
		look("", spec.Resources)
	} else {
		for _, c := range object.Containers(spec) {
			look(c.Name, &c.Resources)
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort, gap
	case gap.of == nil:
		return corev1.PodQOSGuaranteed, gap
	}
	return corev1.PodQOSBurstable, gap
}
