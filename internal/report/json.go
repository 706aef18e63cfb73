package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"podfit/internal/cluster"
)

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// WriteJSON writes a document, indented.
func WriteJSON[Doc any](w io.Writer, doc Doc) error {
	out := bufio.NewWriterSize(w, 1<<16)
	if err := json.MarshalEncode(jsontext.NewEncoder(out, jsonOptions, jsontext.WithIndent("  ")), doc); err != nil {
		return err
	}
	return out.Flush()
}

// WriteYAML writes a document with the fields of its JSON. It converts one
// element of each list at a time, since a whole cluster's tree would take gigabytes.
func WriteYAML[Doc any](w io.Writer, doc Doc) error {
	text, err := json.Marshal(doc, jsonOptions)
	if err != nil {
		return err
	}
	in, out := jsontext.NewDecoder(bytes.NewBuffer(text), jsonOptions), bufio.NewWriter(w)
	convert := func(format string, args ...any) {
		if err == nil {
			text, err = yaml.JSONToYAML(fmt.Appendf(nil, format, args...))
			_, _ = out.Write(text) // Flush reports a failed write
		}
	}
	// The text was marshalled just above, so reading it cannot fail.
	_, _ = in.ReadToken()
	for in.PeekKind() == '"' {
		token, _ := in.ReadToken()
		name := token.String()
		if in.PeekKind() != '[' {
			value, _ := in.ReadValue()
			convert("{%q: %s}", name, value)
			continue
		}
		if _, _ = in.ReadToken(); in.PeekKind() == ']' {
			convert("{%q: []}", name)
		} else {
			fmt.Fprintf(out, "%s:\n", name)
		}
		for in.PeekKind() != ']' {
			value, _ := in.ReadValue()
			convert("[%s]", value)
		}
		_, _ = in.ReadToken()
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// Quantities is written as an object from resource names to Kubernetes quantities.
type Quantities []Quantity

// Quantity is one entry of Quantities.
type Quantity struct {
	Name corev1.ResourceName
	Text string
}

// QuantitiesOf sorts a resource list by name.
func QuantitiesOf(list corev1.ResourceList) Quantities {
	out := make(Quantities, 0, len(list))
	for _, name := range cluster.SortedNames(list) {
		q := list[name]
		out = append(out, Quantity{name, q.String()})
	}
	return out
}

// Get returns one quantity, or "".
func (qs Quantities) Get(name corev1.ResourceName) string {
	for _, q := range qs {
		if q.Name == name {
			return q.Text
		}
	}
	return ""
}

// MarshalJSONTo writes the object without the cost of a map.
func (qs Quantities) MarshalJSONTo(enc *jsontext.Encoder) error {
	// An encoder keeps no error of its own, but one that failed here fails at the closing brace too.
	_ = enc.WriteToken(jsontext.BeginObject)
	for _, q := range qs {
		_ = enc.WriteToken(jsontext.String(string(q.Name)))
		_ = enc.WriteToken(jsontext.String(q.Text))
	}
	return enc.WriteToken(jsontext.EndObject)
}
