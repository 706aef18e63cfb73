package apply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/managed"
	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
)

// create returns what the API server makes of a new object.
func (a *applier) create(e *object.Entry) *object.Entry {
	e.Outcome, e.Refusal = object.Created, a.unserved(e)
	result := e
	// A new pod is validated when it is admitted, after its LimitRange has had its say.
	if e.Pod == nil && e.Kind.Validates() {
		result = a.validateNew(e)
	} else {
		e.Refusal = cmp.Or(e.Refusal, a.unknownField(e, nil))
	}
	if result.Refusal == nil && (e.Pod != nil || !e.Kind.Decoded()) {
		result.Refusal = admit.CheckOwnFields(e)
	}
	if result.Refusal == nil {
		result.Refusal = a.admitNew(result)
	}
	if result.Refusal != nil {
		result.Outcome = object.Refused
	}
	return result
}

// update returns what becomes of the cluster's object. If the file is refused, that is the object as it was.
func (a *applier) update(e, old *object.Entry) *object.Entry {
	src := *e.Source
	src.Stored, src.Outcome = true, object.Unchanged
	var obj kinds.APIObject
	if src.Refusal = cmp.Or(a.foreignToRelease(e, old), a.unknownField(e, old)); src.Refusal == nil {
		obj, src.Refusal = a.change(e, old)
	}
	switch {
	case src.Refusal != nil:
		src.Outcome = object.Refused
	case obj != nil:
		src.Outcome = object.Updated
		remember(a.after, &src, old.Whole(), obj)
		return a.in.With(old, obj, src)
	}
	return old.As(src)
}

// change returns the object that a file turns the cluster's into, or nil if that stays as it is.
func (a *applier) change(e, old *object.Entry) (kinds.APIObject, *diag.Refusal) {
	if !e.Kind.Validates() {
		return a.changeOther(e, old)
	}
	m, refusal := a.merge(e, old)
	if refusal != nil {
		return nil, refusal
	}
	same := sameObject(m.obj, m.old)
	stored, errs := e.Kind.Write(m.obj, m.old)
	if len(errs) > 0 && old.Cut == object.Whole {
		errs = notInherited(errs, e.Kind, m.old)
	}
	if stored == nil {
		return nil, admit.Invalid(errs, stored)
	}
	was, _ := e.Kind.Held().From(m.old)
	kinds.CopyStatus(stored, old.Whole())
	same = !describeNode(stored, e.Whole()) && (same || sameObject(stored, was))
	// Only a server-side apply sends an object that it does not change.
	if len(errs) == 0 && (!same || a.recordFor(old.Whole()).Method == managed.ServerSide) {
		next := &object.Entry{Source: new(*e.Source), Kind: e.Kind.Held(), Obj: stored, Pod: e.Pod}
		next.Stored, next.Outcome = true, object.Updated
		refusal = a.admit(admit.Write{Entry: next, Old: old, Sent: stored, Was: was})
	}
	if refusal = cmp.Or(admit.Invalid(errs, stored), refusal); refusal != nil || same {
		return nil, refusal
	}
	if m.changesUnseen && e.Ref.Kind == "Job" {
		a.unchecked(e.Source, "its template changes in a part that the snapshot leaves out; of those, a suspended Job may change only its annotations", "ask again with --live")
	}
	if m.keepsTemplate {
		*kinds.Template(stored) = *kinds.Template(old.Whole())
	} else {
		keepAsWritten(stored, e.Whole())
	}
	if m.guessed != "" {
		a.assume(e.Source, diag.Info, m.guessed, "read the cluster with --live or a new snapshot, or dump it with --show-managed-fields")
	}
	return stored, nil
}

// changeOther is change for a kind whose rules podfit does not have.
func (a *applier) changeOther(e, old *object.Entry) (kinds.APIObject, *diag.Refusal) {
	obj, was := e.Whole(), old.Whole()
	if file, ok := obj.(*object.Other); ok {
		merged := managed.MergeOther(file, was.(*object.Other))
		if obj = merged; merged == nil {
			return nil, nil
		}
		if !isWhole(old) {
			was = obj
		}
	}
	return obj, a.admit(admit.Write{Entry: e, Old: old, Sent: obj, Was: was})
}

