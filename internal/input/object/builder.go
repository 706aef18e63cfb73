package object

import (
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
)

// Object is a pointer to a typed Kubernetes object, such as *corev1.Pod. Its
// TypeMeta need not be filled in.
type Object interface {
	GetObjectKind() schema.ObjectKind
}

// Builder collects objects into a Set. It is not safe for concurrent use.
type Builder struct {
	set       Set
	errs      diag.Errors
	full      bool
	added     int
	generated int
	// index gives an object's place in its kind's slice.
	index map[diag.Ref]int
	// podIndex does so for pods, by namespace and name: a smaller key for the largest map.
	podIndex  map[string]map[string]int
	podMakers []Source
	shared    shared
	copies    copies
}

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder {
	return &Builder{
		set:      Set{Skipped: map[string]int{}},
		index:    map[diag.Ref]int{},
		podIndex: map[string]map[string]int{},
		shared:   newShared(),
	}
}

// Add takes one object. Of src it needs only Pos and Fields, and both may be
// empty. obj is not changed, but the Set shares its maps and slices. A missing
// namespace is "default". Problems are reported by Set.
func (b *Builder) Add(obj Object, src Source) {
	own := reflect.New(reflect.TypeOf(obj).Elem())
	own.Elem().Set(reflect.ValueOf(obj).Elem())
	b.Take(own.Interface().(Object), src)
}

// Take is Add for an object that the caller gives up, which saves a copy.
func (b *Builder) Take(obj Object, src Source) {
	s := &b.set
	switch o := obj.(type) {
	case *corev1.Pod:
		b.AddPod(&o.ObjectMeta, b.ShareSpec(&o.Spec, o.UID != ""), o.Spec.NodeName, &o.Status, src)
	case *corev1.Node:
		b.trimNode(o)
		add(b, &s.Nodes, "Node", o, src)
		b.limit(len(s.Nodes), MaxNodes, "nodes", src)
	case *appsv1.Deployment:
		add(b, &s.Deployments, "Deployment", o, src)
	case *appsv1.ReplicaSet:
		add(b, &s.ReplicaSets, "ReplicaSet", o, src)
	case *corev1.ReplicationController:
		add(b, &s.ReplicationControllers, "ReplicationController", o, src)
	case *appsv1.StatefulSet:
		add(b, &s.StatefulSets, "StatefulSet", o, src)
	case *appsv1.DaemonSet:
		add(b, &s.DaemonSets, "DaemonSet", o, src)
	case *batchv1.Job:
		add(b, &s.Jobs, "Job", o, src)
	case *batchv1.CronJob:
		add(b, &s.CronJobs, "CronJob", o, src)
	case *corev1.Namespace:
		add(b, &s.Namespaces, "Namespace", o, src)
	case *corev1.LimitRange:
		add(b, &s.LimitRanges, "LimitRange", o, src)
	case *corev1.ResourceQuota:
		add(b, &s.Quotas, "ResourceQuota", o, src)
	case *schedulingv1.PriorityClass:
		add(b, &s.PriorityClasses, "PriorityClass", o, src)
	case *nodev1.RuntimeClass:
		add(b, &s.RuntimeClasses, "RuntimeClass", o, src)
	case *corev1.Service:
		add(b, &s.Services, "Service", o, src)
	case *policyv1.PodDisruptionBudget:
		add(b, &s.Budgets, "PodDisruptionBudget", o, src)
	case *autoscalingv2.HorizontalPodAutoscaler:
		add(b, &s.Autoscalers, "HorizontalPodAutoscaler", o, src)
	case *autoscalingv1.HorizontalPodAutoscaler:
		add(b, &s.Autoscalers, "HorizontalPodAutoscaler", convertAutoscaler(o), src)
	case *corev1.PersistentVolumeClaim:
		add(b, &s.Claims, "PersistentVolumeClaim", o, src)
	case *corev1.PersistentVolume:
		add(b, &s.Volumes, "PersistentVolume", o, src)
	case *storagev1.StorageClass:
		add(b, &s.StorageClasses, "StorageClass", o, src)
	case *usage.Usage:
		add(b, &s.Usages, "Usage", o, src)
	case *metricsv1beta1.PodMetrics:
		add(b, &s.PodMetrics, "PodMetrics", o, src)
	case *metricsv1beta1.NodeMetrics:
		add(b, &s.NodeMetrics, "NodeMetrics", o, src)
	case *Reading:
		s.Reading = o
		b.copies.clusterIsIn(src.Pos.File)
	case *corev1.ConfigMap:
		add(b, &s.ConfigMaps, "ConfigMap", o, src)
	case *corev1.Secret:
		add(b, &s.Secrets, "Secret", o, src)
	case *kubeletv1beta1.KubeletConfiguration:
		configure(b, &s.Kubelet, "KubeletConfiguration", o, src)
	case *schedulerv1.KubeSchedulerConfiguration:
		configure(b, &s.Scheduler, "KubeSchedulerConfiguration", o, src)
	default:
		b.Skip(reflect.TypeOf(obj).Elem().Name())
	}
}

