//go:build servers

package stories

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"podfit/test/controlplane"
)

const (
	helm        = "helm"
	serverSide  = "server-side"
	releaseName = "app"
)

// story is one file of testdata: a heading, the objects that are installed, a line `--- change`, and the change.
type story struct {
	Situation string `json:"situation"`
	// Tool is kubectl, server-side or helm.
	Tool string `json:"tool"`
	// ByHand are kubectl commands that are run between the install and the change.
	ByHand []string `json:"byHand"`
	// Flags are given both to podfit and to the tool, for the change.
	Flags []string `json:"flags"`
	// Timeout is how long Helm waits for a hook.
	Timeout string `json:"timeout"`

	// name is also the namespace.
	name, dir string
	// setting is what the cluster has apart from the release.
	setting, installed, change []string
}

var ofSetting = regexp.MustCompile(`(?m)^kind: (Namespace|Node|ResourceQuota)$`)

func readStories(t *testing.T) (stories []*story) {
	paths, _ := filepath.Glob("testdata/*.yaml")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		before, after, found := strings.Cut(string(text), "\n--- change\n---\n")
		if !found {
			t.Fatalf("%s has no change", path)
		}
		documents := strings.Split(before, "\n---\n")
		s := &story{name: strings.TrimSuffix(filepath.Base(path), ".yaml"), dir: t.TempDir(), change: []string{after}}
		must(t, yaml.UnmarshalStrict([]byte(documents[0]), s))
		for _, document := range documents[1:] {
			if ofSetting.MatchString(document) {
				s.setting = append(s.setting, document)
			} else {
				s.installed = append(s.installed, document)
			}
		}
		stories = append(stories, s)
	}
	if len(stories) == 0 {
		t.Fatal("there are no stories")
	}
	return stories
}

// write saves documents as the one template of a chart, which is a plain manifest too.
func (s *story) write(documents []string) (manifest string, err error) {
	manifest = filepath.Join(s.dir, "templates", "all.yaml")
	return manifest, errors.Join(
		os.MkdirAll(filepath.Dir(manifest), 0o700),
		os.WriteFile(filepath.Join(s.dir, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 1.0.0}"), 0o600),
		os.WriteFile(manifest, []byte(strings.Join(documents, "\n---\n")), 0o600))
}

// deploy really applies documents. The error is the tool's refusal.
func (s *story) deploy(ctx context.Context, plane *controlplane.Plane, documents, flags []string) error {
	manifest, err := s.write(documents)
	switch {
	case err != nil || len(documents) == 0:
	case s.Tool == helm:
		_, err = plane.Helm(ctx, append([]string{"upgrade", "--install", releaseName, s.dir, "-n", s.name, "--timeout", cmp.Or(s.Timeout, "90s")}, flags...)...)
	default:
		_, err = plane.Kubectl(ctx, slices.Concat([]string{"apply", "-f", manifest}, s.toolFlags(), flags)...)
	}
	return err
}

// toolFlags tell podfit the story's tool.
func (s *story) toolFlags() []string {
	return map[string][]string{helm: {"--helm-release", releaseName}, serverSide: {"--server-side"}}[s.Tool]
}

// render returns the change as a user would give it to podfit.
func (s *story) render(ctx context.Context, plane *controlplane.Plane) (string, error) {
	if _, err := s.write(s.change); err != nil || s.Tool != helm {
		return strings.Join(s.change, "\n---\n"), err
	}
	return plane.Helm(ctx, "template", releaseName, s.dir, "-n", s.name)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