// notInherited drops the errors that the cluster's object has itself. Only one from a dump that was written or trimmed by hand has any.
func notInherited(errs field.ErrorList, k *kinds.Kind, old kinds.APIObject) field.ErrorList {
	_, had := k.Write(old.DeepCopyObject().(kinds.APIObject), old)
	return slices.DeleteFunc(errs, func(e *field.Error) bool {
		return slices.ContainsFunc(had, func(h *field.Error) bool { return h.Field == e.Field && h.Type == e.Type && h.Detail == e.Detail })
	})
}

// describeNode lets a file say what a node's kubelet reports, which no real apply can. It reports whether that differs.
func describeNode(stored, written kinds.APIObject) bool {
	node, ok := stored.(*corev1.Node)
	if !ok {
		return false
	}
	was, now := node.Status, written.(*corev1.Node).Status
	if len(now.Capacity)+len(now.Allocatable) == 0 {
		return false
	}
	node.Status = now
	return !equality.Semantic.DeepEqual(was.Capacity, now.Capacity) || !equality.Semantic.DeepEqual(was.Allocatable, now.Allocatable)
}

// sameObject compares two versions of an object, less what the server keeps for itself.
func sameObject(a, b kinds.APIObject) bool {
	own := func(obj kinds.APIObject) kinds.APIObject {
		obj = kinds.Shallow(obj)
		annotations := maps.Clone(obj.GetAnnotations())
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		delete(annotations, managed.AppliedAnnotation)
		delete(annotations, appsv1.DeprecatedTemplateGeneration)
		obj.SetAnnotations(annotations)
		// Only JSON gives a claim template a type.
		if set, ok := obj.(*appsv1.StatefulSet); ok {
			set.Spec.VolumeClaimTemplates = slices.Clone(set.Spec.VolumeClaimTemplates)
			for i := range set.Spec.VolumeClaimTemplates {
				set.Spec.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{}
			}
		}
		obj.SetManagedFields(nil)
		obj.SetGeneration(0)
		obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		kinds.CopyStatus(obj, kinds.Of(obj).New())
		return obj
	}
	return equality.Semantic.DeepEqual(own(a), own(b))
}

// remember keeps what the controllers know of an object's earlier version.
func remember(after *object.Set, src *object.Source, old, now kinds.APIObject) {
	if template := kinds.Template(old); template != nil {
		was := object.Revision{Template: template}
		if replicas := kinds.Replicas(old); replicas != nil {
			was.Replicas = *replicas
		}
		after.Superseded[src.Ref] = was
	}
	if node, ok := now.(*corev1.Node); ok {
		after.NewTaints[node.Name] = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
			return slices.ContainsFunc(old.(*corev1.Node).Spec.Taints, func(had corev1.Taint) bool { return had.MatchTaint(&t) })
		})
	}
}

// unknownField refuses an object with a field that its kind lacks. Only Helm 3 lets that through, without the field.
func (a *applier) unknownField(e, old *object.Entry) *diag.Refusal {
	var unknown []object.UnknownField
	if e.Text != nil {
		unknown = slices.Clip(e.Text.Unknown)
	}
	for _, f := range a.laterFields(e) {
		unknown = append(unknown, object.UnknownField{Field: f.Path, Fix: fmt.Sprintf("remove it: it came with Kubernetes %s (--kube-version sets the release)", f.Since)})
	}
	if len(unknown) == 0 {
		return nil
	}
	if old != nil && !a.opts.ServerSide && managed.RecordOf(old.Whole()).Method == managed.HelmClientSide {
		return nil
	}
	var quoted []string
	for _, u := range unknown {
		quoted = append(quoted, fmt.Sprintf("unknown field %q", u.Field))
	}
	first := unknown[0]
	return &diag.Refusal{
		By: diag.ByApply, Field: first.Field, Fix: first.Fix,
		Text: fmt.Sprintf("%s in version %q cannot be handled as a %[1]s: strict decoding error: %[3]s", e.Ref.Kind, e.Kind.Version, strings.Join(quoted, ", ")),
	}
}

// laterFields lists the fields of an object that the cluster's release does not have yet. Pods of one spec share the search.
func (a *applier) laterFields(e *object.Entry) []kinds.LaterField {
	if !e.Kind.Validates() {
		return nil
	}
	if e.Pod == nil {
		return kinds.LaterFields(e.Whole(), a.release)
	}
	later, known := a.later[e.Pod.Template.Spec]
	if !known {
		later = kinds.LaterFields(e.Whole(), a.release)
		a.later[e.Pod.Template.Spec] = later
	}
	return later
}
