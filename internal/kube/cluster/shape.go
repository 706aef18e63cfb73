package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

// Shape is a pod template after admission. Replicas share one, and it never changes.
type Shape struct {
	*Admitted
	Namespace string
	Labels    map[string]string
	// Written is the template as it was before defaulting and admission.
	Written *object.Template
	// Siblings is the selector of the owning ReplicaSet, StatefulSet or
	// ReplicationController, by which the scheduler spreads replicas. It may be nil.
	Siblings *metav1.LabelSelector
}

// Admitted is the part of a Shape that does not depend on labels.
type Admitted struct {
	// Spec has defaults, LimitRange values, priority and overhead filled in.
	Spec     *corev1.PodSpec
	QOS      corev1.PodQOSClass
	Priority int32
	// Requests and Limits are the pod's effective values: init containers,
	// sidecars, pod-level resources and overhead all counted. A container with
	// no limit adds nothing to Limits.
	Requests, Limits corev1.ResourceList
	// LimitAmounts is Limits as integers.
	LimitAmounts quantity.Amounts
	// Load is what the pod adds to a node.
	Load Load
	// ScoredIncoming is Load.Scored while the pod is the one being placed. They
	// differ only with pod-level requests, which kube-scheduler overlooks at that moment.
	ScoredIncoming quantity.Amounts
	HostPorts      []HostPort
	// Defaults lists the values in Spec that nobody wrote there.
	Defaults []Default
}

// Load is what pods take from a node.
type Load struct {
	// Requests counts each pod as one of Pods.
	Requests quantity.Amounts
	// Scored is the CPU and memory that NodeResourcesFit scores by: a container
	// with no request counts as 100m and 200Mi.
	Scored quantity.Amounts
}

// Add adds m to l.
func (l *Load) Add(m *Load) {
	l.Requests.Add(&m.Requests)
	l.Scored.Add(&m.Scored)
}

// Sub takes m from l.
func (l *Load) Sub(m *Load) {
	l.Requests.Sub(&m.Requests)
	l.Scored.Sub(&m.Scored)
}

// Default records where a request or limit came from.
type Default struct {
	Container string // empty for pod-level resources
	Resource  corev1.ResourceName
	Limit     bool
	From      string // "copied from the limit", "LimitRange defaults"
}

// FromLimit is the From of a request that was not written and so equals the limit.
const FromLimit = "copied from the limit"

// Origin says where a container's request or limit came from, or "" if it was written.
func (a *Admitted) Origin(container string, name corev1.ResourceName, limit bool) string {
	for _, d := range a.Defaults {
		if d.Container == container && d.Resource == name && d.Limit == limit {
			return d.From
		}
	}
	return ""
}

// Capped reports whether the pod's limit on a resource is a real ceiling: it is set
// for the pod, or for every container that runs alongside the others.
func (a *Admitted) Capped(name corev1.ResourceName) bool {
	positive := func(list corev1.ResourceList) bool {
		q := list[name]
		return q.Sign() > 0
	}
	if a.Spec.Resources != nil && positive(a.Spec.Resources.Limits) {
		return true
	}
	for i, c := range object.Containers(a.Spec) {
		if !object.RunsOnce(a.Spec, i) && !positive(c.Resources.Limits) {
			return false
		}
	}
	return positive(a.Limits)
}
