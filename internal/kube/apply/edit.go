package apply

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/input/settings"
	"podfit/internal/kube/admit"
)

// Editor returns a changed copy of an object, or why that is refused. Both are nil for one that stays as it is.
type Editor func(*object.Source, kinds.APIObject) (kinds.APIObject, *diag.Refusal)

// Edit changes objects once the files are applied: a file's as kustomize would have, and the cluster's as
// `kubectl patch` does. It leaves r as it is.
func (r *Result) Edit(edit Editor) *Result {
	e := &editing{edit: edit, sources: map[diag.Ref]*object.Source{}, old: map[diag.Ref]*corev1.PodSpec{}, superseded: map[diag.Ref]object.Revision{}}
	e.gate = policyGate(r.After)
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
	after.Findings = slices.Concat(after.Findings, e.doubts)
	return &Result{Before: r.Before, After: after, files: r.files + len(e.sources)}
}

type editing struct {
	edit Editor
	// gate is nil if no policy can refuse anything. doubts has the objects of which it could not tell.
	gate   *admit.Gate
	doubts []diag.Finding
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
	if _, isPod := old.(*corev1.Pod); refusal == nil && e.gate != nil && !isPod {
		refusal = e.checkPolicies(src, now, old)
	}
	if refusal != nil {
		src.Outcome, src.Refusal, src.Listed = object.Refused, refusal, kinds.PodSpec(old) != nil
		return old
	}
	e.old[src.Ref] = kinds.PodSpec(old)
	if src.Stored && src.Refusal == nil {
		src.Outcome = object.Updated
		remember(&object.Set{Superseded: e.superseded, NewTaints: map[string][]corev1.Taint{}}, src, old, now)
	}
	return now
}

func policyGate(set *object.Set) *admit.Gate {
	if len(set.PolicyBindings) == 0 {
		return nil
	}
	in := &object.Input{Reading: set.Reading}
	set.Each(func(src *object.Source, obj metav1.Object) {
		// An edit makes no object, and so is nothing to a quota.
		if _, isQuota := obj.(*corev1.ResourceQuota); !isQuota && src.Exists() && src.Outcome != object.Pruned {
			in.Cluster = append(in.Cluster, &object.Entry{Source: src, Obj: obj.(object.Object)})
		}
	})
	return admit.NewGate(in)
}

// checkPolicies blames the edit only if the object passes without it. One that was cut down may not.
func (e *editing) checkPolicies(src *object.Source, now, old kinds.APIObject) *diag.Refusal {
	check := func(obj kinds.APIObject) (*diag.Refusal, string) {
		w := admit.Write{Entry: &object.Entry{Source: src, Kind: kinds.Of(obj), Obj: obj}, Sent: obj}
		if src.Stored {
			w.Old, w.Was = &object.Entry{Source: src, Kind: w.Kind, Obj: old}, old
		}
		return e.gate.Check(w)
	}
	refusal, doubt := check(now)
	if refusal != nil {
		if already, _ := check(old); already == nil {
			return refusal
		}
		doubt = "a policy refuses what podfit knows of it, with and without the patch"
	}
	if doubt != "" {
		e.doubts = append(e.doubts, diag.Finding{
			ID: diag.Unchecked, Severity: diag.Critical, Object: src.Ref, Pos: src.Pos, Message: doubt, Fix: "check it with kubectl apply --dry-run=server",
		})
	}
	return nil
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
