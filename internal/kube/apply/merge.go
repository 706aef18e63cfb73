package apply

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/managed"
	"podfit/internal/input/object"
	"podfit/internal/input/snapshot"
	"podfit/internal/kube/admit"
)

// merged is a file merged into the cluster's object, and not validated yet. Both are in the file's version.
type merged struct {
	obj, old kinds.APIObject
	// keepsTemplate is set if a snapshot's digests show that the pod template stays as it is.
	keepsTemplate bool
	// changesUnseen is set if they show a change in some part that the snapshot leaves out.
	changesUnseen bool
	// guessed says what was assumed for want of a record, if anything.
	guessed string
}

func (a *applier) merge(e, old *object.Entry) (m merged, refusal *diag.Refusal) {
	file, err := a.fileOf(e, old)
	if err == nil {
		m.old, err = liveObject(e, old)
	}
	if err == nil {
		m.obj, m.guessed, err = a.mergeBy(a.recordFor(old.Whole()), e.Kind, file, m.old)
	}
	if err != nil {
		return m, unmergeable(err)
	}
	kinds.Scheme.Default(m.obj)
	// Validation wants one. A cut-down object has none, and a saved copy's is out of date.
	m.obj.SetResourceVersion("1")
	m.old.SetResourceVersion("1")
	if pod, ok := m.obj.(*corev1.Pod); ok {
		admit.Readmit(pod, m.old.(*corev1.Pod))
	}
	if a.autopilot {
		admit.KeepAutopilots(kinds.Template(m.obj), kinds.Template(m.old), e.Ref.Kind == "DaemonSet")
	}
	if old.Cut != object.Whole {
		m.compareDigests(kinds.Template(old.Whole()), kinds.Template(e.Whole()))
	}
	return m, nil
}

// liveObject returns a copy of the cluster's object, whole and in the file's version.
func liveObject(e, old *object.Entry) (live kinds.APIObject, err error) {
	live = old.Whole().DeepCopyObject().(kinds.APIObject)
	if old.Cut != object.Whole {
		held := e.Kind.Held()
		file, err := held.From(defaulted(e.Whole()))
		if err != nil {
			return nil, err
		}
		file.SetManagedFields(nil)
		if live, err = snapshot.Restore(held, live, file, old.Cut); err != nil {
			return nil, err
		}
	}
	kinds.Scheme.Default(live)
	return e.Kind.From(live)
}

// compareDigests settles whether the parts of a template that a snapshot leaves out have changed, and tells validation.
func (m *merged) compareDigests(cut, written *corev1.PodTemplateSpec) {
	now, was := kinds.Template(m.obj), kinds.Template(m.old)
	if cut == nil || now == nil || written == nil {
		return
	}
	if m.keepsTemplate = object.LastApplied(cut, written) || object.SameTemplate(cut, now); m.keepsTemplate {
		*was = *now.DeepCopy()
	} else if m.changesUnseen = !object.SameTemplate(cut, was); m.changesUnseen {
		metav1.SetMetaDataAnnotation(&was.ObjectMeta, object.DigestAnnotation, "stands for what the snapshot left out")
	}
}

// fileOf returns what is sent to the server for a file's object.
func (a *applier) fileOf(e, old *object.Entry) (file *unstructured.Unstructured, err error) {
	var text []byte
	if e.Text != nil {
		text = e.Text.JSON
	} else if text, err = json.Marshal(e.Whole()); err != nil {
		return nil, err
	}
	file = &unstructured.Unstructured{}
	if err := json.Unmarshal(text, &file.Object); err != nil {
		return nil, managed.ErrUnmergeable
	}
	file.SetGroupVersionKind(e.Kind.GroupVersionKind)
	file.SetName(e.Ref.Name)
	file.SetNamespace(e.Ref.Namespace)
	// A saved copy has these.
	unstructured.RemoveNestedField(file.Object, "status")
	unstructured.RemoveNestedField(file.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(file.Object, "metadata", name)
	}
	if !e.Hook {
		a.markAsHelmDoes(file, old.Whole())
	}
	return file, nil
}

