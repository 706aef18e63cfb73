package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"

	"podfit/internal/diag"
)

// editor gathers the splices of one text, and makes the same changes to its parsed documents.
type editor struct {
	source string
	// starts has the offset of each line, and then the text's length.
	starts  []int
	newline string
	splices []splice
	// shared has the nodes that an alias refers to.
	shared map[*yaml.Node]bool
	// current is the change being made.
	current Change
}

type splice struct {
	from, to int
	text     string
}

func newEditor(text string, docs []*yaml.Node) *editor {
	e := &editor{source: text, starts: []int{0}, newline: "\n", shared: map[*yaml.Node]bool{}}
	for line := range strings.Lines(text) {
		e.starts = append(e.starts, e.starts[len(e.starts)-1]+len(line))
	}
	if strings.Contains(text, "\r\n") {
		e.newline = "\r\n"
	}
	for nodes := slices.Clone(docs); len(nodes) > 0; nodes = nodes[1:] {
		e.shared[nodes[0].Alias] = true
		nodes = append(nodes, nodes[0].Content...)
	}
	return e
}

func (e *editor) text() []byte {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return a.from - b.from })
	var out []byte
	done := 0
	for _, s := range e.splices {
		out = append(append(out, e.source[done:max(s.from, done)]...), s.text...)
		done = max(s.to, done)
	}
	return append(out, e.source[done:]...)
}

// line returns a line, counted from 1, with its end. It is empty past the text.
func (e *editor) line(number int) string {
	if number >= len(e.starts) {
		return ""
	}
	return e.source[e.starts[number-1]:e.starts[number]]
}

// offset returns where a node's own text begins, past any anchor. The parser counts columns in characters.
func (e *editor) offset(n *yaml.Node) int {
	at := e.starts[min(n.Line, len(e.starts))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(e.source[at:])
		at += size
	}
	if rest, anchored := strings.CutPrefix(e.source[at:], "&"+n.Anchor); anchored && n.Anchor != "" {
		at = len(e.source) - len(strings.TrimLeft(rest, " "))
	}
	return at
}

func (e *editor) fail(n *yaml.Node, problem string) error {
	return &diag.Error{Pos: diag.Pos{File: e.current.Pos.File, Line: n.Line}, Object: e.current.Object.String(), Problem: problem, Fix: byHand}
}

func (e *editor) change(objects map[diag.Ref][]*yaml.Node, c Change) error {
	e.current = c
	alike := objects[diag.Ref{Kind: c.Object.Kind, Name: c.Object.Name}]
	if len(alike) == 0 {
		return e.fail(&yaml.Node{Line: c.Pos.Line}, "the file does not spell out its kind and name")
	}
	distance := func(n *yaml.Node) int { return max(n.Line-c.Pos.Line, c.Pos.Line-n.Line) }
	root := slices.MinFunc(alike, func(a, b *yaml.Node) int { return distance(a) - distance(b) })
	if fields, differs := c.InVersion[textOf(root, "apiVersion")]; differs {
		return e.set(root, Field{Fields: fields}, false)
	}
	return e.set(root, Field{Fields: c.Fields}, false)
}

// set makes a node say what a field does. inJSON is set beneath a quoted key in flow style.
func (e *editor) set(n *yaml.Node, f Field, inJSON bool) error {
	switch {
	case n.Kind == yaml.AliasNode || e.shared[n]:
		return e.fail(n, fmt.Sprintf("the YAML anchor &%s shares this value with another place", cmp.Or(n.Anchor, n.Value)))
	case n.Kind == yaml.ScalarNode:
		return e.replace(n, f, inJSON)
	}
	inJSON = inJSON || n.Style == yaml.FlowStyle && len(n.Content) > 0 && n.Content[0].Style == yaml.DoubleQuotedStyle
	var missing []Field
	for _, own := range f.Fields {
		child := childOf(n, own)
		switch merged := valueOf(n, "<<"); {
		case child != nil && own.IfAbsent:
		case child != nil:
			if err := e.set(child, own, inJSON); err != nil {
				return err
			}
		case n.Kind != yaml.MappingNode:
			return e.fail(n, fmt.Sprintf("this list does not spell out the item %s", cmp.Or(own.Key, strconv.Itoa(own.Index))))
		case merged != nil && own.Value == "" && (merged.Alias == nil || valueOf(merged.Alias, own.Key) != nil || valueOf(merged.Alias, "<<") != nil):
			return e.fail(merged, own.Key+" is merged in from a YAML anchor")
		default:
			missing = append(missing, own)
		}
	}
	return e.add(n, missing, inJSON)
}

