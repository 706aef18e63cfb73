package schedule

import "slices"

// entry orders nodes by score and then by rank, in one comparison. Zero is no node.
type entry uint64

func newEntry(score int64, rank uint32) entry { return entry(score)<<32 | entry(^rank) }

func (e entry) score() int64 { return int64(e >> 32) }
func (e entry) rank() uint32 { return ^uint32(e) }

// plus adds to a node's score. A negative score rules the node out.
func (e entry) plus(score int64) entry {
	if e == 0 || score < 0 {
		return 0
	}
	return e + entry(score)<<32
}

// board finds the best entry among a fixed set of seats. Most updates are never
// asked about before the next, so it makes them cheap: it keeps only each
// block's best, and looks at a block again once it is asked after losing that.
type board struct {
	seats []entry
	// blocks has the best of each block of seats, or stale.
	blocks []entry
	// outlines stand for the blocks whose seats are yet to be rated.
	outlines []outline
	filled   int
}

const (
	blockSize       = 32
	stale     entry = 1<<64 - 1
)

func blocksFor(seats int) int { return (seats + blockSize - 1) / blockSize }

// layOut makes a board for each cell, in the memory of the earlier ones if that is enough. Their entries are left as they were.
func (r *ranking) layOut() {
	seats, blocks := 0, 0
	for _, nodes := range r.members {
		seats, blocks = seats+len(nodes), blocks+blocksFor(len(nodes))
	}
	r.boards, r.space, r.outlines = r.boards[:0], slices.Grow(r.space[:0], seats+blocks), slices.Grow(r.outlines[:0], blocks)
	space, outlines := r.space[:seats+blocks], r.outlines[:blocks]
	for _, nodes := range r.members {
		seats, blocks = len(nodes), blocksFor(len(nodes))
		r.boards = append(r.boards, board{seats: space[:seats], blocks: space[seats : seats+blocks], outlines: outlines[:blocks]})
		space, outlines = space[seats+blocks:], outlines[blocks:]
	}
}

// seatsOf returns the places of a block's first seat, and of the one after its last.
func (b *board) seatsOf(block int) (from, to int) {
	return block * blockSize, min((block+1)*blockSize, len(b.seats))
}

// recount follows the rating of a block that had only an outline.
func (b *board) recount(block int) {
	var best entry
	filled := b.filled - int(b.outlines[block].filled)
	from, to := b.seatsOf(block)
	for _, e := range b.seats[from:to] {
		best = max(best, e)
		filled += int(uint32(e) >> 31) // no rank is so high that its complement lacks this bit
	}
	b.blocks[block], b.outlines[block].filled, b.filled = best, rated, filled
}

// set is for a seat of a rated block.
func (b *board) set(seat int32, e entry) {
	old, block := b.seats[seat], &b.blocks[uint32(seat)/blockSize]
	b.seats[seat] = e
	if old == 0 {
		b.filled++
	}
	if e == 0 {
		b.filled--
	}
	if e >= *block {
		*block = e
	} else if old == *block {
		*block = stale
	}
}

// best returns the highest entry and its block. If that is not rated, the entry is only a bound.
func (b *board) best() (best entry, block int) {
	for i, e := range b.blocks {
		if e == stale {
			from, to := b.seatsOf(i)
			e = slices.Max(b.seats[from:to])
			b.blocks[i] = e
		}
		if e > best {
			best, block = e, i
		}
	}
	return best, block
}
