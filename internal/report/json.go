package report

import (
	"bufio"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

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
