package manifest

import (
	"bytes"
	"hash/maphash"

	"github.com/go-json-experiment/json/jsontext"
)

// memo remembers what texts decoded to. It starts afresh when it grows large.
type memo[T any] struct {
	values map[digest]T
	// last is the text that was last asked for, since neighbours are mostly alike.
	last      []byte
	lastValue T
}

// digest stands for a text. With 128 bits and seeds that nobody knows, no two texts share one.
type digest [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func (m *memo[T]) get(text []byte, decode func() (T, bool)) (T, bool) {
	const most = 1 << 16
	if len(text) > 0 && bytes.Equal(text, m.last) {
		return m.lastValue, true
	}
	key := digest{maphash.Bytes(seeds[0], text), maphash.Bytes(seeds[1], text)}
	value, ok := m.values[key]
	if !ok {
		if value, ok = decode(); !ok {
			return value, false
		}
		if m.values == nil || len(m.values) == most {
			m.values = map[digest]T{}
		}
		m.values[key] = value
	}
	m.last, m.lastValue = append(m.last[:0], text...), value
	return value, true
}

// words remembers recent short strings, so that equal ones mostly share their memory.
type words [4096]string

func (w *words) of(text []byte) string {
	const longest = 256 // an image with its digest
	if len(text) > longest {
		return string(text)
	}
	word := &w[maphash.Bytes(seeds[0], text)%uint64(len(w))]
	if *word != string(text) {
		*word = string(text)
	}
	return *word
}

// read decodes a string. A null is an empty one.
func (w *words) read(value raw) (string, bool) {
	switch {
	case value[0] != '"':
		return "", value.isNull()
	case bytes.IndexByte(value, '\\') < 0:
		return w.of(value[1 : len(value)-1]), true
	}
	text, err := jsontext.AppendUnquote(nil, value)
	return string(text), err == nil
}
