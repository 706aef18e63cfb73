// Package kinds is the one table of the kinds that podfit reads, with what
// Kubernetes' own libraries know of each: its defaults, versions and validation.
// A new kind takes a row here, a field of object.Set, and a case in snapshot.Cut.
package kinds

import (
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta1 "k8s.io/api/resource/v1beta1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/devicetaintrule"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"podfit/internal/input/custom"
	"podfit/internal/input/pools"
	"podfit/internal/input/usage"
)

// Object is a pointer to a typed object, such as *corev1.Pod. Its TypeMeta need not be filled in.
type Object interface {
	GetObjectKind() schema.ObjectKind
}

// APIObject is an Object that an API server stores.
type APIObject interface {
	metav1.Object
	runtime.Object
}

// Trait is one fact about a kind.
type Trait uint16

// The traits.
const (
	// ClusterWide objects have no namespace.
	ClusterWide Trait = 1 << iota
	// Listed kinds are read by --live. deploy/clusterrole.yaml grants exactly these.
	Listed
	// Describes is for a kind that tells about a cluster, and is never applied to one.
	Describes
	// Private kinds can hold secrets, and are decoded only for `run`.
	Private
	// Filled objects get fields from the server or a kubelet, which no file can take away.
	Filled
	// Prunable kinds are those that `kubectl apply --prune` looks at.
	Prunable
	// Late kinds are missing from the first format of snapshots.
	Late
	// Later kinds are missing from the first two.
	Later
	// Numerous kinds come by the thousand, and are validated by their Form.
	Numerous
)

// Kind is one row of the table, or a kind that is known only by its name.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the plural in URLs, and Short the abbreviation that kubectl takes.
	Resource, Short string
	// PodSpec is where a Pod or workload keeps its pod's spec.
	PodSpec string

	traits   Trait
	typ      reflect.Type
	strategy strategy
	// status is the index of that field, or nil.
	status []int
}

const (
	inTemplate    = "spec.template.spec"
	inJobTemplate = "spec.jobTemplate.spec.template.spec"
	workload      = Listed | Prunable | Numerous
	admission     = "admissionregistration.k8s.io/v1"
	storage       = "storage.k8s.io/v1"
	devices       = "resource.k8s.io/v1"
)

// All is in the order of a snapshot. The first version of a kind is the one that podfit holds.
var All = []*Kind{
	row[corev1.Namespace]("v1", "namespaces", ClusterWide|Listed|Prunable|Numerous, namespaces),
	row[schedulingv1.PriorityClass]("scheduling.k8s.io/v1", "priorityclasses", ClusterWide|Listed, priorityclass.Strategy),
	row[nodev1.RuntimeClass]("node.k8s.io/v1", "runtimeclasses", ClusterWide|Listed, runtimeclass.Strategy),
	row[storagev1.StorageClass](storage, "storageclasses", ClusterWide|Listed, storageclass.Strategy),
	row[storagev1.CSIDriver](storage, "csidrivers", ClusterWide|Listed|Later, csidriver.Strategy),
	row[storagev1.CSINode](storage, "csinodes", ClusterWide|Listed|Later|Filled, csinode.Strategy),
	row[storagev1.CSIStorageCapacity](storage, "csistoragecapacities", Listed|Later|Filled, csistoragecapacity.Strategy),
	row[resourcev1.DeviceClass](devices, "deviceclasses", ClusterWide|Listed|Later, deviceclass.Strategy),
	row[resourcev1.DeviceTaintRule](devices, "devicetaintrules", ClusterWide|Listed|Later, devicetaintrule.Strategy),
	row[resourcev1.ResourceSlice](devices, "resourceslices", ClusterWide|Listed|Later|Filled, deviceSlices),
	row[resourcev1.ResourceClaimTemplate](devices, "resourceclaimtemplates", Listed|Later, deviceTemplates),
	row[resourcev1.ResourceClaim](devices, "resourceclaims", Listed|Later|Filled, deviceClaims),
	row[resourcev1beta2.DeviceClass](devices+"beta2", "deviceclasses", ClusterWide, deviceclass.Strategy),
	row[resourcev1beta2.DeviceTaintRule](devices+"beta2", "devicetaintrules", ClusterWide, devicetaintrule.Strategy),
	row[resourcev1beta2.ResourceSlice](devices+"beta2", "resourceslices", ClusterWide|Filled, deviceSlices),
	row[resourcev1beta2.ResourceClaimTemplate](devices+"beta2", "resourceclaimtemplates", 0, deviceTemplates),
	row[resourcev1beta2.ResourceClaim](devices+"beta2", "resourceclaims", Filled, deviceClaims),
	row[resourcev1beta1.DeviceClass](devices+"beta1", "deviceclasses", ClusterWide, deviceclass.Strategy),
	row[resourcev1beta1.ResourceSlice](devices+"beta1", "resourceslices", ClusterWide|Filled, deviceSlices),
	row[resourcev1beta1.ResourceClaimTemplate](devices+"beta1", "resourceclaimtemplates", 0, deviceTemplates),
	row[resourcev1beta1.ResourceClaim](devices+"beta1", "resourceclaims", Filled, deviceClaims),
	row[admissionv1.ValidatingAdmissionPolicy](admission, "validatingadmissionpolicies", ClusterWide|Listed|Late, admissionPolicies),
	row[admissionv1.ValidatingAdmissionPolicyBinding](admission, "validatingadmissionpolicybindings", ClusterWide|Listed|Late, admissionBindings),
	row[corev1.ServiceAccount]("v1", "serviceaccounts", Listed|Late|Filled|Numerous, accounts),
	row[corev1.LimitRange]("v1", "limitranges", Listed|Numerous, limitrange.Strategy),
	row[corev1.ResourceQuota]("v1", "resourcequotas", Listed|Numerous, resourcequota.Strategy),
	row[corev1.Node]("v1", "nodes", ClusterWide|Listed|Filled|Numerous, nodes),
	row[corev1.PersistentVolume]("v1", "persistentvolumes", ClusterWide|Listed|Filled|Prunable|Numerous, volumes),
	row[corev1.PersistentVolumeClaim]("v1", "persistentvolumeclaims", Listed|Filled|Prunable|Numerous, claims),
	row[corev1.Service]("v1", "services", Listed|Filled|Prunable|Numerous, services),
	row[policyv1.PodDisruptionBudget]("policy/v1", "poddisruptionbudgets", Listed|Numerous, poddisruptionbudget.Strategy),
	row[autoscalingv2.HorizontalPodAutoscaler]("autoscaling/v2", "horizontalpodautoscalers", Listed|Numerous, horizontalpodautoscaler.Strategy),
	row[autoscalingv1.HorizontalPodAutoscaler]("autoscaling/v1", "horizontalpodautoscalers", 0, horizontalpodautoscaler.Strategy),
	row[appsv1.Deployment]("apps/v1", "deployments", workload, deployment.Strategy).pods("deploy", inTemplate),
	row[appsv1.ReplicaSet]("apps/v1", "replicasets", workload, replicaSets).pods("rs", inTemplate),
	row[corev1.ReplicationController]("v1", "replicationcontrollers", workload, replicationControllers).pods("rc", inTemplate),
	row[appsv1.StatefulSet]("apps/v1", "statefulsets", workload, statefulset.Strategy).pods("sts", inTemplate),
	row[appsv1.DaemonSet]("apps/v1", "daemonsets", workload, daemonset.Strategy).pods("ds", inTemplate),
	row[batchv1.CronJob]("batch/v1", "cronjobs", workload, cronjob.Strategy).pods("cj", inJobTemplate),
	row[batchv1.Job]("batch/v1", "jobs", workload|Filled, jobs).pods("", inTemplate),
	row[corev1.Pod]("v1", "pods", workload|Filled, pods).pods("po", "spec"),
	row[corev1.ConfigMap]("v1", "configmaps", Private|Prunable, nil),
	row[corev1.Secret]("v1", "secrets", Private|Prunable, nil),
	row[metricsv1beta1.NodeMetrics]("metrics.k8s.io/v1beta1", "nodes", ClusterWide|Listed|Describes, nil),
	row[metricsv1beta1.PodMetrics]("metrics.k8s.io/v1beta1", "pods", Listed|Describes, nil),
	row[metricsv1beta1.NodeMetrics]("metrics.k8s.io/v1", "nodes", ClusterWide|Describes, nil),
	row[metricsv1beta1.PodMetrics]("metrics.k8s.io/v1", "pods", Describes, nil),
	row[kubeletv1beta1.KubeletConfiguration]("kubelet.config.k8s.io/v1beta1", "", ClusterWide|Describes, nil),
	row[schedulerv1.KubeSchedulerConfiguration]("kubescheduler.config.k8s.io/v1", "", ClusterWide|Describes, nil),
	row[usage.Usage](usage.APIVersion, "", Describes, nil),
	row[pools.NodeGroups](usage.APIVersion, "", ClusterWide|Describes, nil),
	row[custom.CustomKind](usage.APIVersion, "", ClusterWide|Describes, nil),
}