// Skip counts an object that has no bearing on resources.
func (b *Builder) Skip(kind string) { b.set.Skipped[kind]++ }

// AddFinding records something that reading noticed.
func (b *Builder) AddFinding(f diag.Finding) { b.set.Findings = append(b.set.Findings, f) }

// AddPodMaker records a custom resource that makes pods; src needs Ref and
// FromCluster too. Set reports it, unless its pods came with it from a cluster.
func (b *Builder) AddPodMaker(src Source) { b.podMakers = append(b.podMakers, src) }

// Full reports that MaxPods or MaxNodes was passed, so reading may as well stop.
func (b *Builder) Full() bool { return b.full }

// Namespaced reports whether objects of a kind that a Set holds live in a namespace.
func Namespaced(kind string) bool {
	switch kind {
	case "Node", "Namespace", "PriorityClass", "RuntimeClass", "PersistentVolume", "StorageClass",
		"NodeMetrics", "KubeletConfiguration", "KubeSchedulerConfiguration":
		return false
	}
	return true
}

func (b *Builder) limit(count, most int, what string, src Source) {
	if count > most && !b.full {
		b.full = true
		b.errs = append(b.errs, &diag.Error{
			Pos:     src.Pos,
			Problem: fmt.Sprintf("the input has more than %d %s, which is podfit's limit", most, what),
			Fix:     "plan one cluster or node pool at a time",
		})
	}
}

// identify completes src, and reports whether the object has a name.
func (b *Builder) identify(src *Source, kind string, meta metav1.Object) bool {
	src.Ref = diag.Ref{Kind: kind, Name: meta.GetName()}
	if Namespaced(kind) {
		src.Ref.Namespace = b.shared.namespace(meta.GetNamespace())
	}
	if src.Ref.Name == "" && meta.GetGenerateName() != "" {
		src.Ref.Name = b.generateName(meta.GetGenerateName())
	}
	if src.Ref.Name == "" {
		b.errs = append(b.errs, src.Error("metadata.name", "the object has no name", "set metadata.name"))
		return false
	}
	src.FromCluster = meta.GetUID() != ""
	src.Hook = hookOf(meta.GetAnnotations())
	src.Order = b.added
	b.added++
	return true
}

// generateName does as the API server does, but counts instead of rolling dice.
func (b *Builder) generateName(prefix string) string {
	const letters, maxPrefix = "bcdfghjklmnpqrstvwxz2456789", 58
	b.generated++
	name := []byte(prefix[:min(len(prefix), maxPrefix)])
	// The multiplier shares no factor with 27, so suffixes do not repeat.
	n := uint64(b.generated) * 7_368_787
	for range 5 {
		name = append(name, letters[n%uint64(len(letters))])
		n /= uint64(len(letters))
	}
	return string(name)
}

func add[T any, P interface {
	*T
	metav1.Object
}](b *Builder, items *[]Item[T], kind string, obj P, src Source) {
	if !b.identify(&src, kind, obj) {
		return
	}
	trimMeta(obj, src.Ref)
	item := Item[T]{Source: src, Obj: obj}
	appliable := src.FromCluster && metav1.GetControllerOfNoCopy(obj) == nil
	if appliable && b.copies.isBeside(&src) {
		item.FromCluster = false
	}
	i, ok := b.index[src.Ref]
	if ok {
		earlier := (*items)[i]
		markEdit(&earlier, &item)
		(*items)[i] = *merge(b, &earlier, &item)
	} else {
		i = len(*items)
		b.index[src.Ref], *items = i, append(*items, item)
	}
	if appliable && b.copies.files == nil {
		b.copies.undecided = append(b.copies.undecided, func() *Source { return &(*items)[i].Source })
	}
}

// configure sets one of the configurations, which have no name: the last one holds.
func configure[T any](b *Builder, slot **Item[T], kind string, obj *T, src Source) {
	src.Ref, src.Order = diag.Ref{Kind: kind}, b.added
	b.added++
	item := &Item[T]{Source: src, Obj: obj}
	if *slot != nil {
		item = merge(b, *slot, item)
	}
	*slot = item
}
