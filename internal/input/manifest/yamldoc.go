package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
)

// streamYAMLAbove is the size past which a YAML List is read item by item.
const streamYAMLAbove = 64 << 10

var (
	separator = []byte("---")
	// bom can start any document, where files were joined with cat.
	bom = []byte("\uFEFF")
)

// skipToContent consumes blank lines, comments and document separators. It
// returns the offset of the first other character, or -1 if there is none.
func (l *loader) skipToContent(w *window) int {
	for i := 0; i <= maxObjectBytes; {
		if !w.has(i) {
			w.skip(i)
			return -1
		}
		switch c := w.bytes()[i]; {
		case c == ' ' || c == '\t' || c == '\r':
			i++
			continue
		case c == '\n' || c == '#':
			line := w.lineAt(i)
			if hasBareReturn(line) {
				return i // the parser knows these line ends
			}
			if i == 0 && l.file.piped {
				l.file.template = cmp.Or(l.file.template, helmSource(line))
			}
			w.skip(i + len(line))
		case i == 0 && c == bom[0] && w.has(2) && bytes.HasPrefix(w.bytes(), bom):
			w.skip(len(bom))
		case i == 0 && c == '-' && bytes.HasPrefix(w.lineAt(0), separator):
			l.skipSeparator(w)
		case i == 0 && c == '.' && string(bytes.TrimSpace(w.lineAt(0))) == "...":
			w.skip(len(w.lineAt(0)))
		default:
			return i
		}
		if i = 0; l.done() {
			return -1
		}
	}
	l.tooLarge(w.line)
	return -1
}

func hasBareReturn(line []byte) bool {
	return bytes.IndexByte(bytes.TrimRight(line, "\r\n"), '\r') >= 0
}

func (l *loader) skipSeparator(w *window) {
	l.file.template = ""
	line := w.lineAt(0)
	switch {
	case hasBareReturn(line):
		l.abandon(w.line, bareReturnProblem, bareReturnFix)
	case !isBlank(line[len(separator):]):
		l.fail(w.line, "invalid document separator: only a comment may follow ---", "start the document on the next line")
	}
	w.skip(len(line))
}

// isBlank reports whether a line has only space and comment.
func isBlank(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\r\n")
	return len(line) == 0 || line[0] == '#'
}

func endsDocument(line []byte) bool { return len(line) == 0 || bytes.HasPrefix(line, separator) }

// yamlDocument reads up to the next separator. asJSON is what to report instead
// of a YAML error, for text that was meant to be JSON.
func (l *loader) yamlDocument(w *window, asJSON *syntaxProblem) {
	end, itemsAt, tried := 0, 0, false
	for end <= maxObjectBytes {
		line := w.lineAt(end)
		if endsDocument(line) {
			break
		}
		if bytes.HasPrefix(line, logsStart) {
			l.abandon(w.line+countLines(w.bytes()[:end]), logsProblem, logsFix)
			return
		}
		end += len(line)
		if rest, ok := bytes.CutPrefix(line, []byte("items:")); ok && isBlank(rest) && itemsAt == 0 {
			itemsAt = end
		}
		if itemsAt > 0 && end > l.streamYAMLAbove && !tried {
			if tried = true; l.streamYAML(w, itemsAt) {
				return
			}
		}
	}
	text := w.bytes()[:end]
	switch {
	case end <= maxObjectBytes:
		if p, ok := l.convert(w, text, w.line, asJSON); ok && !p.json.isNull() && !l.appended(&p) {
			l.object(p, nil)
		}
	case asJSON != nil:
		l.abandon(asJSON.line, asJSON.problem, asJSON.fix)
	default:
		l.tooLarge(w.line)
	}
	w.skip(end)
}

// parse turns YAML text, which starts on the given line, into a piece, or says why not.
func (l *loader) parse(text []byte, line int) (piece, *syntaxProblem) {
	p := piece{text: text, line: line, yaml: &yamlText{line: line}}
	var ok bool
	if p.json, ok = l.block.convert(text); ok {
		return p, nil
	}
	problem := l.convertInFull(&p)
	return p, problem
}

// convert is parse, and reports the problem.
func (l *loader) convert(w *window, text []byte, line int, asJSON *syntaxProblem) (piece, bool) {
	p, problem := l.parse(text, line)
	switch {
	case problem == nil:
		return p, true
	case asJSON != nil:
		asJSON.fatal = true
		problem = asJSON
	}
	l.failSyntax(w, problem)
	return p, false
}

// streamYAML reads a List whose items start at itemsAt, one item at a time. It
// reports false, having consumed nothing, if they cannot be read apart.
func (l *loader) streamYAML(w *window, itemsAt int) bool {
	first := itemsAt
	for line := w.lineAt(first); len(line) > 0 && isBlank(line) && first <= maxObjectBytes; line = w.lineAt(first) {
		first += len(line)
	}
	indent := indentOf(w.lineAt(first))
	if !startsItem(w.lineAt(first), indent) {
		return false
	}
	head := slices.Clone(w.bytes()[:first])
	start := piece{text: head, yaml: &yamlText{}}
	if definesAnchor(head) || l.convertInFull(&start) != nil || start.json.kind() != '{' {
		return false
	}
	items := &list{line: w.line}
	items.begin(start.json)
	defer l.b.BeginList()()
	w.skip(first)
	for more := true; more && !l.done(); {
		l.readAhead(items, func(b *batch) bool { return l.blockItems(w, indent, b) })
		more = !l.done() && startsItem(w.lineAt(0), indent) && l.yamlItem(w, indent, items)
	}
	if !l.done() {
		l.yamlListEnd(w, head, items)
	}
	return true
}

