package object

import (
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
)

// Either marks the StorageClass of claims that name none.
const (
	DefaultClassAnnotation     = "storageclass.kubernetes.io/is-default-class"
	BetaDefaultClassAnnotation = "storageclass.beta.kubernetes.io/is-default-class"
)

// readAnnotations are those that podfit reads, beside its own. Others can be
// large, and last-applied-configuration can hold secrets.
var readAnnotations = map[string]bool{
	corev1.PodDeletionCost:            true,
	corev1.BetaStorageClassAnnotation: true,
	DefaultClassAnnotation:            true,
	BetaDefaultClassAnnotation:        true,
}

// KeptAnnotations returns the annotations that podfit reads. A snapshot holds these, so none may be free text.
func KeptAnnotations(all map[string]string) map[string]string {
	var kept map[string]string
	for name, value := range all {
		if readAnnotations[name] || strings.HasPrefix(name, "podfit/") {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[name] = value
		}
	}
	return kept
}

// trimMeta leaves the annotations of a pod template alone: a change in any of them starts a rollout.
func trimMeta(meta metav1.Object, ref diag.Ref) {
	meta.SetName(ref.Name)
	meta.SetNamespace(ref.Namespace)
	meta.SetAnnotations(KeptAnnotations(meta.GetAnnotations()))
	meta.SetManagedFields(nil)
	meta.SetResourceVersion("")
	meta.SetFinalizers(nil)
}

func (b *Builder) trimNode(node *corev1.Node) {
	node.Status.VolumesInUse, node.Status.VolumesAttached, node.Status.RuntimeHandlers = nil, nil, nil
	// Image names are most of a node's bulk, and the same across a pool.
	node.Status.Images = slices.Clone(node.Status.Images)
	for i := range node.Status.Images {
		image := &node.Status.Images[i]
		image.Names = slices.Clone(image.Names)
		for j, name := range image.Names {
			image.Names[j] = b.shared.text(name)
		}
	}
}

func convertAutoscaler(old *autoscalingv1.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: old.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(old.Spec.ScaleTargetRef),
			MinReplicas:    old.Spec.MinReplicas,
			MaxReplicas:    old.Spec.MaxReplicas,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			CurrentReplicas: old.Status.CurrentReplicas,
			DesiredReplicas: old.Status.DesiredReplicas,
		},
	}
	if percent := old.Spec.TargetCPUUtilizationPercentage; percent != nil {
		hpa.Spec.Metrics = []autoscalingv2.MetricSpec{{
			Type: autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{
				Name:   corev1.ResourceCPU,
				Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: percent},
			},
		}}
	}
	return hpa
}
