package manifest

// memo remembers what texts decoded to. It starts afresh when it grows large.
type memo[T any] struct {
	values map[string]T
	bytes  int
}

func (m *memo[T]) get(text []byte, decode func() (T, bool)) (T, bool) {
	// An entry costs about this much beside its text.
	const most, perEntry = 16 << 20, 256
	if value, ok := m.values[string(text)]; ok {
		return value, true
	}
	value, ok := decode()
	if ok {
		if m.values == nil || m.bytes > most {
			m.values, m.bytes = map[string]T{}, 0
		}
		m.values[string(text)] = value
		m.bytes += len(text) + perEntry
	}
	return value, ok
}
