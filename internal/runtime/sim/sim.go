// Package sim is the engine's runtime in virtual time. It plays the kernel: it
// shares CPU down the cgroup tree, throttles, and kills when memory runs out.
//
// Demand is piecewise linear, so each node knows the next moment at which
// anything about it changes. The clock jumps there, and only that node is
// recomputed. The package does no I/O and uses no randomness.
package sim

import (
	"container/heap"
	"context"
	"slices"
	"time"

	"podfit/internal/runtime/engine"
)

// Runtime implements engine.Runtime. The zero value is ready.
type Runtime struct {
	now time.Duration
	// nodes is indexed like the cluster's, and queue is a heap of them by wake.
	nodes   []*node
	queue   queue
	changed []*node
	changes []engine.Change
}

// AddNode implements engine.Runtime.
func (r *Runtime) AddNode(n *engine.Node) error {
	for len(r.nodes) <= n.Index {
		r.nodes = append(r.nodes, nil)
	}
	r.nodes[n.Index] = newNode(n, r.now)
	heap.Push(&r.queue, r.nodes[n.Index])
	return nil
}

// touch brings a node up to now, ahead of a change that may move its next event.
func (r *Runtime) touch(of *engine.Node) *node {
	n := r.nodes[of.Index]
	n.catchUp(r.now, nil)
	n.burstableShare, n.watchedUntil, n.calmUntil = float64(n.Kubelet.Share(n.Burstable)), 0, 0
	n.advance(r.now)
	if n.shared = -1; !n.changed {
		n.changed, r.changed = true, append(r.changed, n)
	}
	return n
}

// AddPod implements engine.Runtime.
func (r *Runtime) AddPod(p *engine.Pod) error {
	n := r.touch(p.Node)
	n.hosted = append(n.hosted, p)
	n.setPods(append(n.slots, newSlot(n, p)), len(n.slots))
	return nil
}

// RemovePod implements engine.Runtime.
func (r *Runtime) RemovePod(p *engine.Pod) error {
	n := r.touch(p.Node)
	i := n.index(p)
	n.hosted = slices.Delete(n.hosted, i, i+1)
	n.setPods(slices.Delete(n.slots, i, i+1), i)
	return nil
}

// Start implements engine.Runtime. A container takes no time to start.
func (r *Runtime) Start(c *engine.Container) error {
	r.touch(c.Pod.Node).pod(c.Pod).start(c, r.now)
	r.changes = append(r.changes, engine.Change{Kind: engine.Started, Container: c})
	return nil
}

// Stop implements engine.Runtime. A container ends as soon as it gets SIGTERM,
// which a preStop sleep puts off.
func (r *Runtime) Stop(c *engine.Container, grace time.Duration) error {
	var delay time.Duration
	if l := c.Spec.Lifecycle; l != nil && l.PreStop != nil && l.PreStop.Sleep != nil {
		delay = time.Duration(min(max(l.PreStop.Sleep.Seconds, 0), int64(grace.Seconds()))) * time.Second
	}
	for _, t := range r.touch(c.Pod.Node).pod(c.Pod).tasks {
		if t.Container == c && r.now+delay < t.exitAt {
			t.exitAt, t.exitCode = r.now+delay, 0
		}
	}
	return nil
}

// SetLoad implements engine.Balancer.
func (r *Runtime) SetLoad(of *engine.Pod, ready int) {
	p := r.touch(of.Node).pod(of)
	p.ready = ready
	p.node.version++
	for _, t := range p.tasks {
		t.read(r.now)
	}
}

// Sample implements engine.Runtime.
func (r *Runtime) Sample(of *engine.Node) error {
	n := r.nodes[of.Index]
	n.catchUp(r.now, nil)
	n.advance(r.now)
	if n.alarmed { // the engine has looked, so what is still over its line must ring again
		r.touch(of).alarmed = false
	}
	n.publish()
	return nil
}

// Wait implements engine.Runtime.
func (r *Runtime) Wait(ctx context.Context, until time.Duration) (time.Duration, []engine.Change, error) {
	for _, n := range r.changed {
		n.changed = false
		r.changes = n.settle(r.changes)
		n.wake = n.next
		heap.Fix(&r.queue, n.place)
	}
	r.changed = r.changed[:0]
	for len(r.changes) == 0 && len(r.queue) > 0 && r.queue[0].wake <= until {
		if err := ctx.Err(); err != nil {
			return r.now, nil, err
		}
		// Every node of one instant is settled together, so that none is left behind its own event.
		for r.now = r.queue[0].wake; r.queue[0].wake == r.now; {
			n := r.queue[0]
			r.changes = n.catchUp(r.now, r.changes)
			n.sleep(r.now)
			heap.Fix(&r.queue, 0)
		}
	}
	if len(r.changes) == 0 {
		r.now = until
		return r.now, nil, ctx.Err()
	}
	changes := r.changes
	r.changes = nil
	return r.now, changes, nil
}

// queue orders nodes by when the clock must stop for them.
type queue []*node

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	return q[i].wake < q[j].wake || q[i].wake == q[j].wake && q[i].Index < q[j].Index
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *queue) Push(n any) {
	n.(*node).place = len(*q)
	*q = append(*q, n.(*node))
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
