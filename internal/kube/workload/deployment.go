package workload

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"podfit/internal/kube/cluster"
)

// reconcileDeployment lets the Deployment's controller set its ReplicaSets' counts, and theirs make
// and delete pods, in turns until both rest.
// Upstream: syncDeployment.
func (w *Workload) reconcileDeployment(c *cluster.Cluster, a Actions) {
	f := &family{w: w, a: a, members: make([]*member, len(w.sets))}
	for i, set := range w.sets {
		f.members[i] = &member{replicaSet: set}
	}
	f.recount()
	// A new count is shared among the ReplicaSets that there are, before a new template gets one.
	if w.Strategy.Hold || w.scaledFor != w.Replicas && f.replicas() > 0 {
		f.scale()
		f.manage()
	}
	for moved := !w.Strategy.Hold; moved; {
		var scaled bool
		if w.Strategy.Recreate {
			scaled = f.recreate()
		} else {
			scaled = f.rollUp() || f.rollDown()
		}
		moved = f.manage() || scaled
	}
	f.save(c)
}

// save keeps the counts for the next Reconcile.
func (f *family) save(c *cluster.Cluster) {
	w := f.w
	if !slices.EqualFunc(w.sets, f.members, func(set replicaSet, m *member) bool { return set == m.replicaSet }) {
		sets := make([]replicaSet, len(f.members))
		for i, m := range f.members {
			sets[i] = m.replicaSet
		}
		cluster.Assign(c, &w.sets, sets)
	}
	if w.SetRefusal != f.refusal {
		cluster.Assign(c, &w.SetRefusal, f.refusal)
	}
	if w.scaledFor != w.Replicas {
		cluster.Assign(c, &w.scaledFor, w.Replicas)
	}
}

func (f *family) replicas() (sum int) {
	for _, m := range f.members {
		sum += m.replicas
	}
	return sum
}

// fresh returns the member that has the current template, or nil if there is none yet.
func (f *family) fresh() *member {
	for _, m := range f.members {
		if m.Name == f.w.Current.Name {
			return m
		}
	}
	return nil
}

// ensureFresh is fresh that creates the ReplicaSet, unless that is refused.
// Upstream: getNewReplicaSet.
func (f *family) ensureFresh() *member {
	w := f.w
	if f.fresh() != nil {
		return f.fresh()
	}
	if w.CreateSet != nil {
		f.refusal = w.CreateSet(w.Ref.Namespace, w.Stem+"-"+w.Current.Name)
	}
	if f.refusal == nil {
		f.members = append(f.members, &member{replicaSet: replicaSet{Revision: new(w.Current)}})
	}
	return f.fresh()
}

// rollUp adds to the new ReplicaSet as far as the surge allows.
// Upstream: reconcileNewReplicaSet and NewRSNewReplicas.
func (f *family) rollUp() (scaled bool) {
	fresh, want := f.ensureFresh(), f.w.Replicas
	if fresh == nil {
		return false
	}
	surge, _ := f.w.Bounds()
	had := fresh.replicas
	fresh.replicas = min(want, had+max(want+surge-f.replicas(), 0))
	return fresh.replicas != had
}

// rollDown takes from the old ReplicaSets, oldest first: replicas that are not available, and then as many others as can be spared.
// Upstream: reconcileOldReplicaSets.
func (f *family) rollDown() (scaled bool) {
	fresh, before := f.fresh(), f.replicas()
	if fresh == nil {
		return false
	}
	_, unavailable := f.w.Bounds()
	least := f.w.Replicas - unavailable
	spare := before - least - (fresh.replicas - fresh.ready)
	if spare <= 0 {
		return false
	}
	available := 0
	for _, m := range f.members {
		if available += m.ready; m != fresh {
			unhealthy := max(min(spare, m.replicas-m.ready), 0)
			m.replicas, spare = m.replicas-unhealthy, spare-unhealthy
		}
	}
	for _, m := range f.members {
		if m != fresh {
			healthy := max(min(available-least, m.replicas), 0)
			m.replicas, available = m.replicas-healthy, available-healthy
		}
	}
	return f.replicas() < before
}

// recreate stops every old pod, and makes the new ones once those have gone.
// Upstream: rolloutRecreate.
func (f *family) recreate() (scaled bool) {
	w := f.w
	for _, m := range f.members {
		if m.Name != w.Current.Name && m.replicas > 0 {
			m.replicas, scaled = 0, true
		}
	}
	if scaled || slices.ContainsFunc(w.Pods, func(p *cluster.Pod) bool { return p.Status.Active() && !p.Unmade && p.Revision != w.Current.Name }) {
		return scaled
	}
	fresh := f.ensureFresh()
	if fresh == nil {
		return false
	}
	scaled, fresh.replicas = fresh.replicas != w.Replicas, w.Replicas
	return scaled
}

// scale follows a new replica count without rolling anything out.
// Upstream: DeploymentController.scale and FindActiveOrLatest.
func (f *family) scale() {
	want, fresh := f.w.Replicas, f.fresh()
	active := slices.DeleteFunc(slices.Clone(f.members), func(m *member) bool { return m.replicas == 0 })
	switch {
	case len(f.members) == 0:
	case len(active) == 0:
		cmp.Or(fresh, f.members[len(f.members)-1]).replicas = want
	case len(active) == 1:
		active[0].replicas = want
	case fresh != nil && fresh.replicas == want && fresh.ready == want && f.w.scaledFor == want:
		for _, m := range active {
			m.replicas = 0
		}
		fresh.replicas = want
	case !f.w.Strategy.Recreate:
		f.share(active)
	}
}

// share spreads a new count, with its surge, over the ReplicaSets in proportion to their sizes.
// Upstream: GetReplicaSetProportion.
func (f *family) share(active []*member) {
	allowed, wasAllowed := f.w.withSurge(f.w.Replicas), cmp.Or(f.w.withSurge(f.w.scaledFor), f.replicas())
	left := allowed - f.replicas()
	// The largest comes first, and of equals the newer when pods are added and the older when they are removed.
	if left > 0 {
		slices.Reverse(active)
	}
	slices.SortStableFunc(active, func(a, b *member) int { return b.replicas - a.replicas })
	adding := left > 0
	for _, m := range active {
		part := int(math.Round(float64(m.replicas)*float64(allowed)/float64(wasAllowed))) - m.replicas
		switch {
		case left == 0:
			part = 0
		case adding:
			part = min(part, left)
		default:
			part = max(part, left)
		}
		m.replicas, left = m.replicas+part, left-part
	}
	active[0].replicas = max(active[0].replicas+left, 0)
}

func (w *Workload) withSurge(replicas int) int {
	if replicas == 0 {
		return 0
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxSurge, replicas, true)
	return replicas + max(surge, 0)
}

// missingFromSets lists the pods that the Deployment's ReplicaSets are asked for and do not have.
func (w *Workload) missingFromSets() (slots []Slot) {
	for _, set := range w.sets {
		slot := Slot{Revision: set.Revision}
		if set.Name == w.Current.Name {
			slot.Revision = nil
		}
		has := count(w.Pods, func(p *cluster.Pod) bool { return IsLive(p) && p.Revision == set.Name })
		slots = append(slots, slices.Repeat([]Slot{slot}, max(set.replicas-has, 0))...)
	}
	if w.SetRefusal != nil {
		slots = append(slots, make([]Slot, max(w.Replicas-count(w.Pods, IsLive)-len(slots), min(w.Replicas, 1)))...)
	}
	return slots
}
