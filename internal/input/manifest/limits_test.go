package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"podfit/internal/input/object"
)

// endless repeats a text for ever, so a test that ends shows that reading stopped.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i], e.at = e.text[e.at], (e.at+1)%len(e.text)
	}
	return len(p), nil
}

func then(start, repeated string) io.Reader {
	return io.MultiReader(strings.NewReader(start), &endless{text: repeated})
}

func laughs() string {
	text := "a0: &a0 [x]\n"
	for i := 1; i < 100; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func TestLimits(t *testing.T) {
	const tooLarge, tooDeep, aliases = "larger than 16 MiB", "nested more than 10000 levels", "aliases expand to more than 16 MiB"
	for name, c := range map[string]struct {
		input io.Reader
		want  string
	}{
		"one line":        {then("", "\x00"), tooLarge},
		"spaces":          {then("", " "), tooLarge},
		"a comment":       {then("#", "x"), tooLarge},
		"YAML document":   {then("", "key: value\n"), tooLarge},
		"YAML item":       {then("items:\n- a:\n", "  - b\n"), tooLarge},
		"JSON string":     {then(`{"a":"`, "x"), tooLarge},
		"JSON members":    {then("{", `"key":"value",`), tooLarge},
		"JSON depth":      {then("", `{"a":`), tooDeep},
		"flow depth":      {strings.NewReader("a: " + strings.Repeat("[", 1<<20)), tooDeep},
		"block depth":     {strings.NewReader(strings.Repeat("- ", 1<<20) + "a\n"), tooDeep},
		"List depth":      {strings.NewReader(strings.Repeat(`{"apiVersion":"v1","kind":"List","items":[`, 4000) + strings.Repeat("]}", 4000)), "Lists are nested more than 8 deep"},
		"nested aliases":  {strings.NewReader(laughs()), aliases},
		"a long alias":    {strings.NewReader("a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]"), aliases},
		"endless errors":  {then("", "kind: Pod\n---\n"), "reading stopped here, after 1000 problems"},
		"a failed read":   {io.MultiReader(strings.NewReader(`{"a":`), iotest.ErrReader(io.ErrClosedPipe)), "stdin: io: read/write on closed pipe"},
		"UTF-16, no mark": {strings.NewReader(utf16(true, yamlPod("a"))[2:]), "save it as UTF-8, or as UTF-16 with a byte-order mark"},
		"bare returns":    {strings.NewReader(strings.ReplaceAll(yamlPod("a")+"---\n"+yamlPod("b"), "\n", "\r")), bareReturnProblem},
	} {
		t.Run(name, func(t *testing.T) {
			err := Load(object.NewBuilder(), []string{"-"}, Options{Stdin: c.input})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %.300v, want %s", err, c.want)
			}
		})
	}
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a sparse file")
	}
	path := filepath.Join(t.TempDir(), "huge.yaml")
	if err := errors.Join(os.WriteFile(path, nil, 0o644), os.Truncate(path, maxInputBytes+1)); err != nil {
		t.Fatal(err)
	}
	if err := Load(object.NewBuilder(), []string{path}, Options{}); err == nil || !strings.Contains(err.Error(), "larger than 8 GiB") {
		t.Errorf("got %v", err)
	}
}

func TestTooManyNodesStopsReading(t *testing.T) {
	input := then("", `{"apiVersion":"v1","kind":"Node","metadata":{"generateName":"n-"}}`+"\n")
	b := object.NewBuilder()
	if err := Load(b, []string{"-"}, Options{Stdin: input}); err != nil {
		t.Fatal(err)
	}
	_, err := setOf(b)
	if want := "stdin:50001: the input has more than 50000 nodes"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
