package volumes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// Need is what a pod's claims ask of a node, as they are now. Pods that ask the same share one, and it never changes.
type Need struct {
	// Unusable and Unbound say why no node will do: in Kubernetes' words, or because a claim that does not wait for a pod has no volume.
	Unusable string
	Unbound  bool
	// Requires is a driver without which a node takes no such pod, or "".
	Requires string
	// Independent is set if one such pod bears on the next by nothing but its count of volumes.
	Independent bool

	ledger  *Ledger
	reaches []*cluster.Reach
	// zoned are the labels of the bound volumes that have a zone or a region.
	zoned []map[string]string
	// open has the claims that wait for this pod, the smallest first.
	open        []*ask
	attachments []attachment
}

type needKey struct {
	claims, unusable     string
	unbound, independent bool
}

// NeedOf returns a pod's need, or nil if any node will do.
func (l *Ledger) NeedOf(p *cluster.Pod) *Need {
	need := Need{ledger: l, Independent: true}
	var name strings.Builder
	claims := l.claimsOf(p)
	for _, c := range claims {
		need.Unusable, need.Unbound = cmp.Or(need.Unusable, l.unusable(c)), need.Unbound || l.stuck(c)
		need.addPlace(c, &name)
		if driver := driverOf(c); driver != "" {
			a := attachment{driver: driver}
			if c.users > 0 && l.limited[driver] {
				a.claim = c
			}
			if l.mustBeInstalled(driver) {
				need.Requires = driver
			}
			need.attachments = append(need.attachments, a)
			if name.WriteString(driver + ";"); a.claim != nil {
				fmt.Fprintf(&name, "%p;", a.claim)
			}
		}
		need.Independent = need.Independent && l.independent(c, p)
	}
	for _, c := range waiting(claims) {
		a := c.ask
		need.open, a.class.largest = append(need.open, a), max(a.class.largest, a.size)
		fmt.Fprintf(&name, "%q %d %v %v %q;", a.class.name, a.size, a.traits, a.selector, a.node)
	}
	if name.Len() == 0 && need.Unusable == "" && !need.Unbound && need.Independent {
		return nil
	}
	key := needKey{name.String(), need.Unusable, need.Unbound, need.Independent}
	known := l.needs[key]
	if known == nil {
		known, l.mostUnbound = new(need), max(l.mostUnbound, len(need.open))
		l.needs[key] = known
	}
	return known
}

// independent reports whether the next replica will find a claim just as this one does.
func (l *Ledger) independent(c *claim, p *cluster.Pod) bool {
	if made := c.title != ""; made {
		return c.open() && len(c.ask.class.stocks) == 0 && !c.ask.class.tracked
	}
	return !c.open() && !c.isOwnOf(p) && !l.oneNode(c) && !l.limited[driverOf(c)]
}

// addPlace notes where a claim's volume is, or will be if it is made without waiting for a pod.
func (need *Need) addPlace(c *claim, name *strings.Builder) {
	reach := c.reach
	if pv := c.volume; pv != nil {
		if c.reachOf != pv {
			c.reachOf, c.volumeReach = pv, reachOf(pv)
		}
		reach = c.volumeReach
		if len(pv.Labels) > 0 && slices.ContainsFunc(zoneLabels, func(z zoneLabel) bool { return pv.Labels[z.key] != "" }) {
			need.zoned = append(need.zoned, pv.Labels)
			for _, z := range zoneLabels {
				name.WriteString(pv.Labels[z.key] + ",")
			}
		}
	} else if c.open() && !c.ask.class.delayed {
		reach = c.ask.class.allowed
	}
	if reach != nil {
		need.reaches = append(need.reaches, reach)
		name.WriteString(reach.Key)
	}
}

// waiting returns the claims that are bound when their pod is placed, the smallest first.
func waiting(claims []*claim) (open []*claim) {
	for _, c := range claims {
		if !c.open() || !c.ask.class.delayed {
			continue
		}
		if class := c.ask.class; class.finite || class.tracked || class.allowed != nil || len(class.stocks) > 0 || c.ask.node != "" {
			open = append(open, c)
		}
	}
	slices.SortStableFunc(open, func(a, b *claim) int { return cmp.Compare(a.ask.size, b.ask.size) })
	return open
}

// Reaches lists some sets of nodes, each of which has every node that will do.
func (need *Need) Reaches() []*cluster.Reach { return need.reaches }

// Settled reports whether no claim waits for the pod, so that Check goes by a node's labels alone.
func (need *Need) Settled() bool { return len(need.open) == 0 }

// OfNewNode lists some sets of nodes, each of which a new node must be in. It reports false if no new node can serve the claims.
func (need *Need) OfNewNode() (reaches []*cluster.Reach, ok bool) {
	reaches, ok = slices.Clip(need.reaches), need.Unusable == "" && !need.Unbound
	for _, a := range need.open {
		if ok = ok && !a.class.finite && a.node == ""; a.class.allowed != nil {
			reaches = append(reaches, a.class.allowed)
		}
	}
	return reaches, ok
}

// Fault is a set of reasons why a node does not suit a pod's volumes.
type Fault uint8

// The faults.
const (
	OutOfReach Fault = 1 << iota
	NoVolume
	NoSpace
)

// source is where a waiting claim gets its volume: a stock, or else the provisioner, from some room or nil.
type source struct {
	stock *stock
	room  *room
}

