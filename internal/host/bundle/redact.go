package bundle

import (
	"cmp"
	"slices"
	"strings"
)

// shortestSecret keeps values such as "1" and "on" from blanking out ordinary text.
const shortestSecret = 4

// Redactor hides the Secrets' values in a line of text that a container or its runtime wrote.
func (d *Data) Redactor() *strings.Replacer {
	var lines []string
	for ref, values := range d.objects {
		if ref.Kind != secret {
			continue
		}
		for _, value := range values {
			for line := range strings.Lines(string(value)) {
				if line = strings.TrimSpace(line); len(line) >= shortestSecret {
					lines = append(lines, line)
				}
			}
		}
	}
	// Longest first, so that a value that starts with another is hidden whole.
	slices.SortFunc(lines, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, line := range lines {
		pairs = append(pairs, line, "[secret]")
	}
	return strings.NewReplacer(pairs...)
}
