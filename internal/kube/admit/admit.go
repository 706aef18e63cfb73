// Package admit does to a pod what the API server does when it is created:
// defaults, LimitRange, priority, overhead, validation and quota, in that order
// and with the same messages. It does no I/O.
package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kubeversion"
)

// Server holds a cluster's policies, and follows its pods to keep quota usage.
type Server struct {
	set             *object.Set
	version         kubeversion.Minor
	limitRanges     map[string][]limitRange
	quotas          map[string][]*Quota
	priorities      map[string]*schedulingv1.PriorityClass
	defaultPriority *schedulingv1.PriorityClass
	runtimes        map[string]*nodev1.RuntimeClass
	verdicts        map[specKey]verdict
	charges         map[chargeKey][]charge
}

// specKey identifies a spec that is admitted once, however many pods have it.
type specKey struct {
	namespace string
	spec      *corev1.PodSpec
	existing  bool
}

type verdict struct {
	admitted *cluster.Admitted
	refusal  *cluster.Refusal
}

// New reads the policies in set. The error lists those that the API server would refuse.
func New(set *object.Set, version kubeversion.Minor, c *cluster.Cluster) (*Server, error) {
	s := &Server{
		set: set, version: version,
		verdicts: map[specKey]verdict{},
		charges:  map[chargeKey][]charge{},
	}
	errs := slices.Concat(s.readRuntimes(), s.readPriorities(), s.readLimitRanges(), s.readQuotas(), validateScaling(set))
	if len(set.Quotas) > 0 {
		c.Watch(s.follow)
	}
	return s, errs.Err()
}

// Admit runs everything but quota on a new pod. A refused pod has a shape too,
// as far as admission got with it.
func (s *Server) Admit(t *object.Template) (*cluster.Shape, *cluster.Refusal) {
	key := specKey{namespace: t.Namespace, spec: t.Spec}
	v, ok := s.verdicts[key]
	if !ok {
		v = s.admit(t.Namespace, t.Spec)
		s.verdicts[key] = v
	}
	if v.refusal == nil {
		v.refusal = validateOwnKeys(t)
	}
	return newShape(t, v.admitted), v.refusal
}

func (s *Server) admit(namespace string, written *corev1.PodSpec) verdict {
	d := newDraft(written)
	d.applyDefaults()
	d.applyLimitRanges(s.limitRanges[namespace])
	d.addDefaultTolerations()
	refusal := s.applyPriority(d)
	if refusal == nil {
		refusal = s.applyRuntimeClass(d)
	}
	if refusal == nil {
		refusal = d.validate()
	}
	if refusal == nil {
		refusal = d.checkLimitRanges(s.limitRanges[namespace])
	}
	if refusal == nil {
		refusal = d.checkOverhead()
	}
	return verdict{s.finish(d, nil), refusal}
}

// Existing takes a cluster's pod as it is. Its status counts only for a resize in flight.
func (s *Server) Existing(t *object.Template, status *corev1.PodStatus) *cluster.Shape {
	if Resizing(status) {
		return newShape(t, s.stored(t.Spec, status))
	}
	key := specKey{spec: t.Spec, existing: true}
	v, ok := s.verdicts[key]
	if !ok {
		v.admitted = s.stored(t.Spec, nil)
		s.verdicts[key] = v
	}
	return newShape(t, v.admitted)
}

func (s *Server) stored(spec *corev1.PodSpec, status *corev1.PodStatus) *cluster.Admitted {
	d := newDraft(spec)
	// The API server also applies its defaults when it reads a stored pod.
	d.applyDefaults()
	if class := s.priorities[spec.PriorityClassName]; spec.Priority == nil && class != nil {
		d.spec.Priority = &class.Value
	}
	return s.finish(d, status)
}

func newShape(t *object.Template, a *cluster.Admitted) *cluster.Shape {
	return &cluster.Shape{Admitted: a, Namespace: t.Namespace, Labels: t.Labels, Written: t}
}

// Resized returns an admitted shape with a resize in flight counted.
func (s *Server) Resized(shape *cluster.Shape, status *corev1.PodStatus) *cluster.Shape {
	return newShape(shape.Written, s.finish(&draft{spec: shape.Spec, defaults: shape.Defaults}, status))
}
