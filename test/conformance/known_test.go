//go:build servers

package conformance

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"podfit/internal/input/kinds"
)

// TestKnownFields holds the table of fields that came with each release to the server's OpenAPI document.
func TestKnownFields(t *testing.T) {
	var document struct {
		Definitions map[string]struct{ Properties map[string]json.RawMessage }
	}
	if err := plane.Do(t.Context(), http.MethodGet, "/openapi/v2", nil, &document); err != nil {
		t.Fatal(err)
	}
	visited, fields := map[reflect.Type]bool{}, 0
	// A file's own status is not sent, but that of a StatefulSet's claim template is.
	var visit func(typ reflect.Type, top bool)
	visit = func(typ reflect.Type, top bool) {
		for typ.Kind() == reflect.Pointer || typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		model, named := reflect.Zero(typ).Interface().(interface{ OpenAPIModelName() string })
		if !named || visited[typ] && !top || !strings.HasPrefix(typ.PkgPath(), "k8s.io/api/") {
			return
		}
		visited[typ] = !top
		definition, served := document.Definitions[model.OpenAPIModelName()]
		if !served {
			return
		}
		for _, f := range reflect.VisibleFields(typ) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			owner, own := typ, true
			if len(f.Index) > 1 { // it is promoted, which JSON follows only if its struct has no name there
				embedded := typ.Field(f.Index[0])
				owner, own = embedded.Type, strings.HasPrefix(embedded.Tag.Get("json")+",", ",")
			}
			if name == "" || name == "status" && top || !own {
				continue
			}
			fields++
			_, has := definition.Properties[name]
			if since := kinds.FieldSince(owner, name); has != (since <= minor) {
				t.Errorf("%s.%s: the server has it: %t; podfit has it since %s", typ.Name(), name, has, since)
			} else if has {
				visit(f.Type, false)
			}
		}
	}
	for _, k := range kinds.All {
		if k.Validates() {
			visit(reflect.TypeOf(k.New()), true)
		}
	}
	if fields == 0 {
		t.Error("the document has none of podfit's types")
	}
	t.Logf("%d fields", fields)
}
