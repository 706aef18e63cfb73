package manifest

import "sync/atomic"

// batch is some of a List's items, checked and ready to decode, with the memory that they lie in.
type batch struct {
	pieces  []piece
	text    []byte
	members []member
}

// batchBytes of text stay in the CPU's cache on their way from one core to the other.
const batchBytes = 256 << 10

// readAhead decodes a List's items in order, while fill finds the next ones on another core.
// Until this returns, the window, the scanner and the block converter are fill's alone.
func (l *loader) readAhead(items *list, fill func(*batch) (more bool)) {
	filled, spare := make(chan *batch, len(l.batches)), make(chan *batch, len(l.batches))
	for i := range l.batches {
		spare <- &l.batches[i]
	}
	var done atomic.Bool
	go func() {
		defer close(filled)
		for more := true; more && !done.Load(); {
			b := <-spare
			b.pieces, b.text, b.members = b.pieces[:0], b.text[:0], b.members[:0]
			more = fill(b)
			filled <- b
		}
	}()
	for b := range filled {
		for i := 0; i < len(b.pieces) && !l.done(); i++ {
			l.object(b.pieces[i], items)
		}
		done.Store(l.done())
		spare <- b
	}
}

// keep copies text into the batch.
func (b *batch) keep(text []byte) []byte {
	b.text = append(b.text, text...)
	return b.text[len(b.text)-len(text) : len(b.text) : len(b.text)]
}
