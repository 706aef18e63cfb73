package live

import (
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"podfit/internal/input/snapshot"
)

// kind is one thing to list.
type kind struct {
	schema.GroupVersionKind
	resource   string
	namespaced bool
	// empty is the type to decode into.
	empty item
}

type item interface {
	snapshot.Object
	Unmarshal(protobuf []byte) error
}

const (
	clusterWide = false
	namespaced  = true
)

// kinds is all that podfit asks a cluster for, in the order of a snapshot.
// deploy/clusterrole.yaml grants exactly these.
var kinds = []kind{
	{corev1.SchemeGroupVersion.WithKind("Namespace"), "namespaces", clusterWide, &corev1.Namespace{}},
	{schedulingv1.SchemeGroupVersion.WithKind("PriorityClass"), "priorityclasses", clusterWide, &schedulingv1.PriorityClass{}},
	{nodev1.SchemeGroupVersion.WithKind("RuntimeClass"), "runtimeclasses", clusterWide, &nodev1.RuntimeClass{}},
	{storagev1.SchemeGroupVersion.WithKind("StorageClass"), "storageclasses", clusterWide, &storagev1.StorageClass{}},
	{corev1.SchemeGroupVersion.WithKind("LimitRange"), "limitranges", namespaced, &corev1.LimitRange{}},
	{corev1.SchemeGroupVersion.WithKind("ResourceQuota"), "resourcequotas", namespaced, &corev1.ResourceQuota{}},
	{corev1.SchemeGroupVersion.WithKind("Node"), "nodes", clusterWide, &corev1.Node{}},
	{corev1.SchemeGroupVersion.WithKind("PersistentVolume"), "persistentvolumes", clusterWide, &corev1.PersistentVolume{}},
	{corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), "persistentvolumeclaims", namespaced, &corev1.PersistentVolumeClaim{}},
	{corev1.SchemeGroupVersion.WithKind("Service"), "services", namespaced, &corev1.Service{}},
	{policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"), "poddisruptionbudgets", namespaced, &policyv1.PodDisruptionBudget{}},
	{autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"), "horizontalpodautoscalers", namespaced, &autoscalingv2.HorizontalPodAutoscaler{}},
	{appsv1.SchemeGroupVersion.WithKind("Deployment"), "deployments", namespaced, &appsv1.Deployment{}},
	{appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), "replicasets", namespaced, &appsv1.ReplicaSet{}},
	{corev1.SchemeGroupVersion.WithKind("ReplicationController"), "replicationcontrollers", namespaced, &corev1.ReplicationController{}},
	{appsv1.SchemeGroupVersion.WithKind("StatefulSet"), "statefulsets", namespaced, &appsv1.StatefulSet{}},
	{appsv1.SchemeGroupVersion.WithKind("DaemonSet"), "daemonsets", namespaced, &appsv1.DaemonSet{}},
	{batchv1.SchemeGroupVersion.WithKind("CronJob"), "cronjobs", namespaced, &batchv1.CronJob{}},
	{batchv1.SchemeGroupVersion.WithKind("Job"), "jobs", namespaced, &batchv1.Job{}},
	{corev1.SchemeGroupVersion.WithKind("Pod"), "pods", namespaced, &corev1.Pod{}},
	{metricsv1beta1.SchemeGroupVersion.WithKind("NodeMetrics"), "nodes", clusterWide, &metricsv1beta1.NodeMetrics{}},
	{metricsv1beta1.SchemeGroupVersion.WithKind("PodMetrics"), "pods", namespaced, &metricsv1beta1.PodMetrics{}},
}

// String is the name that RBAC uses: pods, deployments.apps.
func (k kind) String() string {
	return schema.GroupResource{Group: k.Group, Resource: k.resource}.String()
}

// optional kinds come from an add-on, which may be absent or down.
func (k kind) optional() bool { return k.Group == metricsv1beta1.GroupName }

// path is where to list the kind, in one namespace or in all.
func (k kind) path(namespace string) string {
	root := path.Join("/apis", k.Group, k.Version)
	if k.Group == "" {
		root = "/api/v1"
	}
	if namespace != "" {
		root += "/namespaces/" + namespace
	}
	return root + "/" + k.resource
}

const versionPath = "/version"

// listed reports whether a URL path asks for the version or for a list of one
// of the kinds. A proxy's prefix may come first.
func listed(urlPath string) bool {
	var namespace string
	if dir := path.Dir(urlPath); path.Base(path.Dir(dir)) == "namespaces" {
		namespace = path.Base(dir)
	}
	return strings.HasSuffix(urlPath, versionPath) ||
		slices.ContainsFunc(kinds, func(k kind) bool { return strings.HasSuffix(urlPath, k.path(namespace)) })
}
