package schedule

import (
	"iter"
	"maps"
	"slices"

	"podfit/internal/kube/cluster"
)

// buckets holds the nodes that a session has borrowed from its ranking, because
// pods that its per-node rules count are on them. Nodes of one cell with the
// same counts share a bucket.
type buckets struct {
	paths trie
	// heaps is indexed by path. Those at and past used are spare.
	heaps []nodeHeap
	used  int
	// bucket is each node's path: 0 if it is not borrowed, or aside if it is in no heap.
	bucket []int32
	places []int32
	nodes  []int32
}

const aside = -1

func newBuckets(nodes int) buckets {
	return buckets{paths: trie{}, bucket: make([]int32, nodes), places: unplaced(nodes)}
}

// rehome moves a node whose pods have changed to the board or heap where it now belongs.
func (s *session) rehome(node int32) {
	r, b := s.ranking, &s.view.borrowed
	cell := r.cell[node]
	if cell < 0 {
		return
	}
	nominated := len(s.nominated) > 0 && len(s.nominated[s.view.nodes[node]]) > 0
	from, fallback := b.bucket[node], s.class.fit.fallback(s.view.nodes[node])
	if from == 0 {
		if !nominated && fallback == 0 && !anyAt(s.fine, node) {
			s.rerank(node)
			return
		}
		s.seat(node, 0)
		b.nodes = append(b.nodes, node)
	}
	to := int32(aside)
	e := s.entryFor(node)
	if e != 0 && !nominated {
		to = b.paths.step(0, cell)
		if s.class.fit.scoresDevices {
			to = b.paths.step(to, fallback)
		}
		for _, t := range s.fine {
			count, _ := t.at(node)
			to = b.paths.step(to, count)
		}
	}
	if from > 0 && from != to {
		b.heaps[from].remove(b.places, s.view.rank[node])
	}
	if b.bucket[node] = to; to != aside {
		for b.used = max(b.used, int(to)+1); len(b.heaps) < b.used; {
			b.heaps = append(b.heaps, nil)
		}
		b.heaps[to].put(b.places, e)
	}
}

func (s *session) returnBorrowed() {
	b := &s.view.borrowed
	if len(b.nodes) == 0 {
		return
	}
	for _, node := range b.nodes {
		b.bucket[node], b.places[s.view.rank[node]] = 0, -1
		s.rerank(node)
	}
	for i := range b.used {
		b.heaps[i] = b.heaps[i][:0]
	}
	b.nodes, b.used = b.nodes[:0], 0
	clear(b.paths)
}

// choose returns the best feasible node, or nil. It compares only the best of each board and heap.
func (s *session) choose(p *cluster.Pod) *cluster.Node {
	if p.Nominated != nil && s.check(p, p.Nominated) == 0 {
		return p.Nominated
	}
	if p.Pin != nil {
		if s.check(p, p.Pin) == 0 {
			return p.Pin
		}
		return nil
	}
	v := s.view
	if s.class.fit.claiming {
		if nodes, few := s.fewNodes(); few {
			return s.best(s.feasible(p, slices.Values(nodes), v.candidates[:0]))
		}
	}
	if s.ranking == nil {
		s.rank()
	}
	v.log.since(s.ranking.seen, s.rehome)
	s.ranking.seen = v.log.count

	cs := v.candidates[:0]
	consider := func(best entry, alike int) {
		if node := v.byRank[best.rank()]; s.filterPeers(node) == 0 {
			cs = append(cs, candidate{node: node, alike: int32(alike), local: best.score()})
		}
	}
	for i := range s.ranking.boards {
		if best := s.bestOf(i); best != 0 {
			consider(best, s.ranking.boards[i].filled)
		}
	}
	for _, h := range v.borrowed.heaps[:v.borrowed.used] {
		if len(h) > 0 {
			consider(h[0], len(h))
		}
	}
	if len(s.nominated) > 0 {
		cs = s.feasible(p, maps.Keys(s.nominated), cs)
	}
	return s.best(cs)
}

// feasible appends a candidate for each node that takes the pod.
func (s *session) feasible(p *cluster.Pod, nodes iter.Seq[*cluster.Node], cs []candidate) []candidate {
	for n := range nodes {
		if s.check(p, n) == 0 {
			cs = append(cs, s.candidateAt(int32(n.Index)))
		}
	}
	return cs
}

// best returns the candidate with the highest score, or nil.
func (s *session) best(cs []candidate) *cluster.Node {
	v := s.view
	if v.candidates = cs; len(cs) == 0 {
		return nil
	}
	s.normalise(cs)
	var best entry
	for i := range cs {
		best = max(best, newEntry(cs[i].local+cs[i].scores.Total(), v.rank[cs[i].node]))
	}
	return v.nodes[v.byRank[best.rank()]]
}
