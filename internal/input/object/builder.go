package object

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"podfit/internal/diag"
	"podfit/internal/input/custom"
	"podfit/internal/input/kinds"
)

// Builder collects objects into an Input. It is not safe for concurrent use.
type Builder struct {
	entries []*Entry
	// parts are the sources of objects so far, and part is the one being read.
	parts []part
	part  int32

	reading  *Reading
	findings []diag.Finding
	errs     diag.Errors

	full                   bool
	pods, nodes, generated int
	others                 map[metav1.TypeMeta]*kinds.Kind
	shared                 shared
}

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder {
	return &Builder{parts: []part{{}}, others: map[metav1.TypeMeta]*kinds.Kind{}, shared: newShared()}
}

// BeginFile starts a source of objects: a file, a stream or a live cluster.
func (b *Builder) BeginFile() {
	b.part = int32(len(b.parts))
	b.parts = append(b.parts, part{file: b.part})
}

// BeginList sets the items of a List apart from the rest of their file, until end is called.
func (b *Builder) BeginList() (end func()) {
	outer := b.part
	b.part = int32(len(b.parts))
	b.parts = append(b.parts, part{file: b.parts[outer].file})
	return func() { b.part = outer }
}

// Add takes one object. Of src it needs only Pos and Fields, and both may be empty. obj is not
// changed, but shares its maps and slices. A missing namespace is "default". Input reports problems.
func (b *Builder) Add(obj Object, src Source) {
	own := kinds.Shallow(obj)
	if node, ok := own.(*corev1.Node); ok {
		node.Status.Images = slices.Clone(node.Status.Images)
		for i := range node.Status.Images {
			node.Status.Images[i].Names = b.shared.imageNames(node.Status.Images[i].Names)
		}
	}
	b.Take(own, src, nil)
}

// AddWhole is Add for an object of a live cluster that was not cut down, because a file may change it.
func (b *Builder) AddWhole(obj Object) {
	had := len(b.entries)
	if b.Add(obj, Source{}); len(b.entries) > had {
		b.entries[had].Cut, b.entries[had].Obj = uncut, cmp.Or(b.entries[had].Obj, obj)
	}
}

// Take is Add for an object that the caller gives up, with its text if that is known.
func (b *Builder) Take(obj Object, src Source, text *Text) {
	e := &Entry{Source: &src, Kind: kinds.Of(obj), Obj: obj, Text: text, part: b.part}
	switch o := obj.(type) {
	case *Reading:
		b.reading, b.parts[b.parts[b.part].file].reading = o, o
		return
	case *corev1.Pod:
		if e = b.AddPod(&o.ObjectMeta, b.ShareSpec(&o.Spec, o.UID != ""), o.Spec.NodeName, &o.Status, src); e != nil &&
			(NeedsWhole(&o.ObjectMeta) || text != nil && len(text.Unknown) > 0) {
			e.Obj, e.Text = o, text
		}
		return
	case *corev1.Node:
		o.Status.VolumesInUse, o.Status.VolumesAttached, o.Status.RuntimeHandlers = nil, nil, nil
		b.nodes++
		b.limit(b.nodes, MaxNodes, "nodes", src)
	case *Other:
		if b.others[o.TypeMeta] == nil {
			b.others[o.TypeMeta] = kinds.Other(o.APIVersion, o.Kind)
		}
		e.Kind = b.others[o.TypeMeta]
	}
	if meta, named := obj.(metav1.Object); !named {
		e.Ref = diag.Ref{Kind: e.Kind.Kind}
	} else if !b.identify(e, meta) {
		return
	}
	b.keep(e)
}

// keep doubles a full list. At append's own pace, a long one leaves four times its size as garbage.
func (b *Builder) keep(e *Entry) {
	if len(b.entries) == cap(b.entries) {
		b.entries = slices.Grow(b.entries, len(b.entries))
	}
	b.entries = append(b.entries, e)
}

// NeedsWhole reports whether a pod's metadata has more to it than a Pod keeps, which applying it would look at.
func NeedsWhole(meta *metav1.ObjectMeta) bool {
	if metav1.GetControllerOfNoCopy(meta) != nil {
		return false
	}
	return len(meta.ManagedFields)+len(meta.Finalizers) > 0 || meta.GenerateName != "" ||
		meta.UID != "" && len(meta.Annotations) > len(KeptAnnotations(meta.Annotations))
}

// AddFinding records something that reading noticed.
func (b *Builder) AddFinding(f diag.Finding) { b.findings = append(b.findings, f) }

// Full reports that MaxPods or MaxNodes was passed, so reading may as well stop.
func (b *Builder) Full() bool { return b.full }

// Keys names the objects so far that could be applied.
func (b *Builder) Keys() map[Key]bool {
	keys := make(map[Key]bool, len(b.entries))
	for _, e := range b.entries {
		if !e.Kind.Is(kinds.Describes) {
			keys[e.Key()] = true
		}
	}
	return keys
}

func (b *Builder) limit(count, most int, what string, src Source) {
	if count > most && !b.full {
		b.full = true
		b.errs = append(b.errs, &diag.Error{
			Pos:     src.Pos,
			Problem: fmt.Sprintf("the input has more than %d %s, which is podfit's limit", most, what),
			Fix:     "plan one cluster or node pool at a time",
		})
	}
}

// identify completes an entry and its object's name, and reports whether it has one.
func (b *Builder) identify(e *Entry, meta metav1.Object) bool {
	e.Ref, e.hasUID = diag.Ref{Kind: e.Kind.Kind, Name: meta.GetName()}, meta.GetUID() != ""
	// A cluster prints the namespace of every object that has one.
	if !e.Kind.Is(kinds.ClusterWide) && (e.Kind.Decoded() || !e.hasUID || meta.GetNamespace() != "") {
		e.Ref.Namespace = b.shared.namespace(meta.GetNamespace())
	}
	if e.Ref.Name == "" && meta.GetGenerateName() != "" {
		e.Ref.Name = b.generateName(meta.GetGenerateName())
	}
	if e.Ref.Name == "" && e.Kind.Decoded() {
		b.errs = append(b.errs, e.Error("metadata.name", "the object has no name", "set metadata.name"))
		return false
	}
	meta.SetName(e.Ref.Name)
	meta.SetNamespace(e.Ref.Namespace)
	return true
}

// generateName does as the API server does, but counts instead of rolling dice.
func (b *Builder) generateName(prefix string) string {
	const letters, maxPrefix = "bcdfghjklmnpqrstvwxz2456789", 58
	b.generated++
	name := []byte(prefix[:min(len(prefix), maxPrefix)])
	// The multiplier shares no factor with 27, so suffixes do not repeat.
	n := uint64(b.generated) * 7_368_787
	for range 5 {
		name = append(name, letters[n%uint64(len(letters))])
		n /= uint64(len(letters))
	}
	return string(name)
}

// PodMakers lists the custom kinds so far that lead to pods, or that a CustomKind describes.
func (b *Builder) PodMakers() (types []metav1.TypeMeta) {
	described := map[schema.GroupKind]bool{}
	for _, e := range b.entries {
		if k, ok := e.Obj.(*custom.CustomKind); ok {
			described[k.Spec.GroupKind()] = true
		}
	}
	for _, e := range b.entries {
		if o, ok := e.Obj.(*Other); ok && (o.MakesPods || described[e.Kind.GroupKind()]) && !slices.Contains(types, o.TypeMeta) {
			types = append(types, o.TypeMeta)
		}
	}
	return types
}
