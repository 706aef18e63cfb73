// Package volumes keeps account of persistent volumes: which claim has which, where each is attached, and
// what storage is left. It follows the cluster, also through an undo, and tells the scheduler what a pod's
// claims ask of a node. It stands for the volume controllers and the CSI drivers, and does no I/O.
package volumes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Ledger is the volumes of one cluster.
type Ledger struct {
	// Scoring is set if the scheduler scores nodes by their storage, so that every change to it matters.
	Scoring bool

	cluster *cluster.Cluster
	set     *object.Set
	// touch is told of a node on which some pod may now fare otherwise, although its own pods are the same.
	touch func(*cluster.Node)

	classes      map[string]*class
	defaultClass string
	drivers      map[string]*storagev1.CSIDriver
	csiNodes     map[string]*storagev1.CSINode
	// limited has the drivers with an attach limit on some node.
	limited map[string]bool
	volumes map[string]*corev1.PersistentVolume
	// reserved are the volumes that name their claim.
	reserved map[key]*corev1.PersistentVolume
	// stockOf has the volumes that are free, or can be.
	stockOf map[*corev1.PersistentVolume]*stock

	// written has the input's claims, and claims those that have been looked at or made since.
	written map[key]*object.Item[corev1.PersistentVolumeClaim]
	claims  map[key]*claim
	// held has the claims of each pod that has not ended.
	held  map[*cluster.Pod][]*claim
	sites cluster.PerNode[site]

	asks  map[*corev1.PersistentVolumeClaimTemplate]*ask
	needs map[needKey]*Need
	// mostUnbound is the most claims that one pod has had to bind.
	mostUnbound int
}

type key struct{ namespace, name string }

// New reads the claims, volumes, classes and CSI objects, and binds the claims that do not wait for a pod.
func New(set *object.Set, c *cluster.Cluster, touch func(*cluster.Node)) *Ledger {
	l := &Ledger{
		cluster: c, set: set, touch: touch, classes: map[string]*class{}, drivers: map[string]*storagev1.CSIDriver{},
		csiNodes: map[string]*storagev1.CSINode{}, limited: map[string]bool{}, reserved: map[key]*corev1.PersistentVolume{},
		volumes: make(map[string]*corev1.PersistentVolume, len(set.Volumes)),
		written: make(map[key]*object.Item[corev1.PersistentVolumeClaim], len(set.Claims)),
		claims:  make(map[key]*claim, len(set.Claims)), held: make(map[*cluster.Pod][]*claim, len(set.Claims)),
		asks: map[*corev1.PersistentVolumeClaimTemplate]*ask{}, needs: map[needKey]*Need{},
	}
	for i := range set.Claims {
		item := &set.Claims[i]
		l.written[key{item.Obj.Namespace, item.Obj.Name}] = item
	}
	l.readDrivers()
	l.readClasses()
	l.readVolumes()
	for _, item := range set.Claims {
		if item.Obj.Spec.VolumeName == "" {
			l.bindAtOnce(l.named(key{item.Obj.Namespace, item.Obj.Name}))
		}
	}
	c.Watch(l.follow)
	return l
}

// Uses reports whether pods of a shape have claims.
func Uses(shape *cluster.Shape) bool {
	for i := range shape.Spec.Volumes {
		if v := &shape.Spec.Volumes[i]; v.PersistentVolumeClaim != nil || v.Ephemeral != nil {
			return true
		}
	}
	return false
}

// follow makes a pod's claims when it is created, binds and attaches them when it is placed, and lets go of them after it.
func (l *Ledger) follow(p *cluster.Pod, before cluster.State) {
	from, to := before.Host(), p.Host()
	was, is := before.Status.Active(), p.Status.Active()
	if from == to && was == is || p.Unmade || l.cluster.Undoing() || !Uses(p.Shape) {
		return
	}
	if is && !was {
		l.create(p)
	}
	claims := l.held[p]
	if from != nil {
		l.detach(claims, from)
	}
	if to != nil {
		l.bind(p, claims, to)
		l.attach(p, claims, to)
	}
	if was && !is {
		cluster.Remove(l.cluster, l.held, p)
		for _, c := range claims {
			if c.ephemeral {
				l.reclaim(c, from)
			}
		}
	}
}

func (l *Ledger) create(p *cluster.Pod) {
	claims := l.claimsOf(p)
	cluster.Put(l.cluster, l.held, p, claims)
	for _, c := range claims {
		if !c.ephemeral && l.claims[c.key] != c {
			cluster.Put(l.cluster, l.claims, c.key, c)
		}
		if c.written == nil {
			l.bindAtOnce(c)
		}
	}
}

// claimsOf returns a pod's claims, once each. For a pod that is not in the cluster, those that would be made for it are new each time.
func (l *Ledger) claimsOf(p *cluster.Pod) (claims []*claim) {
	if held, ok := l.held[p]; ok {
		return held
	}
	for i := range p.Shape.Spec.Volumes {
		if c := l.claimFor(p, &p.Shape.Spec.Volumes[i]); c != nil && !slices.Contains(claims, c) {
			claims = append(claims, c)
		}
	}
	return claims
}

func (l *Ledger) claimFor(p *cluster.Pod, v *corev1.Volume) *claim {
	if v.PersistentVolumeClaim != nil {
		return l.named(key{p.Shape.Namespace, v.PersistentVolumeClaim.ClaimName})
	}
	if v.Ephemeral == nil || v.Ephemeral.VolumeClaimTemplate == nil {
		return nil
	}
	template := v.Ephemeral.VolumeClaimTemplate
	kept, name := template.Labels[object.KeptClaimLabel] != "", key{p.Shape.Namespace, p.Name + "-" + v.Name}
	if kept {
		name.name = v.Name + "-" + p.Name
	}
	if known := l.claims[name]; kept && known != nil && known.ask != nil {
		return known
	}
	if l.written[name] != nil && (kept || p.Input != nil) {
		c := l.named(name)
		c.ephemeral = !kept
		return c
	}
	c := l.newClaim(name, l.askOf(template))
	c.title, c.ephemeral = "the claim for volume "+v.Name, !kept
	return c
}

// Exclusive returns the names of a shape's ReadWriteOncePod claims.
func (l *Ledger) Exclusive(shape *cluster.Shape) (names []string) {
	for i := range shape.Spec.Volumes {
		if source := shape.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			item := l.written[key{shape.Namespace, source.ClaimName}]
			if item != nil && slices.Contains(item.Obj.Spec.AccessModes, corev1.ReadWriteOncePod) {
				names = append(names, shape.Namespace+"/"+source.ClaimName)
			}
		}
	}
	return names
}

// Assumptions lists what podfit must assume about a pod's claims, since the input does not say.
func (l *Ledger) Assumptions(p *cluster.Pod) (assumed []string) {
	for _, c := range l.claimsOf(p) {
		if gap := l.gap(c); gap != "" {
			assumed = append(assumed, gap)
		}
	}
	return assumed
}

// Unseen reports whether a pod has a claim that outlasts it, and of which the input does not show where it can be used.
func (l *Ledger) Unseen(p *cluster.Pod) bool {
	return slices.ContainsFunc(l.claimsOf(p), func(c *claim) bool {
		return !c.ephemeral && (l.gap(c) != "" || c.written == nil && p.Stored())
	})
}
