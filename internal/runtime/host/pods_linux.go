package host

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/workload"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/host/bundle"
	"podfit/internal/runtime/host/cgroup"
	"podfit/internal/runtime/host/keeper"
)

// node is a slice of this machine.
type node struct {
	*engine.Node
	cpus []int
	// tiers has the parent of each class's pods.
	tiers map[corev1.PodQOSClass]*cgroup.Group
	pods  []*pod
	// sampled and nextThorough are on the run's clock.
	sampled, nextThorough time.Duration
}

type pod struct {
	*engine.Pod
	node     *node
	group    *cgroup.Group
	template template
	// bundle is nil if no container runs an image.
	bundle *bundle.Pod
	// ownMemory is charged to no running container: files that earlier ones left in memory.
	ownMemory quantity.Bytes
	// ready is the last word of SetLoad.
	ready int
	// runs has each container's current run, or nil.
	runs []*run
	// files has, by container, what its load generator writes to volumes in memory. They last as long as the pod.
	files [][]*os.File
}

func (p *pod) dropFiles() {
	for _, f := range slices.Concat(p.files...) {
		f.Close()
	}
}

func limitsOf(g kubelet.Cgroup) cgroup.Limits {
	return cgroup.Limits{
		Shares: uint64(g.Shares), Weight: uint64(g.Weight), Quota: g.Quota, Period: g.Period,
		MemoryBytes: int64(g.Memory), KillTogether: g.OOMGroup,
	}
}

func (h *host) AddNode(n *engine.Node) error {
	own := &node{Node: n, cpus: h.cpus.take(n.Kubelet.Cores())}
	h.nodes = append(h.nodes, own)

	// Against the machine's other programs, the pods together weigh what kubepods does on a real node.
	var total quantity.MilliCPU
	for _, n := range h.nodes {
		total += n.Kubelet.AllocatableCPU
	}
	shares := kubelet.Shares(total)
	if err := h.tree.Set(limitsOf(kubelet.Cgroup{Shares: shares, Weight: kubelet.Linear.Weight(shares)})); err != nil {
		return err
	}
	var fraction cgroup.Limits
	if n.Kubelet.CPU%1000 != 0 {
		fraction = cgroup.Limits{Quota: max(time.Duration(n.Kubelet.CPU)*100*time.Microsecond, time.Millisecond), Period: 100 * time.Millisecond}
	}
	slice, err := h.tree.Child(fmt.Sprint("node-", n.Index), fraction)
	if err != nil {
		return err
	}
	if err := slice.Pin(own.cpus); err != nil {
		return err
	}
	kubepods, err := slice.Child("kubepods", limitsOf(n.Kubelet.Kubepods()))
	if err != nil {
		return err
	}
	burstable, err := kubepods.Child("burstable", limitsOf(n.Burstable))
	if err != nil {
		return err
	}
	bestEffort, err := kubepods.Child("besteffort", limitsOf(n.Kubelet.BestEffortTier()))
	own.tiers = map[corev1.PodQOSClass]*cgroup.Group{
		corev1.PodQOSGuaranteed: kubepods, corev1.PodQOSBurstable: burstable, corev1.PodQOSBestEffort: bestEffort,
	}
	return err
}

func (h *host) node(n *engine.Node) *node {
	return h.nodes[slices.IndexFunc(h.nodes, func(own *node) bool { return own.Node == n })]
}

func (h *host) pod(p *engine.Pod) *pod {
	pods := h.node(p.Node).pods
	return pods[slices.IndexFunc(pods, func(own *pod) bool { return own.Pod == p })]
}

func (h *host) AddPod(p *engine.Pod) (err error) {
	n := h.node(p.Node)
	own := &pod{Pod: p, node: n, runs: make([]*run, len(p.Containers)), files: make([][]*os.File, len(p.Containers)), template: h.templateOf(p.Pod)}
	// Open saw only the pods of the plan. A quota may have kept others back until now.
	if err := h.check(own.template).Err(); err != nil {
		return err
	}
	if own.group, err = n.tiers[p.Shape.QOS].Child("pod"+p.UID, limitsOf(p.Cgroup)); err != nil {
		return err
	}
	n.pods = append(n.pods, own)
	if len(own.template.imaged) > 0 {
		if err := h.addSandbox(own); err != nil {
			return err
		}
	}
	return n.update()
}

func (h *host) addSandbox(p *pod) error {
	if err := h.images.open(h.tree, p.template, p.template.imaged[0]); err != nil {
		return err
	}
	p.bundle = h.bundleOf(p.template)
	p.bundle.UID, p.bundle.Node, p.bundle.EmptyDirs = p.UID, p.node.Name, p.Storage.EmptyDirs
	p.bundle.Allocatable = p.node.Object.Status.Allocatable
	p.identify()
	volumes, _ := p.bundle.Volumes(p.template.imaged) // check has passed them
	return h.images.keeper.AddPod(keeper.Pod{ID: p.UID, Hostname: p.bundle.Hostname(), HostNetwork: h.HostNetwork, Volumes: volumes})
}

// identify adds what a controller tells each of its pods apart by. The plan leaves that out, so that replicas share a shape.
func (p *pod) identify() {
	b := p.bundle
	if p.Completion != nil {
		b.Completion = strconv.Itoa(*p.Completion)
		index := labels.Set{batchv1.JobCompletionIndexAnnotation: b.Completion}
		b.Labels, b.Annotations = labels.Merge(b.Labels, index), labels.Merge(b.Annotations, index)
	}
	if p.Top().Kind == workload.StatefulSet {
		ordinal := p.Name[strings.LastIndexByte(p.Name, '-')+1:]
		b.Labels = labels.Merge(b.Labels, labels.Set{appsv1.StatefulSetPodNameLabel: p.Name, appsv1.PodIndexLabel: ordinal})
	}
}

func (h *host) RemovePod(p *engine.Pod) (err error) {
	own := h.pod(p)
	own.node.pods = slices.DeleteFunc(own.node.pods, func(other *pod) bool { return other == own })
	if own.dropFiles(); own.bundle != nil {
		err = h.images.keeper.RemovePod(p.UID)
	}
	return errors.Join(err, own.group.Remove(), own.node.update())
}

// update follows a change in the node's pods.
func (n *node) update() error {
	errs := []error{n.tiers[corev1.PodQOSBurstable].Set(limitsOf(n.Burstable))}
	if n.Kubelet.StaticCPUs {
		for _, r := range n.runs() {
			if r.running { // one that is starting is pinned again when it has
				errs = append(errs, r.pin())
			}
		}
	}
	return errors.Join(errs...)
}

// cpusFor returns a container's exclusive CPUs, or else those that no container has to itself.
func (n *node) cpusFor(c *engine.Container) []int {
	shared := slices.Clone(n.cpus)
	exclusive := func(c *engine.Container) (cpus []int) {
		for _, g := range c.Grants {
			for _, id := range g.IDs {
				if g.Resource == corev1.ResourceCPU {
					cpus = append(cpus, n.cpus[id])
				}
			}
		}
		return cpus
	}
	if own := exclusive(c); own != nil {
		return own
	}
	for _, p := range n.pods {
		for _, other := range p.Containers {
			taken := exclusive(other)
			shared = slices.DeleteFunc(shared, func(cpu int) bool { return slices.Contains(taken, cpu) })
		}
	}
	return shared
}

func (n *node) runs() (all []*run) {
	for _, p := range n.pods {
		for _, r := range p.runs {
			if r != nil {
				all = append(all, r)
			}
		}
	}
	return all
}
