package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
)

// Demands finds what each container tries to consume.
type Demands struct {
	written map[containerRef]*demand
	// measured has each pod's metrics, and the mean of a workload's pods for its new ones.
	measured map[containerRef]*usage.Spec
	findings []diag.Finding
}

// containerRef names a container of a workload or a pod.
type containerRef struct {
	diag.Ref
	container string
}

// MatchUsage finds each Usage's container. The error is a diag.Errors.
func MatchUsage(p *plan.Plan) (*Demands, error) {
	set, pods := p.Set, p.Cluster.Pods
	d := &Demands{written: map[containerRef]*demand{}, measured: measuredDemands(p)}
	if len(set.Usages) == 0 {
		return d, nil
	}
	t, before := targetsOf(set, pods, p.Workloads.All), measuredUnder(p)
	t.addAdmitted(p)
	var errs diag.Errors
	for i := range set.Usages {
		if err := d.add(p, &set.Usages[i], t, before); err != nil {
			errs = append(errs, err)
		}
	}
	return d, errs.Err()
}

func (d *Demands) add(p *plan.Plan, item *object.Item[usage.Usage], t targets, before map[diag.Ref]*corev1.PodSpec) *diag.Error {
	u, ref := &item.Obj.Spec, targetRef(item)
	// A cluster's history may outlast what it is about, as when a file renames a container.
	isHistory := !u.Start.IsZero()
	spec := t.find(ref)
	if spec == nil && !isHistory {
		return item.Error("spec.target", fmt.Sprintf("there is no %s in namespace %s", u.Target, ref.Namespace), t.suggest(ref))
	}
	index, err := containerOf(item, spec)
	if err != nil && isHistory {
		d.note(item, "usage-unmatched", diag.Info, "spec.target", "this history matches no container in the input, and is not used", "")
		return nil
	} else if err != nil {
		return err
	}
	container := object.Containers(spec)[index]
	key := containerRef{ref, container.Name}
	if other := d.written[key]; other != nil && other.spec.Start.IsZero() == !isHistory {
		return item.Error("spec.target", fmt.Sprintf("container %s of %s already has a Usage, at %s", container.Name, u.Target, other.item.Pos), "keep one of them")
	} else if other == nil || !isHistory { // what someone wrote replaces history
		d.written[key] = newDemand(p, item, before[ref])
	}
	d.review(item, spec, index)
	return checkVolumes(item, spec)
}

// containerOf returns the place of a Usage's container in the pod, init containers first.
func containerOf(item *object.Item[usage.Usage], spec *corev1.PodSpec) (int, *diag.Error) {
	if spec == nil || len(spec.Containers) == 0 {
		return 0, item.Error("spec.target", item.Obj.Spec.Target+" has no containers", "give it one")
	}
	var names []string
	for _, c := range object.Containers(spec) {
		names = append(names, c.Name)
	}
	name := cmp.Or(item.Obj.Spec.Container, spec.Containers[0].Name)
	if index := slices.Index(names, name); index >= 0 {
		return index, nil
	}
	return 0, item.Error("spec.container", fmt.Sprintf("%s has no container %q", item.Obj.Spec.Target, name), "write one of "+strings.Join(names, ", "))
}

func checkVolumes(item *object.Item[usage.Usage], spec *corev1.PodSpec) *diag.Error {
	for i, v := range item.Obj.Spec.Volumes {
		if !slices.ContainsFunc(spec.Volumes, func(have corev1.Volume) bool { return have.Name == v.Name && have.EmptyDir != nil }) {
			return item.Error(fmt.Sprintf("spec.volumes[%d].name", i),
				fmt.Sprintf("%s has no emptyDir volume %q", item.Obj.Spec.Target, v.Name), "add it to the pod's volumes, or name another")
		}
	}
	return nil
}