// Check is the VolumeBinding plugin's filter.
// Upstream: FindPodVolumes.
func (need *Need) Check(n *cluster.Node) (f Fault) {
	for _, reach := range need.reaches {
		if !reach.Has(n) {
			f = OutOfReach
		}
	}
	if len(need.open) == 0 {
		return f
	}
	_, unserved := need.ledger.find(need.open, n, make([]source, 0, 4))
	return f | unserved
}

// find appends a source for each ask in turn, and stops at the first that has none.
func (l *Ledger) find(asks []*ask, n *cluster.Node, sources []source) ([]source, Fault) {
	if slices.ContainsFunc(asks, func(a *ask) bool { return a.node != "" && a.node != n.Name }) {
		return sources, NoVolume
	}
	for _, a := range asks {
		supply, class := l.supplyAt(n, a.class), a.class
		at := slices.IndexFunc(supply.stocks, func(s *stock) bool {
			spare := len(s.free)
			for _, earlier := range sources {
				if earlier.stock == s {
					spare--
				}
			}
			return spare > 0 && a.node == "" && s.suits(a)
		})
		var from source
		switch {
		case at >= 0:
			from.stock = supply.stocks[at]
		case class.finite || !class.allowed.Has(n):
			return sources, NoVolume
		case class.tracked && a.size > 0 && (len(supply.rooms) > 0 || !n.Made()):
			if from.room = supply.roomFor(a.size); from.room == nil {
				return sources, NoSpace
			}
		}
		sources = append(sources, from)
	}
	return sources, 0
}

// bind gives a volume to each claim that waited for a pod, now that it has a node.
func (l *Ledger) bind(p *cluster.Pod, claims []*claim, n *cluster.Node) {
	if p.Direct != "" && !p.Stored() && (p.Input == nil || !p.Input.HasRun()) {
		return // only the scheduler asks for such volumes
	}
	for _, c := range waiting(claims) {
		switch found, fault := l.find([]*ask{c.ask}, n, nil); {
		case fault == 0 && found[0].stock != nil:
			l.take(c, found[0].stock)
		case fault == 0 && found[0].room != nil:
			l.takeRoom(c.ask.class, found[0].room, c.ask.size)
			cluster.Assign(l.cluster, &c.room, found[0].room)
		}
	}
	for _, c := range claims {
		if c.open() {
			cluster.Assign(l.cluster, &c.binding, binding{made: true, reach: l.madeFor(c.ask.class, n, c.room), room: c.room})
		}
	}
}

// Score is the VolumeBinding plugin's score for a node that passes Check. curve gives the score of a percentage that is used.
// Upstream: Score and buildScorerFunction in that plugin.
func (need *Need) Score(n *cluster.Node, curve func(percent int64) int64) int64 {
	if len(need.open) == 0 {
		return 0
	}
	type use struct{ asked, has quantity.Bytes }
	sources, _ := need.ledger.find(need.open, n, nil)
	static, uses := slices.ContainsFunc(sources, func(s source) bool { return s.stock != nil }), map[*class]use{}
	for i, s := range sources {
		a := need.open[i]
		if u := uses[a.class]; s.stock != nil {
			uses[a.class] = use{u.asked + a.size, u.has + s.stock.size}
		} else if s.room != nil && !static {
			uses[a.class] = use{u.asked + a.size, s.room.left()}
		}
	}
	var sum int64
	for _, u := range uses {
		if u.has == 0 || u.asked > u.has {
			sum += curve(100)
		} else {
			sum += curve(int64(u.asked * 100 / u.has))
		}
	}
	return int64(math.Round(float64(sum) / float64(max(len(uses), 1))))
}

type zoneLabel struct{ key, successor string }

var zoneLabels = []zoneLabel{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone}, {corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone}, {corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

// InZone is the VolumeZone plugin's filter. It passes a node with no zone or region labels at all.
func (need *Need) InZone(n *cluster.Node) bool {
	labelled, inside := false, true
	for _, volumeLabels := range need.zoned {
		for _, l := range zoneLabels {
			value, ok := n.Object.Labels[l.key]
			labelled = labelled || ok
			if !ok {
				value, ok = n.Object.Labels[l.successor]
			}
			if wanted := volumeLabels[l.key]; wanted != "" && (!ok || !slices.Contains(strings.Split(wanted, "__"), value)) {
				inside = false
			}
		}
	}
	return inside || !labelled
}

// Shortage is the first claim that a node cannot serve.
type Shortage struct {
	Class string
	Size  quantity.Bytes
	// Provisions is set if the class makes volumes. Largest is the most that it has for the node, suitable or not.
	Provisions bool
	Largest    quantity.Bytes
	// Node is set if the volume is already being made for some node.
	Node string
}

// ShortageOn describes a fault of NoVolume or NoSpace.
func (need *Need) ShortageOn(n *cluster.Node) Shortage {
	if at := slices.IndexFunc(need.open, func(a *ask) bool { return a.node != "" && a.node != n.Name }); at >= 0 {
		return Shortage{Node: need.open[at].node}
	}
	sources, _ := need.ledger.find(need.open, n, nil)
	a := need.open[min(len(sources), len(need.open)-1)]
	s, supply := Shortage{Class: a.class.name, Size: a.size, Provisions: a.class.provisions}, need.ledger.supplyAt(n, a.class)
	for _, stock := range supply.stocks {
		if len(stock.free) > 0 && !s.Provisions {
			s.Largest = max(s.Largest, stock.size)
		}
	}
	for _, r := range supply.rooms {
		s.Largest = max(s.Largest, r.largest())
	}
	return s
}
