package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"podfit/internal/diag"
	"podfit/internal/input/kustomize"
)

// readKustomized reads what kustomize builds from a folder.
func (l *loader) readKustomized(dir string) {
	tree, err := kustomize.Open(dir)
	if err != nil {
		l.errs = l.errs.With(err)
		return
	}
	// kustomize's own errors have no lines, and it expands aliases without bound.
	errs, written := len(l.errs), map[string][]writtenDocument{}
	var patches []writtenDocument
	for _, f := range tree.Manifests {
		written[f.Pos.File] = l.writtenIn(f)
	}
	for _, f := range tree.Patches {
		patches = append(patches, l.writtenIn(f)...)
	}
	if len(l.errs) > errs {
		return
	}
	objects, err := tree.Build()
	if l.errs = l.errs.With(err); err == nil && len(objects) == 0 {
		l.failFile(tree.File, "builds no Kubernetes objects", "list the manifests under resources")
	}
	l.b.BeginFile()
	for _, o := range objects {
		built := &builtObject{json: o.JSON, patches: patches, kustomization: diag.Pos{File: tree.File, Line: 1}}
		built.origin = built.originAmong(written[o.File])
		l.file = file{name: o.File}
		if l.object(piece{json: o.JSON, line: built.Line(""), built: built}, nil); l.done() {
			return
		}
	}
}

// writtenDocument is an object or a patch, as its file has it.
type writtenDocument struct {
	// start is the place of the text that the nodes' lines count from.
	start diag.Pos
	root  *yamlv3.Node
}

// writtenIn parses a file, and reports what is wrong with its YAML.
func (l *loader) writtenIn(f kustomize.Text) (documents []writtenDocument) {
	for dec := yamlv3.NewDecoder(bytes.NewReader(f.Content)); ; {
		var document yamlv3.Node
		var problem *syntaxProblem
		if err := dec.Decode(&document); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			problem = yamlProblem(f.Content, f.Pos.Line, err)
		} else {
			problem = l.countAliases(&document, f.Pos.Line)
		}
		if problem != nil {
			l.report(&diag.Error{Pos: diag.Pos{File: f.Pos.File, Line: problem.line}, Problem: problem.problem, Fix: problem.fix})
			return nil
		}
		roots := document.Content
		if _, items, _ := yamlChild(roots[0], "items"); items != nil {
			roots = items.Content
		}
		for _, root := range roots {
			documents = append(documents, writtenDocument{f.Pos, root})
		}
	}
}

func (d writtenDocument) at(node *yamlv3.Node) diag.Pos {
	return diag.Pos{File: d.start.File, Line: d.start.Line + node.Line - 1}
}

// scalarAt returns the text at a path of keys, or "".
func scalarAt(node *yamlv3.Node, keys ...string) string {
	for _, key := range keys {
		if _, node, _ = yamlChild(node, key); node == nil {
			return ""
		}
	}
	return node.Value
}

// builtObject finds where the fields of one of kustomize's objects were written.
type builtObject struct {
	json raw
	// origin has no root for a generated object.
	origin writtenDocument
	// patches are all of the kustomization's, in the order in which they apply.
	patches       []writtenDocument
	kustomization diag.Pos
}

// couldBe goes by kind and name. kustomize may have added a prefix and a suffix to the name.
func (b *builtObject) couldBe(d writtenDocument) bool {
	return scalarAt(d.root, "kind") == string(b.json.get("kind").text()) &&
		strings.Contains(string(b.json.get("metadata").get("name").text()), scalarAt(d.root, "metadata", "name"))
}

func (b *builtObject) originAmong(documents []writtenDocument) (origin writtenDocument) {
	longest := -1
	for _, d := range documents {
		if n := len(scalarAt(d.root, "metadata", "name")); n > longest && b.couldBe(d) {
			origin, longest = d, n
		}
	}
	return origin
}

// Line implements object.Locator, for the object's own file.
func (b *builtObject) Line(field string) int {
	if b.origin.root == nil {
		return 1
	}
	node, _ := b.follow(b.origin.root, field)
	return b.origin.at(node).Line
}

// Place implements object.Placer. A field is in the last patch that gives it its value, or else in the
// object's own file. One that has another value there was set by the kustomization itself.
func (b *builtObject) Place(field string) diag.Pos {
	if b.origin.root == nil {
		return b.kustomization
	}
	for _, patch := range slices.Backward(b.patches) {
		// A patch repeats the names by which it finds its place.
		if node, found := b.follow(patch.root, field); found == sameValue && b.couldBe(patch) && !identifies(field) {
			return patch.at(node)
		}
	}
	node, found := b.follow(b.origin.root, field)
	if found == otherValue {
		return b.kustomization
	}
	return b.origin.at(node)
}

// identifies reports whether a field is the object, an entry of a list, or the name of either.
func identifies(field string) bool {
	return field == "" || strings.HasSuffix(field, "]") || strings.HasSuffix(field, ".name")
}

// likeness is how a document's field compares with the built object's.
type likeness int

const (
	absent likeness = iota
	sameValue
	otherValue
)

// follow returns the node of a field, or of its nearest parent. Patches reorder lists, so entries go by name where they have one.
func (b *builtObject) follow(node *yamlv3.Node, field string) (at *yamlv3.Node, found likeness) {
	at, value := node, b.json
	for field != "" {
		child, rest, ok := jsonChild(value, field)
		if !ok {
			return at, absent
		}
		key, next, _ := yamlChild(node, strings.TrimSuffix(field, rest))
		if name := string(child.value.get("name").text()); name != "" && node.Kind == yamlv3.SequenceNode {
			key, next = nil, nil
			if i := slices.IndexFunc(node.Content, func(entry *yamlv3.Node) bool { return scalarAt(entry, "name") == name }); i >= 0 {
				key, next = node.Content[i], node.Content[i]
			}
		}
		if key == nil {
			return at, absent
		}
		at, node, value, field = key, next, child.value, rest
	}
	if node.Kind == yamlv3.ScalarNode && node.Value != string(value.text()) && node.Value != string(value) {
		return at, otherValue
	}
	return at, sameValue
}
