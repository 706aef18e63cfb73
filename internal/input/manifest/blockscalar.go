package manifest

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// value converts a scalar, or a collection in flow style, whose parent is in the given column.
func (c *blockConverter) value(parent int) bool {
	switch c.line[0] {
	case '"', '\'':
		return c.quoted(parent)
	case '|':
		return c.literal(parent)
	case '{', '[':
		if string(c.line) != "{}" && !isAlsoJSON(c.line) {
			return c.flowValue()
		}
		c.out = append(c.out, c.line...)
		c.nextLine()
		return true
	}
	return canStartPlain(c.line) && c.plain(parent)
}

// isAlsoJSON reports whether a line in flow style is JSON with the same meaning.
func isAlsoJSON(line raw) bool {
	if !jsontext.Value(line).IsValid() || bytes.Contains(line, []byte(`\u`)) || bytes.Contains(line, []byte(`\/`)) {
		return false
	}
	for i := 0; i < len(line); {
		end := i + 1
		switch line[i] {
		case '"':
			end = line.stringEnd(i)
			if colon := end + indentOf(line[end:]); line[colon] == ':' && colon-i > maxKeyLength {
				return false
			}
		case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			if end = line.valueEnd(i); resolve(line[i:end]) != plainJSON {
				return false
			}
		}
		i = end
	}
	return true
}

func (c *blockConverter) appendString(text []byte) {
	c.out, _ = jsontext.AppendQuote(c.out, text) // the text is valid UTF-8
}

// canStartPlain also turns down dots and dashes that could mark a document's edge.
func canStartPlain(text []byte) bool {
	switch text[0] {
	case '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return false
	case '-':
		return !isDash(text) && !bytes.HasPrefix(text, separator)
	case '.':
		return !bytes.HasPrefix(text, []byte("..."))
	}
	return true
}

// plainEnd returns where the plain text on a line ends, or -1 if it is a key.
func plainEnd(line []byte) int {
	end := 0
	for i, b := range line {
		switch {
		case b == ' ':
			continue
		case b == '#' && end < i:
			return end
		case b == ':' && (i+1 == len(line) || line[i+1] == ' '):
			return -1
		}
		end = i + 1
	}
	return end
}

// plain converts unquoted text, which kubectl folds over several lines when it is long.
func (c *blockConverter) plain(parent int) bool {
	c.scalar = c.scalar[:0]
	for {
		end := plainEnd(c.line)
		if end < 0 {
			return false
		}
		c.scalar = append(c.scalar, c.line[:end]...)
		whole := end == len(c.line)
		gap := c.nextLine()
		if c.column <= parent {
			break
		}
		if gap || !whole {
			return false
		}
		c.scalar = append(c.scalar, ' ')
	}
	switch resolve(c.scalar) {
	case plainString:
		c.appendString(c.scalar)
	case plainJSON:
		c.out = append(c.out, c.scalar...)
	default:
		return false
	}
	return true
}

// plainKind is what unquoted text means.
type plainKind int

const (
	plainString plainKind = iota
	plainJSON             // true, false, null or a number, written as JSON writes it
	plainOther            // perhaps another of YAML's many ways to write those
)

func resolve(text []byte) plainKind {
	switch string(text) {
	case "true", "false", "null", "0":
		return plainJSON
	case "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF",
		"True", "TRUE", "False", "FALSE", "Null", "NULL", "~", "<<",
		".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return plainOther
	}
	if first := text[0]; (first < '0' || first > '9') && first != '+' && first != '-' && first != '.' {
		return plainString
	}
	switch {
	case len(text) < 19 && text[0] != '0' && allDigits(text), isShortDecimal(text):
		return plainJSON
	case mayBeNumber(text):
		return plainOther
	}
	return plainString
}

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b < '0' || b > '9' })
}

// isShortDecimal reports whether text is a number like 0.25, which the library would write back the same.
func isShortDecimal(text []byte) bool {
	whole, fraction, ok := bytes.Cut(text, []byte{'.'})
	return ok && len(text) <= 8 && len(whole) > 0 && len(fraction) > 0 && (len(whole) == 1 || whole[0] != '0') &&
		fraction[len(fraction)-1] != '0' && allDigits(whole) && allDigits(fraction)
}

