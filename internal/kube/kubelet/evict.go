package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

const (
	// EvictionInterval is the time between the kubelet's eviction passes.
	EvictionInterval = 10 * time.Second
	// MinGrace is the least time that a container gets to stop, even in a hard eviction.
	MinGrace = 2 * time.Second
)

// Candidate is a pod and its use of the resource that is short.
type Candidate struct {
	Pod *cluster.Pod
	Use quantity.Bytes
	// Request is filled in by Rank.
	Request quantity.Bytes
}

// Over reports whether the pod uses more than it requests.
func (c Candidate) Over() bool { return c.Use > c.Request }

// Rank returns the pods in the order of eviction when memory or ephemeral
// storage is short: those over their request first, then by lower priority, then
// by larger excess. The QoS class plays no part. Critical pods are left out.
func Rank(name corev1.ResourceName, pods []Candidate) []Candidate {
	ranked := slices.DeleteFunc(slices.Clone(pods), func(c Candidate) bool { return Critical(c.Pod) })
	for i := range ranked {
		ranked[i].Request = EvictionRequest(ranked[i].Pod.Shape, name)
	}
	slices.SortFunc(ranked, func(a, b Candidate) int {
		if a.Over() != b.Over() {
			return cmp.Compare(b.Use-b.Request, a.Use-a.Request)
		}
		return cmp.Or(cmp.Compare(a.Pod.Shape.Priority, b.Pod.Shape.Priority),
			cmp.Compare(b.Use-b.Request, a.Use-a.Request), cmp.Compare(a.Pod.Seq, b.Pod.Seq))
	})
	return ranked
}

// EvictionRequest returns the request that Rank holds a pod's use against. With
// any pod-level resources only they count, and overhead alone counts as nothing.
func EvictionRequest(s *cluster.Shape, name corev1.ResourceName) quantity.Bytes {
	overhead := quantity.BytesOf(s.Spec.Overhead[name])
	request := quantity.Bytes(s.Load.Requests.Get(name)) - overhead
	if hasPodResources(s.Spec) {
		request = quantity.BytesOf(s.Spec.Resources.Requests[name])
	}
	if request <= 0 {
		return 0
	}
	return request + overhead
}

// Grace returns how long a pod has to stop after an eviction on this reading.
func (e Eviction) Grace(r Reading, spec *corev1.PodSpec) time.Duration {
	if !r.Soft {
		return MinGrace
	}
	return max(min(e.MaxPodGrace, Grace(spec)), MinGrace)
}

// Grace returns how long a pod has to stop when it is deleted.
func Grace(spec *corev1.PodSpec) time.Duration {
	seconds := int64(corev1.DefaultTerminationGracePeriodSeconds)
	if spec.TerminationGracePeriodSeconds != nil {
		seconds = min(*spec.TerminationGracePeriodSeconds, 1<<30)
	}
	return max(time.Duration(seconds)*time.Second, MinGrace)
}

// EvictionMessage words a node-pressure eviction as the kubelet does. Uses has
// an entry for each container, init ones first.
func EvictionMessage(name corev1.ResourceName, r Reading, victim Candidate, uses []quantity.Bytes) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The node was low on resource: %s. Threshold quantity: %s, available: %s. ", name, r.Threshold, kibibytes(r.Available))
	consumer := func(kind, who string, use quantity.Bytes, request resource.Quantity) {
		fmt.Fprintf(&text, "%s %s was using %s, request is %s, has larger consumption of %s. ", kind, who, kibibytes(use), &request, name)
	}
	spec := victim.Pod.Shape.Spec
	if request, ok := podLevel(spec).Requests[name]; ok {
		consumer("Pod", victim.Pod.Name, victim.Use, request)
	}
	for i, c := range object.Containers(spec) {
		if request := c.Resources.Requests[name]; uses[i] > quantity.BytesOf(request) {
			consumer("Container", c.Name, uses[i], request)
		}
	}
	return text.String()
}

// kibibytes writes a measured amount, which on a real node is a number of pages.
func kibibytes(b quantity.Bytes) string {
	return resource.NewQuantity(int64(b)/1024*1024, resource.BinarySI).String()
}
