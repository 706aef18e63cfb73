package mesh

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/object"
)

// mesh is one mesh's rules.
type mesh struct {
	name, proxy string
	// inits are the names that its init container can have.
	inits   []string
	amounts object.ProxyAmounts
	asked   func(t *object.Template, namespace *metav1.ObjectMeta) choice
	// defaults has the containers of a default installation.
	defaults func() *corev1.PodSpec
	size     func(usual corev1.ResourceRequirements, ofPod, ofNamespace map[string]string) corev1.ResourceRequirements
}

type choice uint8

const (
	unsaid choice = iota
	yes
	no
)

func (m *mesh) owns(container string) bool {
	return container == m.proxy || slices.Contains(m.inits, container)
}

var meshes = []*mesh{
	{"Istio", "istio-proxy", []string{"istio-init", "istio-validation"}, object.IstioAmounts, askedOfIstio, istioDefaults, sizeForIstio},
	{"Linkerd", "linkerd-proxy", []string{"linkerd-init", "linkerd-network-validator"}, object.LinkerdAmounts, askedOfLinkerd, linkerdDefaults, sizeForLinkerd},
}

// Upstream: the selectors of mutatingwebhook.yaml in the istio-discovery chart, and then injectRequired.
func askedOfIstio(t *object.Template, namespace *metav1.ObjectMeta) choice {
	const revision = "istio.io/rev"
	injection, set := namespace.Labels["istio-injection"]
	switch {
	case cmp.Or(t.Labels[object.IstioInject], t.Annotations[object.IstioInject]) == "false", set && injection != "enabled":
		return no
	case slices.Contains([]string{metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}, t.Namespace):
		return no
	case set, namespace.Labels[revision] != "", t.Labels[object.IstioInject] == "true", t.Labels[revision] != "":
		return yes
	}
	return unsaid
}

// Upstream: global.proxy.resources in that chart's values.
func istioDefaults() *corev1.PodSpec {
	list := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	}
	size := corev1.ResourceRequirements{Requests: list("100m", "128Mi"), Limits: list("2", "1Gi")}
	return &corev1.PodSpec{
		InitContainers: []corev1.Container{{Name: "istio-init", Image: "istio/proxyv2", Resources: size}},
		Containers:     []corev1.Container{{Name: "istio-proxy", Image: "istio/proxyv2", Resources: size}},
	}
}

// sizeForIstio drops all four usual amounts once a pod names one.
// Upstream: "resources" in injection-template.yaml.
func sizeForIstio(usual corev1.ResourceRequirements, ofPod, _ map[string]string) corev1.ResourceRequirements {
	if own, sized := amounts(object.IstioAmounts, ofPod); sized {
		return own
	}
	return usual
}

// Upstream: Report.Injectable.
func askedOfLinkerd(t *object.Template, namespace *metav1.ObjectMeta) choice {
	switch cmp.Or(t.Annotations[object.LinkerdInject], namespace.Annotations[object.LinkerdInject]) {
	case "":
		return unsaid
	case "enabled", "ingress":
		return yes
	}
	return no
}

// linkerdDefaults requests nothing.
// Upstream: proxy.resources in the values of the linkerd-control-plane chart.
func linkerdDefaults() *corev1.PodSpec {
	return &corev1.PodSpec{
		InitContainers: []corev1.Container{{Name: "linkerd-init", Image: "cr.l5d.io/linkerd/proxy-init"}},
		Containers:     []corev1.Container{{Name: "linkerd-proxy", Image: "cr.l5d.io/linkerd/proxy"}},
	}
}

// sizeForLinkerd overrides each amount by itself, and a pod's annotation wins over its namespace's.
// Upstream: ApplyAnnotationOverrides.
func sizeForLinkerd(usual corev1.ResourceRequirements, ofPod, ofNamespace map[string]string) corev1.ResourceRequirements {
	size := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	namespace, _ := amounts(object.LinkerdAmounts, ofNamespace)
	pod, _ := amounts(object.LinkerdAmounts, ofPod)
	for _, r := range []corev1.ResourceRequirements{usual, namespace, pod} {
		maps.Copy(size.Requests, r.Requests)
		maps.Copy(size.Limits, r.Limits)
	}
	return size
}
