package plan

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/mesh"
	"podfit/internal/phrase"
)

func (c *caveats) policies() {
	if parts := c.Scheduler.Unmodelled(); len(parts) > 0 {
		c.add(diag.NotModelled, diag.Warning, c.Set.Scheduler.Source, "", "", "placement leaves out %s", strings.Join(parts, ", "))
	}
	source, written := object.Source{Ref: diag.Ref{Kind: "Cluster"}}, &kubeletv1beta1.KubeletConfiguration{}
	if k := c.Set.Kubelet; k != nil {
		source, written = k.Source, k.Obj
	}
	for _, gap := range kubelet.Unmodelled(written) {
		c.add(diag.NotModelled, diag.Warning, source, gap.Field, "", "%s is not modelled: %s", gap.Field, gap.Effect)
	}
	for _, o := range c.Kubelet.Objections(written) {
		c.add(diag.Assumed, diag.Warning, source, o.Field, o.Fix, "%s", o.Problem)
	}
}

// autoscalers mentions those in files whose target is missing, as after a slip in its name.
func (c *caveats) autoscalers() {
	for _, item := range c.Set.Autoscalers {
		target := item.Obj.Spec.ScaleTargetRef
		ref := diag.Ref{Kind: target.Kind, Namespace: item.Ref.Namespace, Name: target.Name}
		if k := kinds.Named(ref.Kind); k == nil || k.PodSpec == "" || !item.Written() || c.Workloads.Find(ref) != nil {
			continue
		}
		c.add(diag.NotModelled, diag.Warning, item.Source, "spec.scaleTargetRef.name", "correct scaleTargetRef, or add the workload",
			"its target %s is not in the input, so its replicas are not counted", ref.Label())
	}
}

// admission mentions what may change or refuse a new pod, beyond the steps that podfit follows.
func (c *caveats) admission(pod *cluster.Pod) {
	source, path := pod.Source()
	shape := pod.Shape
	if !source.Written() {
		return
	}
	once := func(topic string) bool { return c.first(diag.Ref{Kind: topic, Namespace: shape.Namespace}) }
	if rivals := c.Admission.RivalDefaults(shape); rivals != nil && once("rival defaults") {
		c.add(diag.Assumed, diag.Warning, source, path+".containers", "keep the defaults in one LimitRange",
			"LimitRanges %s give different defaults; the first is assumed, but Kubernetes picks one at random for each pod", phrase.List(rivals))
	}
	if doubt := c.Admission.Doubt(shape); doubt != "" && once("doubt about "+source.Ref.String()) {
		c.add(diag.Unchecked, diag.Critical, source, path, "check one of its pods with kubectl apply --dry-run=server", "%s", doubt)
	}
	if name := mesh.Of(shape.Spec); name != "" && mesh.Of(shape.Written.Spec) == "" && once("mesh") {
		c.add(diag.Assumed, diag.Info, source, path+".containers", "",
			"%s adds a proxy to new pods in Namespace %s; it is sized by their annotations, the namespace's other pods or the mesh's defaults", name, shape.Namespace)
	}
}

// reservations mentions a KubeletConfiguration that leaves some node nothing.
func (c *caveats) reservations() {
	if c.Set.Kubelet == nil {
		return
	}
	for _, n := range c.Cluster.Nodes {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if has := n.Object.Status.Capacity[name]; !n.Source.Stored && has.Sign() > 0 && n.Allocatable.Get(name) == 0 {
				c.add(diag.Assumed, diag.Warning, c.Set.Kubelet.Source, "kubeReserved."+string(name), "check the units of kubeReserved and systemReserved",
					"its reservations take all %s of the %s of %s; a real kubelet would not start", &has, name, n.Name)
				return
			}
		}
	}
}
