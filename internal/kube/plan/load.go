package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
	"podfit/internal/quantity"
)

// addNodes does not check again the nodes that an earlier plan took.
func (p *Plan) addNodes(checked []*cluster.Node) (errs diag.Errors) {
	for i, item := range p.Set.Nodes {
		if i < len(checked) && checked[i].Object == item.Obj {
			p.Cluster.AddNode(item.Source, item.Obj)
			continue
		}
		node := p.completeNode(item)
		if len(node.Status.Allocatable) == 0 && !item.Stored {
			errs = append(errs, item.Error("status.capacity", "the node has no capacity",
				`add status: {capacity: {cpu: "4", memory: 16Gi}}, or describe nodes with --nodes`))
		}
		for _, list := range []corev1.ResourceList{node.Status.Allocatable, node.Status.Capacity} {
			if name, found := outOfRange(list); found {
				q := list[name]
				errs = append(errs, item.Error("status.capacity."+string(name),
					fmt.Sprintf("%s is negative or past podfit's limit for one node", &q), "check the unit"))
				break
			}
		}
		p.Cluster.AddNode(item.Source, node)
	}
	return errs
}

func outOfRange(list corev1.ResourceList) (first corev1.ResourceName, found bool) {
	for name, q := range list {
		huge := quantity.BytesOf(q) == quantity.Ceiling || name == corev1.ResourceCPU && quantity.CPUOf(q) == quantity.Ceiling
		if (huge || q.Sign() < 0) && (!found || name < first) {
			first, found = name, true
		}
	}
	return first, found
}

// completeNode fills in the part of a node's status that its kubelet would report.
func (p *Plan) completeNode(item object.Item[corev1.Node]) *corev1.Node {
	if s := &item.Obj.Status; len(s.Capacity) > 0 && len(s.Allocatable) > 0 {
		return item.Obj
	}
	node := *item.Obj
	if s := &node.Status; len(s.Allocatable) > 0 {
		s.Capacity = s.Allocatable
	} else if len(s.Capacity) > 0 {
		s.Allocatable = p.Kubelet.Allocatable(s.Capacity)
	}
	return &node
}

// addExistingPods adds the pods that are there before anything is applied, and sets the new bare ones aside.
func (p *Plan) addExistingPods() {
	var written []*object.Pod
	var lastRuns []*cluster.Pod
	var last *cluster.Pod
	p.Cluster.Pods = slices.Grow(p.Cluster.Pods, len(p.Set.Pods)*3/2)
	for _, in := range p.Set.Pods {
		switch {
		case last != nil && areReplicas(in, last.Input):
			p.Cluster.Add(&cluster.Pod{Name: in.Ref.Name, Shape: last.Shape, Owner: last.Owner, Input: in, Direct: in.NodeName}, stateOf(in, p.Cluster))
		case !in.Stored:
			written = append(written, in)
		case in.Outcome == object.Pruned && in.Hook:
			lastRuns = append(lastRuns, p.addExisting(in, nil))
		case in.Outcome == object.Pruned:
			p.release.pruned = append(p.release.pruned, p.addExisting(in, nil))
		default:
			last = p.addExisting(in, p.Workloads.OwnerOf(in))
			if in.Refusal != nil { // the pod stays, and the refusal is listed beside it
				p.Cluster.Add(newInputPod(in, nil, last.Shape), rejected(in.Refusal, "Pod", in.Ref.Name))
			}
		}
	}
	// A quota's reported usage includes the pods of a hook's last run.
	p.Admission.TrustReportedUsage()
	for _, pod := range lastRuns {
		p.Cluster.Set(pod, cluster.State{})
	}
	for _, in := range written {
		// A pod that a workload adopts must be there before its controller counts.
		if w := p.Workloads.OwnerOf(in); w != nil || stateOf(in, nil).Status != cluster.Pending {
			p.CreateWritten(in)
		} else {
			p.release.addPod(in)
		}
	}
}

// areReplicas reports whether two of a cluster's pods plainly have one owner and one shape, as neighbours mostly do.
func areReplicas(a, b *object.Pod) bool {
	plain := func(in *object.Pod) bool { return in.Stored && in.Outcome == object.Untouched && in.Status == nil }
	return a.Template == b.Template && a.Controller == b.Controller && a.Controller != nil && plain(a) && plain(b)
}

func (p *Plan) addExisting(in *object.Pod, w *workload.Workload) *cluster.Pod {
	pod := newInputPod(in, w, p.shapeOf(shapeKey{template: in.Template, owner: w, existing: true}, in.Status, nil).shape)
	p.Cluster.Add(pod, stateOf(in, p.Cluster))
	return pod
}

func newInputPod(in *object.Pod, w *workload.Workload, shape *cluster.Shape) *cluster.Pod {
	pod := &cluster.Pod{Name: in.Ref.Name, Shape: shape, Input: in, Direct: in.NodeName}
	if w != nil {
		pod.Owner = &w.Owner
	}
	return pod
}

// stateOf reads a pod's state from its object. With no cluster it leaves the nodes out.
func stateOf(in *object.Pod, c *cluster.Cluster) cluster.State {
	s := cluster.State{Status: cluster.Pending, Started: in.Started, Terminating: in.Deleted}
	switch {
	case in.Phase == corev1.PodSucceeded:
		s.Status = cluster.Succeeded
	case in.Phase == corev1.PodFailed:
		s.Status = cluster.Failed
	case in.NodeName != "" && in.HasRun():
		// Only a cluster can tell us that a running pod is not Ready. One that is starting will be.
		s.Status, s.Ready = cluster.Scheduled, in.Ready || !in.Stored || in.Phase != corev1.PodRunning
	}
	if in.Status != nil && s.Status == cluster.Failed {
		s.Message = in.Status.Message
	}
	if c != nil && s.Status == cluster.Pending {
		s.Nominated = c.Node(in.NominatedNode)
	} else if c != nil {
		s.Node = c.Node(in.NodeName)
	}
	return s
}
