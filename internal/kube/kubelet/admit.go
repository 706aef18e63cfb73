package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// CriticalPriority is where the priorities of system-cluster-critical and system-node-critical start.
const CriticalPriority = 2_000_000_000

// PreemptedMessage is the status of a pod that made room for a critical one.
const PreemptedMessage = "Preempted in order to admit critical pod"

// Verdict is a kubelet's answer to a pod that was bound to its node.
type Verdict struct {
	// Reason, such as OutOfcpu, is empty if the pod is admitted.
	Reason string
	// Message is the pod's status message: "Pod was rejected: ...".
	Message string
	// Victims must go to make room for an admitted critical pod.
	Victims []*cluster.Pod
}

// Admitted reports whether the pod may run.
func (v Verdict) Admitted() bool { return v.Reason == "" }

func reject(reason, format string, args ...any) Verdict {
	return Verdict{Reason: reason, Message: "Pod was rejected: " + fmt.Sprintf(format, args...)}
}

// Critical reports whether the kubelet never evicts the pod: it is static or has a system priority.
func Critical(p *cluster.Pod) bool { return p.Shape.Priority >= CriticalPriority || static(p) }

// static recognises a static pod by its mirror, which the node owns.
func static(p *cluster.Pod) bool {
	return p.Input != nil && p.Input.Static()
}

// Admit checks a pod that is not yet among n's pods, in the kubelet's order:
// pressure, operating system, devices, resources, then placement rules.
func Admit(p *cluster.Pod, n *cluster.Node) Verdict {
	if v := AdmitUnderPressure(p, n); !v.Admitted() {
		return v
	}
	if v := AdmitOS(p, n); !v.Admitted() {
		return v
	}
	if v := admitDevices(p, n); !v.Admitted() {
		return v
	}
	short, misplaced := shortages(p, n), admitPlacement(p, n)
	switch {
	case len(short) > 0 && !Critical(p):
		name := short[0].Name
		return reject("OutOf"+string(name), "Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d",
			name, p.Shape.Load.Requests.Get(name), n.Used.Requests.Get(name), n.Allocatable.Get(name))
	case len(short) > 0 && misplaced.Admitted():
		return makeRoom(p, n, short)
	}
	return misplaced
}

// AdmitUnderPressure is the first of those checks, and one of two that the scheduler does not make too.
func AdmitUnderPressure(p *cluster.Pod, n *cluster.Node) Verdict {
	var conditions []string
	for _, pressure := range []Pressure{MemoryPressure, DiskPressure, PIDPressure} {
		if pressure.On(n) {
			conditions = append(conditions, string(pressure))
		}
	}
	if len(conditions) == 0 || Critical(p) {
		return Verdict{}
	}
	if len(conditions) == 1 && conditions[0] == string(MemoryPressure) &&
		(p.Shape.QOS != corev1.PodQOSBestEffort || tolerates(p, MemoryPressure.Taint())) {
		return Verdict{}
	}
	return reject("Evicted", "The node had condition: %v. ", conditions)
}

// AdmitOS is the other. A node with no label for its operating system takes any pod.
// Upstream: rejectPodAdmissionBasedOnOSSelector and rejectPodAdmissionBasedOnOSField.
func AdmitOS(p *cluster.Pod, n *cluster.Node) Verdict {
	label, labelled := p.Shape.Labels[corev1.LabelOSStable]
	if !labelled && p.Shape.Spec.OS == nil {
		return Verdict{}
	}
	switch os := cmp.Or(n.Object.Status.NodeInfo.OperatingSystem, n.Object.Labels[corev1.LabelOSStable]); {
	case os == "":
	case labelled && label != os:
		return reject("PodOSSelectorNodeLabelDoesNotMatch", "Failed to admit pod as the `kubernetes.io/os` label doesn't match node label")
	case p.Shape.Spec.OS != nil && string(p.Shape.Spec.OS.Name) != os:
		return reject("PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS")
	}
	return Verdict{}
}

func tolerates(p *cluster.Pod, taint corev1.Taint) bool {
	return cluster.Tolerates(p.Shape.Spec.Tolerations, &taint)
}

