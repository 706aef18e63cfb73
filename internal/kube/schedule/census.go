package schedule

import (
	"math"
	"slices"
	"sort"

	"podfit/internal/kube/cluster"
)

// census counts some set of pods on each node.
type census struct {
	// counts has the nodes with any, in order. It is read whole far more often than a node joins it.
	counts   []nodeCount
	liveOnly bool
	// lowest is the lowest priority of any shape that it counts.
	lowest int32
	// tallies are the open session's sums of this census.
	tallies []*tally
}

type nodeCount struct{ node, pods int32 }

func newCensus() *census { return &census{lowest: math.MaxInt32} }

// census starts counting the selector's matches, if nobody has asked before.
func (s *selector) census(liveOnly bool) *census {
	slot := &s.counted[0]
	if liveOnly {
		slot = &s.counted[1]
	}
	if *slot == nil {
		c := newCensus()
		*slot, c.liveOnly = c, liveOnly
		for _, m := range s.members {
			m.enrol(c)
			for _, p := range m.placed {
				c.add(&p.State, +1)
			}
		}
	}
	return *slot
}

func (m *member) enrol(c *census) {
	m.censuses, c.lowest = append(m.censuses, c), min(c.lowest, m.shape.Priority)
}

func (c *census) add(pod *cluster.State, delta int32) {
	if c.liveOnly && pod.Terminating {
		return
	}
	node := int32(pod.Node.Index)
	at := sort.Search(len(c.counts), func(i int) bool { return c.counts[i].node >= node })
	if at == len(c.counts) || c.counts[at].node != node {
		c.counts = slices.Insert(c.counts, at, nodeCount{node: node})
	}
	if c.counts[at].pods += delta; c.counts[at].pods == 0 {
		c.counts = slices.Delete(c.counts, at, at+1)
	}
	for _, t := range c.tallies {
		t.add(node, delta)
	}
}

// count adds one of the member's placed pods to its censuses and budgets, or with -1 takes it away.
func (m *member) count(pod *cluster.State, delta int32) {
	for _, c := range m.censuses {
		c.add(pod, delta)
	}
	if pod.Ready && !pod.Terminating {
		for _, b := range m.budgets {
			b.Healthy += int(delta)
		}
	}
}

// track keeps the list of placed pods, from which a later census starts.
func (m *member) track(p *cluster.Pod, was, is bool) {
	if is && !was {
		m.placed = append(m.placed, p)
	}
	if was && !is {
		last := len(m.placed) - 1
		at := last // an undo takes the newest first
		for m.placed[at] != p {
			at--
		}
		m.placed[at], m.placed = m.placed[last], m.placed[:last]
	}
}
