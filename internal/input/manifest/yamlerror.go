package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	yamlv2 "go.yaml.in/yaml/v2"
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	errorLine     = lazyRegexp(`^(?:yaml: )?(?:line (\d+): )?((?:found|did not|could not|mapping|block|exceeded|text after) .*)$`)
	templateStart = lazyRegexp(`(?m)^[ \t]*(- +)?([\w./-]+: +)?\{\{`)
	tabIndent     = lazyRegexp(`(?m)^[ -]*\t[ \t]*[^\s#]`)
	nonBreaking   = lazyRegexp(`(?m)^[ -]*([\w./-]+:)?\x{a0}`)
	codeFence     = lazyRegexp("(?m)^```")
	conflictMark  = lazyRegexp(`(?m)^<<<<<<< `)
	unknownAnchor = lazyRegexp(`^yaml: unknown anchor '(.*)' referenced`)
)

// yamlProblem explains a parser's error in text that starts on the given line.
// Only the parser's fixed phrases are passed on: its other messages quote values.
func yamlProblem(text []byte, firstLine int, err error) *syntaxProblem {
	message := err.Error()
	lineOf := func(offset int) int { return firstLine + countLines(text[:max(offset, 0)]) }
	line, phrase := splitError(err)
	if isIndentation(phrase) {
		line = max(line, strayLine(text))
	}
	line += firstLine - 1

	if at := bytes.IndexFunc(text, isControl); at >= 0 {
		return &syntaxProblem{lineOf(at), "the file is not text: it has control characters",
			"save it as UTF-8, or as UTF-16 with a byte-order mark; unpack it if it is compressed", true}
	}
	if strings.Contains(message, "max depth") {
		return tooDeep(line)
	}
	if at := conflictMark().FindIndex(text); at != nil {
		return &syntaxProblem{lineOf(at[0]), "an unresolved merge conflict", "keep one side and remove the markers", true}
	}
	// A template after the error's line may be the text of a ConfigMap.
	if at := templateStart().FindIndex(text); at != nil && (phrase == "" || lineOf(at[0]) <= line+1 || isHelm(text)) {
		return &syntaxProblem{lineOf(at[0]), helmProblem, helmFix, true}
	}
	if at := tabIndent().FindIndex(text); at != nil && phrase != "" {
		return &syntaxProblem{line: lineOf(at[0]), problem: "invalid YAML: the line is indented with a tab", fix: "indent with spaces"}
	}
	if at := nonBreaking().FindIndex(text); at != nil {
		return &syntaxProblem{line: lineOf(at[0]), problem: nonBreakingProblem, fix: nonBreakingFix}
	}
	if at := codeFence().FindIndex(text); at != nil {
		return &syntaxProblem{line: lineOf(at[0]), problem: "``` is a Markdown code fence", fix: "remove the fences around the manifest"}
	}
	if parts := unknownAnchor().FindStringSubmatch(message); parts != nil {
		return &syntaxProblem{line: lineOf(bytes.Index(text, []byte("*"+parts[1]))),
			problem: "invalid YAML: an alias has no anchor before it in this document",
			fix:     "define the anchor after the last ---, or quote a value that starts with *"}
	}
	p := &syntaxProblem{line: line}
	p.problem, p.fix = describeYAMLError(text, phrase, err)
	return p
}

// splitError returns a parser's line and fixed phrase, or 1 and "".
func splitError(err error) (line int, phrase string) {
	parts := errorLine().FindStringSubmatch(err.Error())
	if parts == nil {
		return 1, ""
	}
	line, _ = strconv.Atoi(parts[1]) // the first line goes unnamed
	return max(line, 1), parts[2]
}

func isIndentation(phrase string) bool {
	return phrase == "did not find expected key" || phrase == "did not find expected '-' indicator"
}

// strayLine finds the line that does not fit its block. Version 3 of the parser
// names the block's start; version 2 names the line, counting from 0.
func strayLine(text []byte) int {
	err := yamlv2.Unmarshal(text, new(undecoded))
	if err == nil {
		return 0
	}
	line, _ := splitError(err)
	return line + 1
}

// undecoded makes the parser stop before it expands any alias.
type undecoded struct{}

func (*undecoded) UnmarshalYAML(func(any) error) error { return nil }

const (
	nonBreakingProblem = "the line has non-breaking spaces, as text copied from a web page can"
	nonBreakingFix     = "replace them with plain spaces"
)

func isControl(r rune) bool {
	return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' && r != '\u0085'
}

func isHelm(text []byte) bool {
	return bytes.Contains(text, []byte(".Values.")) || bytes.Contains(text, []byte(".Release."))
}

func describeYAMLError(text []byte, phrase string, err error) (problem, fix string) {
	switch message := err.Error(); {
	case errors.Is(err, errTrailing) && bytes.Contains(text, []byte("\r---")):
		return bareReturnProblem, bareReturnFix
	case errors.Is(err, errTrailing):
		return "the document ends here, and kubectl would ignore the text after it",
			"put --- before the next object, or indent all top-level keys alike"
	case text[0] == '%':
		return "kubectl does not take a YAML directive that follows no object", "remove the line"
	case strings.Contains(message, "excessive aliasing"):
		return "YAML aliases expand to far more than kubectl allows", "look for an alias that is nested many times"
	case strings.Contains(message, "unsupported value"):
		return "a value is .inf or .nan, which JSON cannot hold", "write a number, or put it in quotes"
	case strings.Contains(message, "map merge requires"):
		return "invalid YAML: << needs a map, or a list of maps", "point it to an anchor on a map"
	case strings.Contains(message, "map key"):
		return "invalid YAML: a key is null, a list or a map", "put the key in quotes"
	case phrase == "":
		return "invalid YAML", "check the document's tags, and quote values that have special characters"
	case strings.Contains(phrase, "mapping values"):
		return "invalid YAML: " + phrase, "check the indentation, and quote a value that has a colon and a space"
	case isIndentation(phrase):
		return "invalid YAML: " + phrase, "line it up with the keys or entries that it belongs with"
	case strings.Contains(phrase, "expected ':'"):
		return "invalid YAML: " + phrase, "write a colon and a space after each key"
	}
	return "invalid YAML: " + phrase, "check quotes and brackets, and quote values that have special characters"
}
