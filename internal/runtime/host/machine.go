package host

import (
	"fmt"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/nodespec"
	"podfit/internal/quantity"
)

// Machine is what a run may use of this machine.
type Machine struct {
	// CPUs has the kernel's numbers for them. CPU is less than their count under a quota.
	CPUs []int
	CPU  quantity.MilliCPU
	// Memory is what is free now.
	Memory quantity.Bytes
}

// DefaultNodes returns the one node to use when none is given. It gets half of the
// free memory, so pods meet its limit long before the machine itself runs out.
func (m Machine) DefaultNodes(settings *object.Item[kubeletv1beta1.KubeletConfiguration]) ([]object.Item[corev1.Node], error) {
	const step = 64 << 20
	config, err := kubelet.ConfigOf(settings)
	if err != nil {
		return nil, err
	}
	group, err := nodespec.Parse(fmt.Sprintf("1:cpu=%s,memory=%s,arch=%s", m.CPU, max(m.Memory/2/step*step, step), runtime.GOARCH))
	if err != nil {
		return nil, err
	}
	return nodespec.Nodes([]nodespec.Group{group}, config, nil)
}

// Fits refuses nodes that the machine cannot back, since what they showed would not be true.
func (m Machine) Fits(nodes []*cluster.Node) error {
	var cpu quantity.MilliCPU
	var memory quantity.Bytes
	cores := 0
	for _, n := range nodes {
		capacity := quantity.AmountsOf(n.Object.Status.Capacity)
		own := max(capacity.CPU, n.Allocatable.CPU)
		cpu, cores, memory = cpu+own, cores+int((own+999)/1000), memory+max(capacity.Memory, n.Allocatable.Memory)
		var problem string
		switch {
		case cpu > m.CPU:
			problem = fmt.Sprintf("this machine has %s CPUs, and the nodes up to %s have %s", m.CPU, n.Name, cpu)
		case cores > len(m.CPUs):
			problem = fmt.Sprintf("this machine has %d CPUs, and the nodes up to %s need %d, as no two share one", len(m.CPUs), n.Name, cores)
		case memory > m.Memory:
			problem = fmt.Sprintf("this machine has %s of memory free, and the nodes up to %s have %s", m.Memory>>20<<20, n.Name, memory)
		default:
			continue
		}
		return diag.Errors{{Pos: n.Source.Pos, Problem: problem, Fix: "give fewer or smaller nodes, give none to use this machine, or use podfit simulate"}}
	}
	return nil
}

// shiftOOMScore fits an oom_score_adj above the lowest that this process may set, and keeps the order.
//
// With the usual floor of 0 only the score -997 moves. That changes no choice between pods
// that were scheduled together: a Burstable container's score is the thousandths of the node
// that it did not request, and no Guaranteed container can be using more than those.
func shiftOOMScore(adj, floor int) int {
	const leastBurstable, bestEffort = 3, 1000
	switch {
	case adj < leastBurstable:
		return max(adj, floor)
	case floor < leastBurstable || adj == bestEffort:
		return adj
	}
	return min(floor+1+(adj-leastBurstable)*(bestEffort-floor-1)/(bestEffort-leastBurstable), bestEffort)
}
