package history

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
)

// container is the history of one container across all of a workload's pods.
type container struct {
	name string
	// finite containers run to an end: init containers, and those of Jobs.
	finite, init bool
	// repeats is set for one that is run again and again, so that it must end.
	repeats bool
	// memoryLimit is the cluster's of today, in bytes, or 0. It stands in where no series has the limits.
	memoryLimit float64
	// cpuRequest is today's, in millicores. It stands in where there is no CPU series.
	cpuRequest float64

	// shared is set under an autoscaler, where the load is one whole that the replicas divide.
	shared bool

	memory, cpu track
	// memories and cpus have each pod's values, and present the pods that exist now. A finite container has none.
	memories, cpus crowd
	present        map[string]*level
	// throttled has the share of periods, and cpuLimits the limit then. reached has the memory limit wherever it was near.
	throttled, cpuLimits, reached track
	kills                         []kill
	killAt                        map[kill]int
	// replicas counts the pods in cpu, if it is their sum.
	replicas track
	// runs has the latest run in each pod, and all has every run.
	runs map[string]*run
	all  []*run
}

// run is a stretch of the grid in which one pod's container ran.
type run struct{ first, last int }

// track has the highest value among the pods at each point of the grid, or none.
type track []float64

const none = -1

func (t *track) raise(i int, value float64) {
	for len(*t) <= i {
		*t = append(*t, none)
	}
	(*t)[i] = max((*t)[i], value)
}

func (t *track) add(i int, value float64) {
	t.raise(i, 0)
	(*t)[i] += value
}

// at is 0 where there is no value.
func (t track) at(i int) float64 {
	if i >= len(t) {
		return 0
	}
	return max(t[i], 0)
}

// points returns the values in a run, with times from the start of its first step.
func (t track) points(g grid, r run) []point {
	var points []point
	for i := r.first; i <= r.last && i < len(t); i++ {
		if t[i] != none {
			points = append(points, point{g.offset(i - r.first), t[i]})
		}
	}
	return points
}

// takeCPU takes a rate over a window of some steps. Where the window reaches
// past the pod's life the rate reads low: right for a sum, and wrong for a pod.
func (c *container) takeCPU(pod string, i, window int, cores float64) {
	if c.shared {
		c.cpu.add(i, math.Round(cores*1000))
		c.replicas.add(i, 1)
		return
	}
	r := c.runs[pod]
	if r == nil || r.last-r.first < window || i < r.first || i >= r.first+window && i <= r.last {
		c.cpu.raise(i, cores*1000)
		if !c.finite {
			c.cpus.add(i, cores*1000)
		}
	}
}

// perPod divides a shared load by the usual number of replicas, which it returns. Any other it leaves, and returns 0.
func (c *container) perPod(g grid, r run) (cpu []point, replicas int) {
	cpu, counts := c.cpu.points(g, r), c.replicas.points(g, r)
	if len(counts) == 0 {
		return cpu, 0
	}
	slices.SortFunc(counts, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	usual := counts[len(counts)/2].value
	for i := range cpu {
		cpu[i].value /= usual
	}
	return cpu, int(usual)
}

func (c *container) takeMemory(pod string, i int, bytes float64) {
	c.memory.raise(i, bytes)
	if !c.finite {
		c.memories.add(i, bytes)
	}
	if own := c.present[pod]; own != nil {
		own.sum, own.points = own.sum+bytes, own.points+1
	}
	// A StatefulSet's pod keeps its name, so its init container has runs far apart.
	const pause = 10
	r := c.runs[pod]
	if r == nil || i > r.last+pause {
		if c.runs == nil {
			c.runs = map[string]*run{}
		}
		r = &run{first: i}
		c.runs[pod], c.all = r, append(c.all, r)
	}
	r.last = max(r.last, i)
}

// overlay lays a finite container's runs over each other from their starts, and keeps the highest values.
// It returns the span of the longest, and the last point of the grid at which any ran.
func (c *container) overlay() (longest run, end int) {
	for _, r := range c.all {
		longest.last, end = max(longest.last, r.last-r.first), max(end, r.last)
	}
	for _, t := range []*track{&c.memory, &c.cpu, &c.throttled, &c.cpuLimits, &c.reached} {
		var highest track
		for _, r := range c.all {
			for i := r.first; i <= r.last && i < len(*t); i++ {
				highest.raise(i-r.first, (*t)[i])
			}
		}
		*t = highest
	}
	return longest, end
}

// usage is nil for a container with no history. One that keeps running gets the
// whole period on the run's clock; a finite one gets the most of all its runs, on its own.
func (c *container) usage(owner diag.Ref, g grid, scrape time.Duration) *usage.Usage {
	if len(c.memory) == 0 {
		return nil
	}
	spec := usage.Spec{Target: owner.Kind + "/" + owner.Name, Container: c.name, Start: g.start}
	longest := max(2*g.step, 3*scrape, 5*time.Minute) // between measurements that still make a line
	r := run{last: g.points - 1}
	if c.finite {
		var end int
		if r, end = c.overlay(); c.repeats || g.offset(g.points-1)-g.offset(end) > longest {
			spec.Exit = &usage.Exit{After: usage.Duration(g.offset(r.last - r.first))}
		}
	} else {
		spec.Clock = usage.RunClock
	}
	length := g.offset(r.last - r.first)
	measured := c.memory.points(g, r)
	memory, gaps := bridge(measured, g.step, longest)
	cpu, replicas := c.perPod(g, r)
	cpu, _ = bridge(cpu, g.step, longest)
	spec.SpreadOver = replicas
	if first := measured[0].at; first > longest {
		gaps = slices.Insert(gaps, 0, span{0, first - g.step})
	}
	if last := measured[len(measured)-1].at; length-last > longest {
		gaps = append(gaps, span{last, length})
	}
	if len(cpu) == 0 {
		cpu, gaps = []point{{g.step, c.cpuRequest}}, []span{{0, length}}
	}
	spec.Memory = seriesOf[usage.Bytes](thinMemory(memory, max(time.Hour, length/200)), c.finite, g.step)
	spec.CPU = seriesOf[usage.MilliCPU](thinCPU(cpu), c.finite, g.step)
	// How many threads there were is not known, only that they were enough for the peak.
	spec.Threads = min(int((spec.CPU.Peak()+999)/1000), usage.MaxThreads)
	spec.Replicas = c.apart(func(memory, cpu track) usage.Replicas {
		held, _ := bridge(memory.points(g, r), g.step, longest)
		used, _ := bridge(cpu.points(g, r), g.step, longest)
		return usage.Replicas{
			Memory: seriesOf[usage.Bytes](thinMemory(held, max(time.Hour, length/200)), false, g.step),
			CPU:    seriesOf[usage.MilliCPU](thinCPU(used), false, g.step),
		}
	})
	spec.Hidden = c.hidden(g, r, measured, gaps)
	return usage.New(owner.Namespace, strings.ToLower(owner.Kind)+"."+owner.Name+"."+c.name, spec)
}

// seriesOf rounds the points. A finite container reaches each a step early, so that it has its last before it ends.
func seriesOf[T usage.Amount](points []point, finite bool, step time.Duration) usage.Series[T] {
	var series usage.Series[T]
	for _, p := range points {
		if finite {
			p.at -= step
		}
		series = append(series, usage.Point[T]{At: usage.Duration(p.at.Round(time.Second)), Value: T(math.Round(p.value))})
	}
	if len(series) > 0 && !slices.ContainsFunc(series, func(p usage.Point[T]) bool { return p.Value != series[0].Value }) {
		return usage.Steady(series[0].Value)
	}
	return series
}
