// Package admit does to a pod what the API server does when it is created:
// defaults, LimitRange, priority, overhead, validation, Pod Security, policies and quota, in that
// order and with the same messages. A Gate does the like to other objects. It does no I/O.
package admit

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/mesh"
	"podfit/internal/kube/policy"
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
	bills           cluster.PerShape[bill]
	shapes          int
	forms           kinds.Forms

	cluster    *cluster.Cluster
	namespaces namespaces
	accounts   map[diag.Ref]*object.Source
	meshes     *mesh.Meshes
	policies   policy.Policies
	platform   platform
	autopilot  bool
	// doubts says, of some templates, why podfit cannot tell whether a policy refuses their pods.
	doubts map[*object.Template]string
	// claims has the claims that exist, or that a StatefulSet has made, in the namespaces with a quota.
	claims map[diag.Ref]bool
	// written has the input's claims, once a quota asks.
	written map[diag.Ref]bool
}

// specKey identifies a spec that is admitted once, however many pods have it.
type specKey struct {
	namespace string
	spec      *corev1.PodSpec
	existing  bool
	// template is set if the verdict depends on the labels too.
	template *object.Template
}

type verdict struct {
	admitted *cluster.Admitted
	refusal  *diag.Refusal
}

// New reads the policies in set.
func New(set *object.Set, version kubeversion.Minor, c *cluster.Cluster) *Server {
	s := &Server{
		set: set, version: version, autopilot: set.IsAutopilot(),
		verdicts: make(map[specKey]verdict, 2*len(set.Deployments)+len(set.Claims)),
		cluster:  c, meshes: mesh.Read(set), doubts: map[*object.Template]string{},
	}
	s.readNamespaces()
	s.readPolicies()
	s.readClasses()
	s.readLimitRanges()
	s.readQuotas()
	if len(set.Quotas) > 0 {
		c.Watch(s.follow)
	}
	return s
}

// Origin is how a new pod comes about. The zero value is a bare pod that is no hook.
type Origin struct {
	Step       object.Step
	Controller *object.Controller
	// Twin, if not nil, is a pod of the same template that has passed validation.
	Twin *cluster.Admitted
}

// Admit runs everything but quota on a new pod. A refused pod has a shape too, as far as admission got with it.
func (s *Server) Admit(t *object.Template, from Origin) (*cluster.Shape, *diag.Refusal) {
	key, injected := specKey{namespace: t.Namespace, spec: t.Spec}, s.meshes.Inject(t)
	if readsOwnLabels(t.Spec) || injected != t.Spec || s.autopilot {
		key.template = t
	}
	v, ok := s.verdicts[key]
	if !ok {
		v = s.admit(t, injected, from)
		s.verdicts[key] = v
	}
	shape := s.newShape(t, v.admitted)
	refusal := cmp.Or(s.checkAccount(t, from.Step), v.refusal)
	if refusal == nil {
		refusal = cmp.Or(s.checkPodSecurity(t), s.checkPolicies(shape, from), s.checkClaims(shape), s.checkCriticalQuota(shape))
	}
	return shape, refusal
}

func (s *Server) admit(t *object.Template, spec *corev1.PodSpec, from Origin) verdict {
	defer kinds.Emulate(s.version)()
	d, namespace := newDraft(spec), t.Namespace
	d.applyDefaults()
	// Autopilot changes a workload's template, which comes before any LimitRange. It sees a bare pod after them.
	if from.Controller == nil {
		d.applyLimitRanges(s.limitRanges[namespace])
	}
	var denied *diag.Refusal
	if s.autopilot && !ManagedByGKE(namespace) {
		denied = d.applyAutopilot(t.Annotations, from.Controller != nil && from.Controller.Kind == "DaemonSet")
	}
	if from.Controller != nil {
		d.applyLimitRanges(s.limitRanges[namespace])
	}
	d.addDefaultTolerations()
	s.tolerateExtendedResources(d)
	refusal := cmp.Or(denied, s.applyNodeSelector(d, namespace), s.applyPriority(d))
	if refusal == nil {
		refusal = s.applyRuntimeClass(d)
	}
	if refusal == nil && !d.validLike(from.Twin) {
		d.applyLateDefaults()
		refusal = d.validate(t, &s.forms)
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
		return s.newShape(t, s.stored(t.Spec, status))
	}
	key := specKey{spec: t.Spec, existing: true}
	v, ok := s.verdicts[key]
	if !ok {
		v.admitted = s.stored(t.Spec, nil)
		s.verdicts[key] = v
	}
	return s.newShape(t, v.admitted)
}

func (s *Server) stored(spec *corev1.PodSpec, status *corev1.PodStatus) *cluster.Admitted {
	class := s.priorities[spec.PriorityClassName]
	if isComplete(spec) && (spec.Priority != nil || class == nil) {
		return s.finish(&draft{spec: spec}, status)
	}
	d := newDraft(spec)
	// The API server also applies its defaults when it reads a stored pod.
	done := kinds.Emulate(s.version)
	d.applyDefaults()
	done()
	if spec.Priority == nil && class != nil {
		d.spec.Priority = &class.Value
	}
	return s.finish(d, status)
}

func (s *Server) newShape(t *object.Template, a *cluster.Admitted) *cluster.Shape {
	s.shapes++
	return &cluster.Shape{Admitted: a, Namespace: t.Namespace, Labels: t.Labels, Written: t, Index: s.shapes}
}

// Resized returns an admitted shape with a resize in flight counted.
func (s *Server) Resized(shape *cluster.Shape, status *corev1.PodStatus) *cluster.Shape {
	return s.newShape(shape.Written, s.finish(&draft{spec: shape.Spec, defaults: shape.Defaults}, status))
}
