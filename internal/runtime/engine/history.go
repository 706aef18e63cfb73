package engine

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/settings"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
	"podfit/internal/runtime/margin"
)

// demand is the Usage of one container of a workload or a pod.
type demand struct {
	item *object.Item[usage.Usage]
	// spec is the item's, with what the cluster tells of the time when it was measured.
	spec *usage.Spec
	// groups has the demand of each entry of Replicas, and holders the pods that have it, by their revision.
	groups  []*usage.Spec
	holders map[string][][]*cluster.Pod
	// given has the entry of each pod that has one.
	given map[*cluster.Pod]int
}

// measuredUnder returns, by workload or pod, the spec that its pods had before the files were applied.
func measuredUnder(p *plan.Plan) map[diag.Ref]*corev1.PodSpec {
	specs := map[diag.Ref]*corev1.PodSpec{}
	for ref, was := range p.Set.Superseded {
		specs[ref] = &was.Template.Spec
	}
	// A pod has the limits that a LimitRange gave too.
	for _, pod := range p.Cluster.Pods {
		if pod.Input != nil && pod.Input.HasRun() && pod.Input.Outcome != object.Updated {
			specs[refsOf(pod)[0]], specs[pod.Top()] = pod.Shape.Spec, pod.Shape.Spec
		}
	}
	return specs
}

func withPastLimits(u *usage.Spec, before *corev1.PodSpec) *usage.Spec {
	if before == nil {
		return u
	}
	return settings.MeasuredIn(before, u)
}

// WithPastLimits returns the set with its cluster's limits written into the history that names none.
func WithPastLimits(set *object.Set, opts plan.Options) (*object.Set, error) {
	p, err := plan.New(set, opts)
	if err != nil {
		return nil, err
	}
	own, before := *set, measuredUnder(p)
	own.Usages = slices.Clone(set.Usages)
	for i := range own.Usages {
		item := &own.Usages[i]
		u := *item.Obj
		u.Spec = *withPastLimits(&u.Spec, before[targetRef(item)])
		item.Obj = &u
	}
	return &own, nil
}

// newDemand completes a Usage from the cluster. before is the pod spec that it was measured under, or nil.
func newDemand(p *plan.Plan, item *object.Item[usage.Usage], before *corev1.PodSpec) *demand {
	d, spec := &demand{item: item}, item.Obj.Spec
	isHistory, w := !spec.Start.IsZero(), p.Workloads.Find(targetRef(item))
	spec = *withPastLimits(&spec, before)
	// An autoscaler that is newer than the history divides the load that the pods of then had.
	if w != nil && w.Autoscaler != nil && isHistory && spec.OnRunClock() && spec.SpreadOver == 0 {
		spec.SpreadOver = max(w.Replicas, 1)
		if ran := len(slices.DeleteFunc(slices.Clone(w.Pods), func(pod *cluster.Pod) bool { return pod.Input == nil || pod.Input.Ended() })); ran > 0 {
			spec.SpreadOver = ran
		}
	}
	d.spec = &spec
	if len(spec.Replicas) == 0 {
		return d
	}
	d.holders, d.given = map[string][][]*cluster.Pod{}, map[*cluster.Pod]int{}
	named := map[string]int{}
	for i, r := range spec.Replicas {
		d.groups = append(d.groups, spec.Of(r))
		for _, name := range r.Pods {
			named[name] = i
		}
	}
	if w != nil {
		for _, pod := range w.Pods {
			if group, ok := named[pod.Name]; ok && pod.Status.Active() {
				d.hold(pod, group)
			}
		}
	}
	return d
}

func (d *demand) hold(pod *cluster.Pod, group int) {
	if d.holders[pod.Revision] == nil {
		d.holders[pod.Revision] = make([][]*cluster.Pod, len(d.groups))
	}
	d.holders[pod.Revision][group] = append(d.holders[pod.Revision][group], pod)
	d.given[pod] = group
}

// of gives a pod its own history if Replicas names it, and else the busiest that has a place free. A rollout's
// new pods take the places anew, so that the busiest is still there when the old ones have gone.
func (d *demand) of(pod *cluster.Pod) *usage.Spec {
	if len(d.groups) == 0 {
		return d.spec
	}
	if group, ok := d.given[pod]; ok {
		return d.groups[group]
	}
	group, holders := 0, d.holders[pod.Revision]
	for ; holders != nil && group < len(d.groups)-1; group++ {
		holders[group] = slices.DeleteFunc(holders[group], func(holder *cluster.Pod) bool { return !holder.Status.Active() })
		if len(holders[group]) < d.spec.Replicas[group].Count {
			break
		}
	}
	d.hold(pod, group)
	return d.groups[group]
}

// remember keeps each Usage of a row's pods that has hidden spans, once.
func (r *Row) remember(u *usage.Spec) {
	if len(u.Hidden) > 0 && !slices.ContainsFunc(r.histories, func(known *usage.Spec) bool { return &known.Hidden[0] == &u.Hidden[0] }) {
		r.histories = append(r.histories, u)
	}
}

// recall finds what was measured to have happened to a row under limits no lower than it has now. A
// series cannot show that: a kill comes between two samples, and throttling within a tenth of a second.
func (e *engine) recall(w *Workload, r *Row) {
	for _, u := range r.histories {
		// Only a cluster's history is taken to be of these limits where it names none.
		counts := func(past usage.Past) bool {
			return past.Spans > 0 && (!u.Start.IsZero() || past.CPULimit > 0 || past.MemoryLimit > 0)
		}
		kills, throttling := u.Past(usage.OOMKilled, 0, e.now, int64(r.MemoryLimit)), u.Past(usage.Throttled, 0, e.now, int64(r.CPULimit))
		// A recording has its kill in its series too.
		if r.MemoryLimit > 0 && counts(kills) && (r.OOMKills == 0 || !u.Start.IsZero()) {
			kills.Kills += r.PastKills.Kills
			r.PastKills = kills
		}
		if r.CPULimit > 0 && counts(throttling) && len(u.Throttling) == 0 && throttling.Time >= r.PastThrottling.Time {
			r.PastThrottling = throttling
		}
	}
	c := r.newest
	if r.PastKills.Spans > 0 {
		reached := max(c.wants(corev1.ResourceMemory), r.MemoryLimit, quantity.Bytes(r.PastKills.MemoryLimit))
		r.PastKillsFix = fmt.Sprintf("raise the memory limit of %s to %s", r.Name, e.limitFor(c, reached))
	}
	if r.PastThrottling.Spans > 0 {
		reached := max(r.CPULimit, quantity.MilliCPU(r.PastThrottling.CPULimit), quantity.MilliCPU(c.Usage.CPU.Peak()))
		r.PastThrottlingFix = fmt.Sprintf("raise the CPU limit of %s to %s, or remove it", r.Name, margin.CPULimit(reached, 0))
	}
	if c != nil && c.Source == Written {
		r.HeapSizedFrom = quantity.Bytes(c.Usage.HeapSizedFrom)
	}
	if r.HeapSizedFrom > 0 && (r.MemoryLimit == 0 || r.MemoryLimit > r.HeapSizedFrom) {
		e.note(w, "usage-follows-limit", diag.Warning, "fix the size of its heap, as with -Xmx, or measure it again",
			"container %s sized its heap from a memory limit of %s when it was measured, and will use more under a higher one", r.Name, r.HeapSizedFrom)
	}
}
