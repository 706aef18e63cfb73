package manifest

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// blockConverter turns the block YAML that kubectl prints, and simple values in flow style, into
// JSON, many times faster than the library, which would take minutes over a large dump. It
// declines anything else, so it decides nothing: a fuzz test holds every answer
// it does give equal to the library's.
type blockConverter struct {
	// rest is the text after the current line.
	rest []byte
	// line is what remains of the current line, from column on. At the end column is -1.
	line   []byte
	column int

	out    []byte
	scalar []byte
	// keys are those of the maps that are open.
	keys  [][]byte
	depth int
}

// Past these, the library takes over.
const (
	maxBlockDepth = 64
	maxBlockKeys  = 256
	maxKeyLength  = 512
)

// convert returns JSON that is valid until the next call.
func (c *blockConverter) convert(text []byte) (raw, bool) {
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	if !bytes.HasSuffix(text, []byte{'\n'}) || !isOrdinaryText(text) {
		return nil, false
	}
	c.rest, c.out, c.keys, c.depth = text, c.out[:0], c.keys[:0], 0
	c.nextLine()
	ok := c.column >= 0 && c.collection() && c.column < 0
	return c.out, ok
}

// isOrdinaryText reports that text has no tabs, control characters or unusual line breaks.
func isOrdinaryText(text []byte) bool {
	for i := 0; i < len(text); i++ {
		if b := text[i]; b-' ' < 0x7f-' ' || b == '\n' {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if r < 0xa0 || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || r >= utf8.RuneError && r <= 0xffff {
			return false
		}
		i += size - 1
	}
	return true
}

// takeLine returns the next line, without its break.
func (c *blockConverter) takeLine() []byte {
	end := bytes.IndexByte(c.rest, '\n')
	line := c.rest[:end]
	c.rest = c.rest[end+1:]
	return line
}

// nextLine moves to the next line with content, and reports whether it passed any without.
func (c *blockConverter) nextLine() (gap bool) {
	for len(c.rest) > 0 {
		line := c.takeLine()
		c.column = indentOf(line)
		if c.line = line[c.column:]; len(c.line) > 0 && c.line[0] != '#' {
			return gap
		}
		gap = true
	}
	c.line, c.column = nil, -1
	return gap
}

// advance moves n bytes along the line, and past the spaces there.
func (c *blockConverter) advance(n int) {
	n += indentOf(c.line[n:])
	c.line, c.column = c.line[n:], c.column+n
}

func (c *blockConverter) atLineEnd() bool { return len(c.line) == 0 || c.line[0] == '#' }

func (c *blockConverter) collection() (ok bool) {
	if c.depth++; c.depth > maxBlockDepth {
		return false
	}
	if isDash(c.line) {
		ok = c.sequence()
	} else {
		ok = c.mapping()
	}
	c.depth--
	return ok
}

func (c *blockConverter) sequence() bool {
	column := c.column
	c.out = append(c.out, '[')
	for c.column == column && isDash(c.line) {
		if c.advance(1); !c.element(column) {
			return false
		}
		c.out = append(c.out, ',')
	}
	c.out[len(c.out)-1] = ']'
	return c.column <= column
}

func (c *blockConverter) element(column int) bool {
	switch {
	case c.atLineEnd():
		c.nextLine()
		return c.column > column && c.collection()
	case isDash(c.line) || keyEnd(c.line) > 0:
		return c.collection()
	}
	return c.value(column)
}

func (c *blockConverter) mapping() bool {
	column, outer := c.column, len(c.keys)
	c.out = append(c.out, '{')
	for c.column == column {
		if !c.key(outer) || !c.keyValue(column) {
			return false
		}
		c.out = append(c.out, ',')
	}
	c.out[len(c.out)-1] = '}'
	c.keys = c.keys[:outer]
	return c.column < column
}

func isQuote(b byte) bool { return b == '"' || b == '\'' }

// keyEnd returns the offset of the colon after a key that has no escapes, or 0.
func keyEnd(line []byte) int {
	if isQuote(line[0]) {
		end := 2 + bytes.IndexByte(line[1:], line[0])
		if after := line[end:]; end < 2 || bytes.IndexByte(line[:end], '\\') >= 0 || string(after[:min(2, len(after))]) != ": " && string(after) != ":" {
			return 0
		}
		return end
	}
	if !canStartPlain(line) {
		return 0
	}
	for i, b := range line {
		if b == ':' && (i+1 == len(line) || line[i+1] == ' ') {
			return i
		}
		if b == '#' && line[i-1] == ' ' {
			break
		}
	}
	return 0
}

func (c *blockConverter) key(outer int) bool {
	end := keyEnd(c.line)
	key := c.line[:end]
	switch {
	case end == 0 || end > maxKeyLength:
		return false
	case isQuote(key[0]):
		key = key[1 : end-1]
	case key[end-1] == ' ' || resolve(key) != plainString:
		return false
	}
	if !c.appendKey(key, outer) {
		return false
	}
	c.advance(end + 1)
	return true
}

// appendKey declines a key that its mapping, which starts at outer in keys, has already or has no room for.
func (c *blockConverter) appendKey(key []byte, outer int) bool {
	siblings := c.keys[outer:]
	if len(siblings) == maxBlockKeys || slices.ContainsFunc(siblings, func(k []byte) bool { return bytes.Equal(k, key) }) {
		return false
	}
	c.keys = append(c.keys, key)
	c.appendString(key)
	c.out = append(c.out, ':')
	return true
}

// keyValue converts what follows a key in the given column.
func (c *blockConverter) keyValue(column int) bool {
	if !c.atLineEnd() {
		return c.value(column)
	}
	if c.nextLine(); c.column > column || c.column == column && isDash(c.line) {
		return c.collection()
	}
	c.out = append(c.out, "null"...)
	return true
}
