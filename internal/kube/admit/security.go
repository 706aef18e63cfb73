package admit

import (
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psapi "k8s.io/pod-security-admission/api"
	pspolicy "k8s.io/pod-security-admission/policy"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/policy"
	"podfit/internal/kubeversion"
)

// securityChecks has an evaluator for each release, to which "latest" means itself.
var securityChecks sync.Map

func securityChecksOf(release kubeversion.Minor) pspolicy.Evaluator {
	if known, ok := securityChecks.Load(release); ok {
		return known.(pspolicy.Evaluator)
	}
	// This fails only for checks that are malformed, and these are the library's own.
	checks, _ := pspolicy.NewEvaluator(pspolicy.DefaultChecks(), new(psapi.MajorMinorVersion(1, int(release))))
	securityChecks.Store(release, checks)
	return checks
}

// ownContainers returns a pod's spec without the containers that webhooks add, of which podfit knows only the size.
func ownContainers(spec *corev1.PodSpec, t *object.Template) *corev1.PodSpec {
	written := object.Containers(t.Spec)
	added := func(c corev1.Container) bool {
		return diag.Lists(t.Annotations[object.InjectedAnnotation], c.Name) ||
			!slices.ContainsFunc(written, func(own *corev1.Container) bool { return own.Name == c.Name })
	}
	own := *spec
	own.InitContainers, own.Containers = slices.DeleteFunc(slices.Clone(own.InitContainers), added), slices.DeleteFunc(slices.Clone(own.Containers), added)
	return &own
}

// Upstream: Admission.ValidatePod in k8s.io/pod-security-admission.
func (s *Server) checkPodSecurity(t *object.Template) *diag.Refusal {
	namespace, ok := s.namespaces[t.Namespace]
	if !ok || namespace.Obj.Labels[psapi.EnforceLevelLabel] == "" || !t.ShowsSecurity() {
		return nil
	}
	open := psapi.LevelVersion{Level: psapi.LevelPrivileged, Version: psapi.LatestVersion()}
	levels, _ := psapi.PolicyToEvaluate(namespace.Obj.Labels, psapi.Policy{Enforce: open, Audit: open, Warn: open}) // a bad label is the strictest level
	spec := ownContainers(t.Spec, t)
	if spec.HostNetwork {
		d := newDraft(spec)
		done := kinds.Emulate(s.version)
		d.applyDefaults() // every port is a host port
		done()
		spec = d.spec
	}
	meta := &metav1.ObjectMeta{Annotations: t.Annotations}
	result := pspolicy.AggregateCheckResults(securityChecksOf(s.version).EvaluatePod(levels.Enforce, meta, spec))
	if result.Allowed {
		return nil
	}
	r := forbidden("spec.securityContext", fmt.Sprintf("change those settings, or lower the label %s of %s", psapi.EnforceLevelLabel, namespace.Ref),
		"violates PodSecurity %q: %s", levels.Enforce.String(), result.ForbiddenDetail())
	r.Rule = namespace.Ref
	return r
}

func (s *Server) readPolicies() {
	for _, item := range s.set.Policies {
		s.policies.Put(item.Obj)
	}
	for _, item := range s.set.PolicyBindings {
		s.policies.Put(item.Obj)
	}
	for _, item := range s.set.Others {
		s.policies.Put(item.Obj)
	}
}

// checkPolicies leaves out a template that is known only in part. A snapshot's has passed them before.
func (s *Server) checkPolicies(shape *cluster.Shape, from Origin) *diag.Refusal {
	t := shape.Written
	if s.policies.Empty() || !t.Whole() {
		return nil
	}
	pod := &corev1.Pod{ObjectMeta: t.Pod("pod").ObjectMeta, Spec: *ownContainers(shape.Spec, t).DeepCopy()}
	if from.Controller != nil {
		pod.GenerateName, pod.Name = from.Controller.Name+"-", from.Controller.Name+"-0"
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: from.Controller.Kind, Name: from.Controller.Name, Controller: new(true)}}
	}
	done := kinds.Emulate(s.version)
	kinds.Scheme.Default(pod)
	done()
	if pod.Spec.ServiceAccountName == "" {
		pod.Spec.ServiceAccountName = "default"
	}
	refusal, doubt := s.policies.Check(policy.Request{Kind: kinds.Pod, Object: pod, Namespace: s.namespaces.find(t.Namespace)})
	if doubt != "" {
		s.doubts[t] = doubt
	}
	return refusal
}

// Doubt says why podfit cannot tell whether a policy refuses the pods of an admitted shape, or is empty.
func (s *Server) Doubt(shape *cluster.Shape) string { return s.doubts[shape.Written] }
