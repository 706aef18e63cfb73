package manifest

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the expected messages in testdata")

// messages returns the errors of an input or, if it has none, its findings.
func messages(text string) string {
	set, err := load(text, Options{KeepConfig: true})
	if err != nil {
		return err.Error() + "\n"
	}
	var out strings.Builder
	for _, f := range set.Findings {
		fmt.Fprintf(&out, "%s: %s [%s] %s: %s; %s\n", f.Pos, f.Severity, f.ID, f.Object, f.Message, f.Fix)
	}
	return out.String()
}

// In the archive, each input is followed by its messages.
func TestMessages(t *testing.T) {
	const path = "testdata/messages.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		input, want := archive.Files[i], &archive.Files[i+1]
		got := messages(string(input.Data))
		if *update {
			want.Data = []byte(got)
		}
		if got != string(want.Data) {
			t.Errorf("%s:\n%swant:\n%s", input.Name, got, want.Data)
		}
		if strings.Contains(got, "hunter2") || strings.Contains(got, "4711") {
			t.Errorf("%s shows a secret:\n%s", input.Name, got)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
