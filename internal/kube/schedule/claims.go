package schedule

import (
	"math"
	"slices"

	"podfit/internal/kube/cluster"
	"podfit/internal/kube/devices"
	"podfit/internal/kube/volumes"
	"podfit/internal/kubeversion"
	"podfit/internal/quantity"
)

// Claims is what a pod's volume claims and resource claims ask of a node, as they are now.
// Either may be nil. Pods of one shape fare alike if theirs are equal.
type Claims struct {
	Volumes *volumes.Need
	Devices *devices.Need
	// held says why the pod has no resource claims to speak of, if it has not.
	held string
}

// ClaimsOf resolves a pod's claims.
func (s *Scheduler) ClaimsOf(p *cluster.Pod) (c Claims) {
	if volumes.Uses(p.Shape) {
		c.Volumes = s.Volumes.NeedOf(p)
	}
	if s.Devices.Uses(p.Shape) {
		c.Devices, c.held = s.Devices.NeedOf(p, false), s.Devices.HoldOf(p).Message
	}
	return c
}

// Tried returns the claims with which the scheduler looks at the nodes for a pod.
func (s *Scheduler) Tried(p *cluster.Pod) Claims { return s.open(p).class.fit.claims }

// claimPlugins says which of the plugins that read claims are on.
type claimPlugins struct{ limits, binding, zones, devices bool }

type claimedFit struct {
	*fit
	Claims
}

// takeClaims makes the session one for a pod's claims. They are part of its fit, so rankings and evictions are kept for each.
func (s *session) takeClaims(p *cluster.Pod) {
	c := s.ClaimsOf(p)
	s.setClaims(c)
	// Upstream: PostFilter in the DynamicResources plugin frees the devices of an unused claim, and the pod is tried again.
	if c.Devices != nil && c.Devices.Idle && !slices.ContainsFunc(s.view.nodes, func(n *cluster.Node) bool { return s.check(p, n) == 0 }) {
		c.Devices = s.Devices.NeedOf(p, true)
		s.setClaims(c)
	}
}

func (s *session) setClaims(c Claims) {
	if s.class.fit.claims == c {
		return
	}
	class := *s.member.class
	key := claimedFit{class.fit, c}
	if s.index.claimed[key] == nil {
		f, p := *class.fit, class.profile
		f.claims, f.claiming = c, c != Claims{}
		f.plugins = claimPlugins{p.filters("NodeVolumeLimits"), p.filters(Storage.String()), p.filters("VolumeZone"), p.filters(Devices.String())}
		f.scoresStorage = c.Volumes != nil && s.version.Has(kubeversion.StorageScores) && p.weights[Storage] > 0
		f.scoresDevices = c.Devices != nil && s.version.Has(kubeversion.DevicesScore) && p.weights[Devices] > 0 && c.Devices.Best > 0
		s.index.claimed[key] = &f
	}
	class.fit = s.index.claimed[key]
	switch {
	case class.blocked.Holds():
	case c.Volumes != nil && c.Volumes.Unusable != "":
		class.blocked = Hold{ClaimUnusable, c.Volumes.Unusable}
	case c.Volumes != nil && c.Volumes.Unbound:
		class.blocked = Hold{ClaimUnbound, "pod has unbound immediate PersistentVolumeClaims"}
	case c.Devices != nil && c.Devices.NoClass != "":
		class.blocked = Hold{NoDeviceClass, c.Devices.NoClass}
	}
	s.returnBorrowed()
	s.class, s.ranking, s.claimed, s.fine = &class, nil, nil, s.fine[:0]
}

// filterVolumes runs NodeVolumeLimits, VolumeBinding and VolumeZone on a node that holds pods.
func (f *fit) filterVolumes(n *cluster.Node, pods []*cluster.Pod) verdict {
	if v := f.filterLimits(n, pods); v != 0 {
		return v
	}
	return f.filterBinding(n)
}

func (f *fit) filterLimits(n *cluster.Node, pods []*cluster.Pod) verdict {
	if f.claims.Volumes == nil || !f.plugins.limits {
		return 0
	}
	switch ok, missing := f.claims.Volumes.Attachable(n, pods); {
	case ok:
		return 0
	case missing != "":
		return 1 << DriverMissing
	}
	return 1 << TooManyVolumes
}

func (f *fit) filterBinding(n *cluster.Node) (v verdict) {
	need := f.claims.Volumes
	if need == nil {
		return 0
	}
	if f.plugins.binding {
		v = verdict(need.Check(n)) << VolumeAffinity // the faults are in the order of their reasons
	}
	if v == 0 && f.plugins.zones && !need.InZone(n) {
		return 1 << VolumeZone
	}
	return v
}

