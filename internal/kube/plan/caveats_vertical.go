package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

const verticalKind = "VerticalPodAutoscaler"

type verticalAutoscaler struct {
	Spec struct {
		TargetRef    struct{ Kind, Name string }
		UpdatePolicy struct{ UpdateMode string }
	}
	Status struct {
		Recommendation struct {
			ContainerRecommendations []struct {
				ContainerName string
				Target        struct{ CPU, Memory string }
			}
		}
	}
}

func (c *caveats) readVertical() {
	c.vertical = map[diag.Ref]*verticalAutoscaler{}
	for _, item := range c.Set.Others {
		if item.Ref.Kind != verticalKind {
			continue
		}
		v := &verticalAutoscaler{}
		_ = json.Unmarshal(item.Obj.JSON, v) // a field of the wrong type is for its own schema to refuse
		if v.Spec.UpdatePolicy.UpdateMode == "Off" {
			continue
		}
		c.vertical[diag.Ref{Kind: v.Spec.TargetRef.Kind, Namespace: item.Ref.Namespace, Name: v.Spec.TargetRef.Name}] = v
		if c.first(diag.Ref{Kind: verticalKind}) {
			c.add(diag.NotModelled, diag.Warning, object.Source{Ref: diag.Ref{Kind: verticalKind}}, "", "write its recommendation into the template",
				"VerticalPodAutoscalers are not modelled: new pods get the requests of their template")
		}
	}
}

// resized mentions a workload of the files whose new pods a vertical autoscaler may make larger than they are planned.
// A live read lists no autoscalers, so there only the pods show it.
func (c *caveats) resized(pod *cluster.Pod) {
	source, path := pod.Source()
	if pod.Owner == nil || !changes(&source) {
		return
	}
	v, r := c.vertical[source.Ref], c.Set.Reading
	if v == nil && (r == nil || !slices.ContainsFunc(r.Served, func(s object.Served) bool { return s.Kind == verticalKind })) {
		return
	}
	for i := range pod.Shape.Spec.Containers {
		planned := &pod.Shape.Spec.Containers[i]
		if (v.raises(planned) || c.runsLarger(pod, planned)) && c.first(diag.Ref{Kind: verticalKind, Name: source.Ref.String()}) {
			c.add(diag.Unchecked, diag.Critical, source, path+".containers", "write the requests that its pods get into the template",
				"a VerticalPodAutoscaler seems to give container %s larger requests than those with which it was planned", planned.Name)
		}
	}
}

// Upstream: GetContainersResources in the autoscaler's admission controller.
func (v *verticalAutoscaler) raises(planned *corev1.Container) bool {
	if v == nil {
		return false
	}
	for _, r := range v.Status.Recommendation.ContainerRecommendations {
		cpu, _ := quantity.Parse(r.Target.CPU) // one that it does not control is absent
		memory, _ := quantity.Parse(r.Target.Memory)
		if has := planned.Resources.Requests; r.ContainerName == planned.Name && (cpu.Cmp(*has.Cpu()) > 0 || memory.Cmp(*has.Memory()) > 0) {
			return true
		}
	}
	return false
}

// runsLarger reports whether all the cluster's pods of a workload request more than a planned container does, and than their template asked.
func (c *caveats) runsLarger(pod *cluster.Pod, planned *corev1.Container) bool {
	requests := func(spec *corev1.PodSpec) (a quantity.Amounts) {
		if at := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == planned.Name }); at >= 0 {
			a = quantity.AmountsOf(spec.Containers[at].Resources.Requests)
			limits := quantity.AmountsOf(spec.Containers[at].Resources.Limits)
			a.CPU, a.Memory = cmp.Or(a.CPU, limits.CPU), cmp.Or(a.Memory, limits.Memory)
		}
		return a
	}
	most, larger := requests(pod.Shape.Spec), false
	if was := c.Set.Superseded[pod.Owner.Ref].Template; was != nil {
		asked := requests(&was.Spec)
		most.CPU, most.Memory = max(most.CPU, asked.CPU), max(most.Memory, asked.Memory)
	}
	for _, old := range pod.Owner.Pods {
		if old.Stored() && !old.Input.Ended() {
			has := requests(old.Shape.Spec)
			if larger = has.CPU > most.CPU || has.Memory > most.Memory; !larger {
				break
			}
		}
	}
	return larger
}
