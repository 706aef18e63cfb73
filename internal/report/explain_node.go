package report

// NodeView is what the kubelet and the kernel make of a pod.
type NodeView struct{}

// PodOnNode is the node's part of an ExplainedPod.
type PodOnNode struct{}

// ContainerOnNode is the node's part of an ExplainedContainer.
type ContainerOnNode struct{}

func (v *NodeView) pod() PodOnNode                { return PodOnNode{} }
func (v *NodeView) container(int) ContainerOnNode { return ContainerOnNode{} }
func (v *NodeView) text(*Printer)                 {}
