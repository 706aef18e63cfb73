package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestReplaceFileIsWholeOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "prod.yaml")
	for _, step := range []struct {
		text, want string
		err        error
	}{{"first", "first", nil}, {"half of the sec", "first", errors.New("disk full")}, {"third", "third", nil}} {
		err := replaceFile(path, 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return errors.Join(err, step.err)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, step.err) || string(got) != step.want || len(files) != 1 {
			t.Errorf("writing %q gave %v, and left %q among %v", step.text, err, got, files)
		}
	}
}
