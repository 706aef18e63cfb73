package object

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/pools"
)

// Either marks the StorageClass of claims that name none.
const (
	DefaultClassAnnotation     = "storageclass.kubernetes.io/is-default-class"
	BetaDefaultClassAnnotation = "storageclass.beta.kubernetes.io/is-default-class"
)

// SelectedNodeAnnotation is on a claim whose volume is being made for a node.
const SelectedNodeAnnotation = "volume.kubernetes.io/selected-node"

// Helm marks what a release holds, and what it must leave when that goes.
const (
	HelmRelease   = "meta.helm.sh/release-name"
	HelmNamespace = "meta.helm.sh/release-namespace"
	HelmPolicy    = "helm.sh/resource-policy"
)

// NodeSelectorAnnotation on a Namespace is added to the selector of each of its pods.
const NodeSelectorAnnotation = "scheduler.alpha.kubernetes.io/node-selector"

// What Istio and Linkerd read of a pod.
const (
	IstioInject   = "sidecar.istio.io/inject"
	LinkerdInject = "linkerd.io/inject"
)

// ProxyAmounts names the annotations that size a mesh's proxy.
type ProxyAmounts struct{ CPU, Memory, CPULimit, MemoryLimit string }

// The meshes' annotations.
var (
	IstioAmounts = ProxyAmounts{
		"sidecar.istio.io/proxyCPU", "sidecar.istio.io/proxyMemory", "sidecar.istio.io/proxyCPULimit", "sidecar.istio.io/proxyMemoryLimit",
	}
	LinkerdAmounts = ProxyAmounts{
		"config.linkerd.io/proxy-cpu-request", "config.linkerd.io/proxy-memory-request",
		"config.linkerd.io/proxy-cpu-limit", "config.linkerd.io/proxy-memory-limit",
	}
)

// readAnnotations are those that podfit reads beside its own, with the format of the first snapshots that
// kept them. Others can be large, and last-applied-configuration can hold secrets.
var readAnnotations = map[string]Format{
	corev1.PodDeletionCost:            FirstFormat,
	corev1.BetaStorageClassAnnotation: FirstFormat,
	DefaultClassAnnotation:            FirstFormat,
	BetaDefaultClassAnnotation:        FirstFormat,
	HelmRelease:                       SecondFormat,
	HelmNamespace:                     SecondFormat,
	HelmPolicy:                        SecondFormat,
	NodeSelectorAnnotation:            SecondFormat,
	IstioInject:                       SecondFormat,
	LinkerdInject:                     SecondFormat,
	IstioAmounts.CPU:                  SecondFormat,
	IstioAmounts.Memory:               SecondFormat,
	IstioAmounts.CPULimit:             SecondFormat,
	IstioAmounts.MemoryLimit:          SecondFormat,
	LinkerdAmounts.CPU:                SecondFormat,
	LinkerdAmounts.Memory:             SecondFormat,
	LinkerdAmounts.CPULimit:           SecondFormat,
	LinkerdAmounts.MemoryLimit:        SecondFormat,

	pools.DoNotDisrupt:                         CurrentFormat,
	pools.SafeToEvict:                          CurrentFormat,
	pools.SafeToEvictVolumes:                   CurrentFormat,
	pools.ScaleDownDisabled:                    CurrentFormat,
	SelectedNodeAnnotation:                     CurrentFormat,
	resourcev1.PodResourceClaimAnnotation:      CurrentFormat,
	resourcev1.ExtendedResourceClaimAnnotation: CurrentFormat,
}

// KeptAnnotations returns the annotations that podfit reads. A snapshot holds these, so none may be free text.
func KeptAnnotations(all map[string]string) map[string]string {
	return AnnotationsOf(all, CurrentFormat)
}

// AnnotationsOf returns those that a format of snapshots keeps.
func AnnotationsOf(all map[string]string, format Format) (kept map[string]string) {
	for name, value := range all {
		if since, read := readAnnotations[name]; read && since <= format || strings.HasPrefix(name, "podfit/") {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[name] = value
		}
	}
	return kept
}

// trimMeta leaves the annotations of a pod template alone: a change in any of them starts a rollout.
func trimMeta(meta metav1.Object) {
	meta.SetAnnotations(KeptAnnotations(meta.GetAnnotations()))
	meta.SetManagedFields(nil)
	meta.SetResourceVersion("")
	meta.SetFinalizers(nil)
}
