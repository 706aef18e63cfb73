// Package rewrite sets values in the text of a manifest, and keeps every other byte: comments, order, quotes,
// line ends and encoding. It reads its result back, and fails rather than change anything else. It does no I/O.
package rewrite

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"podfit/internal/diag"
)

// Change is what to set in one object.
type Change struct {
	Object diag.Ref
	// Pos tells apart the objects of one kind and name.
	Pos    diag.Pos
	Fields []Field
	// InVersion has other Fields for the object, by the apiVersion that it is written in.
	InVersion map[string][]Field
}

// Field is a key of a mapping or an item of a list, with a new value or with fields of its own.
type Field struct {
	// Key is that of a mapping. In a list it is an item's name or, if empty, Index says which.
	Key   string
	Index int
	// Value is a string unless Number is set.
	Value  string
	Number bool
	// IfAbsent keeps a value that is there, however it is spelt.
	IfAbsent bool
	Fields   []Field
	// Whole, if set, is JSON that stands for the field where the text lacks it.
	Whole string
}

// At nests fields under a path such as spec.template.spec.
func At(path string, fields ...Field) Field {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		fields = []Field{At(rest, fields...)}
	}
	return Field{Key: key, Fields: fields}
}

// Rendered reports whether a text is what `helm template` printed, so that the next run would undo a change.
func Rendered(text []byte) bool {
	plain, _ := encodingOf(text).NewDecoder().Bytes(text) // Apply reports a text that cannot be decoded
	return slices.ContainsFunc(strings.Split(string(plain), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "# Source: ") && strings.Contains(line, "/templates/")
	})
}

func encodingOf(text []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(text, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(text, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	}
	return encoding.Nop
}

const byHand = "make the change by hand, or use -o patch"

// Apply returns a file's text with the changes, of which there must be some. Its error is a diag.Errors.
func Apply(text []byte, changes []Change) ([]byte, error) {
	code, file := encodingOf(text), diag.Pos{File: changes[0].Pos.File}
	plain, err := code.NewDecoder().Bytes(text)
	docs, parseErr := parse(plain)
	if err = errors.Join(err, parseErr); err != nil {
		return nil, diag.Errors{{Pos: file, Problem: "it cannot be edited as one YAML or JSON text: " + err.Error(), Fix: byHand}}
	}
	// The parser counts these as line ends, and editors do not.
	if bytes.ContainsAny(bytes.ReplaceAll(plain, []byte("\r\n"), nil), "\r\u0085\u2028\u2029") {
		return nil, diag.Errors{{Pos: file, Problem: "it has a line end other than LF or CRLF", Fix: "save it with one of those"}}
	}
	e, objects := newEditor(string(plain), docs), objectsOf(docs)
	var errs diag.Errors
	for _, c := range changes {
		errs = errs.With(e.change(objects, c))
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	// The editor has changed the parsed documents too, so they say what the new text must mean.
	edited := e.text()
	if again, err := parse(edited); err != nil || !sameMeaning(docs, again) {
		return nil, diag.Errors{{Pos: file, Problem: "its layout cannot be kept without changing other values", Fix: byHand}}
	}
	return code.NewEncoder().Bytes(edited)
}

func parse(text []byte) (docs []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		docs = append(docs, doc.Content[0])
	}
}

func sameMeaning(a, b []*yaml.Node) bool {
	return slices.EqualFunc(a, b, func(x, y *yaml.Node) bool {
		var first, second any
		return x.Decode(&first) == nil && y.Decode(&second) == nil && reflect.DeepEqual(first, second)
	})
}

// objectsOf finds the documents and the items of Lists, by kind and name.
func objectsOf(docs []*yaml.Node) map[diag.Ref][]*yaml.Node {
	objects := map[diag.Ref][]*yaml.Node{}
	for docs = slices.Clone(docs); len(docs) > 0; docs = docs[1:] {
		if items := valueOf(docs[0], "items"); items != nil {
			docs = append(docs, items.Content...)
		} else if docs[0].Kind == yaml.SequenceNode {
			docs = append(docs, docs[0].Content...)
		}
		ref := diag.Ref{Kind: textOf(docs[0], "kind"), Name: textOf(valueOf(docs[0], "metadata"), "name")}
		objects[ref] = append(objects[ref], docs[0])
	}
	return objects
}

// valueOf returns what a mapping itself has under a key, or nil.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func textOf(mapping *yaml.Node, key string) string {
	switch n := valueOf(mapping, key); {
	case n == nil:
		return ""
	case n.Alias != nil:
		return n.Alias.Value
	default:
		return n.Value
	}
}
