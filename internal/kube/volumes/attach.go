package volumes

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/kube/cluster"
)

// mount is a node with some pods that use one claim.
type mount struct {
	node *cluster.Node
	pods int
	// running is set if the cluster says that one of them runs there.
	running bool
}

func (c *claim) mountOn(n *cluster.Node) int {
	return slices.IndexFunc(c.mounts, func(m mount) bool { return m.node == n })
}

func (l *Ledger) attach(p *cluster.Pod, claims []*claim, n *cluster.Node) {
	s := l.siteOf(n)
	running := p.Input != nil && p.Input.Phase == corev1.PodRunning
	for _, c := range claims {
		cluster.Assign(l.cluster, &c.users, c.users+1)
		l.count(s, c, +1)
		if c.ephemeral || !l.oneNode(c) {
			continue
		}
		mounts, at := slices.Clone(c.mounts), c.mountOn(n)
		if at < 0 {
			at, mounts = len(mounts), append(mounts, mount{node: n})
		}
		mounts[at].pods++
		mounts[at].running = mounts[at].running || running
		if running && at > 0 {
			cluster.Assign(l.cluster, &c.manyNodes, mounts[0].running)
			mounts[0], mounts[at] = mounts[at], mounts[0]
		}
		cluster.Assign(l.cluster, &c.mounts, mounts)
	}
}

func (l *Ledger) detach(claims []*claim, n *cluster.Node) {
	s := l.siteOf(n)
	for _, c := range claims {
		cluster.Assign(l.cluster, &c.users, c.users-1)
		l.count(s, c, -1)
		if at := c.mountOn(n); at >= 0 {
			mounts := slices.Clone(c.mounts)
			mounts[at].pods--
			cluster.Assign(l.cluster, &c.mounts, slices.DeleteFunc(mounts, func(m mount) bool { return m.pods == 0 }))
		}
	}
}

// count adds a pod to those that use a claim on a node, or with -1 takes one away.
func (l *Ledger) count(s *site, c *claim, pods int) {
	was := s.mounted[c]
	is := counted{was.driver, was.pods + pods}
	if was.pods == 0 {
		is.driver = s.limiting(driverOf(c))
	}
	switch {
	case is.driver == nil || is.pods < 0:
		return
	case is.pods == 0:
		cluster.Remove(l.cluster, s.mounted, c)
	default:
		cluster.Put(l.cluster, s.mounted, c, is)
	}
	if was.pods == 0 || is.pods == 0 {
		cluster.Assign(l.cluster, &is.driver.attached, is.driver.attached+pods)
	}
}

// Stall is why a pod that has a node does not start.
type Stall struct {
	Claim string
	// Message is the event's text.
	Message string
	// Holder is the node that has the volume. It is nil for a claim that waits for a scheduler, which the pod has skipped.
	Holder *cluster.Node
}

// Stall returns what a placed pod waits for, or nil.
func (l *Ledger) Stall(p *cluster.Pod) *Stall {
	if p.Host() == nil || !Uses(p.Shape) {
		return nil
	}
	for _, c := range l.held[p] {
		if c.open() && p.Direct != "" && c.ask.class.delayed && c.ask.class.obj != nil {
			return &Stall{Claim: c.name, Message: fmt.Sprintf("error processing PVC %s/%s: PVC is not bound", c.namespace, c.name)}
		}
		if len(c.mounts) < 2 || c.manyNodes || c.mounts[0].node == p.Node {
			continue
		}
		holder, volume := c.mounts[0].node, cmp.Or(c.volumeName(), c.name)
		if c.volume != nil {
			volume = c.volume.Name
		}
		// Upstream: reportMultiAttachError in the attach and detach controller.
		return &Stall{c.name, fmt.Sprintf("Multi-Attach error for volume %q Volume is already exclusively attached to one node and can't be attached to another", volume), holder}
	}
	return nil
}

// Contends reports whether a pod has a claim that other pods could have too, and that one node at a time can attach.
func (l *Ledger) Contends(p *cluster.Pod) bool {
	return slices.ContainsFunc(l.claimsOf(p), func(c *claim) bool {
		return c.written != nil && !c.ephemeral && !c.isOwnOf(p) && l.oneNode(c)
	})
}

// attachment is a volume that a pod needs on its node.
type attachment struct {
	driver string
	// claim is set if some node may have it already.
	claim *claim
}

// Attachable reports whether a node that holds pods can attach the need's volumes too. If not for want of a driver, missing names that.
// Upstream: Filter in the NodeVolumeLimits plugin.
func (need *Need) Attachable(n *cluster.Node, pods []*cluster.Pod) (ok bool, missing string) {
	if len(need.attachments) == 0 {
		return true, ""
	}
	s := need.ledger.siteOf(n)
	// A node that is yet to come is taken to get the driver.
	if need.Requires != "" && s.driver(need.Requires) == nil && !n.Made() {
		return false, need.Requires
	}
	asItIs := len(pods) == len(n.Pods) && (len(pods) == 0 || &pods[0] == &n.Pods[0])
	for _, a := range need.attachments {
		d := s.limiting(a.driver)
		if d == nil {
			continue
		}
		mounted, attached := s.mounted, d.attached
		if !asItIs {
			mounted = need.ledger.mountedBy(s, d, pods)
			attached = len(mounted)
		}
		if adds := need.adds(s, d, mounted); adds > 0 && attached+adds > d.limit {
			return false, ""
		}
	}
	return true, ""
}

// adds counts the need's volumes of one driver that are not mounted yet.
func (need *Need) adds(s *site, d *installed, mounted map[*claim]counted) (volumes int) {
	for _, a := range need.attachments {
		if s.driver(a.driver) == d && (a.claim == nil || mounted[a.claim].pods == 0) {
			volumes++
		}
	}
	return volumes
}

// mountedBy is a site's mounted, of one driver, if it had other pods.
func (l *Ledger) mountedBy(s *site, d *installed, pods []*cluster.Pod) map[*claim]counted {
	mounted := map[*claim]counted{}
	for _, p := range pods {
		for _, c := range l.held[p] {
			if s.driver(driverOf(c)) == d {
				mounted[c] = counted{d, mounted[c].pods + 1}
			}
		}
	}
	return mounted
}

// Load is the volumes of one driver on a node.
type Load struct {
	Driver          string
	Attached, Limit int
	// Adds is how many more a pod needs.
	Adds int
}

// Loads visits the drivers that limit a pod with this need on a node as it is, some of them more than once.
func (need *Need) Loads(n *cluster.Node, visit func(Load)) {
	s := need.ledger.siteOf(n)
	for _, a := range need.attachments {
		if d := s.limiting(a.driver); d != nil {
			visit(Load{d.name, d.attached, d.limit, need.adds(s, d, s.mounted)})
		}
	}
}

// Unlimited counts the disks on a node of which the input does not say how many it attaches.
func (l *Ledger) Unlimited(n *cluster.Node) (disks int) {
	if len(l.siteOf(n).drivers) > 0 || l.set.Whole("CSINode") {
		return 0
	}
	var seen []*claim
	for _, p := range n.Pods {
		for _, c := range l.held[p] {
			if l.oneNode(c) && !slices.Contains(seen, c) {
				seen = append(seen, c)
			}
		}
	}
	return len(seen)
}

func (l *Ledger) mustBeInstalled(driver string) bool {
	return l.drivers[driver] != nil && ptr.Deref(l.drivers[driver].Spec.PreventPodSchedulingIfMissing, false)
}
