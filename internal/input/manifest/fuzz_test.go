package manifest

import (
	"errors"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/api/equality"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

func addSeeds(f *testing.F) {
	for _, text := range spellings() {
		f.Add(text)
	}
	archive, err := txtar.ParseFile("testdata/messages.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		f.Add(string(archive.Files[i].Data))
	}
	f.Add(dumpedPod(f, 1))
	f.Add(toYAML(f, dumpedPod(f, 1)))
}

func toYAML(t testing.TB, text string) string {
	converted, err := yaml.JSONToYAML([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(converted)
}

// Any input gives objects or placed errors.
func FuzzLoad(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := load(text, Options{KeepConfig: true})
		if err == nil {
			for _, p := range set.Pods {
				if p.At("spec.containers[0].resources").Line < 1 && p.Pos.File == stdinName {
					t.Errorf("%s has no line", p.Ref)
				}
			}
			return
		}
		var errs diag.Errors
		if !errors.As(err, &errs) {
			t.Fatalf("%T is not diag.Errors", err)
		}
		for _, e := range errs {
			if !strings.Contains(text+stdinName, e.Pos.File) || e.Pos.File == "" || e.Pos.Line < 0 || e.Problem == "" || strings.ContainsFunc(e.Error(), isControl) {
				t.Errorf("malformed error %q", e)
			}
		}
	})
}

// sameAsLibrary reports whether the block converter took the text, and fails if
// it then disagrees with kubectl's converter.
func sameAsLibrary(t rapid.TB, text string) bool {
	converted, ok := new(blockConverter).convert([]byte(text))
	if !ok {
		return false
	}
	var got, want any
	reference, err := yaml.YAMLToJSONStrict([]byte(text))
	if err := errors.Join(err, json.Unmarshal(converted, &got), json.Unmarshal(reference, &want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q\n got %s\nwant %s\n%v", text, converted, reference, err)
	}
	return true
}

func FuzzBlockYAML(f *testing.F) {
	addSeeds(f)
	f.Add("a: |\n  x\n\n   y\nb: 'it''s\n  so'\nc: \"a\\n\\\n  \\ b\"\nd:\n- - 1\n  - 0x1\n-\n  e: f\n    g # h\n")
	f.Fuzz(func(t *testing.T, text string) { sameAsLibrary(t, text) })
}

// Random bytes rarely make YAML, so this builds it from lines.
func TestBlockYAMLEqualsLibrary(t *testing.T) {
	part := func(choices ...string) *rapid.Generator[string] { return rapid.SampledFrom(choices) }
	indent := part("", "", "", " ", "  ", "  ", "    ")
	start := part("", "", "a: ", "b: ", "c:", "d e: ", "- ", "- ", "-", "- a: ", "- - ", "f:g: ", ".: ", "on: ", "1: ", "'a': ", `"b":`, "'': ", `"<<": `)
	value := part("", "", "x", "x y ", "x # c", "# c", "x#y", "- x", "x:", "1", "-1", "007", "1e3", "1.2.3", "5d4f", "100m", "2025-01-01",
		"true", "no", "null", "{}", "[]", `{"a":[1,null]}`, "[1e999]", "|", "|-", "'q'", "'q", "q'", `"q"`, `"q\`, `\ q"`, `"\n`, "''''", "é", "...", "---")
	rapid.Check(t, func(t *rapid.T) {
		for range 200 {
			var text string
			for range rapid.IntRange(1, 5).Draw(t, "lines") {
				text += indent.Draw(t, "") + start.Draw(t, "") + value.Draw(t, "") + "\n"
			}
			sameAsLibrary(t, text)
		}
	})
}

func TestFlowYAMLEqualsLibrary(t *testing.T) {
	token := rapid.SampledFrom([]string{"[", "]", "{", "}", "{", "}", ", ", ",", " ", "\n", "\n  ", "a: ", "b: ", "a:", "'k': ", "on: ", ": ",
		"x", "5m", "1", "0.25", "1.0", "no", "-", "- ", "-x", "...", "---", "'q'", `"q"`, "''", "#", " # c", "[x]", "{a: 1}"})
	rapid.Check(t, func(t *rapid.T) {
		for range 200 {
			start := rapid.SampledFrom([]string{"k: [%]", "k: {%}", "- [%]", "k:\n  j: {a: %}\n  i: 1", "k: [%"}).Draw(t, "")
			sameAsLibrary(t, strings.Replace(start, "%", strings.Join(rapid.SliceOfN(token, 0, 5).Draw(t, ""), ""), 1)+"\n")
		}
	})
	if !sameAsLibrary(t, "cpu: [{at: 0s, value: 0.5}, {at: 5m, value: '2'}] # c\nmemory: [\n  {at: 0s, value: 1Gi},\n]\nb:\n- {a: b}\n") {
		t.Error("a Usage's points would take the slow path")
	}
}

func TestBlockYAMLTakesWhatKubectlPrints(t *testing.T) {
	text := toYAML(t, dumpedPod(t, 1))
	if !sameAsLibrary(t, text) || !sameAsLibrary(t, strings.ReplaceAll(asItem(text), "\n", "\r\n")) {
		t.Error("a dump would take the slow path")
	}
}

// A pod that the fast path takes is the pod that the general path gives.
func FuzzFastPod(f *testing.F) {
	equal := equality.Semantic.Copy()
	if err := equal.AddFunc(time.Time.Equal); err != nil {
		f.Fatal(err)
	}
	f.Add(jsonPod("a"))
	f.Add(dumpedPod(f, 1))
	f.Add(strings.ReplaceAll(dumpedPod(f, 2), `"uid"`, `"name"`))
	f.Add(`{"metadata":{"name":"a","labels":{"a":"b"}},"spec":{"nodeName":"n"},"status":{"phase":"Running","reason":"r"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if !jsontext.Value(text).IsValid(likeKubectl) {
			return
		}
		p := piece{json: raw(strings.TrimSpace(text))}
		fast, general := newLoader(object.NewBuilder(), Options{}), newLoader(object.NewBuilder(), Options{})
		e := fast.open(&p)
		if !fast.fastPod(&p, &e) {
			return
		}
		e.knownType = known(podType)
		general.add(&p, &e)
		got, _ := setOf(fast.b)
		want, _ := setOf(general.b)
		// The fast path does not look inside what podfit drops, so it may miss a fault there.
		if len(general.errs) == 0 && !equal.DeepEqual(got.Pods, want.Pods) {
			t.Errorf("got %+v, want %+v", got.Pods[0], want.Pods[0])
		}
	})
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines the flag, and the command line overrides it
	os.Exit(m.Run())
}
