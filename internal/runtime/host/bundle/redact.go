package bundle

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// shortestSecret keeps values such as "1" and "on" from blanking out ordinary text.
const shortestSecret = 4

const hidden = "[secret]"

// Redactor hides the Secrets' values in a line of text that a container or its runtime wrote.
type Redactor struct {
	*strings.Replacer
	longest int
}

// Redactor knows each line of each Secret, also as it reads inside quotes.
func (d *Data) Redactor() Redactor {
	var forms []string
	for ref, values := range d.objects {
		if ref.Kind != secret {
			continue
		}
		for _, value := range values {
			for line := range strings.Lines(string(value)) {
				if line = strings.TrimSpace(line); len(line) >= shortestSecret {
					forms = append(forms, spellings(line)...)
				}
			}
		}
	}
	// Longest first, so that a value that starts with another is hidden whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var r Redactor
	var pairs []string
	for _, form := range forms {
		pairs, r.longest = append(pairs, form, hidden), max(r.longest, len(form))
	}
	r.Replacer = strings.NewReplacer(pairs...)
	return r
}

// spellings lists a text as it is, as runc quotes it, and as a JSON log does.
func spellings(text string) []string {
	quoted := strconv.Quote(text)
	encoded, _ := json.Marshal(text) // a string always encodes
	return slices.Compact([]string{text, quoted[1 : len(quoted)-1], string(encoded[1 : len(encoded)-1])})
}

// Head is Replace for the first part of a longer line. It drops the end, which may be the start of a Secret.
func (r Redactor) Head(text string) string {
	text = r.Replace(text)
	// Hiding short Secrets within that start can have made it longer.
	return text[:max(len(text)-r.longest*len(hidden)/shortestSecret, 0)] + " [line cut]"
}
