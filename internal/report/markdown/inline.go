package markdown

import (
	"regexp"
	"strings"
)

// maxRunes keeps one long message from crowding out the rest.
const maxRunes = 2000

var (
	// harmless words have no character that Markdown or GitHub gives a meaning.
	harmless = regexp.MustCompile(`^[\pL\pN%+=/.,'"()█░▁▂▃▄▅▆▇·-]*$`)
	// reference matches what GitHub links all the same (hosts, issues, commits), and names like Deployment/web.
	reference = regexp.MustCompile(`(?i)www\.|gh-\d|[0-9a-f]{7}|\pL/`)
	// opener would start a list or a rule at the start of a line.
	opener = regexp.MustCompile(`^([-+=]+|\d+[.)]) |^[-=]{2,}$`)
)

// inline puts each word that could be more than text in a code span. A backslash
// would not do: GitHub finds mentions and references after it has read the Markdown.
func inline(text string) string {
	if runes := []rune(text); len(runes) > maxRunes {
		text = string(runes[:maxRunes]) + "..."
	}
	words := strings.Fields(text)
	opens := opener.MatchString(strings.Join(words, " "))
	for i, word := range words {
		rest := strings.TrimLeft(word, `("'`)
		core := strings.TrimRight(rest, `)"'.,:;?`)
		switch {
		case i == 0 && opens:
			words[i] = code(word)
		case word == "->":
			words[i] = "→"
		case !harmless.MatchString(core) || reference.MatchString(rest):
			words[i] = word[:len(word)-len(rest)] + code(core) + rest[len(core):]
		}
	}
	return strings.Join(words, " ")
}

func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
