package manifest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"podfit/internal/input/object"
)

// inKustomizations moves into a copy of the archive's files, in which SERVER stands for a server that must not be asked.
func inKustomizations(t *testing.T) *txtar.Archive {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	t.Cleanup(server.Close)
	text, err := os.ReadFile("testdata/kustomizations.txtar")
	if err != nil {
		t.Fatal(err)
	}
	archive, dir := txtar.Parse([]byte(strings.ReplaceAll(string(text), "SERVER", server.URL))), t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	return archive
}

// The archive starts with a line for each folder: its name, and the start of its error.
func TestKustomizationErrors(t *testing.T) {
	for line := range strings.Lines(string(inKustomizations(t).Comment)) {
		dir, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		got := filepath.ToSlash(fmt.Sprint(Load(object.NewBuilder(), []string{dir}, Options{Kustomized: []string{dir}})))
		if !strings.HasPrefix(got, strings.TrimSpace(want)) || strings.Contains(got, "hunter2") {
			t.Errorf("-k %s:\n got %s\nwant %s", dir, got, strings.TrimSpace(want))
		}
	}
}

func TestKustomizedFieldsAreInTheirFiles(t *testing.T) {
	inKustomizations(t)
	b := object.NewBuilder()
	if err := Load(b, []string{"good"}, Options{Kustomized: []string{"good"}}); err != nil {
		t.Fatal(err)
	}
	in, err := b.Input()
	if err != nil || len(in.Files) != 2 {
		t.Fatalf("got %v, %v", in, err)
	}
	web := in.Files[1]
	if web.Ref.Name != "prod-web-api" || len(web.Annotations()) > 0 {
		t.Fatalf("got %s with annotations %v", web.Ref, web.Annotations())
	}
	// The patches put the second container first.
	const app = "spec.template.spec.containers[0]"
	for field, want := range map[string]string{
		"":                                  "base/web.yaml:5",
		app:                                 "base/web.yaml:14",
		app + ".resources.requests.memory":  "base/web.yaml:17",
		app + ".resources.requests.cpu":     "good/patch.yaml:9",
		app + ".resources.limits.cpu":       "good/kustomization.yaml:10",
		app + ".resources.limits[absent/x]": "base/web.yaml:16",
		"spec.replicas":                     "good/kustomization.yaml:1",
	} {
		if got := filepath.ToSlash(web.At(field).String()); got != want {
			t.Errorf("%q is at %s, want %s", field, got, want)
		}
	}
}
