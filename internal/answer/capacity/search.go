package capacity

import (
	"cmp"
	"math"
	"slices"

	"podfit/internal/answer/cause"
	"podfit/internal/input/object"
)

// scanBudget is how many pods may be planned in trying the counts that bisection passed over.
const scanBudget = 20_000

// search looks for the fewest nodes of one type. More nodes can hold fewer
// pods, since the scheduler spreads small ones over the room that a large one
// needs. So it brackets the answer, bisects, and then tries what lies below.
type search struct {
	*question
	// least and most bound the count.
	least, most int
	trials      map[int]*trial
	// err is the first failure to build a plan. Later trials then pass, which ends the search.
	err error
}

func newSearch(q *question) *search {
	s := &search{question: q, most: object.MaxNodes - len(q.neighbours), trials: map[int]*trial{}}
	if len(q.set.Nodes) == 0 {
		s.least = 1
	}
	q.zoneCount = max(len(q.nodeType.Zones(q.neighbours)), 1)
	q.dooms, q.hopeless, q.excused = map[doomKey]*cause.Limit{}, map[subject]bool{}, map[subject]Blocker{}
	return s
}

func (s *search) at(count int) *trial {
	if s.trials[count] == nil {
		t, err := s.try(count)
		if s.err = cmp.Or(s.err, err); s.err != nil {
			t = &trial{}
		}
		s.trials[count] = t
	}
	return s.trials[count]
}

func (s *search) enough(count int) bool { return s.shortfall(s.at(count)) == nil }

func (s *search) run() (Option, error) {
	// The smallest cluster with a node of every kind shows what is wanted, and what can never run.
	probe := s.at(min(s.variety(), s.most))
	s.most = min(s.most, probe.most)
	floor := min(max(probe.floor, s.least), s.most)

	count := s.bisect(s.bracket(floor, s.approach(floor, probe.pods)))
	count, exhaustive := s.scan(floor, count, probe.pods)
	for count > s.least && s.enough(count-1) {
		count--
	}
	t := s.at(count)
	o := Option{
		Type: s.nodeType, Count: count, Floor: min(floor, count), Exhaustive: exhaustive,
		Blockers: s.distinct(t.blockers), Zones: t.zones, Usage: t.usage, caveats: t.caveats, asked: s.question,
	}
	if count > s.least {
		o.Binding = s.shortfall(s.at(count - 1))
	}
	s.nodes, s.loaded, s.undo = nil, nil, nil
	return o, s.err
}

// distinct keeps the first blocker of each subject, and none that is optional.
func (s *search) distinct(blockers []Blocker) (kept []Blocker) {
	seen := map[subject]bool{}
	for _, b := range blockers {
		if b.curable > 0 {
			b = s.excused[b.subject()] // among empty nodes, the reasons are the ones that matter
		}
		if !seen[b.subject()] && !b.optional {
			kept, seen[b.subject()] = append(kept, b), true
		}
	}
	return kept
}

// approach is for an input too large to scan. A full node leaves most of one pod's room unused, which gives a first guess. From there
// it adds twice the nodes that the waiting pods would fill, since those that fit spread over the new ones. That mostly ends on the answer.
func (s *search) approach(floor, pods int) int {
	const steps = 8
	if 4*pods <= scanBudget {
		return floor
	}
	low, high := min(floor+4*floor*floor/(5*pods), s.most), math.MaxInt
	if s.enough(low) {
		return s.descend(floor, low)
	}
	for step := 0; step < steps && high-low > 1; step++ {
		t := s.at(low)
		count := low + max(2*t.lacking, 1<<step)
		if t.lacking == 0 || count >= s.most || slices.ContainsFunc(t.blockers, func(b Blocker) bool { return b.idle }) {
			break
		}
		if count >= high {
			count = high - max((high-low)/4, 1)
		}
		if s.enough(count) {
			high = count
		} else {
			low = count
		}
	}
	if high == math.MaxInt {
		return low
	}
	return high
}

// descend follows a guess that was enough. The answer is then mostly just below it or, for pods that pack exactly, at the floor.
func (s *search) descend(floor, guess int) (high int) {
	high = guess
	for _, count := range []int{guess - 1, guess - 3, floor} {
		if count < floor || !s.enough(count) {
			break
		}
		high = count
	}
	return high
}

// bracket returns a count that is too few, or below the floor, and a larger one that is enough. It starts at first.
func (s *search) bracket(floor, first int) (low, high int) {
	low, high = floor-1, first
	for count, t := range s.trials {
		if count < high && count > low && s.shortfall(t) != nil {
			low = count
		}
	}
	for step := max(floor/16, 1); !s.enough(high); {
		if s.excuse(s.at(high), high == s.most) {
			low = floor - 1
			clear(s.trials) // they stopped at faults that are now excused
		} else {
			low, high, step = high, min(high+step, s.most), 2*step
		}
	}
	return low, high
}

func (s *search) bisect(low, high int) int {
	for high-low > 1 && s.err == nil {
		if middle := (low + high) / 2; s.enough(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// scan tries the counts below one that is enough, from the top down and as far as the budget goes.
func (s *search) scan(floor, enough, pods int) (best int, exhaustive bool) {
	best = enough
	for count, spent := enough-1, 0; count >= floor; count-- {
		if s.trials[count] == nil {
			// A single try far above the floor would prove next to nothing.
			if spent += pods + count; spent > scanBudget || 4*pods > scanBudget && count > floor {
				return best, false
			}
		}
		if s.enough(count) {
			best = count
		}
	}
	return best, true
}
