package report

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"
)

// FuzzYAML reads what WriteYAML wrote as kubectl would, and expects the JSON document.
func FuzzYAML(f *testing.F) {
	for _, seed := range []string{
		"", "web", "No", "null", "~", "1", "1e3", "0x1f", "0b1", "1_0", "1:30", "2026-01-01", ".inf", "500m", "1d2h", "<<", "=",
		"a:", "a: b", "a #b", "- a", "*a", "a\n", " a", "r:5000/a@sha256:0", "\x00\x1b\x7f\u0085\u2028\ufeff", "é😀", `"\`, "\xff",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key := text[:min(len(text), 100)]
		doc := map[string]any{key: text, "blocks": []any{
			text, 1.5, true, nil, []any{}, map[string]any{}, []any{[]any{text, text}, text},
			map[string]any{key: []any{text}, "empty": []any{}, "nested": map[string]any{key: map[string]any{}}},
		}}
		var asYAML, asJSON bytes.Buffer
		var got, want any
		for _, err := range []error{
			WriteYAML(&asYAML, doc), WriteJSON(&asJSON, doc), yaml.Unmarshal(asYAML.Bytes(), &got), json.Unmarshal(asJSON.Bytes(), &want),
		} {
			if err != nil {
				t.Fatalf("%v in\n%s", err, &asYAML)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s\nreads as %v, want %v", &asYAML, got, want)
		}
	})
}
