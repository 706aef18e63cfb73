// Package cluster is the ledger: nodes, pods, and what the pods request from the
// nodes. Every change goes through a Cluster, which tells its watchers and can
// undo back to a checkpoint. It decides nothing and does no I/O.
package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

// Cluster holds the nodes and pods. The zero value is empty and ready.
type Cluster struct {
	Nodes []*Node
	// Pods has the pods of every status, oldest first.
	Pods []*Pod
	// Epoch changes whenever a node is added or its NodeState is set.
	Epoch int

	byName       map[string]*Node
	created      int
	watchers     []func(p *Pod, before State)
	nodeWatchers []func(n *Node, before NodeState)
	journal
	// labelled has the nodes by the values of each label that was asked about.
	labelled map[string]map[string][]*Node
}

// AddNode adds an empty node whose allocatable is in its status.
func (c *Cluster) AddNode(source object.Source, obj *corev1.Node) *Node {
	n := &Node{
		Index: len(c.Nodes), Name: obj.Name, Object: obj, Source: source,
		Allocatable: quantity.AmountsOf(obj.Status.Allocatable),
		NodeState:   NodeState{Taints: obj.Spec.Taints, Cordoned: obj.Spec.Unschedulable},
	}
	system := n.System()
	n.Used.Add(&Load{Requests: system, Scored: system})
	if c.byName == nil {
		c.byName = map[string]*Node{}
	}
	c.Nodes, c.byName[n.Name] = append(c.Nodes, n), n
	c.labelled = nil
	c.Epoch++
	c.OnUndo(func() {
		c.Nodes, c.labelled = c.Nodes[:n.Index], nil
		delete(c.byName, n.Name)
		c.Epoch++
	})
	return n
}

// Node finds a node by name, or returns nil.
func (c *Cluster) Node(name string) *Node { return c.byName[name] }

// SetNode taints, cordons or removes a node. Its pods are the caller's to deal with.
func (c *Cluster) SetNode(n *Node, s NodeState) {
	before := n.NodeState
	n.NodeState = s
	c.Epoch++
	for _, watch := range c.nodeWatchers {
		watch(n, before)
	}
	c.OnUndo(func() { c.SetNode(n, before) })
}

// Cordon keeps new pods off a node, or lets them on again.
func (c *Cluster) Cordon(n *Node, on bool) {
	state := n.NodeState
	state.Cordoned = on
	c.SetNode(n, state)
}

// WatchNodes calls f after every SetNode, also those that Undo makes.
func (c *Cluster) WatchNodes(f func(n *Node, before NodeState)) {
	c.nodeWatchers = append(c.nodeWatchers, f)
}

// Add creates the pod, which must have a zero State, in state s.
func (c *Cluster) Add(p *Pod, s State) {
	c.created++
	p.Seq = c.created
	c.Pods = append(c.Pods, p)
	if p.Owner != nil {
		p.Owner.Pods = append(p.Owner.Pods, p)
	}
	if c.checkpoints > 0 {
		c.OnUndo(func() {
			c.created--
			c.Pods = c.Pods[:len(c.Pods)-1]
			if p.Owner != nil {
				p.Owner.Pods = p.Owner.Pods[:len(p.Owner.Pods)-1]
			}
		})
	}
	c.Set(p, s)
}

// Set changes a pod's state, and moves its load to match.
func (c *Cluster) Set(p *Pod, s State) {
	before := p.State
	p.State = s
	if from, to := before.Host(), s.Host(); from != to {
		if from != nil {
			i := slices.Index(from.Pods, p)
			from.Pods = slices.Delete(from.Pods, i, i+1)
			from.Used.Sub(&p.Shape.Load)
		}
		if to != nil {
			to.Pods = append(to.Pods, p)
			to.Used.Add(&p.Shape.Load)
		}
	}
	for _, watch := range c.watchers {
		watch(p, before)
	}
	c.record(p, &before)
}

// Host returns the node on which the pod holds room, or nil.
func (s *State) Host() *Node {
	if s.Status.Placed() {
		return s.Node
	}
	return nil
}

// Watch calls f after every Set, also those that Undo makes.
func (c *Cluster) Watch(f func(p *Pod, before State)) { c.watchers = append(c.watchers, f) }

// Forget drops ended pods from the lists, so that a long run does not grow
// without bound. It must not be called inside a checkpoint.
func (c *Cluster) Forget(drop func(*Pod) bool) {
	ended := func(p *Pod) bool { return !p.Status.Active() && drop(p) }
	owners := map[*Owner]bool{}
	for _, p := range c.Pods {
		if p.Owner != nil && ended(p) {
			owners[p.Owner] = true
		}
	}
	for o := range owners {
		o.Pods = slices.DeleteFunc(o.Pods, ended)
	}
	c.Pods = slices.DeleteFunc(c.Pods, ended)
}

// Holds reports whether a node is in Nodes, and was not taken out again by an undo.
func (c *Cluster) Holds(n *Node) bool { return n.Index < len(c.Nodes) && c.Nodes[n.Index] == n }
