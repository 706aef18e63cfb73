package schedule

// ranking keeps, for each cell, the best of the nodes with room for one size of
// pod. It outlives sessions, and catches up from the change log when next used.
type ranking struct {
	rankingKey
	boards []board
	// space and outlines hold the boards' memory.
	space    []entry
	outlines []outline
	// seen is how much of the change log it has applied.
	seen int
	// cheap is set for a sketch that only one session has used.
	cheap bool
}

type rankingKey struct {
	*partition
	fit    *fit
	images *imageScores
}

// rank finds the session's ranking, and borrows from it the nodes that are special to this shape.
func (s *session) rank() {
	s.tallyScores()
	v, key := s.view, rankingKey{s.partition(), s.class.fit, s.imageScores()}
	s.ranking = v.rankings[key]
	switch {
	case s.ranking == nil:
		s.ranking = v.newRanking(key)
		s.refill()
	case v.farBehind(s.ranking):
		s.refill()
	default:
		s.ranking.cheap = false
		v.log.since(s.ranking.seen, s.rerank)
	}
	s.ranking.seen = v.log.count

	for _, t := range s.tallies {
		if t.topology.fine {
			s.fine = append(s.fine, t)
		}
	}
	for _, t := range s.fine {
		for _, at := range t.census.counts {
			if v.borrowed.bucket[at.node] == 0 {
				s.rehome(at.node)
			}
		}
	}
	for n := range s.nominated {
		s.rehome(int32(n.Index))
	}
	for node := 0; s.class.fit.scoresDevices && node < len(v.nodes); node++ {
		s.rehome(int32(node))
	}
}

// farBehind reports whether rating every node would cost less than catching up.
func (v *view) farBehind(r *ranking) bool { return v.log.count-r.seen > len(v.nodes)/4+8 }

// maxRankedCells bounds the rankings of a view to 16 MiB. mostSketches keeps those that are cheap to make again in the CPU's cache.
const maxRankedCells, mostSketches = 2 << 20, 64

// newRanking takes over the memory of the oldest ranking, if that is of no more use. Most sizes are seen once.
func (v *view) newRanking(key rankingKey) *ranking {
	var r *ranking
	if len(v.ranked) > 0 {
		oldest := v.ranked[0]
		v.ranked = v.ranked[1:]
		if v.farBehind(oldest) || len(v.ranked)*len(v.nodes) > maxRankedCells || oldest.cheap && len(v.ranked) > mostSketches {
			r = oldest
			delete(v.rankings, r.rankingKey)
		} else {
			v.ranked = append(v.ranked, oldest)
		}
	}
	if r == nil {
		r = &ranking{}
	}
	laidOut := r.partition == key.partition
	if r.rankingKey, v.rankings[key], v.ranked = key, r, append(v.ranked, r); !laidOut {
		r.layOut()
	}
	return r
}

func (s *session) refill() {
	s.ranking.cheap = false
	if s.class.fit.sketchable() {
		if g := s.groupsOf(s.ranking.partition); !g.unfit {
			s.sketch(g)
			s.ranking.cheap = true
			return
		}
	}
	for cell := range s.ranking.members {
		s.rateCell(cell)
	}
}

func (s *session) rateCell(cell int) {
	b := &s.ranking.boards[cell]
	s.rate(s.ranking.members[cell], b.seats)
	clear(b.outlines)
	b.filled = 0
	for block := range b.blocks {
		b.recount(block)
	}
}

// rateBlock fills in a block of a cell's board, and reports whether there was only its outline.
func (s *session) rateBlock(cell, block int) bool {
	b := &s.ranking.boards[cell]
	if b.outlines[block].filled == rated {
		return false
	}
	from, to := b.seatsOf(block)
	s.rate(s.ranking.members[cell][from:to], b.seats[from:to])
	b.recount(block)
	return true
}

// bestOf returns the best entry of a cell, or 0.
func (s *session) bestOf(cell int) entry {
	for {
		if best, block := s.ranking.boards[cell].best(); best == 0 || !s.rateBlock(cell, block) {
			return best
		}
	}
}

// seat gives a node of some cell an entry in the shared ranking.
func (s *session) seat(node int32, e entry) {
	r := s.ranking
	s.rateBlock(int(r.cell[node]), int(r.seat[node]/blockSize))
	r.boards[r.cell[node]].set(r.seat[node], e)
}

// rerank puts a node where it now belongs in the shared ranking.
func (s *session) rerank(node int32) {
	if s.ranking.cell[node] >= 0 {
		s.seat(node, s.entryFor(node))
	}
}