// how is a way to apply one object.
type how struct {
	managed.Record
	force bool
}

// recordFor follows the flags, and with none the object's own record.
func (a *applier) recordFor(live kinds.APIObject) how {
	last, byHelm := managed.RecordOf(live), a.opts.HelmRelease != ""
	switch {
	case a.opts.ServerSide && byHelm:
		return how{managed.Record{Method: managed.ServerSide, Manager: managed.Helm}, a.opts.ForceConflicts}
	case a.opts.ServerSide:
		return how{managed.Record{Method: managed.ServerSide, Manager: managed.Kubectl}, a.opts.ForceConflicts}
	}
	// Argo CD and Flux take what they need from other managers. Helm does so only when told to.
	return how{last, last.Manager != managed.Helm || a.opts.ForceConflicts}
}

func (a *applier) mergeBy(h how, k *kinds.Kind, file *unstructured.Unstructured, live kinds.APIObject) (obj kinds.APIObject, guessed string, err error) {
	if h.Method == managed.ServerSide {
		if len(live.GetManagedFields()) > 0 {
			obj, err = managed.Apply(k, file, live, h.Manager, h.force)
			return obj, "", err
		}
		h.Record, guessed = managed.RecordOf(live), "the cluster's object has no managed fields, so conflicts cannot be seen; it is merged client-side"
	}
	// kubectl's own annotation is always there, so a file with none does not take away other people's.
	if len(file.GetAnnotations()) == 0 {
		file.SetAnnotations(map[string]string{})
	}
	text, err := json.Marshal(file.Object)
	if err != nil {
		return nil, "", err
	}
	last := []byte("{}")
	switch {
	case h.Method != managed.Unrecorded:
		if last, err = h.Applied(k, live); err != nil {
			return nil, "", err
		}
	case !k.Is(kinds.Filled):
		obj, err = replace(k, text, live)
		return obj, "nothing records how the cluster's object was applied, so the file replaces it whole; a field that was set by hand would really stay", err
	}
	obj, err = managed.ThreeWay(k, last, text, live)
	return obj, guessed, err
}

// replace takes the file for the whole object, but for what autoscalers and `kubectl rollout restart` set.
func replace(k *kinds.Kind, file []byte, live kinds.APIObject) (kinds.APIObject, error) {
	obj, err := managed.Decode(k, file)
	if err != nil {
		return nil, err
	}
	obj.SetUID(live.GetUID())
	obj.SetGeneration(live.GetGeneration())
	obj.SetCreationTimestamp(live.GetCreationTimestamp())
	obj.SetDeletionTimestamp(live.GetDeletionTimestamp())
	obj.SetDeletionGracePeriodSeconds(live.GetDeletionGracePeriodSeconds())
	obj.SetOwnerReferences(live.GetOwnerReferences())
	obj.SetFinalizers(live.GetFinalizers())
	obj.SetAnnotations(labels.Merge(live.GetAnnotations(), obj.GetAnnotations()))
	kinds.CopyStatus(obj, live)
	if replicas := kinds.Replicas(obj); replicas != nil {
		*replicas = cmp.Or(*replicas, *kinds.Replicas(live))
	}
	if now, was := kinds.Template(obj), kinds.Template(live); now != nil && was != nil {
		if at := cmp.Or(now.Annotations[object.RestartAnnotation], was.Annotations[object.RestartAnnotation]); at != "" {
			metav1.SetMetaDataAnnotation(&now.ObjectMeta, object.RestartAnnotation, at)
		}
	}
	return obj, nil
}

func unmergeable(err error) *diag.Refusal {
	r := &diag.Refusal{By: diag.ByApply, Text: strings.Join(strings.Fields(err.Error()), " "), Fix: "give each entry of a list its own name or port"}
	if conflict, ok := apierrors.StatusCause(err, metav1.CauseTypeFieldManagerConflict); ok {
		r.Field, r.Cause = strings.TrimPrefix(conflict.Field, "."), "someone else has set that field since, to another value"
		r.Fix = "leave the field out of the file, or write the cluster's value, or take it over with --force-conflicts"
	}
	return r
}
