package findings

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"podfit/internal/input/object"
	"podfit/internal/input/settings"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
)

// NodeView is what the kubelet and the kernel make of a pod.
type NodeView struct {
	Pod    *cluster.Pod
	Config kubelet.Config
	// Node is the pod's own or, if it has none, the largest that it selects. It and Size are nil if none is known.
	Node *cluster.Node
	Size *kubelet.Node
	// Neighbours is set if the pod runs on Node and the other pods there are known. Eviction and Sure need it.
	Neighbours bool
	Cgroup     kubelet.Cgroup
	Eviction   Eviction
	Containers []ContainerView
}

// Eviction is a pod's place in line when memory is short and each pod has grown as far as it may.
type Eviction struct {
	// Place counts from 1. It is 0 for a critical pod, which is never evicted.
	Place, Of int
	// After is the pod that goes just before, or nil.
	After *cluster.Pod
	// Excess is how far the pod may pass its request, unless it is Unlimited.
	Excess    quantity.Bytes
	Unlimited bool
}

// ContainerView is one container's part of a NodeView. They are in the order of object.Containers.
type ContainerView struct {
	Spec *corev1.Container
	// Once is set for an init container that ends before the app starts.
	Once   bool
	Cgroup kubelet.Cgroup
	// OOMScoreAdj is nil if it depends on a node, and none is known.
	OOMScoreAdj *int
	// Sure is the cores that it gets while every container on the node wants all it can have. It is 0 if Once.
	Sure float64
	// Most is the cores that it can use on an idle node, or +Inf if nothing known bounds it.
	Most float64
	// Visible is the CPUs that nproc counts, or 0 if no node is known. If Exclusive, they are its alone.
	Visible   int
	Exclusive bool
	// Settings are those that it has, and Sizing those that would suit it.
	Settings settings.Settings
	Sizing   []Sizing
}

// ViewOf returns the node's view of a pod, or nil if no Linux node will ever see it.
func ViewOf(p *plan.Plan, config kubelet.Config, pod *cluster.Pod) *NodeView {
	v := &NodeView{Pod: pod, Config: config, Node: nodeFor(p.Cluster, pod), Neighbours: pod.Host() != nil && !p.Blind(), Cgroup: config.PodCgroup(pod.Shape)}
	spec := pod.Shape.Spec
	windows := spec.OS != nil && spec.OS.Name == corev1.Windows || v.Node != nil && v.Node.Object.Labels[corev1.LabelOSStable] == string(corev1.Windows)
	if windows || pod.Status == cluster.Rejected {
		return nil
	}
	pool := 0
	if v.Node != nil {
		v.Size = config.On(v.Node)
		pool = max(v.Size.Cores()-exclusiveCPUs(config, v.Node.Pods), 1)
	}
	for i, container := range object.Containers(spec) {
		v.Containers = append(v.Containers, v.container(container, object.RunsOnce(spec, i), pool))
	}
	if v.Neighbours {
		v.rank()
		v.share()
	}
	return v
}

func nodeFor(c *cluster.Cluster, pod *cluster.Pod) *cluster.Node {
	if own := cmp.Or(pod.Node, pod.Pin, pod.Nominated); own != nil || pod.Direct != "" {
		return own
	}
	affinity := nodeaffinity.NewRequiredNodeAffinity(pod.Shape.Spec.NodeSelector, pod.Shape.Spec.Affinity)
	var largest *cluster.Node
	for _, n := range c.Nodes {
		if selected, _ := affinity.Match(n.Object); selected && (largest == nil || n.Allocatable.Memory > largest.Allocatable.Memory) {
			largest = n
		}
	}
	return largest
}

