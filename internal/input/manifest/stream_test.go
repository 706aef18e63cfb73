package manifest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"podfit/internal/input/object"
)

// readAll returns the objects of a text as JSON. With a tiny window, every List is streamed, and read a byte at a time.
func readAll(text string, tiny bool) (objects string, err error) {
	l, r := newLoader(object.NewBuilder(), Options{KeepConfig: true}), io.Reader(strings.NewReader(text))
	if tiny {
		l.streamYAMLAbove, l.streamJSONAbove, r = 0, 0, iotest.OneByteReader(r)
	}
	if l.read(file{name: stdinName}, r); len(l.errs) > 0 {
		return "", l.errs
	}
	in, err := l.b.Input()
	if err != nil {
		return "", err
	}
	for _, entries := range [][]*object.Entry{in.Cluster, in.Files} {
		for _, e := range entries {
			whole, _ := yaml.Marshal(e.Whole())
			objects += fmt.Sprintf("%s\n%s", e.Ref, whole)
		}
	}
	return objects, nil
}

// byLibrary converts YAML documents to JSON as kubectl does.
func byLibrary(text string) (converted string, err error) {
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return converted, nil
		} else if err != nil {
			return "", err
		}
		one, err := yaml.YAMLToJSON(document)
		if err != nil {
			return "", err
		}
		converted += string(one) + "\n---\n"
	}
}

// sameAtAnySize fails if streaming changes the answer, or podfit takes YAML for something else than kubectl does.
// It reports whether the text was taken.
func sameAtAnySize(t rapid.TB, text string) bool {
	whole, wholeErr := readAll(text, false)
	streamed, streamedErr := readAll(text, true)
	// Past its window, what starts with a brace must be JSON.
	if streamedErr != nil && strings.Contains(streamedErr.Error(), "JSON") {
		return false
	}
	if whole != streamed || (wholeErr == nil) != (streamedErr == nil) {
		t.Fatalf("%q\nwhole: %s%v\nstreamed: %s%v", text, whole, wholeErr, streamed, streamedErr)
	}
	// kubectl's library is for UTF-8, and for JSON it has another reader.
	if converted, err := byLibrary(text); err == nil && wholeErr == nil && !strings.ContainsAny(text, "\x00\uFEFF") && !strings.Contains(text, `{"`) {
		if want, err := readAll(converted, false); err == nil && whole != want {
			t.Fatalf("%q\ngot: %s\nkubectl: %s", text, whole, want)
		}
	}
	return wholeErr == nil
}

func FuzzStreaming(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) { sameAtAnySize(t, text) })
}

// Random bytes rarely make a List, so this builds them from lines.
func TestStreamingEqualsLibrary(t *testing.T) {
	const item = "- apiVersion: v1\n  kind: Namespace\n  metadata:\n    name: n$\n"
	line := rapid.SampledFrom([]string{
		item, item, item, item, item, "- {apiVersion: v1, kind: Namespace,\nmetadata: {name: n$}}\n", "- metadata: {name: n$}\n",
		"    finalizers: [a,\nb]\n", "    annotations: {a: \"x\n- y\"}\n", "    annotations: {a: 'x\nitems:\n'}\n", "    annotations:\n      a: |\n        - x\n",
		"    labels: &l {a: b}\n", "    labels: *l\n", "\n", "# c\n", "...\n", "%YAML 1.2\n", "-\n", "]\n", "\t\n",
		"kind: List\n", "kind: NamespaceList\n", "apiVersion: v1\n", "items:\n", "items: []\n", "metadata: {name: m}\n", "kind: Namespace\n",
		"---\napiVersion: v1\nkind: List\nitems:\n",
	})
	taken := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			text := rapid.SampledFrom([]string{"apiVersion: v1\nkind: List\n", "apiVersion: v1\nkind: NamespaceList\n", "apiVersion: v1\n"}).Draw(t, "head") + "items:\n"
			for i, l := range rapid.SliceOfN(line, 1, 6).Draw(t, "lines") {
				text += strings.ReplaceAll(l, "$", fmt.Sprint(i))
			}
			if sameAtAnySize(t, text) {
				taken++
			}
		}
	})
	if taken == 0 {
		t.Error("no List was valid")
	}
}

func TestSpellingsAreTakenWhenStreamed(t *testing.T) {
	for name, text := range spellings() {
		if _, err := readAll(text, true); err != nil && name != "flow" && name != "trailing comma" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAppendedListsAreRefusedAtAnySize(t *testing.T) {
	list := func(pad int) string {
		return "apiVersion: v1\nitems:\n" + asItem(yamlPod("a")) + strings.Repeat("  # "+strings.Repeat("x", 1000)+"\n", pad/1000) + "kind: List\n"
	}
	for _, pads := range [][2]int{{0, 0}, {70_000, 0}, {0, 70_000}, {70_000, maxObjectBytes + 1000}} {
		first := list(pads[0])
		want := fmt.Sprintf("stdin:%d: a --- is missing", strings.Count(first, "\n")+1)
		if _, err := load(first+list(pads[1])+list(0), Options{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("with %v more bytes: got %v, want %s", pads, err, want)
		}
	}
}

func TestListsLongerThanABatch(t *testing.T) {
	const count = 900
	for form, c := range map[string]struct{ head, item, gap, tail string }{
		"JSON": {`{"apiVersion":"v1","kind":"List","items":[` + "\n", `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%s},"data":{"a":"%s"}}`, ",\n", "]}"},
		"YAML": {"apiVersion: v1\nkind: List\nitems:\n", "- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: %s\n  data:\n    a: \"%s\"\n", "", ""},
	} {
		list := func(faulty int) string {
			items := make([]string, count)
			for i := range items {
				name, filler := fmt.Sprintf(`"c%d"`, i), strings.Repeat("x", 2000)
				switch i {
				case faulty:
					name = "[]"
				case 100: // larger than a batch
					filler = strings.Repeat(filler, 300)
				case 200, 201: // the block converter leaves it to the parser
					filler = strings.NewReplacer("JSON", "", "YAML", "\t").Replace(form)
				case 700: // larger than the scanner takes
					filler = strings.Repeat(filler, 1500)
				}
				items[i] = fmt.Sprintf(c.item, name, filler)
			}
			return c.head + strings.Join(items, c.gap) + c.tail
		}
		objects, err := readAll(list(-1), false)
		names := regexp.MustCompile(`name: c(\d+)`).FindAllStringSubmatch(objects, -1)
		if err != nil || len(names) != count {
			t.Fatalf("%s: %d objects, %v", form, len(names), err)
		}
		for i, name := range names {
			if name[1] != strconv.Itoa(i) {
				t.Fatalf("%s: c%s is in place %d", form, name[1], i)
			}
		}
		for _, faulty := range []int{99, 500, 800} {
			text := list(faulty)
			before, _, _ := strings.Cut(text, "[]")
			want := fmt.Sprintf("stdin:%d:", 1+strings.Count(before, "\n"))
			if _, err := readAll(text, false); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%s: a fault in item %d gave %v, want it at %s", form, faulty, err, want)
			}
		}
	}
}