// shortages lists by how much the node falls short of each resource.
func shortages(p *cluster.Pod, n *cluster.Node) needs {
	var short needs
	requests := &p.Shape.Load.Requests
	for _, name := range requests.Names() {
		if _, listed := n.Object.Status.Allocatable[name]; !listed && quantity.IsExtended(name) {
			continue // it may be a cluster-level resource
		}
		if lack := requests.Get(name) - n.Free(name); lack > 0 {
			short = append(short, quantity.Named{Name: name, Value: lack})
		}
	}
	return short
}

func admitPlacement(p *cluster.Pod, n *cluster.Node) Verdict {
	failed := func(plugin, why string) Verdict { return reject(plugin, "Predicate %s failed: %s", plugin, why) }
	spec := p.Shape.Spec
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: spec.NodeSelector, Affinity: spec.Affinity}}
	// The kubelet too takes a selector that does not parse as no match.
	if match, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(n.Object); !match {
		return failed("NodeAffinity", "node(s) didn't match Pod's node affinity/selector")
	}
	if cluster.PortTaken(p.Shape.HostPorts, n.Pods) {
		return failed("NodePorts", "node(s) didn't have free ports for the requested pod ports")
	}
	for _, taint := range n.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute && !static(p) && !tolerates(p, taint) {
			return failed("TaintToleration", "node(s) had taints that the pod didn't tolerate")
		}
	}
	return Verdict{}
}

// needs is what a critical pod still lacks.
type needs []quantity.Named

// without returns what is still needed once the pods are gone.
func (ns needs) without(groups ...[]*cluster.Pod) (left needs) {
	for _, need := range ns {
		for _, p := range slices.Concat(groups...) {
			need.Value -= p.Shape.Load.Requests.Get(need.Name)
		}
		if need.Value > 0 {
			left = append(left, need)
		}
	}
	return left
}

// distance is 0 for a pod that frees all that is needed.
func (ns needs) distance(p *cluster.Pod) (sum float64) {
	for _, need := range ns {
		part := float64(max(need.Value-p.Shape.Load.Requests.Get(need.Name), 0)) / float64(need.Value)
		sum += float64(part * part)
	}
	return sum
}

// nearest picks pods, best fit first, until nothing is needed.
func (ns needs) nearest(pods []*cluster.Pod) (victims []*cluster.Pod) {
	for pods = slices.Clone(pods); len(ns) > 0; {
		best := slices.MinFunc(pods, func(a, b *cluster.Pod) int {
			x, y := &a.Shape.Load.Requests, &b.Shape.Load.Requests
			return cmp.Or(cmp.Compare(ns.distance(a), ns.distance(b)),
				cmp.Compare(x.Memory, y.Memory), cmp.Compare(x.CPU, y.CPU), cmp.Compare(a.Seq, b.Seq))
		})
		victims, ns = append(victims, best), ns.without([]*cluster.Pod{best})
		pods = slices.DeleteFunc(pods, func(p *cluster.Pod) bool { return p == best })
	}
	return victims
}

// makeRoom chooses a critical pod's victims, sparing Guaranteed pods most and BestEffort ones least.
func makeRoom(p *cluster.Pod, n *cluster.Node, short needs) Verdict {
	byClass := map[corev1.PodQOSClass][]*cluster.Pod{}
	for _, other := range n.Pods {
		if !Critical(other) || other.Shape.Priority < p.Shape.Priority {
			byClass[other.Shape.QOS] = append(byClass[other.Shape.QOS], other)
		}
	}
	bestEffort, burstable, guaranteed := byClass[corev1.PodQOSBestEffort], byClass[corev1.PodQOSBurstable], byClass[corev1.PodQOSGuaranteed]
	if left := short.without(bestEffort, burstable, guaranteed); len(left) > 0 {
		var list strings.Builder
		for _, need := range left {
			fmt.Fprintf(&list, "(res: %s, q: %d), ", need.Name, need.Value)
		}
		return reject("UnexpectedAdmissionError", "Unexpected error while attempting to recover from admission failure: "+
			"preemption: error finding a set of pods to preempt: no set of running pods found to reclaim resources: [%s]", &list)
	}
	guaranteed = short.without(bestEffort, burstable).nearest(guaranteed)
	burstable = short.without(bestEffort, guaranteed).nearest(burstable)
	bestEffort = short.without(burstable, guaranteed).nearest(bestEffort)
	return Verdict{Victims: slices.Concat(bestEffort, burstable, guaranteed)}
}