func row[T any](apiVersion, resource string, traits Trait, s strategy) *Kind {
	typ := reflect.TypeFor[T]()
	status, _ := typ.FieldByName("Status")
	return &Kind{GroupVersionKind: schema.FromAPIVersionAndKind(apiVersion, typ.Name()), Resource: resource, traits: traits, typ: typ, strategy: s, status: status.Index}
}

func (k *Kind) pods(short, spec string) *Kind {
	k.Short, k.PodSpec = short, spec
	return k
}

// Own describes one of podfit's own kinds whose type is declared above this package.
func Own[T any]() *Kind { return row[T](usage.APIVersion, "", ClusterWide|Describes, nil) }

var byName, byType = func() (map[string]*Kind, map[reflect.Type]*Kind) {
	names, types := map[string]*Kind{}, map[reflect.Type]*Kind{}
	for _, k := range slices.Backward(All) {
		names[k.Kind], types[k.typ] = k, k
	}
	return names, types
}()

// Pod is the kind that most of any large input has.
var Pod = Named("Pod")

// Named returns the version of a kind that podfit holds, or nil.
func Named(kind string) *Kind { return byName[kind] }

// Of returns the kind of a typed object, or nil.
func Of(obj Object) *Kind { return byType[reflect.TypeOf(obj).Elem()] }

// OfPods finds Pod or a workload's kind by any spelling that kubectl takes, or returns nil.
func OfPods(word string) *Kind {
	word, _, _ = strings.Cut(strings.ToLower(word), ".")
	for _, k := range All {
		if k.PodSpec != "" && word != "" && (word == k.Resource || word == k.Short || word == strings.ToLower(k.Kind)) {
			return k
		}
	}
	return nil
}

// Is reports whether the kind has one of some traits.
func (k *Kind) Is(traits Trait) bool { return k.traits&traits != 0 }

// New returns an empty object.
func (k *Kind) New() Object { return reflect.New(k.typ).Interface().(Object) }

// Held returns the version of the kind that podfit holds.
func (k *Kind) Held() *Kind {
	if held := byName[k.Kind]; k.typ != nil && held != nil {
		return held
	}
	return k
}

// APIVersion reads "v1" or "apps/v1".
func (k *Kind) APIVersion() string { return k.GroupVersion().String() }

// Plural is the name that RBAC and quotas use: pods, deployments.apps.
func (k *Kind) Plural() string {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}.String()
}
