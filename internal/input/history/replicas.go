package history

import (
	"cmp"
	"maps"
	"slices"

	"podfit/internal/input/usage"
)

// crowd has, at each point of the grid, a value for each pod that was there.
type crowd [][]float32

func (c *crowd) add(i int, value float64) {
	for len(*c) <= i {
		*c = append(*c, nil)
	}
	(*c)[i] = append((*c)[i], float32(value))
}

// rank puts the highest first at each point, and returns how many pods there usually were.
func (c crowd) rank() (usual int) {
	var counts []int
	for _, values := range c {
		if len(values) > 0 {
			slices.SortFunc(values, func(a, b float32) int { return cmp.Compare(b, a) })
			counts = append(counts, len(values))
		}
	}
	if len(counts) == 0 {
		return 0
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}

// mean follows the pods from one rank up to another. Where there were fewer, the lowest stands in.
func (c crowd) mean(from, to int) (t track, total float64) {
	for i, values := range c {
		if len(values) == 0 {
			continue
		}
		sum := 0.0
		for rank := from; rank < to; rank++ {
			sum += float64(values[min(rank, len(values)-1)])
		}
		t.raise(i, sum/float64(to-from))
		total += t[i]
	}
	return t, total
}

// level sums one pod's memory.
type level struct {
	sum    float64
	points int
}

// apart keeps the replicas apart by their rank at each moment, which outlasts rollouts. The groups double in
// size, 1, 1, 2, 4, so a thousand replicas take eleven series. It is nil if they all are within a tenth of the busiest.
func (c *container) apart(series func(memory, cpu track) usage.Replicas) (groups []usage.Replicas) {
	usual := c.memories.rank()
	c.cpus.rank()
	differ := func(all crowd) bool {
		_, busiest := all.mean(0, 1)
		_, idlest := all.mean(usual-1, usual)
		return idlest < 0.9*busiest
	}
	if usual < 2 || !differ(c.memories) && !differ(c.cpus) {
		return nil
	}
	names := slices.SortedFunc(maps.Keys(c.present), func(a, b string) int {
		x, y := c.present[a], c.present[b]
		return cmp.Or(cmp.Compare(y.sum/float64(max(y.points, 1)), x.sum/float64(max(x.points, 1))), cmp.Compare(a, b))
	})
	for from, to := 0, 1; from < usual; from, to = to, min(2*to, usual) {
		var group usage.Replicas
		if from > 0 { // the first has the Usage's own series
			memory, _ := c.memories.mean(from, to)
			cpu, _ := c.cpus.mean(from, to)
			group = series(memory, cpu)
		}
		group.Count, group.Pods = to-from, names[min(from, len(names)):min(to, len(names))]
		groups = append(groups, group)
	}
	return groups
}
