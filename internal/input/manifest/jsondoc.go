package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"podfit/internal/diag"
)

// streamJSONAbove is the size past which a JSON document is read item by item.
// Up to there it can still turn out to be flow-style YAML.
const streamJSONAbove = 1 << 20

var likeKubectl = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// jsonStart tells what was meant as JSON from flow-style YAML.
var jsonStart = lazyRegexp(`^\{\s*["/]`)

// document reads the next document, and consumes at least one byte.
func (l *loader) document(w *window) {
	first := l.skipToContent(w)
	switch {
	case first < 0:
	case w.bytes()[first] == '{':
		w.skip(first)
		l.bracedDocument(w)
	default:
		l.yamlDocument(w, nil)
	}
}

// bracedDocument reads JSON or, as kubectl does when that fails, YAML.
func (l *loader) bracedDocument(w *window) {
	if value := l.valueInWindow(w); value != nil {
		l.object(piece{json: value, text: value, line: w.line, members: l.scanner.members}, nil)
		w.skip(len(value))
		return
	}
	f := &feed{w: w, limit: int64(l.streamJSONAbove)}
	l.json.Reset(f, likeKubectl)
	value, err := l.json.ReadValue()
	switch {
	case err == nil:
		l.object(piece{json: raw(value), text: value, line: w.line}, nil)
		f.consume(l.json.InputOffset())
		l.lastSize = len(value)
	case errors.Is(err, errTooLong):
		l.streamJSON(w)
	case jsonStart().Match(w.bytes()):
		l.yamlDocument(w, jsonProblem(f, err))
	default:
		l.yamlDocument(w, nil)
	}
}

// valueInWindow returns the JSON object that starts the window, if the scanner takes it.
func (l *loader) valueInWindow(w *window) raw {
	w.has(2 * l.lastSize) // neighbours are mostly of one size
	return l.scan(w.bytes()[:min(len(w.bytes()), l.streamJSONAbove)])
}

// scan returns the object that starts text, or nil.
func (l *loader) scan(text []byte) raw {
	l.scanner.text, l.scanner.members = text[:min(len(text), maxObjectBytes)], l.scanner.members[:0]
	end := l.scanner.object(0, 0)
	if end < 0 {
		return nil
	}
	l.lastSize = end
	return text[:end]
}

// streamJSON reads an object of any size, holding one of its items at a time.
func (l *loader) streamJSON(w *window) {
	f := &feed{w: w, limit: maxObjectBytes}
	l.json.Reset(f, likeKubectl)
	items := &list{line: w.line}
	defer l.b.BeginList()()
	rest, err := l.streamMembers(f, items)
	switch {
	case l.done():
	case errors.Is(err, errTooLong):
		l.tooLarge(w.line)
	case err != nil:
		l.failSyntax(w, jsonProblem(f, err))
		l.file.abandoned = true
	case items.open:
		l.closeList(items, rest)
	default:
		l.object(piece{json: rest, line: items.line}, nil)
	}
}

// streamMembers loads the items, and returns the object without them.
func (l *loader) streamMembers(f *feed, items *list) (raw, error) {
	dec := &l.json
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	rest := []byte{'{'}
	for dec.PeekKind() != '}' && !l.done() {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		if name == "items" && (items.open || raw(append(rest, '}')).get("items") != nil) {
			l.abandon(items.line, itemsTwiceProblem, itemsTwiceFix)
			return nil, nil
		}
		if name == "items" && dec.PeekKind() == '[' {
			items.begin(append(rest, '}'))
			if err := l.streamItems(f, items); err != nil {
				return nil, err
			}
			continue
		}
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		if rest = append(appendName(rest, []byte(name)), value...); len(rest) > maxObjectBytes {
			return nil, errTooLong
		}
	}
	_, err := dec.ReadToken()
	f.consume(dec.InputOffset())
	return append(rest, '}'), err
}

func (l *loader) streamItems(f *feed, items *list) error {
	dec := &l.json
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	if err := l.scanItems(f, items); err != nil {
		return err
	}
	for dec.PeekKind() != ']' && !l.done() {
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		f.consume(dec.InputOffset() - int64(len(value)))
		l.object(piece{json: raw(value), text: value, line: f.w.line}, items)
	}
	_, err := dec.ReadToken()
	return err
}

