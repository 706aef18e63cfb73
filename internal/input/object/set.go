// Package object holds podfit's input as typed Kubernetes objects, whether they
// came from files or from a cluster. A Set is never changed once it is built,
// so any number of plans can share it.
package object

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
)

// Limits on what one run takes on, well above Kubernetes' own ceiling of 5,000
// nodes and 150,000 pods.
const (
	MaxPods  = 1_000_000
	MaxNodes = 50_000
)

// Set is all the input of one run, each kind in input order. Namespaced objects
// have their namespace filled in. Nothing else has been defaulted or admitted.
type Set struct {
	Nodes []Item[corev1.Node]
	Pods  []*Pod

	Deployments            []Item[appsv1.Deployment]
	ReplicaSets            []Item[appsv1.ReplicaSet]
	ReplicationControllers []Item[corev1.ReplicationController]
	StatefulSets           []Item[appsv1.StatefulSet]
	DaemonSets             []Item[appsv1.DaemonSet]
	Jobs                   []Item[batchv1.Job]
	CronJobs               []Item[batchv1.CronJob]

	Namespaces      []Item[corev1.Namespace]
	LimitRanges     []Item[corev1.LimitRange]
	Quotas          []Item[corev1.ResourceQuota]
	PriorityClasses []Item[schedulingv1.PriorityClass]
	RuntimeClasses  []Item[nodev1.RuntimeClass]
	Services        []Item[corev1.Service]
	Budgets         []Item[policyv1.PodDisruptionBudget]
	Autoscalers     []Item[autoscalingv2.HorizontalPodAutoscaler] // autoscaling/v1 is converted
	Claims          []Item[corev1.PersistentVolumeClaim]
	Volumes         []Item[corev1.PersistentVolume]
	StorageClasses  []Item[storagev1.StorageClass]

	// Kubelet and Scheduler are nil when the input has none.
	Kubelet   *Item[kubeletv1beta1.KubeletConfiguration]
	Scheduler *Item[schedulerv1.KubeSchedulerConfiguration]

	Usages      []Item[usage.Usage]
	PodMetrics  []Item[metricsv1beta1.PodMetrics]
	NodeMetrics []Item[metricsv1beta1.NodeMetrics]

	// Reading is nil unless the input is a live cluster or its snapshot.
	Reading *Reading

	// ConfigMaps and Secrets are kept only when asked for, to fill the
	// containers that `run` starts. Otherwise they are skipped unread.
	ConfigMaps []Item[corev1.ConfigMap]
	Secrets    []Item[corev1.Secret]

	// Skipped counts, by kind, the objects that have no bearing on resources.
	Skipped map[string]int
	// Findings is what reading noticed: unknown fields, custom resources that
	// make pods, parts of a cluster that could not be listed.
	Findings []diag.Finding
}

// wholeResources names, as a Gap does, the kinds that other objects refer to.
var wholeResources = map[string]string{
	"Namespace":             "namespaces",
	"PersistentVolume":      "persistentvolumes",
	"PersistentVolumeClaim": "persistentvolumeclaims",
	"PriorityClass":         "priorityclasses.scheduling.k8s.io",
	"RuntimeClass":          "runtimeclasses.node.k8s.io",
	"StorageClass":          "storageclasses.storage.k8s.io",
}

// Whole reports whether the set is known to hold every object of a kind that
// pods refer to, so that a missing one is really missing.
func (s *Set) Whole(kind string) bool {
	resource, ok := wholeResources[kind]
	return ok && s.Reading != nil && s.Reading.Gap(resource) == nil
}

// ServerVersion is the version of the cluster that was read, such as v1.34.3, or "".
func (s *Set) ServerVersion() string {
	if s.Reading == nil {
		return ""
	}
	return s.Reading.ServerVersion
}

// Item is one object and where it was read.
type Item[T any] struct {
	Source
	Obj *T
	// Replaces is the cluster's version of an object that a file changes.
	Replaces *Item[T]
}

// Source says which object this is and where it was read.
type Source struct {
	Ref diag.Ref
	Pos diag.Pos
	// Order is the object's place in the whole input, across kinds.
	Order int
	// FromCluster is set for an object with a uid, which is taken as it is.
	FromCluster bool
	Hook        Hook
	// Fields may be nil, and then every field is at Pos.
	Fields Locator
}

// Locator finds the line of a field, such as "spec.containers[0].resources.limits.memory".
// For an absent field it gives the line of the nearest parent, or 0.
type Locator interface {
	Line(field string) int
}

// At returns the position of one of the object's fields.
func (s Source) At(field string) diag.Pos {
	if s.Fields != nil {
		if line := s.Fields.Line(field); line > 0 {
			return diag.Pos{File: s.Pos.File, Line: line}
		}
	}
	return s.Pos
}

// Error describes bad input in one of the object's fields.
func (s Source) Error(field, problem, fix string) *diag.Error {
	return &diag.Error{Pos: s.At(field), Object: s.Ref.String(), Field: field, Problem: problem, Fix: fix}
}
