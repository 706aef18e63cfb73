package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"podfit/internal/answer/recommend"
	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/rewrite"
	"podfit/internal/phrase"
)

// manifests reads the files that --write may edit.
type manifests struct {
	// roots are the paths of -f.
	roots []string
	texts map[string][]byte
	// barred says, for each file that has been looked at, why it is not edited. It is empty for one that is.
	barred map[string]string
}

// whyNot says why an object cannot be edited where it was read, or is empty.
func (m *manifests) whyNot(src object.Source) string {
	path := src.Pos.File
	if !src.Written() {
		return "it is the cluster's"
	}
	if why, known := m.barred[path]; known {
		return why
	}
	given := slices.ContainsFunc(m.roots, func(root string) bool {
		within, err := filepath.Rel(root, path)
		return root != "-" && err == nil && filepath.IsLocal(within)
	})
	why := "it was not read from a file of -f"
	if info, err := os.Stat(path); given && err == nil && info.Mode().IsRegular() {
		switch m.texts[path], err = os.ReadFile(path); {
		case err != nil:
			why = err.Error()
		case rewrite.Rendered(m.texts[path]):
			why = path + " was rendered from a Helm chart"
		case info.Mode().Perm()&0o200 == 0:
			why = path + " is read-only"
		default:
			why = ""
		}
	}
	m.barred[path] = why
	return why
}

// writeManifests works out every file's new text before it writes the first, so that bad input changes none.
func writeManifests(cmd *cobra.Command, roots []string, edits []recommend.Edit) error {
	m := &manifests{roots, map[string][]byte{}, map[string]string{}}
	changes, skipped := map[string][]rewrite.Change{}, map[string][]string{}
	for _, edit := range edits {
		why := m.whyNot(edit.Owner)
		if why == "" && len(edit.Targets) > 0 && m.whyNot(edit.Targets[0].Autoscaler) != "" {
			why = "its autoscaler needs a new target too, and is in no manifest that can be edited"
		}
		if why != "" {
			skipped[why] = append(skipped[why], edit.Owner.Ref.Label())
			continue
		}
		for _, c := range edit.InText() {
			changes[c.Pos.File] = append(changes[c.Pos.File], c)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		who := skipped[why][0]
		if more := len(skipped[why]) - 1; more > 0 {
			who += fmt.Sprintf(" and %s more", phrase.Number(more))
		}
		warn(cmd, fmt.Sprintf("Not written: %s: %s.", who, why))
	}
	if len(changes) == 0 && len(skipped) > 0 {
		return errors.New("--write found none of the workloads in a manifest that it can edit; give their own files with -f, or use -o patch")
	}
	var errs diag.Errors
	paths := slices.Sorted(maps.Keys(changes))
	for _, path := range paths {
		text, err := rewrite.Apply(m.texts[path], changes[path])
		m.texts[path], errs = text, errs.With(err)
	}
	if len(errs) > 0 {
		warn(cmd, "No file was written.")
		return errs.Err()
	}
	for _, path := range paths {
		if err := replaceFile(path, 0o600, contents(m.texts[path])); err != nil {
			return fmt.Errorf("--write: %w", err)
		}
		warn(cmd, fmt.Sprintf("Wrote %s: %s.", path, phrase.Count(len(changes[path]), "object")))
	}
	return nil
}

func contents(text []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}
}
