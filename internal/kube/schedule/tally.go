package schedule

// tally sums a census over the domains of one topology, for the session in hand.
type tally struct {
	census   *census
	topology *topology
	// scope, if not nil, limits the nodes that count.
	scope  *scope
	counts []int32
	total  int32
	// levels, if not nil, counts the scope's domains by their number of pods, and least is the lowest of those.
	levels []int32
	least  int32
}

// at returns the count in a node's domain, and whether the node has the label.
func (t *tally) at(node int32) (count int32, labelled bool) {
	if domain := t.topology.domain[node]; domain >= 0 {
		return t.counts[domain], true
	}
	return 0, false
}

func (t *tally) add(node, delta int32) {
	domain := t.topology.domain[node]
	if domain < 0 || t.scope != nil && !t.scope.nodes[node] {
		return
	}
	before := t.counts[domain]
	after := before + delta
	t.counts[domain], t.total = after, t.total+delta
	if t.levels == nil {
		return
	}
	for int(after) >= len(t.levels) {
		t.levels = append(t.levels, 0)
	}
	t.levels[before]--
	t.levels[after]++
	for t.least = min(t.least, after); t.levels[t.least] == 0; {
		t.least++
	}
}

// attach fills a tally, in the memory of an earlier one, and has its census keep it current.
func (v *view) attach(from tally) (t *tally) {
	if last := len(v.spareTallies) - 1; last >= 0 {
		t, v.spareTallies = v.spareTallies[last], v.spareTallies[:last]
	} else {
		t = &tally{counts: make([]int32, len(v.nodes))}
	}
	from.counts = t.counts
	*t = from
	for _, at := range t.census.counts {
		t.add(at.node, at.pods)
	}
	t.census.tallies = append(t.census.tallies, t)
	return t
}

// release hands the tally back with its counts zeroed, in time that follows the pods and not the nodes.
func (t *tally) release(v *view) {
	if t.topology.size <= 8*len(t.census.counts) {
		clear(t.counts[:t.topology.size])
	} else {
		for _, at := range t.census.counts {
			if domain := t.topology.domain[at.node]; domain >= 0 {
				t.counts[domain] = 0
			}
		}
	}
	v.spareTallies = append(v.spareTallies, t)
}
