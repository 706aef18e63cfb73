package manifest

import (
	"bytes"
)

// flowValue converts a collection in brackets or braces, as people write the points of a Usage.
func (c *blockConverter) flowValue() bool {
	if !c.flow() || !c.atLineEnd() {
		return false
	}
	c.nextLine()
	return true
}

// flow converts one collection or scalar in flow style.
func (c *blockConverter) flow() bool {
	if c.line[0] == '[' || c.line[0] == '{' {
		c.depth++
		ok := c.depth <= maxBlockDepth && c.flowCollection()
		c.depth--
		return ok
	}
	text, kind := c.flowScalar()
	if kind == plainString {
		c.appendString(text)
	} else {
		c.out = append(c.out, text...)
	}
	return kind != plainOther
}

func (c *blockConverter) flowCollection() bool {
	isMap, closer, outer := c.line[0] == '{', byte(']'), len(c.keys)
	if isMap {
		closer = '}'
	}
	c.out = append(c.out, c.line[0])
	for more := c.pass(1); more && c.line[0] != closer; {
		if isMap && !c.flowKey(outer) || !c.flow() || !c.pass(0) || c.line[0] != ',' && c.line[0] != closer {
			return false
		}
		if c.out = append(c.out, ','); c.line[0] == ',' {
			more = c.pass(1)
		}
	}
	if c.column < 0 {
		return false
	}
	c.out, c.keys = append(bytes.TrimSuffix(c.out, []byte{','}), closer), c.keys[:outer]
	c.advance(1)
	return true
}

// pass moves n bytes along and on to the next token, and reports whether there is one.
func (c *blockConverter) pass(n int) bool {
	if c.advance(n); len(c.line) == 0 {
		c.nextLine()
	}
	return c.column >= 0
}

func (c *blockConverter) flowKey(outer int) bool {
	key, kind := c.flowScalar()
	return kind == plainString && len(key) <= maxKeyLength && bytes.HasPrefix(c.line, []byte(": ")) && c.appendKey(key, outer) && c.pass(1)
}

// flowScalar takes one word, or quoted text with no escapes. Anything else is plainOther.
func (c *blockConverter) flowScalar() (text []byte, kind plainKind) {
	line, end := c.line, 0
	if isQuote(line[0]) {
		end = 1 + bytes.IndexByte(line[1:], line[0])
		if end == 0 || bytes.IndexByte(line[:end], '\\') >= 0 {
			return nil, plainOther
		}
		c.line, c.column = line[end+1:], c.column+end+1
		return line[1:end], plainString
	}
	for end < len(line) && inWord(line[end]) {
		end++
	}
	if end == 0 || !canStartPlain(line[:end]) {
		return nil, plainOther
	}
	c.line, c.column = line[end:], c.column+end
	return line[:end], resolve(line[:end])
}

func inWord(b byte) bool {
	return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || 'A' <= b && b <= 'Z' || b == '.' || b == '-' || b == '_' || b == '/'
}