// filterDevices runs DynamicResources.
func (f *fit) filterDevices(n *cluster.Node) verdict {
	if f.claims.Devices == nil || !f.plugins.devices {
		return 0
	}
	if fault, _ := f.claims.Devices.Check(n); fault != 0 {
		return 1 << (NoDevices + Reason(fault-devices.Exhausted)) // likewise
	}
	return 0
}

// admits runs every filter that depends on one node and its pods alone.
func (f *fit) admits(n *cluster.Node, used *quantity.Amounts, pods []*cluster.Pod) bool {
	return f.filter(n, used, pods) == 0 && f.servesClaims(n, pods)
}

func (f *fit) servesClaims(n *cluster.Node, pods []*cluster.Pod) bool {
	return !f.claiming || f.filterVolumes(n, pods) == 0 && f.filterDevices(n) == 0
}

// readsPods reports whether the filters look at a node's pods, and not only at the sum of their requests.
func (f *fit) readsPods() bool { return len(f.ports) > 0 || f.claims.Volumes != nil }

// storageScore is VolumeBinding's score, weighted.
func (f *fit) storageScore(n *cluster.Node) int64 {
	if !f.scoresStorage {
		return 0
	}
	curve := func(percent int64) int64 { return onShape(f.profile.storageShape, percent) }
	return f.profile.weights[Storage] * f.claims.Volumes.Score(n, curve)
}

// fallback is how far the devices that a pod would get on a node are from its first choices.
func (f *fit) fallback(n *cluster.Node) int32 {
	if !f.scoresDevices {
		return 0
	}
	_, score := f.claims.Devices.Check(n)
	return int32(f.claims.Devices.Best - score)
}

// scoreDevices is DynamicResources' score, normalised and weighted.
func (s *session) scoreDevices(cs []candidate) {
	f, most := s.class.fit, int64(0)
	for i := range cs {
		_, cs[i].scores[Devices] = f.claims.Devices.Check(s.view.nodes[cs[i].node])
		most = max(most, cs[i].scores[Devices])
	}
	for i := range cs {
		cs[i].scores[Devices] = f.profile.weights[Devices] * percentOf(cs[i].scores[Devices], most)
	}
}

// fewNodes returns the only nodes to try, if a claim ties the pod to a handful, as a local volume does.
func (s *session) fewNodes() ([]*cluster.Node, bool) {
	f := s.class.fit
	var reaches []*cluster.Reach
	if f.claims.Volumes != nil && f.plugins.binding {
		reaches = f.claims.Volumes.Reaches()
	}
	if f.claims.Devices != nil && f.plugins.devices {
		reaches = slices.Concat(reaches, f.claims.Devices.Reaches())
	}
	for _, reach := range reaches {
		if nodes, ok := s.cluster.Few(reach); ok {
			return nodes, true
		}
	}
	return nil, false
}

// failedOn returns a node on which the allocator fails for a pod, or nil. kube-scheduler then gives up on the pod.
func (s *session) failedOn(p *cluster.Pod) *cluster.Node {
	if need := s.class.fit.claims.Devices; need == nil || !need.Erred {
		return nil
	}
	if at := slices.IndexFunc(s.view.nodes, func(n *cluster.Node) bool { return s.check(p, n) == 1<<AllocatorFailed }); at >= 0 {
		return s.view.nodes[at]
	}
	return nil
}

// bindFailure is why a pod that has been given a node is not bound there.
func (s *session) bindFailure(p *cluster.Pod, n *cluster.Node) devices.Hold {
	if need := s.class.fit.claims.Devices; need != nil {
		return need.BindFailure(p, n)
	}
	return devices.Hold{}
}

// BindFailure says why a Pending pod is given a node and then not bound, or is the zero value.
func (s *Scheduler) BindFailure(p *cluster.Pod) devices.Hold {
	if len(p.Shape.Spec.ResourceClaims) == 0 {
		return devices.Hold{}
	}
	if d := s.decide(p, true); d.Node != nil {
		return s.session.bindFailure(p, d.Node)
	}
	return devices.Hold{}
}

// touchFor is how the ledgers of volumes and devices tell of a node.
func (s *Scheduler) touchFor(n *cluster.Node) {
	if s.cluster.Holds(n) {
		s.touch(n)
	}
}

// volumeRoom is how many more such pods a node can attach the volumes of.
func (f *fit) volumeRoom(n *cluster.Node) int64 {
	room := int64(math.MaxInt32)
	if f.claims.Volumes != nil && f.plugins.limits {
		f.claims.Volumes.Loads(n, func(l volumes.Load) {
			if l.Adds > 0 {
				room = min(room, int64((l.Limit-l.Attached)/l.Adds))
			}
		})
	}
	return room
}
