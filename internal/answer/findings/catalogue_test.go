package findings

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDocsListTheCatalogue(t *testing.T) {
	page, err := os.ReadFile("../../../docs/findings.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (\\w+) \\|").FindAllStringSubmatch(string(page), -1) {
		listed = append(listed, row[1]+" "+row[2])
	}
	for _, rule := range Catalogue() {
		want = append(want, fmt.Sprint(rule.ID, " ", rule.Severity))
	}
	if !slices.Equal(listed, want) {
		t.Errorf("docs/findings.md lists\n%q, and the catalogue\n%q", listed, want)
	}
}

// Packages below this one cannot import the catalogue, and spell their ids out. Those in verdict are for outcomes, not findings.
func TestEveryIDIsInTheCatalogue(t *testing.T) {
	tree, literal, ids := os.DirFS("../.."), regexp.MustCompile(`"([a-z-]+)",\s+(?:Severity: +)?diag\.(?:Info|Warning|Critical)`), 0
	err := fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "answer/verdict/") || strings.HasPrefix(path, "report/") {
			return err
		}
		source, err := fs.ReadFile(tree, path)
		for _, match := range literal.FindAllSubmatch(source, -1) {
			if ids++; !Known(string(match[1])) {
				t.Errorf("%s reports %s; add it to the catalogue and to docs/findings.md", path, match[1])
			}
		}
		return err
	})
	if err != nil || ids == 0 {
		t.Errorf("found %d ids: %v", ids, err)
	}
}