// mayBeNumber tells 1e3 and 0x1f from 100m, addresses, hashes and uids.
func mayBeNumber(text []byte) bool {
	// Most quantities and durations are told by their last letter.
	if len(text) == 1 || text[len(text)-1] > 'f' {
		return false
	}
	if len(bytes.TrimLeft(text, "0123456789abcdefABCDEFxXoO_+-.")) > 0 ||
		bytes.Count(text, []byte{'.'}) > 1 || bytes.Count(text, []byte{'-'}) > 2 {
		return false
	}
	digits := strings.ReplaceAll(string(text), "_", "")
	_, asInt := strconv.ParseInt(digits, 0, 64)
	_, asFloat := strconv.ParseFloat(digits, 64)
	return !errors.Is(asInt, strconv.ErrSyntax) || !errors.Is(asFloat, strconv.ErrSyntax) || strings.HasPrefix(digits, "0b")
}

// quoted converts text in single or double quotes, on one line or folded.
func (c *blockConverter) quoted(parent int) bool {
	quote, line := c.line[0], c.line[1:]
	c.scalar = c.scalar[:0]
	for {
		after, end := c.quotedLine(line, quote)
		if end == closingQuote && (len(after) == 0 || after[0] == ' ' && isBlank(after)) {
			c.appendString(c.scalar)
			c.nextLine()
			return true
		}
		// A line break folds into a space, unless empty lines follow it.
		breaks := len(c.rest) - len(bytes.TrimLeft(c.rest, "\n"))
		c.scalar, c.rest = append(c.scalar, c.rest[:breaks]...), c.rest[breaks:]
		if end == lineBreak && breaks == 0 {
			c.scalar = append(c.scalar, ' ')
		}
		if end != lineBreak && end != escapedBreak || len(c.rest) == 0 {
			return false
		}
		line = c.takeLine()
		indent := indentOf(line)
		if indent <= parent || indent == len(line) {
			return false
		}
		line = line[indent:]
	}
}

// lineEnd is how a line of quoted text ends.
type lineEnd int

const (
	closingQuote lineEnd = iota
	lineBreak
	escapedBreak
	unsupported
)

var escapes = [256]byte{'n': '\n', 't': '\t', 'r': '\r', '"': '"', '\\': '\\', ' ': ' '}

// quotedLine adds one line to the scalar, and returns what follows the closing quote.
func (c *blockConverter) quotedLine(line []byte, quote byte) (after []byte, end lineEnd) {
	for i := 0; i < len(line); i++ {
		b, last := line[i], i+1 == len(line)
		switch {
		case b == quote && (quote == '"' || last || line[i+1] != quote):
			return line[i+1:], closingQuote
		case b == quote:
			i++
		case b == '\\' && quote == '"' && last:
			return nil, escapedBreak
		case b == '\\' && quote == '"':
			i++
			if b = escapes[line[i]]; b == 0 {
				return nil, unsupported
			}
		}
		c.scalar = append(c.scalar, b)
	}
	if bytes.HasSuffix(line, []byte{' '}) {
		return nil, unsupported
	}
	return nil, lineBreak
}

// literal converts a block of text under | or |-.
func (c *blockConverter) literal(parent int) bool {
	strip, indent := string(c.line) == "|-", indentOf(c.rest)
	if !strip && len(c.line) > 1 || indent <= parent || indent == len(c.rest) || c.rest[indent] == '\n' {
		return false
	}
	c.scalar = c.scalar[:0]
	for len(c.rest) > 0 {
		own := indentOf(c.rest)
		if own < indent && c.rest[own] != '\n' {
			break
		}
		c.scalar = append(append(c.scalar, c.takeLine()[min(own, indent):]...), '\n')
	}
	if c.scalar = bytes.TrimRight(c.scalar, "\n"); !strip {
		c.scalar = append(c.scalar, '\n')
	}
	c.appendString(c.scalar)
	c.nextLine()
	return true
}