// blockItems fills a batch with items that need no more than the block converter, and reports whether that ran out of room.
func (l *loader) blockItems(w *window, indent int, b *batch) (full bool) {
	for len(b.text) < batchBytes && startsItem(w.lineAt(0), indent) {
		end := endOfLines(w, len(w.lineAt(0)), func(line []byte) bool { return continuesItem(line, indent) })
		if end > maxObjectBytes {
			return false
		}
		text := w.bytes()[:end]
		converted, ok := l.block.convert(text)
		if !ok || definesAnchor(text) {
			return false
		}
		p := piece{text: b.keep(text), line: w.line, yaml: &yamlText{line: w.line}}
		for i, item := range raw(b.keep(converted)).elements() {
			p.json, p.path = item.value, "["+strconv.Itoa(i)+"]"
			b.pieces = append(b.pieces, p)
		}
		w.skip(end)
	}
	return len(b.text) >= batchBytes
}

// yamlItem reads one item. It reports false, having consumed nothing, if the rest of the List must be read as one:
// the item defines an anchor that later ones may need, or only the parser can tell where it ends.
func (l *loader) yamlItem(w *window, indent int, items *list) bool {
	end := endOfLines(w, len(w.lineAt(0)), func(line []byte) bool { return continuesItem(line, indent) })
	if end > maxObjectBytes {
		l.tooLarge(w.line)
		return false
	}
	p, problem := l.parse(w.bytes()[:end], w.line)
	if problem != nil {
		// Brackets and quotes may go on in any column.
		end = endOfLines(w, end, func(line []byte) bool { return !startsItem(line, indent) && !mayEndDocument(line) })
		p, problem = l.parse(w.bytes()[:end], w.line)
	}
	if problem != nil && endOfLines(w, end, anyLine) > maxObjectBytes {
		problem.fatal = true
		l.failSyntax(w, problem)
	}
	if problem != nil || definesAnchor(p.text) {
		return false
	}
	for i, item := range p.json.elements() {
		p.json, p.path = item.value, "["+strconv.Itoa(i)+"]"
		l.object(p, items)
	}
	w.skip(end)
	return true
}

// endOfLines returns where the lines from an offset on stop being wanted, or the document ends, or an object must.
func endOfLines(w *window, end int, wanted func(line []byte) bool) int {
	for line := w.lineAt(end); end <= maxObjectBytes && !endsDocument(line) && wanted(line); line = w.lineAt(end) {
		end += len(line)
	}
	return end
}

// mayEndDocument reports an end marker or a directive, after which the parser reads no further.
func mayEndDocument(line []byte) bool { return line[0] == '%' || bytes.HasPrefix(line, []byte("...")) }

func anyLine([]byte) bool { return true }

// yamlListEnd reads what follows the streamed items, joined to what preceded them.
func (l *loader) yamlListEnd(w *window, head []byte, items *list) {
	end := endOfLines(w, 0, func(line []byte) bool { return !bytes.HasPrefix(line, logsStart) })
	rest := w.bytes()[:end]
	if end > maxObjectBytes {
		l.failLongEnd(w, rest)
		return
	}
	if p, ok := l.convert(w, append(head, rest...), w.line-countLines(head), nil); ok && !l.appended(&p) {
		l.listItems(p, items)
		l.closeList(items, p.json)
	}
	w.skip(end)
}

// failLongEnd explains more text after a List's items than an object may have.
func (l *loader) failLongEnd(w *window, rest []byte) {
	at := bytes.Index(rest, []byte("\nitems:"))
	if at < 0 {
		l.tooLarge(w.line)
		return
	}
	if start := bytes.LastIndex(rest[:at], []byte("\napiVersion:")); start >= 0 {
		at = start
	}
	l.abandon(w.line+countLines(rest[:at+1]), appendedProblem, appendedFix)
}

func indentOf(line []byte) int {
	i := 0
	for i < len(line) && line[i] == ' ' {
		i++
	}
	return i
}

// startsItem reports whether a line has a sequence's dash in the given column.
func startsItem(line []byte, column int) bool {
	return indentOf(line) == column && isDash(line[column:])
}

func isDash(text []byte) bool {
	return len(text) > 0 && text[0] == '-' && (len(text) == 1 || text[1] <= ' ')
}

// continuesItem also takes the closing bracket of an item in flow style.
func continuesItem(line []byte, indent int) bool {
	i := indentOf(line)
	return i > indent || len(line) > 0 && (isBlank(line) || line[i] == '}' || line[i] == ']')
}
