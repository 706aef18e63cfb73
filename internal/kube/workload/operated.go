package workload

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// readOperated adds the workloads of custom resources.
func (r *Registry) readOperated() {
	for _, o := range r.set.Operated {
		var w *Workload
		switch obj := o.Obj.(type) {
		case *appsv1.Deployment:
			w = read(r.set, object.Item[appsv1.Deployment]{Source: o.Source, Obj: obj}, fromDeployment)
		case *appsv1.StatefulSet:
			w = read(r.set, object.Item[appsv1.StatefulSet]{Source: o.Source, Obj: obj}, fromStatefulSet)
		case *appsv1.DaemonSet:
			w = read(r.set, object.Item[appsv1.DaemonSet]{Source: o.Source, Obj: obj}, fromDaemonSet)
		case *batchv1.Job:
			w = read(r.set, object.Item[batchv1.Job]{Source: o.Source, Obj: obj}, fromJob)
		}
		r.add(w)
		if selector := kinds.Selector(o.Obj); selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
			r.operators.add(w, selector)
		}
	}
}

// isOperators reports whether a workload is one that an operator runs for a custom resource, which then stands for it.
func (r *Registry) isOperators(obj kinds.APIObject) bool {
	template := kinds.Template(obj)
	return template != nil && metav1.GetControllerOfNoCopy(obj) != nil && r.operators.find(obj.GetNamespace(), template.Labels, anyOne) != nil
}

// rankPods gives an operator's pods the ordinals from 0, whatever their numbers. Those can have gaps, or be shared with another workload.
func (w *Workload) rankPods() {
	s := &w.stateful
	if !w.Operated() {
		return
	}
	number := func(p *cluster.Pod) int {
		_, n, _ := cutOrdinal(p.Name)
		return n
	}
	s.ranked = slices.DeleteFunc(slices.Clone(w.Pods), func(p *cluster.Pod) bool { return !p.Status.Active() })
	slices.SortFunc(s.ranked, func(a, b *cluster.Pod) int { return cmp.Or(number(a)-number(b), cmp.Compare(a.Name, b.Name)) })
	next := s.first
	s.first, s.ranks = 0, make(map[string]int, len(s.ranked))
	for i, p := range s.ranked {
		s.ranks[p.Name], next = i, max(next, number(p)+1)
	}
	s.shift = next - len(s.ranked)
}

func (w *Workload) ordinalName(ordinal int) string {
	if ordinal < len(w.stateful.ranked) {
		return w.stateful.ranked[ordinal].Name
	}
	return w.Stem + "-" + strconv.Itoa(ordinal+w.stateful.shift)
}

func (w *Workload) ordinalOf(name string) (ordinal int, ok bool) {
	if rank, ok := w.stateful.ranks[name]; ok {
		return rank, true
	}
	_, number, ok := cutOrdinal(name)
	return number - w.stateful.shift, ok
}

// withClaimsOf gives the successor of an operator's pod the claims that it has, in place of new ones.
func (s *statefulSpec) withClaimsOf(old *cluster.Pod, template *corev1.PodSpec) *corev1.PodSpec {
	spec := *template
	spec.Volumes = slices.Clone(spec.Volumes[:len(spec.Volumes)-len(s.claims)])
	for _, v := range old.Shape.Spec.Volumes {
		if v.PersistentVolumeClaim != nil && !slices.ContainsFunc(spec.Volumes, func(own corev1.Volume) bool { return own.Name == v.Name }) {
			spec.Volumes = append(spec.Volumes, v)
		}
	}
	return &spec
}
