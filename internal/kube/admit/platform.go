package admit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/apis/scheduling"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// platform is what the input shows of how its API server is set up. Each part is worked out when a pod first needs it.
type platform struct {
	tolerates *bool
	newest    map[string]*object.Pod
}

const gkeLabel = "cloud.google.com/gke-nodepool"

// managedLabels are on the nodes of GKE, EKS and AKS.
var managedLabels = []string{
	gkeLabel, "eks.amazonaws.com/nodegroup", "eks.amazonaws.com/compute-type", "alpha.eksctl.io/cluster-name",
	"kubernetes.azure.com/agentpool", "kubernetes.azure.com/cluster",
}

func (s *Server) someNodeHas(keys ...string) bool {
	return slices.ContainsFunc(s.set.Nodes, func(n object.Item[corev1.Node]) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return n.Obj.Labels[key] != "" })
	})
}

func (s *Server) newestPod(namespace string) *object.Pod {
	if s.platform.newest == nil {
		s.platform.newest = map[string]*object.Pod{}
		for _, p := range s.set.Pods {
			if last := s.platform.newest[p.Ref.Namespace]; p.Stored && !p.Static() && (last == nil || p.Created.After(last.Created)) {
				s.platform.newest[p.Ref.Namespace] = p
			}
		}
	}
	return s.platform.newest[namespace]
}

func extendedResources(spec *corev1.PodSpec) (names []string) {
	for _, c := range object.Containers(spec) {
		for _, list := range []corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
			for name := range list {
				if quantity.IsExtended(name) {
					names = append(names, string(name))
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func tolerationFor(name string) corev1.Toleration {
	return corev1.Toleration{Key: name, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
}

// Upstream: plugin.Admit in plugin/pkg/admission/extendedresourcetoleration.
func (s *Server) tolerateExtendedResources(d *draft) {
	for _, name := range extendedResources(d.spec) {
		if s.platform.tolerates == nil {
			s.platform.tolerates = new(s.addsTolerations())
		}
		if toleration := tolerationFor(name); *s.platform.tolerates && !slices.Contains(d.spec.Tolerations, toleration) {
			d.spec.Tolerations = append(slices.Clip(d.spec.Tolerations), toleration)
		}
	}
}

// addsTolerations looks for a pod that the plugin has plainly seen, or plainly not. Without one, it goes by the cloud.
func (s *Server) addsTolerations() bool {
	written := sets.New[string]()
	note := func(namespace string, spec *corev1.PodSpec) {
		if slices.ContainsFunc(extendedResources(spec), func(name string) bool { return slices.Contains(spec.Tolerations, tolerationFor(name)) }) {
			written.Insert(namespace)
		}
	}
	s.set.EachWorkload(func(ref diag.Ref, _ metav1.Object, spec *corev1.PodSpec) { note(ref.Namespace, spec) })
	for ref, was := range s.set.Superseded {
		note(ref.Namespace, &was.Template.Spec)
	}
	for _, p := range s.set.Pods {
		spec := p.Template.Spec
		if !p.Stored || p.Static() {
			continue
		}
		for _, name := range extendedResources(spec) {
			// The plugin runs after the one that adds this toleration, and a template's come before both.
			usual := slices.IndexFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == corev1.TaintNodeUnreachable })
			switch at := slices.Index(spec.Tolerations, tolerationFor(name)); {
			case at < 0:
				return false
			case usual >= 0 && at > usual, usual < 0 && p.Controller != nil && !written.Has(p.Ref.Namespace):
				return true
			}
		}
	}
	eks := s.set.Reading != nil && strings.Contains(s.set.Reading.ServerVersion, "-eks-")
	return eks || s.someNodeHas(managedLabels...)
}

// checkCriticalQuota is for GKE, whose API server lets a pod have a system priority only under a quota for that.
// Upstream: limitedResources of the ResourceQuota plugin, in CheckRequest.
func (s *Server) checkCriticalQuota(shape *cluster.Shape) *diag.Refusal {
	class, namespace := shape.Spec.PriorityClassName, shape.Namespace
	if class != scheduling.SystemClusterCritical && class != scheduling.SystemNodeCritical || !s.someNodeHas(gkeLabel) {
		return nil
	}
	covers := func(q *Quota) bool {
		return slices.ContainsFunc(q.scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool {
			return scope.ScopeName == corev1.ResourceQuotaScopePriorityClass && matchesScope(scope, shape.Admitted)
		})
	}
	// GKE has such quotas in its own namespaces, and a critical pod that runs shows one that the input lacks.
	unseen := !s.set.Whole("ResourceQuota") && (s.set.Reading != nil || namespace == metav1.NamespaceSystem || strings.HasPrefix(namespace, "gke-") ||
		slices.ContainsFunc(s.set.Pods, func(p *object.Pod) bool {
			return p.Stored && p.Ref.Namespace == namespace && p.Template.Spec.PriorityClassName == class
		}))
	if unseen || slices.ContainsFunc(s.quotas[namespace], covers) {
		return nil
	}
	return &diag.Refusal{
		By: diag.ByPolicy, Field: "spec.priorityClassName", Whole: true,
		Text:  "insufficient quota to match these scopes: [{PriorityClass In [system-node-critical system-cluster-critical]}]",
		Cause: "GKE allows " + class + " only in a namespace that has a quota for it",
		Fix:   "add a ResourceQuota whose scopeSelector names that PriorityClass, or use a class of your own",
	}
}
