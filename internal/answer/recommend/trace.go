package recommend

import (
	"slices"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/quantity"
)

// grid is the moments at which history is read. Each stands for the step that ends with it.
type grid struct {
	start  time.Time
	step   time.Duration
	points int
}

// span is the points of a grid from one up to another.
type span struct{ from, to int }

// gridFor gives a week a point every five minutes, and fewer where there are very many series.
func gridFor(start time.Time, length time.Duration, series int) grid {
	const mostSteps, leastSteps, mostInAll = 2016, 200, 30_000_000
	steps := time.Duration(min(max(mostInAll/max(series, 1), leastSteps), mostSteps))
	unit := time.Second
	if length/steps > 30*time.Second {
		unit = time.Minute
	}
	step := max((length/steps + unit - 1).Truncate(unit), unit)
	return grid{start, step, max(int((length+step-1)/step), 2) + 1}
}

func (g grid) at(point int) time.Duration { return time.Duration(point) * g.step }
func (g grid) length() time.Duration      { return g.at(g.points - 1) }
func (g grid) whole() span                { return span{0, g.points} }

// earlier is the two thirds that a test learns from, and later the third that it replays.
func (g grid) earlier() span { return span{0, 2 * (g.points - 1) / 3} }
func (g grid) later() span   { return span{g.earlier().to, g.points} }

// times returns a span on a Usage's clock. One that starts with its container is in every span whole.
func (g grid) times(u *usage.Spec, s span) (from, to time.Duration) {
	if !u.OnRunClock() {
		return 0, usage.MaxDuration
	}
	return g.at(s.from), g.at(s.to - 1)
}

const mebibyte = 1 << 20

// trace is one replica's demand on the grid, in millicores and mebibytes.
type trace struct {
	cpu, memory []float32
	// assumed is set if it is a container's request or its current use, and no history.
	assumed bool
}

// traceOf takes the highest value of each step. A Usage that starts with its container, as a Job's does,
// is repeated end to end, since nothing says when its runs come. inVolumes is added to its memory.
func (g grid) traceOf(u *usage.Spec, inVolumes quantity.Bytes) *trace {
	var lap time.Duration
	if !u.OnRunClock() {
		lap = u.End()
	}
	cpu := u.CPU
	if b := u.Burst; b != nil {
		cpu = usage.Steady(usage.MilliCPU(1000 * float64(u.ThreadCount()) * min(float64(b.Work)/float64(b.Every), 1)))
	}
	t := &trace{cpu: highest(g, cpu, lap, 1), memory: highest(g, u.Memory, lap, mebibyte)}
	for i := range t.memory {
		t.memory[i] += float32(inVolumes) / mebibyte
	}
	return t
}

func (g grid) steady(cpu quantity.MilliCPU, memory quantity.Bytes) *trace {
	return &trace{slices.Repeat([]float32{float32(cpu)}, g.points), slices.Repeat([]float32{float32(memory) / mebibyte}, g.points), true}
}

func highest[T usage.Amount](g grid, s usage.Series[T], lap time.Duration, unit float64) []float32 {
	values, length := make([]float32, g.points), g.points
	if lap > 0 {
		length = min(int((lap+g.step-1)/g.step)+1, g.points)
	}
	if lap > 0 && lap <= g.step {
		return slices.Repeat([]float32{float32(float64(s.Peak()) / unit)}, g.points)
	}
	next := 0
	for i := range length {
		top := T(0)
		for ; next < len(s) && time.Duration(s[next].At) <= g.at(i); next++ {
			top = max(top, s[next].Value)
		}
		values[i] = float32(float64(max(top, s[max(next-1, 0):].At(g.at(i)))) / unit)
	}
	for i := length; i < g.points; i++ {
		values[i] = values[i-length]
	}
	return values
}

// stats is what the rule needs to know of a container in one span. The busiest replica counts at each moment.
type stats struct {
	span
	// known is the time for which there are measurements.
	known time.Duration
	// cpu and memory have the percentile of each rung.
	cpu    [len(rungs)]quantity.MilliCPU
	memory [len(rungs)]quantity.Bytes

	cpuPeak, cpu95           quantity.MilliCPU
	memoryPeak, memoryMedian quantity.Bytes
}

// statsOf leaves out the points at which nothing was measured. It is nil if that is all of them.
func (g grid) statsOf(c *container, within span) *stats {
	var cpu, memory []float32
	for i := within.from; i < within.to; i++ {
		if !c.missing[i] {
			cpu, memory = append(cpu, c.busiest.cpu[i]), append(memory, c.busiest.memory[i])
		}
	}
	if len(cpu) == 0 {
		return nil
	}
	slices.Sort(cpu)
	slices.Sort(memory)
	index := func(percent float64) int { return min(int(float64(len(cpu))*percent/100), len(cpu)-1) }
	cpuAt := func(percent float64) quantity.MilliCPU { return quantity.MilliCPU(cpu[index(percent)] + 0.5) }
	memoryAt := func(percent float64) quantity.Bytes {
		return quantity.Bytes(float64(memory[index(percent)]) * mebibyte)
	}
	s := &stats{
		span: within, known: min(g.at(len(cpu)), c.covers),
		cpuPeak: cpuAt(100), cpu95: cpuAt(95), memoryPeak: memoryAt(100), memoryMedian: memoryAt(50),
	}
	for i, r := range rungs {
		s.cpu[i], s.memory[i] = cpuAt(r.cpu), memoryAt(r.memory)
	}
	return s
}
