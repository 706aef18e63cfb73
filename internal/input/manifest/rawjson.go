package manifest

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"
)

// raw is one JSON value, already known to be valid, with no space around it.
// Taking it apart unchecked is several times cheaper than decoding it, which
// lets the loader pass over most of a dump. An absent value is empty.
type raw []byte

// member is a name and value in an object, or an element of an array.
type member struct {
	name  []byte
	value raw
	// start and end are its offsets in the parent, name included.
	start, end int
}

func (r raw) kind() jsontext.Kind {
	if len(r) == 0 {
		return 'n'
	}
	return jsontext.Value(r).Kind()
}

func (r raw) isNull() bool { return len(r) == 0 || r[0] == 'n' }

// text returns a string's content, and nil for any other value.
func (r raw) text() []byte {
	if len(r) == 0 || r[0] != '"' {
		return nil
	}
	if bytes.IndexByte(r, '\\') < 0 {
		return r[1 : len(r)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, r) // a lone surrogate is replaced, as kubectl does
	return text
}

// get returns an object's member. Of two with one name the last counts.
func (r raw) get(name string) raw {
	var value raw
	for m := range r.members() {
		if string(m.name) == name {
			value = m.value
		}
	}
	return value
}

// members yields nothing unless r is an object.
func (r raw) members() iter.Seq[member] {
	return func(yield func(member) bool) {
		if len(r) == 0 || r[0] != '{' {
			return
		}
		for i := r.skipFiller(1); r[i] != '}'; {
			name, nameEnd := r.stringAt(i)
			start := r.skipFiller(nameEnd)
			end := r.valueEnd(start)
			if !yield(member{name, r[start:end], i, end}) {
				return
			}
			i = r.skipFiller(end)
		}
	}
}

// elements yields nothing unless r is an array.
func (r raw) elements() iter.Seq2[int, member] {
	return func(yield func(int, member) bool) {
		if len(r) == 0 || r[0] != '[' {
			return
		}
		for n, i := 0, r.skipFiller(1); r[i] != ']'; n++ {
			end := r.valueEnd(i)
			if !yield(n, member{nil, r[i:end], i, end}) {
				return
			}
			i = r.skipFiller(end)
		}
	}
}

// hasNull reports a null at any depth.
func (r raw) hasNull() bool {
	if !bytes.Contains(r, []byte("null")) {
		return false
	}
	for i := 0; i < len(r); i++ {
		switch r[i] {
		case '"':
			i = r.stringEnd(i) - 1
		case 'n':
			return true
		}
	}
	return false
}

func (r raw) skipFiller(i int) int {
	for r[i] <= ' ' || r[i] == ',' || r[i] == ':' {
		i++
	}
	return i
}

// ones and highs have the lowest and the highest bit of each of eight bytes.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainEnd finds the next quote or backslash. It looks at eight bytes at a time, since most of a dump is strings.
func (r raw) plainEnd(i int) int {
	for ; i+8 <= len(r); i += 8 {
		word := binary.LittleEndian.Uint64(r[i:])
		quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
		if zeros := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs; zeros != 0 {
			return i + bits.TrailingZeros64(zeros)/8
		}
	}
	for r[i] != '"' && r[i] != '\\' {
		i++
	}
	return i
}

func (r raw) stringEnd(i int) int {
	for i = r.plainEnd(i + 1); r[i] != '"'; {
		i = r.plainEnd(i + 2) // past a backslash and what it escapes
	}
	return i + 1
}

// stringAt returns the content of the string that starts at i, and where that ends.
func (r raw) stringAt(i int) (text []byte, end int) {
	if end = r.plainEnd(i + 1); r[end] == '"' {
		return r[i+1 : end], end + 1
	}
	end = r.stringEnd(i)
	return r[i:end].text(), end
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

func (r raw) valueEnd(i int) int {
	if r[i] == '"' {
		return r.stringEnd(i)
	}
	if !structural[r[i]] {
		for r[i] > ' ' && r[i] != ',' && !structural[r[i]] {
			i++
		}
		return i
	}
	for depth := 0; ; {
		for !structural[r[i]] {
			i++
		}
		switch r[i] {
		case '"':
			i = r.stringEnd(i)
		case '{', '[':
			i, depth = i+1, depth+1
		default:
			if i, depth = i+1, depth-1; depth == 0 {
				return i
			}
		}
	}
}

// appendName starts a member of the object being written to out.
func appendName(out, name []byte) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	out, _ = jsontext.AppendQuote(out, name) // bad UTF-8 is replaced
	return append(out, ':')
}
