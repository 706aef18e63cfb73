package workload

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// oldPrefix starts the Revision of an existing pod that was not made from the current template.
const oldPrefix = "old:"

// chooseRevision names the current template, reusing the cluster's name for it if there is one, and marks each existing pod.
func (r *Registry) chooseRevision(w *Workload) {
	label := appsv1.ControllerRevisionHashLabelKey
	if w.Kind == Deployment {
		label = appsv1.DefaultDeploymentUniqueLabelKey
	}
	name, known := r.knownRevision(w)
	// A dump may have the ReplicaSets and not the Deployment. They still show that the file changes it.
	w.Changed = w.Changed || !w.Stored && !known && len(r.replicaSets[w]) > 0
	// Of a custom resource, a snapshot shows only that it differs. If its count does not, its pods are taken to.
	w.Changed = w.Changed || w.Operated() && !w.Stored && w.Outcome == object.Updated && w.Replicas > 0 && count(w.Pods, IsLive) == w.Replicas
	current := func(p *cluster.Pod) bool {
		switch {
		case w.Kind == ReplicaSet || w.Kind == ReplicationController || w.Job != nil:
			return true // these never replace a pod for its template
		case known:
			return p.Shape.Labels[label] == name
		case w.Changed:
			return false
		}
		return madeFrom(p.Shape.Written.Spec, &w.template.Spec)
	}
	// A webhook may have rewritten every pod. If the workload is as the cluster has it, so are they.
	trusted := !known && !w.Changed && w.Stored && !slices.ContainsFunc(w.Pods, current)
	var fresh []*cluster.Pod
	for i, p := range w.Pods {
		switch {
		case len(fresh) > 0 && fresh[len(fresh)-1].Shape == p.Shape, trusted || current(p):
			fresh = append(slices.Grow(fresh, len(w.Pods)-i), p)
		default:
			p.Revision = oldPrefix + p.Shape.Labels[label]
		}
	}
	// So do the pods, if it has only those.
	if !w.Stored && count(w.Pods, IsLive) > count(fresh, IsLive) {
		w.Changed = true
	}
	if !known && len(fresh) > 0 {
		name = newest(fresh).Shape.Labels[label]
	}
	r.inheritInjected(w)
	w.Current = w.revision(cmp.Or(name, hashOf(w.Ref.String())), w.template)
	for _, p := range fresh {
		p.Revision = w.Current.Name
	}
	switch {
	case w.Kind == Deployment:
		r.readSets(w, name, known || len(fresh) > 0)
	case w.stateful.partition > 0:
		w.stateful.held = w.heldRevision()
	}
}

// knownRevision finds the name that the cluster gave the current template.
// Upstream: FindNewReplicaSet.
func (r *Registry) knownRevision(w *Workload) (name string, known bool) {
	if w.Kind == StatefulSet && !w.Changed {
		return w.stateful.updateRevision, w.stateful.updateRevision != ""
	}
	// The newest is tried first: it is the likeliest, and the first snapshots cannot tell a restart's ReplicaSets apart.
	for _, rs := range slices.Backward(r.replicaSets[w]) {
		if object.SameTemplate(&rs.Spec.Template, w.template) {
			return hashLabel(rs), true
		}
	}
	return "", false
}

func hashLabel(rs *appsv1.ReplicaSet) string {
	return rs.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}

// readSets gives a Deployment its ReplicaSets, oldest first. Those that the input lacks are known by their pods.
// If the current revision exists, hash is its pods' label.
func (r *Registry) readSets(w *Workload, hash string, exists bool) {
	w.sets = []replicaSet{}
	has := func(name string) bool {
		return slices.ContainsFunc(w.sets, func(set replicaSet) bool { return set.Name == name })
	}
	all := r.replicaSets[w]
	for i, rs := range all {
		name, replicas := oldPrefix+hashLabel(rs), max(int(ptr.Deref(rs.Spec.Replicas, 0)), 0)
		switch {
		case exists && hashLabel(rs) == hash && !has(w.Current.Name):
			w.sets = append(w.sets, replicaSet{new(w.Current), replicas})
		case (replicas > 0 || i == len(all)-1) && !has(name):
			old := w.revision(hashLabel(rs), w.withInjected(&rs.Spec.Template))
			old.Name = name
			w.sets = append(w.sets, replicaSet{&old, replicas})
		}
	}
	for _, p := range w.Pods {
		if !IsLive(p) || has(p.Revision) {
			continue
		}
		set := replicaSet{new(w.Current), count(w.Pods, func(q *cluster.Pod) bool { return IsLive(q) && q.Revision == p.Revision })}
		if p.Revision != w.Current.Name {
			set.Revision = revisionOf(p)
		}
		w.sets = append(w.sets, set)
	}
	if len(w.sets) == 0 && w.Stored && !w.Changed {
		w.sets = []replicaSet{{Revision: new(w.Current)}}
	}
}

// revisionOf stands for a revision whose template is not in the input by one of its pods.
func revisionOf(p *cluster.Pod) *Revision {
	return &Revision{Name: p.Revision, Template: p.Shape.Written, Siblings: p.Shape.Siblings, Admitted: p.Input.Stored}
}

// heldRevision returns the revision that a StatefulSet is leaving, or nil if there is none.
func (w *Workload) heldRevision() *Revision {
	s := &w.stateful
	name := oldPrefix + s.currentRevision
	if w.superseded != nil && s.currentRevision == s.updateRevision {
		held := w.revision(s.currentRevision, w.withInjected(w.superseded))
		held.Name = name
		return &held
	}
	at := slices.IndexFunc(w.Pods, func(p *cluster.Pod) bool { return p.Revision == name })
	if at < 0 {
		return nil
	}
	held := revisionOf(w.Pods[at])
	template := *held.Template
	template.Spec, held.Template = s.withClaims(template.Spec), &template
	return held
}

// madeFrom reports whether a pod has the template's images and resources.
// Admission may have added containers and values, but not changed these.
func madeFrom(pod, template *corev1.PodSpec) bool {
	return hasContainers(pod, template, func(has, want *corev1.Container) bool {
		return (has.Image == want.Image || want.Image == object.UnknownImage) && sizedAs(has, want)
	})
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
	case w.Kind == DaemonSet:
		return nil
	case w.Kind != Deployment || hash == "":
		return w.selector
	default:
		return withHash(cmp.Or(w.selector, &metav1.LabelSelector{}), hash)
	}
}

// withHash returns the selector of one of a Deployment's ReplicaSets. It shares the labels, since a map is large.
func withHash(s *metav1.LabelSelector, hash string) *metav1.LabelSelector {
	const key = appsv1.DefaultDeploymentUniqueLabelKey
	if _, named := s.MatchLabels[key]; named {
		return metav1.CloneSelectorAndAddLabel(s, key, hash)
	}
	own := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{hash}}
	return &metav1.LabelSelector{MatchLabels: s.MatchLabels, MatchExpressions: append(slices.Clip(s.MatchExpressions), own)}
}
