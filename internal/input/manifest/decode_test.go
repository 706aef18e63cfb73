package manifest

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"
)

// The API types are written for encoding/json. With every field filled in, the
// loader's decoder and its checker must each read them as that does.
func TestEveryFieldDecodes(t *testing.T) {
	for typ, k := range readKinds {
		if typ == usageType || typ == customKindType {
			continue // random values make no valid Usage, and no JSON
		}
		filled, want := k.New(), k.New()
		randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(
			func(q *resource.Quantity, c randfill.Continue) {
				*q = *resource.NewMilliQuantity(c.Int63n(1e9), resource.DecimalSI)
			},
			func(f *metav1.FieldsV1, _ randfill.Continue) { _ = f.UnmarshalJSON([]byte(`{"f:spec":{}}`)) },
			func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte(`{"any":1}`) },
		).Fill(filled)
		text, err := json.Marshal(filled)
		if err = errors.Join(err, json.Unmarshal(text, want)); err != nil {
			t.Fatal(err)
		}

		c := checker{typeMeta: typ}
		if c.value(text, reflect.TypeOf(want), ""); len(c.remarks) > 0 {
			t.Errorf("%v: %v", typ, c.remarks)
		}
		for _, text := range []raw{text, c.out} {
			got := k.New()
			if !newDecoder().clean(text, got, true) || !equality.Semantic.DeepEqual(got, want) {
				t.Errorf("%v is decoded differently", typ)
			}
		}
	}
}
