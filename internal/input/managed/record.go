// Package managed reads off a cluster's object how it was applied, and merges a file into
// it in the same way, with Kubernetes' strategicpatch and managedfields. It does no I/O.
package managed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"podfit/internal/input/kinds"
)

// Method is a way of applying a file.
type Method uint8

// The methods.
const (
	// Unrecorded is for an object that does not say, as after `kubectl create`.
	Unrecorded Method = iota
	// ClientSide is plain `kubectl apply`, which keeps the file in an annotation.
	ClientSide
	ServerSide
	// HelmClientSide is Helm 3's. It keeps the file in a Secret, so the fields that it manages stand in for that.
	HelmClientSide
)

// The field managers that are treated apart.
const (
	Kubectl = "kubectl"
	Helm    = "helm"
)

// AppliedAnnotation takes the place of kubectl's in a snapshot, and holds the file cut down as the object is.
const AppliedAnnotation = "podfit/applied"

// Record is how an object was applied, and by which field manager.
type Record struct {
	Method  Method
	Manager string
}

// LastApplied returns the file that client-side apply last stored on an object, or "".
func LastApplied(obj metav1.Object) string {
	return cmp.Or(obj.GetAnnotations()[corev1.LastAppliedConfigAnnotation], obj.GetAnnotations()[AppliedAnnotation])
}

// RecordOf picks, of the tools that have applied an object, the latest that manages much of it.
// An operator that applies a field or two does not count beside the tool that applies the rest.
func RecordOf(obj metav1.Object) (r Record) {
	if LastApplied(obj) != "" {
		r.Method = ClientSide
	}
	var appliers []metav1.ManagedFieldsEntry
	most := 0
	for _, e := range obj.GetManagedFields() {
		if methodOf(e, r.Method == ClientSide) != Unrecorded {
			appliers, most = append(appliers, e), max(most, size(e))
		}
	}
	var latest *metav1.Time
	for _, e := range appliers {
		if 2*size(e) >= most && !e.Time.Before(latest) {
			r, latest = Record{methodOf(e, true), e.Manager}, e.Time
		}
	}
	return r
}

func methodOf(e metav1.ManagedFieldsEntry, annotated bool) Method {
	switch {
	case e.Subresource != "" || e.FieldsV1 == nil:
		return Unrecorded
	case e.Operation == metav1.ManagedFieldsOperationApply:
		return ServerSide
	case e.Manager == Helm:
		return HelmClientSide
	case annotated && bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(corev1.LastAppliedConfigAnnotation)):
		return ClientSide
	}
	return Unrecorded
}

func size(e metav1.ManagedFieldsEntry) int {
	return bytes.Count(e.FieldsV1.GetRawBytes(), []byte(`"f:`))
}

// schemas takes a moment to parse, so only an object with managed fields pays for it.
var schemas = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(kinds.Scheme) })

func typedValue(k *kinds.Kind, obj kinds.APIObject) (*typed.TypedValue, error) {
	obj = kinds.Shallow(obj)
	obj.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return schemas().ObjectToTyped(obj, typed.AllowDuplicates)
}

func fieldsOf(e metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := &fieldpath.Set{}
	return fields, fields.FromJSON(e.FieldsV1.GetRawReader())
}

// Applied returns, as JSON, what was last applied to make an object: the stored
// file, or else the fields that the record's manager has.
func (r Record) Applied(k *kinds.Kind, obj kinds.APIObject) ([]byte, error) {
	if r.Method == ClientSide {
		return []byte(LastApplied(obj)), nil
	}
	whole, err := typedValue(k, obj)
	if err != nil {
		return nil, err
	}
	all := &fieldpath.Set{}
	for _, e := range obj.GetManagedFields() {
		if e.Manager == r.Manager && methodOf(e, false) == r.Method {
			fields, err := fieldsOf(e)
			if err != nil {
				return nil, err
			}
			all = all.Union(fields)
		}
	}
	return json.Marshal(whole.ExtractItems(all.Leaves(), typed.WithAppendKeyFields()).AsValue().Unstructured())
}

// Narrow returns the entries that merging reads, with only the fields that a cut-down object has.
func Narrow(k *kinds.Kind, entries []metav1.ManagedFieldsEntry, cut kinds.APIObject) (kept []metav1.ManagedFieldsEntry, err error) {
	value, err := typedValue(k, cut)
	if err != nil {
		return nil, err
	}
	has, err := value.ToFieldSet()
	if err != nil {
		return nil, err
	}
	// It shows which manager is the client-side applier.
	has.Insert(fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation))
	for _, e := range entries {
		if e.Subresource == "status" || e.FieldsV1 == nil {
			continue
		}
		// Another version has other names for its fields. Only autoscalers have one, and none of those names is private.
		if e.APIVersion != k.APIVersion() && strings.HasPrefix(e.APIVersion, "autoscaling/") {
			kept = append(kept, e)
			continue
		}
		fields, err := fieldsOf(e)
		if err != nil {
			return nil, err
		}
		text, err := fields.Intersection(has).ToJSON()
		if err != nil {
			return nil, err
		}
		e.FieldsV1 = metav1.NewFieldsV1(string(text))
		kept = append(kept, e)
	}
	return kept, nil
}
