package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"podfit/internal/input/usage"
)

// kill is some OOM kills of one pod's container, in one step.
type kill struct {
	pod   string
	point int
	// count is a fraction where a kill shows in several steps. limit is in bytes, or 0.
	count, limit float64
}

// moment is a step in which a limit acted. Its value is the throttled share, or the kills.
type moment struct {
	point
	limit float64
}

func (c *container) takeKillLimit(pod string, i int, bytes float64) {
	if at, ok := c.killAt[kill{pod: pod, point: i}]; ok {
		c.kills[at].limit = bytes
	}
}

func (c *container) takeKill(k kill) {
	if c.killAt == nil {
		c.killAt = map[kill]int{}
	}
	c.killAt[kill{pod: k.pod, point: k.point}], c.kills = len(c.kills), append(c.kills, k)
}

// killedIn places the kills in a run. A finite container's is often seen only after its last measurement.
func (c *container) killedIn(g grid, r run) (moments []moment) {
	for _, k := range c.kills {
		if own := c.runs[k.pod]; c.finite && own != nil {
			k.point = max(min(k.point, own.last)-own.first, 0)
		} else if c.finite {
			k.point = 0
		}
		moments = append(moments, moment{point{g.offset(min(k.point, r.last)), k.count}, k.limit})
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	return moments
}

func (c *container) hidden(g grid, r run, memory []point, gaps []span) (hidden []usage.Hidden) {
	var throttled, atLimit []moment
	for _, p := range c.throttled.points(g, r) {
		throttled = append(throttled, moment{p, c.cpuLimits.at(int(p.at/g.step) - 1)})
	}
	for _, p := range c.reached.points(g, r) {
		atLimit = append(atLimit, moment{p, p.value})
	}
	// Above the cluster's limit of today, the limit of the day was another.
	for _, p := range memory {
		if c.memoryLimit > 0 && p.value >= nearLimit*c.memoryLimit && p.value <= c.memoryLimit {
			atLimit = append(atLimit, moment{p, c.memoryLimit})
		}
	}
	eachSpan(throttled, g.step, func(s span, limit, sum float64) {
		share := min(math.Round(100*sum*float64(g.step)/float64(s.to-s.from))/100, 1)
		hidden = append(hidden, s.hidden(usage.Hidden{Cause: usage.Throttled, CPULimit: usage.MilliCPU(math.Round(limit)), Share: share}))
	})
	eachSpan(atLimit, g.step, func(s span, limit, _ float64) {
		hidden = append(hidden, s.hidden(usage.Hidden{Cause: usage.MemoryLimit, MemoryLimit: usage.Bytes(limit)}))
	})
	eachSpan(c.killedIn(g, r), g.step, func(s span, limit, sum float64) {
		const mostKills = 1_000_000
		hidden = append(hidden, s.hidden(usage.Hidden{Cause: usage.OOMKilled, MemoryLimit: usage.Bytes(limit), Kills: int(min(max(math.Round(sum), 1), mostKills))}))
	})
	for _, gap := range gaps {
		hidden = append(hidden, gap.hidden(usage.Hidden{Cause: usage.NoData}))
	}
	slices.SortStableFunc(hidden, func(a, b usage.Hidden) int { return cmp.Compare(a.From, b.From) })
	return hidden
}

func (s span) hidden(h usage.Hidden) usage.Hidden {
	h.From, h.To = usage.Duration(s.from), usage.Duration(s.to)
	return h
}

// eachSpan joins the moments that were under one limit into spans, and sums the values in each.
func eachSpan(moments []moment, step time.Duration, visit func(s span, limit, sum float64)) {
	byLimit := map[float64][]point{}
	for _, m := range moments {
		byLimit[m.limit] = append(byLimit[m.limit], m.point)
	}
	for _, limit := range slices.Sorted(maps.Keys(byLimit)) {
		points := byLimit[limit]
		for _, s := range spansOf(points, step) {
			sum := 0.0
			for ; len(points) > 0 && points[0].at <= s.to; points = points[1:] {
				sum += points[0].value
			}
			visit(s, limit, sum)
		}
	}
}

// spansOf joins the steps that end at the points, across ever longer pauses until the spans are few.
func spansOf(points []point, step time.Duration) []span {
	const most = 100
	for pause := step; ; pause *= 2 {
		var spans []span
		for _, p := range points {
			if last := len(spans) - 1; last >= 0 && p.at-spans[last].to <= pause {
				spans[last].to = p.at
			} else {
				spans = append(spans, span{p.at - step, p.at})
			}
		}
		if len(spans) <= most {
			return spans
		}
	}
}
