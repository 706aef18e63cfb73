package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// draft is a pod spec on its way through admission. It owns its containers and
// their resources, and shares the rest with the input.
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

// rounded copies a list, with each quantity rounded up to a thousandth as the API server stores it.
func rounded(list corev1.ResourceList) corev1.ResourceList {
	if len(list) == 0 {
		return nil
	}
	out := make(corev1.ResourceList, len(list))
	for name, q := range list {
		q = q.DeepCopy()
		q.RoundUp(resource.Milli)
		out[name] = q
	}
	return out
}

// fill sets the keys of from that list lacks, and notes where they came from.
func (d *draft) fill(list *corev1.ResourceList, from corev1.ResourceList, note cluster.Default) {
	for name, q := range from {
		if _, written := (*list)[name]; written {
			continue
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = q.DeepCopy()
		note.Resource = name
		d.defaults = append(d.defaults, note)
	}
}

func (d *draft) applyDefaults() {
	for _, c := range object.Containers(d.spec) {
		d.fill(&c.Resources.Requests, c.Resources.Limits, cluster.Default{Container: c.Name, From: cluster.FromLimit})
		if d.spec.HostNetwork {
			c.Ports = slices.Clone(c.Ports)
			for i := range c.Ports {
				if c.Ports[i].HostPort == 0 {
					c.Ports[i].HostPort = c.Ports[i].ContainerPort
				}
			}
		}
	}
	if r := d.spec.Resources; r != nil && len(r.Requests)+len(r.Limits) > 0 {
		d.applyPodLevelDefaults(r)
	}
}

func (d *draft) applyPodLevelDefaults(r *corev1.ResourceRequirements) {
	pod := &corev1.Pod{Spec: *d.spec}
	summed := cluster.Default{From: "the containers' total"}

	pages := only(resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{}), func(name corev1.ResourceName) bool {
		_, requested := r.Requests[name]
		return quantity.IsHugePages(name) && !requested
	})
	d.fill(&r.Limits, pages, cluster.Default{Limit: true, From: summed.From})
	if len(r.Limits) == 0 {
		return
	}
	d.fill(&r.Requests, only(resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}), isCompute), summed)
	d.fill(&r.Requests, only(r.Limits, resourcehelper.IsSupportedPodLevelResource), cluster.Default{From: cluster.FromLimit})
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

// addDefaultTolerations lets a pod outlast a node's absence by five minutes. The
// scheduler honours them too, so they open nodes that carry these NoExecute taints.
func (d *draft) addDefaultTolerations() {
	seconds := int64(300)
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(d.spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			d.spec.Tolerations = append(slices.Clip(d.spec.Tolerations), corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: &seconds,
			})
		}
	}
}
