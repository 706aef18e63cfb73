package workload

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// outdated is the Revision of an existing pod that was not made from the current template.
const outdated = "outdated"

// chooseRevision names the current template, reusing the cluster's name for it if there is one, and marks each existing pod.
func (r *Registry) chooseRevision(w *Workload) {
	label := appsv1.ControllerRevisionHashLabelKey
	if w.Ref.Kind == Deployment {
		label = appsv1.DefaultDeploymentUniqueLabelKey
	}
	name, known := r.knownRevision(w)
	current := func(p *cluster.Pod) bool {
		switch {
		case w.Ref.Kind == ReplicaSet || w.Ref.Kind == ReplicationController || w.Job != nil:
			return true // these never replace a pod for its template
		case known:
			return p.Shape.Labels[label] == name
		case w.Changed:
			return false
		}
		return madeFrom(p.Shape.Written.Spec, &w.template.Spec)
	}
	// A webhook may have rewritten every pod. If the workload is as the cluster has it, so are they.
	trusted := !known && !w.Changed && w.previous != nil && !slices.ContainsFunc(w.Pods, current)
	var fresh []*cluster.Pod
	for _, p := range w.Pods {
		if p.Revision = outdated; trusted || current(p) {
			fresh = append(fresh, p)
		}
	}
	// A dump may have the pods and not the workload. They still show that the file changes it.
	if w.previous == nil && count(w.Pods, IsLive) > count(fresh, IsLive) {
		w.Changed = true
	}
	if !known && len(fresh) > 0 {
		name = newest(fresh).Shape.Labels[label]
	}
	r.inheritInjected(w)
	w.Current = w.revision(cmp.Or(name, hashOf(w.Ref.String())))
	for _, p := range fresh {
		p.Revision = w.Current.Name
	}
}

// knownRevision finds the name that the cluster gave the current template.
func (r *Registry) knownRevision(w *Workload) (name string, known bool) {
	if w.Ref.Kind == StatefulSet && !w.Changed {
		return w.stateful.updateRevision, w.stateful.updateRevision != ""
	}
	sets := r.replicaSets[w]
	if len(sets) == 0 {
		return "", false
	}
	fingerprint := object.Fingerprint(w.template)
	for _, rs := range sets {
		if hash := rs.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; hash != "" && object.Fingerprint(&rs.Spec.Template) == fingerprint {
			return hash, true
		}
	}
	return "", false
}

// madeFrom reports whether a pod has the template's images and resources.
// Admission may have added containers and values, but not changed these.
func madeFrom(pod, template *corev1.PodSpec) bool {
	return hasContainers(pod, template, func(has, want *corev1.Container) bool { return has.Image == want.Image && sizedAs(has, want) })
}

func sizedAs(has, want *corev1.Container) bool {
	return includes(has.Resources.Requests, want.Resources.Requests) && includes(has.Resources.Limits, want.Resources.Limits)
}

func hasContainers(pod, template *corev1.PodSpec, alike func(has, want *corev1.Container) bool) bool {
	has := object.Containers(pod)
	for _, want := range object.Containers(template) {
		at := slices.IndexFunc(has, func(c *corev1.Container) bool { return c.Name == want.Name })
		if at < 0 || !alike(has[at], want) {
			return false
		}
	}
	return true
}

func includes(list, part corev1.ResourceList) bool {
	for name, q := range part {
		if q.Cmp(list[name]) != 0 {
			return false
		}
	}
	return true
}

func newest(pods []*cluster.Pod) *cluster.Pod {
	return slices.MaxFunc(pods, func(a, b *cluster.Pod) int { return a.Input.Created.Compare(b.Input.Created) })
}

// SiblingsOf returns the selector by which the scheduler spreads an existing pod of the workload, or nil.
func (w *Workload) SiblingsOf(t *object.Template) *metav1.LabelSelector {
	const hashKey = appsv1.DefaultDeploymentUniqueLabelKey
	switch hash := t.Labels[hashKey]; {
	case w.Ref.Kind == DaemonSet:
		return nil
	case w.Ref.Kind != Deployment || hash == "":
		return w.selector
	default:
		return metav1.AddLabelToSelector(cmp.Or(w.selector.DeepCopy(), &metav1.LabelSelector{}), hashKey, hash)
	}
}