func childOf(n *yaml.Node, f Field) *yaml.Node {
	if n.Kind == yaml.MappingNode {
		return valueOf(n, f.Key)
	}
	for i, item := range n.Content {
		if f.Key == "" && i == f.Index || f.Key != "" && textOf(cmp.Or(item.Alias, item), "name") == f.Key {
			return item
		}
	}
	return nil
}

// replace writes over a scalar, in the quotes that it had. A null may give way to a mapping.
func (e *editor) replace(n *yaml.Node, f Field, inJSON bool) error {
	quote := map[yaml.Style]string{yaml.DoubleQuotedStyle: `"`, yaml.SingleQuotedStyle: "'"}[n.Style]
	from, old, text := e.offset(n), quote+n.Value+quote, flow(f, inJSON)
	if !strings.HasPrefix(e.source[from:], old) {
		return e.fail(n, "this value is written with a tag, an escape or on several lines")
	}
	if quote != "" && f.Value != "" && !f.Number {
		text = quote + f.Value + quote
	} else if old == "" {
		text = " " + text
	}
	e.splices = append(e.splices, splice{from, from + len(old), text})
	docs, err := parse([]byte(text))
	if err == nil {
		*n = *docs[0]
	}
	return err
}

// add puts new keys at the start of a flow mapping, or at the end of a block.
func (e *editor) add(n *yaml.Node, fields []Field, inJSON bool) error {
	if len(fields) == 0 {
		return nil
	}
	whole := flow(Field{Fields: fields}, inJSON)
	if n.Style&yaml.FlowStyle != 0 {
		if !strings.HasPrefix(e.source[e.offset(n):], "{") {
			return e.fail(n, "this mapping is written with a tag, or without braces")
		}
		at, text := e.offset(n)+len("{"), whole[1:len(whole)-1]
		if len(n.Content) > 0 {
			text += ","
			if first := n.Content[0]; first.Line > n.Line {
				text = e.newline + strings.Repeat(" ", first.Column-1) + text
			} else {
				text += " "
			}
		}
		e.splices = append(e.splices, splice{at, at, text})
	} else {
		last := n.Content[len(n.Content)-2]
		at, text := e.starts[e.lastLine(last)], e.block(fields, strings.Repeat(" ", last.Column-1))
		if !strings.HasSuffix(e.source[:at], "\n") {
			text = e.newline + strings.TrimSuffix(text, e.newline)
		}
		e.splices = append(e.splices, splice{at, at, text})
	}
	docs, err := parse([]byte(whole))
	if err == nil {
		n.Content = append(n.Content, docs[0].Content...)
	}
	return err
}

// lastLine returns where the value of a block mapping's key ends: at the last line that is indented further, or is an item of its list.
func (e *editor) lastLine(key *yaml.Node) int {
	last := min(key.Line, len(e.starts)-1)
	for number := last + 1; e.line(number) != ""; number++ {
		line := e.line(number)
		text := strings.TrimLeft(line, " ")
		switch indent := len(line) - len(text); {
		case strings.TrimSpace(text) == "" || text[0] == '#' && indent < key.Column:
		case indent >= key.Column || indent == key.Column-1 && strings.ContainsAny(text[:1], "-]}") && !strings.HasPrefix(text, "---"):
			last = number
		default:
			return last
		}
	}
	return last
}

func (e *editor) block(fields []Field, indent string) (text string) {
	for _, f := range fields {
		if f.Value != "" || f.Whole != "" {
			text += indent + f.Key + ": " + flow(f, false) + e.newline
		} else {
			text += indent + f.Key + ":" + e.newline + e.block(f.Fields, indent+"  ")
		}
	}
	return text
}

// flow writes a field's value on one line.
func flow(f Field, inJSON bool) string {
	quoted := func(text string) string {
		if _, err := strconv.ParseFloat(text, 64); inJSON || err == nil {
			return strconv.Quote(text)
		}
		return text
	}
	switch {
	case f.Whole != "":
		return f.Whole
	case f.Number:
		return f.Value
	case f.Value != "":
		return quoted(f.Value)
	}
	var pairs []string
	for _, own := range f.Fields {
		pairs = append(pairs, quoted(own.Key)+": "+flow(own, inJSON))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
