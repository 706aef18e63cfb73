package devices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/structured"

	"podfit/internal/kube/cluster"
)

// Need is what a pod's claims ask of a node, as they are now. Pods that ask the same share one.
type Need struct {
	// NoClass says, in Kubernetes' words, that a request's class does not exist.
	NoClass string
	// Idle is set if a claim has devices and no pod, so that the scheduler may take them back.
	Idle bool
	// Best is the score of a node that has the first choice of every request.
	Best int64
	// Erred is set once the allocator has failed on some node, which ends a pod's scheduling on all of them.
	Erred bool

	ledger  *Ledger
	reaches []*cluster.Reach
	// settled is the score of the claims that have their devices.
	settled int64
	open    []*spec
	// extended names the resource behind each request of the last of those, if it stands for some.
	extended []corev1.ResourceName
	// results is indexed by site.
	results []*result
	slow    bool
}

// NeedOf returns a pod's need, or nil if the devices are Unread. With afresh, the claims that no pod uses give back their devices.
func (l *Ledger) NeedOf(p *cluster.Pod, afresh bool) *Need {
	if l.Unread() {
		return nil
	}
	return l.needFor(l.claimsOf(p), afresh)
}

func (l *Ledger) needFor(claims []*claim, afresh bool) *Need {
	need := Need{ledger: l}
	var name strings.Builder
	for _, c := range claims {
		idle := c.allocation != nil && c.users == 0 && !c.pinned
		switch {
		case c.spec == nil:
		case c.allocation == nil || idle && afresh:
			s := l.specOf(c.spec, true)
			need.open, need.extended = append(need.open, s), c.extended
			fmt.Fprint(&name, s.id, c.extended)
		default:
			need.Idle, need.settled = need.Idle || idle, need.settled+scoreOf(c.spec, c.allocation)
			if c.reach != nil {
				need.reaches = append(need.reaches, c.reach)
				name.WriteString(c.reach.Key)
			}
		}
	}
	fmt.Fprint(&name, need.Idle, need.settled)
	if l.needs[name.String()] == nil {
		l.needs[name.String()] = new(need)
		l.needs[name.String()].prepare()
	}
	return l.needs[name.String()]
}

// Upstream: PreFilter in the DynamicResources plugin.
func (need *Need) prepare() {
	if len(need.open) == 0 {
		need.settled = 0 // no allocator runs, and only its results are scored
	}
	need.Best = need.settled
	for _, s := range need.open {
		for i := range s.Devices.Requests {
			if len(s.Devices.Requests[i].FirstAvailable) > 0 {
				need.Best += resourcev1.FirstAvailableDeviceRequestMaxSize
			}
			for _, r := range alternatives(&s.Devices.Requests[i]) {
				if classes := &need.ledger.classes; classes.known && classes.byName[r.class] == nil {
					need.NoClass = cmp.Or(need.NoClass, fmt.Sprintf("request %s: device class %s does not exist", r.name, r.class))
				}
			}
		}
	}
}

// scoreOf is higher the earlier the alternatives that a claim got.
// Upstream: computeScore in the DynamicResources plugin.
func scoreOf(s *resourcev1.ResourceClaimSpec, allocation *resourcev1.AllocationResult) (score int64) {
	for _, r := range s.Devices.Requests {
		for i, sub := range r.FirstAvailable {
			name := r.Name + "/" + sub.Name
			if slices.ContainsFunc(allocation.Devices.Results, func(got resourcev1.DeviceRequestAllocationResult) bool { return got.Request == name }) {
				score += int64(resourcev1.FirstAvailableDeviceRequestMaxSize - i)
			}
		}
	}
	return score
}

// Reaches lists some sets of nodes, each of which has every node that will do.
func (need *Need) Reaches() []*cluster.Reach { return need.reaches }

// Fault is why a node does not suit a pod's claims. The zero value is none.
type Fault uint8

// The faults.
const (
	// Exhausted is for too few free devices of the right kind, and Elsewhere for a claim that has its devices on other nodes.
	Exhausted Fault = iota + 1
	Elsewhere
	InvalidPool
	TimedOut
	// Failed is for an error, such as a selector that asks for an attribute which a device lacks.
	Failed
)

// Check is the DynamicResources plugin's filter, and its score before it is normalised.
func (need *Need) Check(n *cluster.Node) (f Fault, score int64) {
	if len(need.open) > 0 {
		r := need.resultOn(n)
		f, score = r.fault, r.score
	}
	if f == 0 && slices.ContainsFunc(need.reaches, func(r *cluster.Reach) bool { return !r.Has(n) }) {
		f = Elsewhere
	}
	return f, need.settled + score
}

// result is what the allocator made of a site at some version.
type result struct {
	resultKey
	version     int
	fault       Fault
	score       int64
	node        *cluster.Node
	allocations []resourcev1.AllocationResult
}

type resultKey struct {
	site *site
	// plugged has a bit for each extended resource that the node has from a device plugin.
	plugged uint64
}

func (need *Need) keyOf(n *cluster.Node) resultKey {
	return resultKey{need.ledger.inventory.siteOf(n), need.pluggedOn(n)}
}

func (need *Need) pluggedOn(n *cluster.Node) (plugged uint64) {
	for i, name := range need.extended {
		if n.Allocatable.Get(name) > 0 {
			plugged |= 1 << i
		}
	}
	return plugged
}

func (need *Need) resultOn(n *cluster.Node) *result {
	k := need.keyOf(n)
	for len(need.results) <= k.site.index {
		need.results = append(need.results, nil)
	}
	// Devices that were too few are still so when more have been taken.
	if r := need.results[k.site.index]; r != nil && r.resultKey == k && (r.version == k.site.version || r.fault == Exhausted && r.version >= k.site.freed) {
		return r
	}
	r := &result{resultKey: k, version: k.site.version, node: n}
	var err error
	r.allocations, err = need.run(n, nil)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		r.fault, need.slow = TimedOut, true
	case errors.Is(err, structured.ErrFailedAllocationOnNode):
		r.fault = InvalidPool
	case err != nil:
		r.fault, need.Erred = Failed, true
	case len(r.allocations) < len(need.open):
		r.fault = Exhausted
	}
	for i := range r.allocations {
		r.score += scoreOf(need.open[i].ResourceClaimSpec, &r.allocations[i])
	}
	need.results[k.site.index] = r
	return r
}

// allocate returns the devices for each open claim on a node, or nil.
func (need *Need) allocate(n *cluster.Node) []resourcev1.AllocationResult {
	r := need.resultOn(n)
	if r.fault != 0 || r.node == n {
		return r.allocations
	}
	allocations, _ := need.run(n, nil) // they went through for a node with the same devices, but can name the node
	return allocations
}

// Error returns, in Kubernetes' words, how the allocator Failed for a pod on a node.
func (need *Need) Error(p *cluster.Pod, n *cluster.Node) string {
	_, err := need.run(n, slices.DeleteFunc(slices.Clone(need.ledger.claimsOf(p)), func(c *claim) bool { return !c.open() }))
	return fmt.Sprintf("running %q filter plugin: %v", "DynamicResources", err)
}
