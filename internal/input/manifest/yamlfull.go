package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

const (
	bareReturnProblem = "lines end in a bare carriage return, so kubectl sees no document separators"
	bareReturnFix     = "save the file with LF or CRLF line ends"
)

// convertInFull fills in p.json with kubectl's own converter, which decides
// what YAML means: that `on` is true, and which of two keys wins.
func (l *loader) convertInFull(p *piece) *syntaxProblem {
	text := p.text
	if !bytes.HasSuffix(text, []byte{'\n'}) {
		text = append(text[:len(text):len(text)], '\n') // as kubectl does
	}
	if mayHaveAnchor(text) || mayEndEarly(text) {
		if problem := l.inspect(text, p.line); problem != nil {
			return problem
		}
	}
	var err error
	if p.json, err = yaml.YAMLToJSONStrict(text); err == nil {
		return nil
	}
	// Strictness also objects to a key that overrides a merged one, which is no duplicate.
	root, parseErr := parseYAML(text)
	if p.json, err = yaml.YAMLToJSON(text); err != nil {
		if parseErr != nil {
			err = parseErr // its line is the better one
		}
		return yamlProblem(text, p.line, err)
	}
	if parseErr == nil {
		p.duplicates = duplicateKeys(root, p.line, false, nil)
	}
	return nil
}

var errTrailing = errors.New("text after the end of the document")

// parseYAML returns the document as nodes, which know their lines.
func parseYAML(text []byte) (*yamlv3.Node, error) {
	dec := yamlv3.NewDecoder(bytes.NewReader(withoutDirectives(text)))
	var root, next yamlv3.Node
	if err := dec.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := dec.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("line %d: %w", lastLine(&root), errTrailing)
	}
	return &root, nil
}

var lastDirectives = lazyRegexp(`\n%(YAML|TAG) .*(\n(%(YAML|TAG) .*|[ \t]*(#.*|\r)?))*$`)

// withoutDirectives cuts off the directives of the next document, which stand before its separator. kubectl ignores them.
func withoutDirectives(text []byte) []byte {
	if !bytes.Contains(text, []byte("\n%")) {
		return text
	}
	if at := lastDirectives().FindIndex(text); at != nil {
		return text[:at[0]+1]
	}
	return text
}

func lastLine(n *yamlv3.Node) int {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n.Line
}

// mayEndEarly reports whether the converter could stop short of the text's end,
// which it does without a word.
func mayEndEarly(text []byte) bool {
	return text[0] <= ' ' || text[0] == '{' || bytes.Contains(text, []byte("\n...")) || bytes.Contains(text, []byte("\r---"))
}

// mayHaveAnchor looks for an ampersand that starts a word, which `a && b` does not.
func mayHaveAnchor(text []byte) bool {
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], '&')
		if i += next; next < 0 || i+1 == len(text) {
			return false
		}
		if isWordByte(text[i+1]) && (i == 0 || !isWordByte(text[i-1])) {
			return true
		}
	}
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

func definesAnchor(text []byte) bool {
	if !mayHaveAnchor(text) {
		return false
	}
	root, err := parseYAML(text)
	return err == nil && hasAnchor(root)
}

func hasAnchor(n *yamlv3.Node) bool {
	return n.Anchor != "" || slices.ContainsFunc(n.Content, hasAnchor)
}

// inspect refuses what the converter would expand without bound or drop unseen.
func (l *loader) inspect(text []byte, line int) *syntaxProblem {
	root, err := parseYAML(text)
	if err != nil {
		return yamlProblem(text, line, err)
	}
	return l.countAliases(root, line)
}

// countAliases charges what a document's aliases stand for to the input's limit.
func (l *loader) countAliases(root *yamlv3.Node, line int) *syntaxProblem {
	e := expansion{sizes: map[*yamlv3.Node]int{}, left: maxAliasBytes - l.aliasBytes}
	if e.size(root); e.over != nil {
		return &syntaxProblem{
			line:    line + e.over.Line - 1,
			problem: fmt.Sprintf("YAML aliases expand to more than %d MiB, which is podfit's limit", maxAliasBytes>>20),
			fix:     "look for an alias that is nested many times, or inside its own anchor",
		}
	}
	l.aliasBytes = maxAliasBytes - e.left
	return nil
}

// expansion measures what aliases stand for, without expanding them.
type expansion struct {
	// sizes has the anchored nodes that have been measured.
	sizes map[*yamlv3.Node]int
	left  int
	// over is the alias that passed the limit.
	over *yamlv3.Node
}

func (e *expansion) size(n *yamlv3.Node) int {
	const perNode = 16
	if e.over != nil {
		return 0
	}
	if n.Kind == yamlv3.AliasNode {
		size, measured := e.sizes[n.Alias]
		if e.left -= size; !measured || e.left < 0 {
			e.over = n
		}
		return size
	}
	size := perNode + len(n.Value)
	for _, child := range n.Content {
		size += e.size(child)
	}
	if n.Anchor != "" {
		e.sizes[n] = size
	}
	return size
}

// duplicate is a key that its map already has.
type duplicate struct {
	key  string
	line int
	// outermost is set for a key of the document itself.
	outermost bool
}

func duplicateKeys(n *yamlv3.Node, firstLine int, outermost bool, found []duplicate) []duplicate {
	if n.Kind == yamlv3.MappingNode {
		seen := map[string]bool{}
		for i := 0; i < len(n.Content); i += 2 {
			key := n.Content[i]
			if seen[key.Value] && key.Value != "<<" {
				found = append(found, duplicate{key.Value, firstLine + key.Line - 1, outermost})
			}
			seen[key.Value] = true
		}
	}
	for _, child := range n.Content {
		found = duplicateKeys(child, firstLine, n.Kind == yamlv3.DocumentNode, found)
	}
	return found
}
