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
	// Index numbers the shapes of one plan from 1. It is 0 for any other.
	Index int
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

// PerShape keeps a value for each shape. Neighbours in the input are mostly asked for in turn, so a list beats a map.
type PerShape[T any] struct {
	// pages never move, and so neither do the values.
	pages  []*[pageSize]shapeValue[T]
	others map[*Shape]*T
}

const pageSize = 64

type shapeValue[T any] struct {
	shape *Shape
	value T
}

// Of returns a shape's value, which is zero at first.
func (p *PerShape[T]) Of(s *Shape) *T {
	for len(p.pages) <= s.Index/pageSize {
		p.pages = append(p.pages, new([pageSize]shapeValue[T]))
	}
	if at := &p.pages[s.Index/pageSize][s.Index%pageSize]; at.shape == s || at.shape == nil {
		at.shape = s
		return &at.value
	}
	if p.others[s] == nil {
		if p.others == nil {
			p.others = map[*Shape]*T{}
		}
		p.others[s] = new(T)
	}
	return p.others[s]
}
