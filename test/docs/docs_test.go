// Package docs holds the manual to the product: it runs the commands that the
// pages show, and follows their links.
package docs

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"podfit/internal/cli"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	link         = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestCommandsPrintWhatThePagesShow(t *testing.T) {
	t.Chdir(filepath.Join("..", ".."))
	for _, page := range []string{"README.md", "docs/guide.md"} {
		blocks := consoleBlock.FindAllStringSubmatch(read(t, page), -1)
		if len(blocks) == 0 {
			t.Errorf("%s shows no command", page)
		}
		for _, block := range blocks {
			for _, transcript := range strings.Split("\n"+strings.TrimSuffix(block[1], "\n"), "\n$ ")[1:] {
				command, shown, _ := strings.Cut(transcript+"\n", "\n")
				checkCommand(t, page, command, shown)
			}
		}
	}
}

// checkCommand compares a command's output with the lines shown, of which "..." stands for any number.
func checkCommand(t *testing.T, page, command, shown string) {
	t.Helper()
	_, args, _ := strings.Cut(command, "podfit ")
	var stdout, stderr bytes.Buffer
	if status := cli.Main(t.Context(), strings.Fields(args), nil, &stdout, &stderr); status > 1 {
		t.Errorf("%s: %s: exit status %d: %s", page, command, status, &stderr)
		return
	}
	pattern := "^"
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(line)
		}
	}
	if !regexp.MustCompile(pattern + "$").Match(stdout.Bytes()) {
		t.Errorf("%s: %s\nshows:\n%s\nprints:\n%s", page, command, shown, &stdout)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Chdir(filepath.Join("..", ".."))
	pages, err := filepath.Glob(filepath.Join("docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	readme := read(t, "README.md")
	for _, page := range append(pages, "README.md") {
		if !strings.Contains(readme, filepath.ToSlash(page)) && page != "README.md" {
			t.Errorf("the README does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !hasAnchor(read(t, target), match[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, match[2])
			}
		}
	}
}

func hasAnchor(text, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
