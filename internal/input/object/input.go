package object

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/kubeversion"
)

// Object is a pointer to a typed object, such as *corev1.Pod.
type Object = kinds.Object

// Input is all that was read, with nothing applied yet.
type Input struct {
	// Cluster has what a cluster holds, and Files what is to be applied to it. Neither names an object twice.
	Cluster, Files []*Entry
	// Describing has what only tells about a cluster: configurations, Usage and metrics.
	Describing []*Entry
	// Reading is nil unless the cluster is a live one or its snapshot.
	Reading  *Reading
	Findings []diag.Finding

	builder *Builder
}

// Entry is one object as it was read, whole.
type Entry struct {
	*Source
	Kind *kinds.Kind
	// Obj is nil for a pod that Pod tells all about.
	Obj Object
	Pod *Pod
	// Text is nil for an object that was not written out, or whose text says no more than Obj does.
	Text *Text
	// Cut is the format of the snapshot that left some of the object's fields out, or Whole.
	Cut Format

	hasUID bool
	part   int32
}

// Text is an object as its file has it.
type Text struct {
	// JSON keeps the nulls by which a file removes a field.
	JSON []byte
	// Unknown are the fields that the kind does not have.
	Unknown []UnknownField
}

// UnknownField is a field that Kubernetes does not know, and what was probably meant.
type UnknownField struct{ Field, Fix string }

// Key tells objects apart. Versions of one kind share it.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// Key returns the entry's identity.
func (e *Entry) Key() Key { return Key{e.Kind.GroupKind(), e.Ref.Namespace, e.Ref.Name} }

// Whole returns the entry's object, which for a pod may have to be put together again.
func (e *Entry) Whole() kinds.APIObject {
	if e.Obj == nil {
		return e.Pod.Object()
	}
	return e.Obj.(kinds.APIObject)
}

// Controlled reports whether a controller makes the object.
func (e *Entry) Controlled() bool {
	if e.Pod != nil {
		return e.Pod.Controller != nil
	}
	meta, ok := e.Obj.(metav1.Object)
	return ok && metav1.GetControllerOfNoCopy(meta) != nil
}

// With returns an entry for another version of the object, of which src says what became.
func (in *Input) With(e *Entry, obj Object, src Source) *Entry {
	pod, isPod := obj.(*corev1.Pod)
	if !isPod {
		return &Entry{Source: &src, Kind: e.Kind.Held(), Obj: obj}
	}
	p := *e.Pod
	p.Source = src
	p.Template = in.builder.template(&pod.ObjectMeta, src.Ref.Namespace, in.builder.ShareSpec(&pod.Spec, src.Stored), src.Stored)
	return &Entry{Source: &p.Source, Kind: e.Kind, Pod: &p}
}

// As returns an entry for the same object, of which src says what became.
func (e *Entry) As(src Source) *Entry {
	own := *e
	if own.Source = &src; e.Pod != nil {
		own.Pod = new(*e.Pod)
		own.Pod.Source, own.Source = src, &own.Pod.Source
	}
	return &own
}

// Release is the cluster's: its server's, or else its newest kubelet's, or 0.
func (in *Input) Release() (newest kubeversion.Minor) {
	if in.Reading != nil {
		if v, err := kubeversion.Parse(in.Reading.ServerVersion); err == nil {
			return v
		}
	}
	last := ""
	for _, e := range slices.Concat(in.Cluster, in.Files) {
		if node, ok := e.Obj.(*corev1.Node); ok && node.Status.NodeInfo.KubeletVersion != last {
			last = node.Status.NodeInfo.KubeletVersion
			v, _ := kubeversion.Parse(last)
			newest = max(newest, v)
		}
	}
	return newest
}

// Annotations returns those of the entry's object.
func (e *Entry) Annotations() map[string]string {
	if e.Obj == nil {
		return e.Pod.Template.Annotations
	}
	return e.Whole().GetAnnotations()
}
