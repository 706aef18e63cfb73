package workload

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"podfit/internal/kube/cluster"
)

// daemonSpec adds the tolerations that let a DaemonSet's pods run on a node in trouble.
// Upstream: AddOrUpdateDaemonPodTolerations.
func daemonSpec(template *corev1.PodSpec) *corev1.PodSpec {
	spec := *template
	spec.Tolerations = slices.Clone(spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	// The controller ties each pod to its node by affinity. A spread constraint that
	// honours affinity then sees one domain, and only asks that the node has the label.
	spec.TopologySpreadConstraints = slices.Clone(spec.TopologySpreadConstraints)
	for i, c := range spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == corev1.DoNotSchedule && ptr.Deref(c.NodeAffinityPolicy, "") != corev1.NodeInclusionPolicyIgnore {
			spec.TopologySpreadConstraints[i].MaxSkew = math.MaxInt32
		}
	}
	return &spec
}

// daemonNode returns the node that a DaemonSet's pod is on or waits for, or nil.
func daemonNode(c *cluster.Cluster, p *cluster.Pod) *cluster.Node {
	if p.Node != nil {
		return p.Node
	}
	if p.Pin != nil {
		return p.Pin
	}
	for name := range cluster.PinnedNodes(p.Shape.Spec) {
		return c.Node(name)
	}
	return nil
}

// daemonNodes lists the nodes that should run a pod. Resources play no part, and
// a NoSchedule taint only keeps a new pod away. Upstream: NodeShouldRunDaemonPod.
func (w *Workload) daemonNodes(c *cluster.Cluster) (nodes []*cluster.Node) {
	spec, running := w.Current.Template.Spec, map[*cluster.Node]bool{}
	for _, p := range w.Pods {
		if IsLive(p) {
			running[daemonNode(c, p)] = true
		}
	}
	affinity := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	for _, n := range c.Nodes {
		repels := func(t corev1.Taint) bool {
			return (t.Effect == corev1.TaintEffectNoExecute || t.Effect == corev1.TaintEffectNoSchedule && !running[n]) && !cluster.Tolerates(spec.Tolerations, &t)
		}
		if n.Gone || w.NodeName != "" && w.NodeName != n.Name || slices.ContainsFunc(n.Taints, repels) {
			continue
		}
		if matches, _ := affinity.Match(n.Object); matches {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// daemon is a DaemonSet's pods on one node. There are two during a surge.
type daemon struct {
	node       *cluster.Node
	fresh, old *cluster.Pod
	leaving    bool
}

// Upstream: podsShouldBeOnNode and rollingUpdate in the DaemonSet controller.
func (w *Workload) reconcileDaemons(c *cluster.Cluster, a Actions) {
	nodes := w.daemonNodes(c)
	cluster.Assign(c, &w.Replicas, len(nodes))
	daemons, byNode := make([]daemon, len(nodes)), make([]*daemon, len(c.Nodes))
	for i, n := range nodes {
		daemons[i].node, byNode[n.Index] = n, &daemons[i]
	}
	for _, p := range w.Pods {
		n := daemonNode(c, p)
		if n == nil || !p.Status.Active() || p.Unmade {
			continue
		}
		switch d := byNode[n.Index]; {
		case p.Terminating && d != nil:
			d.leaving = true
		case p.Terminating:
		case d == nil:
			a.Delete(p)
		case p.Revision == w.Current.Name || w.Strategy.Hold:
			d.fresh = p
		default:
			d.old = p
		}
	}
	surge, unavailable := w.Bounds()
	busy := 0
	for i := range daemons {
		d := &daemons[i]
		if d.old == nil && d.fresh == nil && !d.leaving {
			w.startDaemon(a, d)
		}
		if d.old != nil && d.fresh != nil && isReady(d.fresh) {
			a.Delete(d.old)
			d.old = nil
		}
		if d.inFlux(surge > 0) {
			busy++
		}
	}
	for i := range daemons {
		d := &daemons[i]
		if d.old == nil || d.fresh != nil {
			continue
		}
		counted := d.inFlux(surge > 0)
		if isReady(d.old) && (surge > 0 && busy >= surge || surge == 0 && busy >= unavailable) {
			continue
		}
		if w.replaceDaemon(a, d, surge > 0); !counted && d.inFlux(surge > 0) {
			busy++
		}
	}
}

// inFlux reports whether the node takes up one of the rollout's surge or unavailable places.
func (d *daemon) inFlux(surging bool) bool {
	if surging {
		return d.old != nil && d.fresh != nil
	}
	return !slices.ContainsFunc([]*cluster.Pod{d.fresh, d.old}, func(p *cluster.Pod) bool { return p != nil && isReady(p) })
}

func (w *Workload) startDaemon(a Actions, d *daemon) {
	d.fresh = a.Create(w, Slot{Pin: d.node})
}

func (w *Workload) replaceDaemon(a Actions, d *daemon, surging bool) {
	if surging {
		if w.startDaemon(a, d); d.fresh == nil || !isReady(d.fresh) {
			return
		}
	}
	if a.Delete(d.old); !surging && !d.old.Status.Active() {
		w.startDaemon(a, d)
	}
	d.old = nil
}
