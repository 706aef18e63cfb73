package apply

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
)

// validateNew returns the entry of a new object as it would be stored, with a Refusal if it is not valid.
func (a *applier) validateNew(e *object.Entry) *object.Entry {
	written := e.Whole()
	_, isNode := written.(*corev1.Node)
	// A status that was written by hand describes the cluster. That of a saved copy is another object's.
	keepsStatus := e.Kind == e.Kind.Held() && (written.GetUID() == "" || isNode)
	var form *kinds.Form
	if e.Kind.Is(kinds.Numerous) && (e.Text == nil || len(e.Text.Unknown) == 0) {
		form = a.forms.Of(written)
	}
	if form != nil && keepsStatus && ptr.Deref(form.Kept, false) {
		a.store(e)
		return e
	}
	unknown, obj := a.unknownField(e, nil), asSent(e)
	stored, errs := e.Kind.WriteLike(obj, form)
	if stored == nil {
		stored = obj
	}
	if form != nil && form.Valid && form.Kept == nil {
		sent := asSent(e)
		sent.SetGeneration(stored.GetGeneration())
		kinds.CopyStatus(sent, stored)
		form.Kept = new(equality.Semantic.DeepEqual(sent, stored))
	} else if form != nil {
		form.Valid = unknown == nil && len(errs) == 0
	}
	if keepAsWritten(stored, written); keepsStatus {
		kinds.CopyStatus(stored, written)
	}
	e.Refusal = cmp.Or(e.Refusal, unknown, admit.Invalid(errs, stored))
	return a.in.With(e, stored, *e.Source)
}

// asSent returns a copy of a new object as validation finds it.
func asSent(e *object.Entry) kinds.APIObject {
	obj := defaulted(e.Whole())
	identify(obj, e.Order)
	kinds.CopyStatus(obj, e.Kind.New())
	return obj
}

func identify(obj kinds.APIObject, order int) {
	obj.SetUID(types.UID("podfit-" + strconv.Itoa(order)))
	obj.SetManagedFields(nil)
}

// store turns an entry's own object into the stored one, for a form that needs no more than its defaults.
func (a *applier) store(e *object.Entry) {
	if a.blanks[e.Kind] == nil {
		a.blanks[e.Kind] = &[2]object.Object{e.Kind.New(), e.Kind.New()}
	}
	obj, empty, aside := e.Whole(), a.blanks[e.Kind][0], a.blanks[e.Kind][1]
	kinds.CopyStatus(aside, obj)
	kinds.CopyStatus(obj, empty)
	unshare(obj)
	kinds.Scheme.Default(obj)
	identify(obj, e.Order)
	kinds.CopyStatus(obj, aside)
	e.Text = nil
}
