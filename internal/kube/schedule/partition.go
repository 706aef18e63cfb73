package schedule

import (
	"cmp"
	"fmt"
	"slices"
)

// partition groups nodes into cells that no normalised score and no rule about
// peers can tell apart, as long as none of the pods in question is on them.
type partition struct {
	// cell is each node's cell, or -1 if its labels and taints rule it out.
	cell []int32
	// members has the nodes of each cell in order of rank, and seat each node's place among them.
	members [][]int32
	seat    []int32
	// groups are made for the first sketch.
	groups groups
}

type partitionKey struct {
	static *static
	// topologies names the first two by pointer, which is nearly always all, and the rest in words.
	topologies [2]*topology
	more       string
}

const fewZones = 8

func (s *session) partition() *partition {
	var splitting []*topology
	// Most pods are spread over zones. Splitting by a few does the others no harm, and lets all share rankings.
	if zones := s.view.zones; !zones.fine && zones.size > 1 && zones.size <= fewZones {
		splitting = append(make([]*topology, 0, 2), zones)
	}
	for _, t := range s.tallies {
		if top := t.topology; (!top.fine && top.size > 1 || !top.total) && !slices.Contains(splitting, top) {
			splitting = append(splitting, top)
		}
	}
	slices.SortFunc(splitting, func(a, b *topology) int { return cmp.Compare(a.key.label, b.key.label) })
	key := partitionKey{static: s.static}
	for _, top := range splitting[copy(key.topologies[:], splitting):] {
		key.more += fmt.Sprint(top.key)
	}
	return cached(s.view, s.view.partitions, key, func() *partition {
		p, paths := &partition{cell: unplaced(len(s.view.nodes)), seat: make([]int32, len(s.view.nodes))}, trie{}
		cells := map[int32]int32{}
		for _, i := range s.view.byRank {
			fixed := &s.static.nodes[i]
			if fixed.early != 0 {
				continue
			}
			path := paths.step(paths.step(0, fixed.taints), fixed.prefers)
			for _, top := range splitting {
				domain := top.value[i]
				if top.fine {
					domain = min(domain, 0) // only whether it has the label
				}
				path = paths.step(path, domain)
			}
			if _, ok := cells[path]; !ok {
				cells[path], p.members = int32(len(cells)), append(p.members, nil)
			}
			cell := cells[path]
			p.cell[i], p.seat[i] = cell, int32(len(p.members[cell]))
			p.members[cell] = append(p.members[cell], i)
		}
		return s.view.intern(p)
	})
}

// intern returns an equal partition if there is one, as there is for pods whose tolerations differ to no effect.
func (v *view) intern(p *partition) *partition {
	var hash uint64
	for _, cell := range p.cell {
		hash = hash*1_000_003 + uint64(cell+2)
	}
	if twin := v.interned[hash]; twin != nil && slices.Equal(twin.cell, p.cell) {
		return twin
	}
	v.interned[hash] = p
	return p
}

// trie numbers sequences of integers, from 1 up. The empty sequence is 0.
type trie map[uint64]int32

func (t trie) step(from, value int32) int32 {
	key := uint64(from)<<32 | uint64(uint32(value))
	to, ok := t[key]
	if !ok {
		to = int32(len(t) + 1)
		t[key] = to
	}
	return to
}
