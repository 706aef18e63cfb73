package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"podfit/internal/quantity"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
)

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// WriteJSON writes a document, indented.
func WriteJSON[Doc any](w io.Writer, doc Doc) error {
	out := bufio.NewWriterSize(w, 1<<16)
	if err := json.MarshalEncode(jsontext.NewEncoder(escaper{out}, jsonOptions, jsontext.WithIndent("  ")), doc); err != nil {
		return err
	}
	return out.Flush()
}

// escaper writes as \u escapes the characters that JSON allows but a terminal would
// obey. They occur only inside strings, and the encoder writes whole tokens.
type escaper struct{ io.Writer }

func (e escaper) Write(text []byte) (int, error) {
	if !slices.ContainsFunc(text, func(b byte) bool { return b >= unicode.MaxASCII }) {
		return e.Writer.Write(text)
	}
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < unicode.MaxASCII || !unsafe(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	_, err := e.Writer.Write(escaped)
	return len(text), err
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
	for _, name := range quantity.SortedNames(list) {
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
