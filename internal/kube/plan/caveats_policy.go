package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/phrase"
)

func (c *caveats) policies() {
	if parts := c.Scheduler.Unmodelled(); len(parts) > 0 {
		c.add(diag.NotModelled, diag.Warning, c.Set.Scheduler.Source, "", "", "placement leaves out %s", strings.Join(parts, ", "))
	}
	if k := c.Set.Kubelet; k != nil {
		for _, gap := range kubelet.Unmodelled(k.Obj) {
			c.add(diag.NotModelled, diag.Warning, k.Source, gap.Field, "", "%s is not modelled: %s", gap.Field, gap.Effect)
		}
	}
	for _, q := range c.Admission.Quotas() {
		if len(q.Unchecked) > 0 && q.Written() {
			c.add(diag.NotModelled, diag.Info, q.Source, "spec.hard", "", "only pods are counted against quota; not checked: %s", strings.Trim(fmt.Sprint(q.Unchecked), "[]"))
		}
	}
}

// autoscalers mentions the kinds that are left out, and those in files whose target is missing, as after a slip in its name.
func (c *caveats) autoscalers() {
	for _, other := range []struct{ kind, message, fix string }{
		{"ScaledObject", "KEDA is not modelled: a workload has the replicas of its own manifest, or of its HorizontalPodAutoscaler", "try other counts with --scale"},
		{"VerticalPodAutoscaler", "VerticalPodAutoscalers are not modelled: new pods get the requests of their template", "write its recommendation into the template"},
	} {
		if c.Set.Skipped[other.kind] > 0 {
			c.add(diag.NotModelled, diag.Warning, object.Source{Ref: diag.Ref{Kind: other.kind}}, "", other.fix, "%s", other.message)
		}
	}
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
	if breach := c.Admission.ClaimBreach(shape); breach != "" && once("claims of "+source.Ref.String()) {
		c.add(diag.NotModelled, diag.Critical, source, path+".volumes", "change the claim's size, or the LimitRange",
			"its pods are counted, but will not start, since their claims are refused: %s", breach)
	}
	labels := c.labelsOf[shape.Namespace]
	if level := labels["pod-security.kubernetes.io/enforce"]; level != "" && level != "privileged" && once("pod security") {
		c.add(diag.NotModelled, diag.Info, source, "metadata.namespace", "check with kubectl apply --dry-run=server",
			"Namespace %s enforces the %s Pod Security level, which podfit does not check", shape.Namespace, level)
	}
	if w := c.WorkloadOf(pod); meshed(shape, labels) && (w == nil || len(w.Injected) == 0) && once("mesh") {
		c.add(diag.NotModelled, diag.Warning, source, path+".containers", "add its container to the template, as istioctl kube-inject and linkerd inject --manual do",
			"a service mesh adds a proxy to new pods in Namespace %s, and its requests are not counted", shape.Namespace)
	}
}

// meshed reports whether Istio or Linkerd is asked to add a proxy that the pod does not have yet.
func meshed(shape *cluster.Shape, namespace map[string]string) bool {
	const istio = "sidecar.istio.io/inject"
	choice := cmp.Or(shape.Labels[istio], shape.Written.Annotations[istio])
	asked := choice == "true" || shape.Written.Annotations["linkerd.io/inject"] == "enabled" ||
		choice != "false" && (namespace["istio-injection"] == "enabled" || namespace["istio-injection"] == "" && namespace["istio.io/rev"] != "")
	return asked && !slices.ContainsFunc(object.Containers(shape.Spec), func(c *corev1.Container) bool {
		return c.Name == "istio-proxy" || c.Name == "linkerd-proxy"
	})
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
