package apply

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/input/settings"
)

// Editor returns a changed copy of an object, or why that is refused. Both are nil for one that stays as it is.
type Editor func(*object.Source, kinds.APIObject) (kinds.APIObject, *diag.Refusal)

// Edit changes objects once the files are applied: a file's as kustomize would have, and the cluster's as
// `kubectl patch` does. It leaves r as it is.
func (r *Result) Edit(edit Editor) *Result {
	e := &editing{edit: edit, sources: map[diag.Ref]*object.Source{}, old: map[diag.Ref]*corev1.PodSpec{}, superseded: map[diag.Ref]object.Revision{}}
	after := r.After.Map(func(src *object.Source, obj object.Object) object.Object {
		if api, ok := obj.(kinds.APIObject); ok {
			return e.one(src, api)
		}
		return obj
	})
	after.Pods = slices.Clone(after.Pods)
	for i, pod := range after.Pods {
		if pod.Controller == nil && !pod.Stored {
			after.Pods[i] = e.pod(pod)
		}
	}
	// What the files supersede is what the cluster has, and so the older of the two.
	maps.Copy(e.superseded, after.Superseded)
	after.Superseded = e.superseded
	after.Applied = slices.DeleteFunc(slices.Clone(after.Applied), func(src *object.Source) bool { return e.sources[src.Ref] != nil })
	after.Applied = slices.AppendSeq(after.Applied, maps.Values(e.sources))
	slices.SortStableFunc(after.Applied, func(x, y *object.Source) int { return x.Order - y.Order })
	e.keepPastLimits(after)
	return &Result{Before: r.Before, After: after, files: r.files + len(e.sources)}
}

type editing struct {
	edit Editor
	// sources has what became of each edited object, and old the pod spec that it had.
	sources    map[diag.Ref]*object.Source
	old        map[diag.Ref]*corev1.PodSpec
	superseded map[diag.Ref]object.Revision
}

func (e *editing) one(src *object.Source, old kinds.APIObject) kinds.APIObject {
	if !src.Exists() || src.Outcome == object.Pruned {
		return old
	}
	now, refusal := e.edit(src, old)
	if now == nil && refusal == nil {
		return old
	}
	e.sources[src.Ref] = src
	if refusal != nil {
		src.Outcome, src.Refusal, src.Listed = object.Refused, refusal, kinds.PodSpec(old) != nil
		return old
	}
	e.old[src.Ref] = kinds.PodSpec(old)
	if src.Stored && src.Refusal == nil {
		src.Outcome = object.Updated
		(&applier{after: &object.Set{Superseded: e.superseded, NewTaints: map[string][]corev1.Taint{}}}).remember(src, old, now)
	}
	return now
}

func (e *editing) pod(old *object.Pod) *object.Pod {
	pod := *old
	now := e.one(&pod.Source, old.Object()).(*corev1.Pod)
	if e.sources[pod.Ref] == nil {
		return old
	}
	pod.NodeName, now.Spec.NodeName = now.Spec.NodeName, ""
	pod.Template = &object.Template{Namespace: now.Namespace, Labels: now.Labels, Annotations: now.Annotations, Spec: &now.Spec}
	return &pod
}

// keepPastLimits writes the limits from before the edit into history that names none, so that the new ones are not taken for them.
func (e *editing) keepPastLimits(set *object.Set) {
	for i, item := range set.Usages {
		kind, name := item.Obj.Spec.TargetRef()
		ref := diag.Ref{Kind: kind, Namespace: item.Ref.Namespace, Name: name}
		spec := e.old[ref]
		// A cluster's own are in Superseded.
		if _, known := set.Superseded[ref]; !known && spec != nil {
			u := *item.Obj
			u.Spec = *settings.MeasuredIn(spec, &u.Spec)
			set.Usages[i].Obj = &u
		}
	}
}
