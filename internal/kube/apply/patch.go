package apply

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
	"podfit/internal/kubeversion"
	"podfit/internal/quantity"
)

// Patch is a strategic merge patch that names its object, as kustomize takes them.
type Patch struct {
	ref  diag.Ref
	pos  diag.Pos
	kind *kinds.Kind
	json []byte
}

func (p *Patch) fail(problem, fix string) *diag.Error {
	return &diag.Error{Pos: p.pos, Object: p.ref.String(), Problem: problem, Fix: fix}
}

// ParsePatches reads the YAML documents of a file. Those that name no namespace get the one given.
func ParsePatches(file string, text []byte, namespace string) (patches []*Patch, errs diag.Errors) {
	decoder := yaml.NewDecoder(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop)))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return patches, errs
		} else if err != nil {
			return nil, append(errs, &diag.Error{Pos: diag.Pos{File: file}, Problem: err.Error(), Fix: "give YAML, as `podfit recommend -o patch` prints"})
		}
		if root := doc.Content[0]; root.Tag != "!!null" {
			p, err := parsePatch(file, root, namespace)
			patches, errs = append(patches, p), errs.With(err)
		}
	}
}

func parsePatch(file string, root *yaml.Node, namespace string) (*Patch, error) {
	p := &Patch{pos: diag.Pos{File: file, Line: root.Line}}
	var content map[string]any
	var head metav1.PartialObjectMetadata
	err := root.Decode(&content)
	if err == nil {
		p.json, err = json.Marshal(content)
	}
	if err != nil || json.Unmarshal(p.json, &head) != nil || head.Kind == "" || head.Name == "" {
		return nil, p.fail("this is no patch of an object", "give it apiVersion, kind and metadata.name, and each key once")
	}
	at := slices.IndexFunc(kinds.All, func(k *kinds.Kind) bool { return k.Kind == head.Kind && k.APIVersion() == head.APIVersion })
	p.ref = diag.Ref{Kind: head.Kind, Namespace: cmp.Or(head.Namespace, namespace), Name: head.Name}
	if at < 0 || !kinds.All[at].Validates() {
		return nil, p.fail(fmt.Sprintf("podfit cannot patch this kind in version %q", head.APIVersion), "correct apiVersion and kind, or leave the patch out")
	}
	if p.kind = kinds.All[at]; p.kind.Is(kinds.ClusterWide) {
		p.ref.Namespace = ""
	}
	return p, p.checkQuantities(root, "").Err()
}

// checkQuantities finds the requests and limits that are no quantity, while their lines are known.
func (p *Patch) checkQuantities(n *yaml.Node, parent string) (errs diag.Errors) {
	for i, child := range n.Content {
		key := ""
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			key = n.Content[i-1].Value
		}
		value := cmp.Or(child.Alias, child)
		if key != "" && key[0] != '$' && (parent == "requests" || parent == "limits") && value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
			if _, err := quantity.Parse(value.Value); err != nil {
				errs = append(errs, &diag.Error{Pos: diag.Pos{File: p.pos.File, Line: child.Line}, Object: p.ref.String(), Field: parent + "." + key, Problem: err.Error()})
			}
		}
		errs = append(errs, p.checkQuantities(child, key)...)
	}
	return errs
}

// Patch applies patches in order. One that names no object of the input is bad input, as for kustomize.
func (r *Result) Patch(patches []*Patch, version kubeversion.Minor) (*Result, error) {
	defer kinds.Emulate(cmp.Or(version, r.After.Release))()
	left := map[diag.Ref][]*Patch{}
	for _, p := range patches {
		left[p.ref] = append(left[p.ref], p)
	}
	var errs diag.Errors
	patched := r.Edit(func(src *object.Source, old kinds.APIObject) (kinds.APIObject, *diag.Refusal) {
		now := old
		for _, p := range left[src.Ref] {
			next, err := p.over(now)
			if err != nil {
				errs = append(errs, p.fail(err.Error(), "correct the patch"))
				break
			}
			now = next
		}
		delete(left, src.Ref)
		if now == old || sameObject(now, old) {
			return nil, nil
		}
		return now, admit.Invalid(newErrors(now, old, src.Stored), now)
	})
	for _, missed := range left {
		errs = append(errs, missed[0].fail("the input has no such object that can be patched", "check its name and namespace, or add it with -f"))
	}
	return patched, errs.Err()
}

var strictDecoder = serializer.NewCodecFactory(kinds.Scheme, serializer.EnableStrict).UniversalDeserializer()

func (p *Patch) over(old kinds.APIObject) (kinds.APIObject, error) {
	obj, err := p.kind.From(old.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	// The library's own message quotes the patch, which may hold a secret.
	if text, err = strategicpatch.StrategicMergePatch(text, p.json, obj); err != nil {
		return nil, errors.New("it cannot be merged: an item of a list lacks its name, or a field has the wrong shape")
	}
	merged, _, err := strictDecoder.Decode(text, &p.kind.GroupVersionKind, nil)
	if err != nil {
		return nil, err
	}
	return p.kind.Held().From(merged)
}

// newErrors validates a patched object, and drops the errors that it had before, as one that was cut down may.
func newErrors(now, old kinds.APIObject, stored bool) field.ErrorList {
	validate := func(obj kinds.APIObject) (errs field.ErrorList) {
		own, before := defaulted(obj), defaulted(old)
		if !stored {
			_, errs = kinds.Of(obj).Write(own, nil)
			return errs
		}
		own.SetResourceVersion("1")
		before.SetResourceVersion("1")
		_, errs = kinds.Of(obj).Write(own, before)
		return errs
	}
	had := validate(old)
	return slices.DeleteFunc(validate(now), func(e *field.Error) bool {
		return slices.ContainsFunc(had, func(h *field.Error) bool { return h.Field == e.Field && h.Type == e.Type })
	})
}