// container takes the number of CPUs that no container has to itself, or 0 if it is unknown.
func (v *NodeView) container(spec *corev1.Container, once bool, pool int) ContainerView {
	shape := v.Pod.Shape
	c := ContainerView{Spec: spec, Once: once, Cgroup: v.Config.ContainerCgroup(shape, spec), Visible: pool, Settings: settings.Read(spec)}
	if own := v.Config.ExclusiveCPUs(shape, spec); own > 0 {
		c.Visible, c.Exclusive = int(own), true
	}
	if c.Most = min(c.Cgroup.Cores(), v.Cgroup.Cores()); c.Visible > 0 {
		c.Most = min(c.Most, float64(c.Visible))
	}
	if v.Size != nil || shape.QOS != corev1.PodQOSBurstable {
		c.OOMScoreAdj = new(cmp.Or(v.Size, &kubelet.Node{}).OOMScoreAdj(shape, spec))
	}
	a := allowance{
		cores: float64(quantity.CPUOf(*spec.Resources.Requests.Cpu())) / 1000, cpuLimited: c.Cgroup.Quota > 0,
		memory: cmp.Or(c.Cgroup.Memory, quantity.BytesOf(*spec.Resources.Requests.Memory())), memoryLimited: c.Cgroup.Memory > 0,
		visible: c.Visible,
	}
	if a.cpuLimited {
		a.cores = c.Most
	}
	if a.memory < leastMemory {
		a.memory = 0 // a slip of the unit
	}
	if !once {
		c.Sizing = a.sizings()
	}
	return c
}

func (v *NodeView) rank() {
	order := evictionOrder(v.Size, v.Node.Pods)
	at := slices.IndexFunc(order, func(c kubelet.Candidate) bool { return c.Pod == v.Pod })
	if v.Eviction = (Eviction{Place: at + 1, Of: len(order), Unlimited: memoryBound(v.Config, v.Pod.Shape) == 0}); at >= 0 {
		v.Eviction.Excess = max(order[at].Use-order[at].Request, 0)
	}
	if at > 0 {
		v.Eviction.After = order[at-1].Pod
	}
}

// running returns the containers that stay once a pod has started.
func running(spec *corev1.PodSpec) (all []*corev1.Container) {
	for i, c := range object.Containers(spec) {
		if !object.RunsOnce(spec, i) {
			all = append(all, c)
		}
	}
	return all
}

func exclusiveCPUs(config kubelet.Config, pods []*cluster.Pod) (cpus int) {
	for _, pod := range pods {
		for _, c := range running(pod.Shape.Spec) {
			cpus += int(config.ExclusiveCPUs(pod.Shape, c))
		}
	}
	return cpus
}

// share divides the node's allocatable CPU down the cgroup tree, with every container as busy as its limit allows.
func (v *NodeView) share() {
	k := v.Size
	cores := max(float64(k.AllocatableCPU)/1000-float64(exclusiveCPUs(v.Config, v.Node.Pods)), 0)
	claim := func(g kubelet.Cgroup, want float64) *kubelet.Claim {
		return &kubelet.Claim{Share: float64(k.Share(g)), Want: min(want, g.Cores(), cores)}
	}
	var own *kubelet.Claim
	byClass := map[corev1.PodQOSClass][]*kubelet.Claim{}
	for _, pod := range v.Node.Pods {
		want := 0.0
		for _, c := range running(pod.Shape.Spec) {
			if k.ExclusiveCPUs(pod.Shape, c) == 0 {
				want += k.ContainerCgroup(pod.Shape, c).Cores()
			}
		}
		c := claim(k.PodCgroup(pod.Shape), want)
		if byClass[pod.Shape.QOS] = append(byClass[pod.Shape.QOS], c); pod == v.Pod {
			own = c
		}
	}
	wanted := func(class corev1.PodQOSClass) (sum float64) {
		for _, c := range byClass[class] {
			sum += c.Want
		}
		return sum
	}
	burstable, bestEffort := claim(k.BurstableTier(v.Node.Pods), wanted(corev1.PodQOSBurstable)), claim(k.BestEffortTier(), wanted(corev1.PodQOSBestEffort))
	kubelet.Divide(cores, append(byClass[corev1.PodQOSGuaranteed], burstable, bestEffort))
	kubelet.Divide(burstable.Got, byClass[corev1.PodQOSBurstable])
	kubelet.Divide(bestEffort.Got, byClass[corev1.PodQOSBestEffort])

	claims := make([]*kubelet.Claim, len(v.Containers))
	for i, c := range v.Containers {
		if claims[i] = claim(c.Cgroup, c.Most); c.Once || c.Exclusive {
			claims[i].Want = 0
		}
	}
	kubelet.Divide(own.Got, slices.Clone(claims))
	for i := range v.Containers {
		c := &v.Containers[i]
		if c.Sure = claims[i].Got; c.Exclusive {
			c.Sure = c.Most
		}
	}
}
