package snapshot

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/kinds"
	"podfit/internal/input/managed"
	"podfit/internal/input/object"
)

// Keep is Cut for an object that is saved. It adds what merging a file into the object will need:
// which fields were applied, and by whom. Of those fields it has only the ones that Cut keeps.
func Keep(whole Object) (Object, error) {
	cut, k, record := Cut(whole), kinds.Of(whole), managed.RecordOf(whole)
	// Kubelets and provisioners make most nodes and volumes, and nobody applies those.
	if k == nil || record.Method == managed.Unrecorded && k.Is(kinds.Filled) || !k.Validates() || metav1.GetControllerOfNoCopy(whole) != nil {
		return cut, nil
	}
	entries, err := managed.Narrow(k, whole.GetManagedFields(), cut)
	if err != nil {
		return nil, err
	}
	if text := managed.LastApplied(whole); text != "" {
		if cut.GetAnnotations()[managed.AppliedAnnotation], err = cutText(k, text); err != nil {
			return nil, err
		}
	}
	if template := kinds.Template(cut); template != nil {
		delete(template.Annotations, object.DigestAnnotation)
		object.KeepDigests(template, kinds.Template(whole), appliedTemplate(k, whole, record))
	}
	cut.SetManagedFields(entries)
	return cut, nil
}

// cutText cuts down the file in a last-applied annotation. Anyone can write there, so one that does not decode counts as empty.
func cutText(k *kinds.Kind, text string) (string, error) {
	file, err := managed.Decode(k, []byte(text))
	if err != nil {
		return "{}", nil
	}
	file = Cut(file)
	hideUnlike(file, nil)
	if t := kinds.Template(file); t != nil {
		// Empty metadata that the file did not have would read as metadata that the next one removes.
		if delete(t.Annotations, object.DigestAnnotation); len(t.Annotations) == 0 {
			t.Annotations = nil
		}
	}
	cut, err := encode(file)
	return string(cut), err
}

// appliedTemplate returns the template that was last applied, if to apply it again would change no pod.
func appliedTemplate(k *kinds.Kind, whole Object, record managed.Record) *corev1.PodTemplateSpec {
	text, err := record.Applied(k, whole)
	if err != nil || record.Method == managed.Unrecorded {
		return nil
	}
	file, err := managed.Decode(k, text)
	if err != nil || kinds.Template(file) == nil {
		return nil
	}
	if applied := kinds.Template(file); record.Method != managed.ClientSide || object.SameTemplate(applied, kinds.Template(whole)) {
		return applied
	}
	again, err := managed.ThreeWay(k, text, text, whole)
	if err != nil || !object.SameTemplate(kinds.Template(again), kinds.Template(whole)) {
		return nil
	}
	return kinds.Template(file)
}
