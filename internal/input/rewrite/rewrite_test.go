package rewrite

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"podfit/internal/diag"
)

var resize = []Change{{
	Object: diag.Ref{Kind: "Pod", Name: "p"}, Pos: diag.Pos{File: "p.yaml", Line: 1},
	Fields: []Field{At("spec.containers", Field{Key: "app", Fields: []Field{At("resources",
		At("requests", Field{Key: "cpu", Value: "2"}), At("limits", Field{Key: "memory", Value: "1Gi"}),
	)}})},
}}

const head = "kind: Pod # é\nmetadata: {name: p}\nspec:\n  containers:\n"

func TestOnlyTheValuesChange(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"comments and quotes": {
			"  - name: app\n    resources:\n      # why\n      requests: {x: é, cpu: '500m'}  # more\n      limits:\n        memory:   2Gi # too\n",
			"  - name: app\n    resources:\n      # why\n      requests: {x: é, cpu: '2'}  # more\n      limits:\n        memory:   1Gi # too\n",
		},
		"no resources": {
			"  - name: app\n    args:\n    - |\n      text\n\n      # more text\n\n  # the next\n  - name: b\n",
			"  - name: app\n    args:\n    - |\n      text\n\n      # more text\n    resources:\n      requests:\n        cpu: \"2\"\n      limits:\n        memory: 1Gi\n\n  # the next\n  - name: b\n",
		},
		"two keys at one place, and no last line end": {
			"  - name: app\n    resources:\n      requests:\n        memory: 1Mi",
			"  - name: app\n    resources:\n      requests:\n        memory: 1Mi\n        cpu: \"2\"\n      limits:\n        memory: 1Gi",
		},
		"null": {
			"  - name: app\n    resources: # none\n---\nkind: Other\n",
			"  - name: app\n    resources: {requests: {cpu: \"2\"}, limits: {memory: 1Gi}} # none\n---\nkind: Other\n",
		},
		"empty": {"  - {name: app, resources: {}}\n", "  - {name: app, resources: {requests: {cpu: \"2\"}, limits: {memory: 1Gi}}}\n"},
		"an anchor that nothing uses, and one elsewhere": {
			"  - {name: &n app, image: *n, resources: &r {requests: {cpu: 1}}}\n",
			"  - {name: &n app, image: *n, resources: &r {limits: {memory: 1Gi}, requests: {cpu: \"2\"}}}\n",
		},
	} {
		for saved, save := range map[string]func(string) string{
			"plain": func(text string) string { return text },
			"CRLF":  func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
			"BOM":   encoder(unicode.UTF8BOM), "UTF-16": encoder(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		} {
			got, err := Apply([]byte(save(head+c.before)), resize)
			if want := save(head + c.after); string(got) != want {
				t.Errorf("%s, %s: %v\ngot  %q\nwant %q", name, saved, err, got, want)
			}
		}
	}
}

func encoder(e encoding.Encoding) func(string) string {
	return func(text string) string {
		encoded, _ := e.NewEncoder().String(text)
		return encoded
	}
}

func TestJSONStaysJSON(t *testing.T) {
	const list = `{"kind": "List", "items": [{"kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "app", "resources": {%s
    "requests": {"cpu": %s}}}]}}]}`
	got, err := Apply(fmt.Appendf(nil, list, "", "0.5"), resize)
	if want := fmt.Sprintf(list, "\n    \"limits\": {\"memory\": \"1Gi\"},", `"2"`); string(got) != want {
		t.Errorf("%v\ngot  %s\nwant %s", err, got, want)
	}
}

func TestWhatCannotBeEditedIsNamed(t *testing.T) {
	for containers, want := range map[string]string{
		"  - {name: app, resources: &r {requests: {cpu: 1}}}\n  - {name: b, resources: *r}\n": "p.yaml:5: Pod p: the YAML anchor &r shares",
		"  - {name: b, resources: &r {requests: {cpu: 1}}}\n  - {name: app, resources: *r}\n": "p.yaml:6: Pod p: the YAML anchor &r shares",
		"  - &b {name: b, resources: {requests: {cpu: 1}}}\n  - {<<: *b, name: app}\n":        "p.yaml:6: Pod p: resources is merged in",
		"  - {name: app, resources: {requests: {cpu: !!str 1}}}\n":                            "with a tag",
		"  - {name: other}\n":                                "does not spell out the item app",
		"  - name: app\n    text: |+\n      kept\n\n\n---\n": "layout cannot be kept",
	} {
		if got, err := Apply([]byte(head+containers), resize); got != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", containers, err, want)
		}
	}
}

func FuzzApply(f *testing.F) {
	for _, containers := range []string{
		"  - name: app\n    resources:\n      requests: {cpu: 1}\n", "  - name: app\r    resources: {}\r", "  - !!map {name: app}\n", "  [name: app]", "  - &a\n    name: app",
	} {
		f.Add([]byte(head + containers))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		once, err := Apply(text, resize)
		if err != nil {
			return
		}
		if twice, err := Apply(once, resize); string(twice) != string(once) {
			t.Errorf("a second edit of %q gave %q, %v", once, twice, err)
		}
	})
}
