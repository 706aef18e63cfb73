package apply

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/input/snapshot"
)

// defaultStored gives a cluster's object the defaults that the API server gives whatever it reads.
func defaultStored(e *object.Entry) {
	obj := e.Whole()
	// A node's only default is an allocatable equal to its capacity, and its kubelet knows better.
	if _, isNode := obj.(*corev1.Node); isNode {
		return
	}
	unshare(obj)
	snapshot.Default(obj)
	if held, err := e.Kind.Held().From(obj); err == nil {
		e.Obj, e.Kind = held, e.Kind.Held()
	}
}

// unshare copies the maps that defaulting adds to, since equal ones are one.
func unshare(obj kinds.APIObject) {
	switch o := obj.(type) {
	case *corev1.Namespace:
		o.Labels = maps.Clone(o.Labels)
	case *corev1.LimitRange:
		o.Spec = *o.Spec.DeepCopy()
	}
}

// defaulted returns a copy of an object with its defaults.
func defaulted(obj kinds.APIObject) kinds.APIObject {
	own := obj.DeepCopyObject().(kinds.APIObject)
	kinds.Scheme.Default(own)
	return own
}

// keepAsWritten takes back the rounding of amounts, which admission does again. A finding can
// then quote the slip in 0.1m, and replicas of one size go on sharing their lists.
func keepAsWritten(stored, written kinds.APIObject) {
	switch o := stored.(type) {
	case *corev1.ResourceQuota:
		unround(&o.Spec.Hard, written.(*corev1.ResourceQuota).Spec.Hard)
	case *corev1.LimitRange:
		items := written.(*corev1.LimitRange).Spec.Limits
		for i := range min(len(items), len(o.Spec.Limits)) {
			item := &o.Spec.Limits[i]
			unround(&item.Default, items[i].Default)
			unround(&item.DefaultRequest, items[i].DefaultRequest)
			unround(&item.Max, items[i].Max)
		}
	}
	spec, file := kinds.PodSpec(stored), kinds.PodSpec(written)
	if spec == nil || file == nil {
		return
	}
	all := object.Containers(file)
	for _, c := range object.Containers(spec) {
		if at := slices.IndexFunc(all, func(w *corev1.Container) bool { return w.Name == c.Name }); at >= 0 {
			unround(&c.Resources.Requests, all[at].Resources.Requests)
			unround(&c.Resources.Limits, all[at].Resources.Limits)
		}
	}
	if spec.Resources != nil && file.Resources != nil {
		unround(&spec.Resources.Requests, file.Resources.Requests)
		unround(&spec.Resources.Limits, file.Resources.Limits)
	}
}

func unround(list *corev1.ResourceList, written corev1.ResourceList) {
	same := 0
	for name, q := range written {
		rounded := q.DeepCopy()
		if rounded.RoundUp(resource.Milli); rounded.Equal((*list)[name]) && *list != nil {
			(*list)[name] = q
			same++
		}
	}
	if same == len(*list) && same == len(written) {
		*list = written
	}
}