// scanItems reads the leading items that the scanner takes, which are mostly all. It then
// starts the tokeniser anew, on a stand-in for the text so far followed by the rest.
func (l *loader) scanItems(f *feed, items *list) error {
	f.consume(l.json.InputOffset())
	first, size := f.consumed, batchBytes
	l.readAhead(items, func(b *batch) bool {
		f.w.has(size)
		rest := b.keep(f.w.bytes()[:min(len(f.w.bytes()), size)])
		for start := bytes.IndexByte(rest, '{'); start >= 0; start = bytes.IndexByte(rest, '{') {
			gap := string(bytes.Trim(rest[:start], " \t\r\n"))
			if f.consumed == first && gap != "" || f.consumed > first && gap != "," {
				return false
			}
			value := l.scan(rest[start:])
			if value == nil {
				break
			}
			f.consume(f.consumed + int64(start))
			b.members = append(b.members, l.scanner.members...)
			b.pieces = append(b.pieces, piece{json: value, text: value, line: f.w.line, members: b.members[len(b.members)-len(l.scanner.members):]})
			f.consume(f.consumed + int64(len(value)))
			rest = rest[start+len(value):]
		}
		if len(b.pieces) == 0 { // the item may only be cut off
			size *= 2
		}
		return size <= 2*streamJSONAbove
	})
	standIn := `{"items":[`
	if f.consumed > first {
		standIn += "{}"
	}
	f.restart(standIn)
	l.json.Reset(io.MultiReader(strings.NewReader(standIn), f), likeKubectl)
	for l.json.InputOffset() < int64(len(standIn)) {
		if _, err := l.json.ReadToken(); err != nil {
			return err
		}
	}
	return nil
}

// syntaxProblem is text that is neither JSON nor YAML, or that passes a limit.
type syntaxProblem struct {
	line         int
	problem, fix string
	// fatal is set when the rest of the file is no better.
	fatal bool
}

func (l *loader) failSyntax(w *window, p *syntaxProblem) {
	// Text that a failed read has cut short is not the writer's fault.
	if !w.failed() {
		l.report(&diag.Error{Pos: diag.Pos{File: l.file.name, Line: p.line}, Problem: p.problem, Fix: p.fix})
	}
	l.file.abandoned = l.file.abandoned || p.fatal
}

func jsonProblem(f *feed, err error) *syntaxProblem {
	var syntax *jsontext.SyntacticError
	if !errors.As(err, &syntax) {
		return &syntaxProblem{line: f.w.line, problem: "invalid JSON"}
	}
	before := f.w.bytes()[:min(max(int(syntax.ByteOffset-f.consumed), 0), len(f.w.bytes()))]
	p := &syntaxProblem{line: f.w.line + countLines(before)}
	switch cause := syntax.Err.Error(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		p.problem, p.fix = "the JSON ends before its brackets close", "check that the file was written whole"
	case strings.Contains(cause, "depth"):
		return tooDeep(p.line)
	case strings.HasPrefix(cause, "invalid character '/'"):
		p.problem, p.fix = "invalid JSON: it cannot have comments", "remove the comment"
	case strings.HasPrefix(cause, "invalid character"):
		p.problem = fmt.Sprintf("invalid JSON at byte %d of the document: %s", f.skipped+syntax.ByteOffset+1, cause)
	default:
		// The library's message would quote part of a value.
		p.problem, p.fix = "invalid JSON: a bad escape in a string", `write a backslash as \\`
	}
	return p
}

func tooDeep(line int) *syntaxProblem {
	return &syntaxProblem{line: line, problem: fmt.Sprintf("nested more than %d levels deep, which is podfit's limit", maxDepth), fatal: true}
}

func (l *loader) tooLarge(line int) {
	l.abandon(line, fmt.Sprintf("the object is larger than %d MiB, which is podfit's limit", maxObjectBytes>>20),
		"a larger List must be JSON, or block YAML without anchors, as kubectl get -o json or -o yaml prints it")
}