// review notes what a valid Usage may not have meant.
func (d *Demands) review(item *object.Item[usage.Usage], spec *corev1.PodSpec, index int) {
	u := &item.Obj.Spec
	if peak := u.CPU.Peak(); peak > usage.MilliCPU(u.ThreadCount()*1000) {
		d.note(item, "usage-few-threads", diag.Warning, "spec.cpu",
			fmt.Sprintf("cpu reaches %s, but a thread uses at most one core and threads is %d", peak, u.ThreadCount()),
			fmt.Sprintf("set threads to %d or more", (peak+999)/1000))
	}
	if roleOf(spec, index) == Init && u.Exit == nil && u.Start.IsZero() {
		d.note(item, "usage-init-never-ends", diag.Warning, "spec.container",
			"this init container never exits, so the containers after it never start", "add exit: {after: 10s}")
	}
	if targetRef(item).Kind == "CronJob" && roleOf(spec, index) == Regular && u.Exit == nil && u.Start.IsZero() {
		d.note(item, "usage-job-never-ends", diag.Warning, "spec.target",
			"this container never exits, so none of the CronJob's Jobs ends", "add exit: {after: 30s}")
	}
	for i, v := range u.Volumes {
		if size := tmpfsSize(spec, v.Name); size > 0 && quantity.Bytes(v.Size.Peak()) > size {
			d.note(item, "usage-volume-full", diag.Warning, fmt.Sprintf("spec.volumes[%d].size", i),
				fmt.Sprintf("it writes %s to the memory-backed emptyDir %s, which holds %s; the writes past that fail", v.Size.Peak(), v.Name, size),
				"raise the volume's sizeLimit, and the memory limit with it")
		}
	}
	if len(u.Hidden) > 0 {
		d.note(item, "usage-hidden", diag.Info, "spec.hidden", describeHidden(u.Hidden), "")
	}
}

func describeHidden(spans []usage.Hidden) string {
	var parts []string
	for _, cause := range []struct {
		usage.Cause
		text string
	}{
		{usage.Throttled, "it was throttled for %s in all, first at %s, and so wanted more CPU than was measured"},
		{usage.MemoryLimit, "it was at its memory limit for %s in all, first at %s, and may have wanted more"},
		{usage.OOMKilled, "it was OOM-killed, first at about %[2]s, and so wanted more memory than was measured"},
		{usage.NoData, "measurements are missing for %s in all, first at %s"},
	} {
		first, total := usage.Duration(-1), usage.Duration(0)
		for _, h := range spans {
			if h.Cause == cause.Cause {
				if total += h.To - h.From; first < 0 {
					first = h.From
				}
			}
		}
		if first >= 0 {
			parts = append(parts, fmt.Sprintf(cause.text, total, first))
		}
	}
	return strings.Join(parts, "; ")
}

// tmpfsSize returns the sizeLimit of an emptyDir in memory, or 0.
func tmpfsSize(spec *corev1.PodSpec, name string) quantity.Bytes {
	for _, v := range spec.Volumes {
		if dir := v.EmptyDir; v.Name == name && dir != nil && dir.Medium == corev1.StorageMediumMemory && dir.SizeLimit != nil {
			return quantity.BytesOf(*dir.SizeLimit)
		}
	}
	return 0
}

func (d *Demands) note(item *object.Item[usage.Usage], id string, severity diag.Severity, field, message, fix string) {
	d.findings = append(d.findings, diag.Finding{ID: id, Severity: severity, Object: item.Ref, Pos: item.At(field), Message: message, Fix: fix})
}

func steady(cpu quantity.MilliCPU, memory quantity.Bytes) *usage.Spec {
	return &usage.Spec{Threads: threadsFor(cpu), CPU: usage.Steady(usage.MilliCPU(cpu)), Memory: usage.Steady(usage.Bytes(memory))}
}

func threadsFor(cpu quantity.MilliCPU) int { return int(min((cpu+999)/1000, usage.MaxThreads)) }

// Of returns the written or measured demand of a pod's container, or nil and Assumed.
func (d *Demands) Of(p *cluster.Pod, container string) (*usage.Spec, Source) {
	refs := refsOf(p)
	for _, ref := range refs {
		if written := d.written[containerRef{ref, container}]; written != nil {
			return written.of(p), Written
		}
	}
	for _, ref := range refs {
		if spec := d.measured[containerRef{ref, container}]; spec != nil {
			return spec, Measured
		}
	}
	return nil, Assumed
}
