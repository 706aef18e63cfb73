package schedule

// entry orders nodes by score and then by rank, in one comparison. Zero is no node.
type entry uint64

func newEntry(score int64, rank uint32) entry { return entry(score)<<32 | entry(^rank) }

func (e entry) score() int64 { return int64(e >> 32) }
func (e entry) rank() uint32 { return ^uint32(e) }

// board finds the best entry among a fixed set of seats. Most updates are never
// asked about before the next, so it makes them cheap: it keeps only each
// block's best, and looks at a block again once it is asked after losing that.
type board struct {
	seats []entry
	// blocks has the best of each block of seats, or stale.
	blocks []entry
	filled int
}

const (
	blockSize       = 32
	stale     entry = 1<<64 - 1
)

func newBoards(sizes []int32) []board {
	boards := make([]board, len(sizes))
	for i, size := range sizes {
		space := make([]entry, size+(size+blockSize-1)/blockSize)
		boards[i] = board{seats: space[:size], blocks: space[size:]}
	}
	return boards
}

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

func (b *board) best() (best entry) {
	for i, e := range b.blocks {
		if e == stale {
			e = 0
			for _, seated := range b.seats[i*blockSize : min((i+1)*blockSize, len(b.seats))] {
				e = max(e, seated)
			}
			b.blocks[i] = e
		}
		best = max(best, e)
	}
	return best
}
