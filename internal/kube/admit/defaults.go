package admit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// draft is a pod spec on its way through admission. It owns its containers, and shares
// the rest with the input: a resource list is copied when it changes.
type draft struct {
	spec     *corev1.PodSpec
	defaults []cluster.Default
	// strayOverhead is set if the pod states an overhead that no RuntimeClass gives it.
	strayOverhead bool
	// maxima are the LimitRanges' bounds on a container, which a fix must stay within.
	maxima []corev1.ResourceList
}

func newDraft(written *corev1.PodSpec) *draft {
	spec := *written
	spec.InitContainers = slices.Clone(spec.InitContainers)
	spec.Containers = slices.Clone(spec.Containers)
	for _, c := range object.Containers(&spec) {
		c.Resources.Requests, c.Resources.Limits = rounded(c.Resources.Requests), rounded(c.Resources.Limits)
	}
	if r := spec.Resources; r != nil {
		spec.Resources = &corev1.ResourceRequirements{Requests: rounded(r.Requests), Limits: rounded(r.Limits), Claims: r.Claims}
	}
	return &draft{spec: &spec}
}

// rounded returns a list, or else a copy, with each quantity rounded up to a thousandth as the API server stores it.
func rounded(list corev1.ResourceList) corev1.ResourceList {
	if len(list) == 0 {
		return nil
	}
	if !isRounded(list) {
		list = list.DeepCopy()
		coredefaults.SetDefaults_ResourceList(&list)
	}
	return list
}

func isRounded(list corev1.ResourceList) bool {
	for _, q := range list {
		own := q.DeepCopy()
		if exact := own.RoundUp(resource.Milli); !exact {
			return false
		}
	}
	return true
}

// fill sets the keys of from that list lacks, and notes where they came from.
func (d *draft) fill(list *corev1.ResourceList, from corev1.ResourceList, note cluster.Default) {
	for name, q := range from {
		if _, written := (*list)[name]; written {
			continue
		}
		own := corev1.ResourceList{name: q.DeepCopy()}
		maps.Copy(own, *list)
		*list = own
		note.Resource = name
		d.defaults = append(d.defaults, note)
	}
}

// applyDefaults fills in what Kubernetes' defaulting gives a pod and not a template, and notes where each amount came from.
func (d *draft) applyDefaults() {
	if isComplete(d.spec) {
		return
	}
	pod := &corev1.Pod{Spec: *d.spec.DeepCopy()}
	coredefaults.SetDefaults_Pod(pod)
	defaulted := object.Containers(&pod.Spec)
	for i, c := range object.Containers(d.spec) {
		d.fill(&c.Resources.Requests, defaulted[i].Resources.Requests, cluster.Default{Container: c.Name, From: cluster.FromLimit})
		if d.spec.HostNetwork {
			c.Ports = defaulted[i].Ports
		}
	}
	d.fillPodLevel(pod.Spec.Resources)
}

// isComplete reports whether rounding and a pod's defaults leave a spec as it is.
func isComplete(spec *corev1.PodSpec) bool {
	return !spec.HostNetwork && spec.Resources == nil && !slices.ContainsFunc(object.Containers(spec), func(c *corev1.Container) bool {
		for name := range c.Resources.Limits {
			if _, requested := c.Resources.Requests[name]; !requested {
				return true
			}
		}
		return !isRounded(c.Resources.Requests) || !isRounded(c.Resources.Limits)
	})
}

// applyLateDefaults is for the releases that fill in pod-level resources after admission.
func (d *draft) applyLateDefaults() {
	var pod core.Pod
	if d.spec.Resources == nil || coredefaults.Convert_v1_PodSpec_To_core_PodSpec(d.spec.DeepCopy(), &pod.Spec, nil) != nil {
		return
	}
	podutil.DefaultPodLevelResources(&pod)
	var defaulted corev1.ResourceRequirements
	if coredefaults.Convert_core_ResourceRequirements_To_v1_ResourceRequirements(pod.Spec.Resources, &defaulted, nil) == nil {
		d.fillPodLevel(&defaulted)
	}
}

func (d *draft) fillPodLevel(defaulted *corev1.ResourceRequirements) {
	r := d.spec.Resources
	if r == nil {
		return
	}
	const summed = "the containers' total"
	ofContainers := resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *d.spec}, resourcehelper.PodResourcesOptions{})
	d.fill(&r.Limits, defaulted.Limits, cluster.Default{Limit: true, From: summed})
	d.fill(&r.Requests, only(defaulted.Requests, func(name corev1.ResourceName) bool {
		_, requested := ofContainers[name]
		return requested && isCompute(name)
	}), cluster.Default{From: summed})
	d.fill(&r.Requests, defaulted.Requests, cluster.Default{From: cluster.FromLimit})
}

func isCompute(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory
}

func only(list corev1.ResourceList, keep func(corev1.ResourceName) bool) corev1.ResourceList {
	out := corev1.ResourceList{}
	for name, q := range list {
		if keep(name) {
			out[name] = q
		}
	}
	return out
}

var defaultTolerations = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))},
}

// addDefaultTolerations lets a pod outlast a node's absence by five minutes. The
// scheduler honours them too, so they open nodes that carry these NoExecute taints.
func (d *draft) addDefaultTolerations() {
	if len(d.spec.Tolerations) == 0 {
		d.spec.Tolerations = defaultTolerations
		return
	}
	for _, given := range defaultTolerations {
		if !slices.ContainsFunc(d.spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == given.Key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			d.spec.Tolerations = append(slices.Clip(d.spec.Tolerations), given)
		}
	}
}

// Readmit gives an updated pod again what admission gave the stored one, where the update has taken it away.
// Upstream: the DefaultTolerationSeconds, ExtendedResourceToleration and Priority plugins, which also run on updates.
func Readmit(pod, old *corev1.Pod) {
	for _, had := range old.Spec.Tolerations {
		given := had.Key == corev1.TaintNodeNotReady || had.Key == corev1.TaintNodeUnreachable || quantity.IsExtended(corev1.ResourceName(had.Key))
		if given && !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == had.Key }) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, had)
		}
	}
	pod.Spec.Priority = cmp.Or(pod.Spec.Priority, old.Spec.Priority)
	pod.Spec.PreemptionPolicy = cmp.Or(pod.Spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
}
