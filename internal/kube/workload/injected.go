package workload

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// inheritInjected adds to the template the containers that all of the workload's
// pods in the cluster have and none of its templates does. A webhook put them
// there, and will put them into new pods too. Admission adds the proxies of the meshes that it knows.
func (r *Registry) inheritInjected(w *Workload) {
	if !w.Stored && !w.Operated() {
		return
	}
	var pods []*cluster.Pod
	for _, p := range w.Pods {
		if IsLive(p) && p.Input.Stored {
			pods = append(pods, p)
		}
	}
	if len(pods) == 0 {
		return
	}
	next := &object.Template{Namespace: w.Ref.Namespace, Labels: w.template.Labels, Annotations: w.template.Annotations, Spec: &w.template.Spec}
	injected := func(c corev1.Container) bool {
		return !hasContainer(&w.template.Spec, c.Name) && !r.meshes.Decides(next, c.Name) && (w.superseded == nil || !hasContainer(&w.superseded.Spec, c.Name)) &&
			!slices.ContainsFunc(r.replicaSets[w], func(rs *appsv1.ReplicaSet) bool { return hasContainer(&rs.Spec.Template.Spec, c.Name) }) &&
			!slices.ContainsFunc(pods, func(p *cluster.Pod) bool { return !hasContainer(p.Shape.Spec, c.Name) })
	}
	w.model = newest(pods).Shape.Spec
	for _, c := range object.Containers(w.model) {
		if injected(*c) {
			w.Injected = append(w.Injected, c.Name)
		}
	}
	w.template = w.withInjected(w.template)
}

// withInjected returns one of the workload's templates with the injected containers in it.
func (w *Workload) withInjected(written *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	if len(w.Injected) == 0 {
		return written
	}
	// Init containers keep their place before or after the template's own: a sidecar counts toward each that follows it.
	add := func(own, all []corev1.Container, keepPlace bool) []corev1.Container {
		own = slices.Clone(own)
		leading := 0
		for i, c := range all {
			if !slices.Contains(w.Injected, c.Name) {
				continue
			}
			// The rest refers to volumes that were injected too, or was cut down by a snapshot.
			c.VolumeMounts, c.Env, c.StartupProbe, c.ReadinessProbe = nil, nil, nil, nil
			if keepPlace && i == leading {
				own, leading = slices.Insert(own, leading, c), leading+1
			} else {
				own = append(own, c)
			}
		}
		return own
	}
	template := *written
	template.Annotations = labels.Merge(written.Annotations, labels.Set{object.InjectedAnnotation: strings.Join(w.Injected, ",")})
	template.Spec.InitContainers = add(template.Spec.InitContainers, w.model.InitContainers, true)
	template.Spec.Containers = add(template.Spec.Containers, w.model.Containers, false)
	return &template
}

func hasContainer(spec *corev1.PodSpec, name string) bool {
	named := func(c corev1.Container) bool { return c.Name == name }
	return slices.ContainsFunc(spec.Containers, named) || slices.ContainsFunc(spec.InitContainers, named)
}
