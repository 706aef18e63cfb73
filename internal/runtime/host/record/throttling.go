package record

import (
	"math"
	"slices"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/quantity"
)

// TickEvery is how often a Meter wants a container's CPU time. A mean over a second hides the bursts that a limit throttles.
const TickEvery = 20 * time.Millisecond

// period is the kernel's usual one for CPU quotas.
const period = 100 * time.Millisecond

// ticksInPeriod is also how many phases of the period are tried, since the kernel's is by chance.
const ticksInPeriod = int(period / TickEvery)

// limits are those at which throttling is worked out, from 10m up by about a tenth each.
var limits = func() (all []quantity.MilliCPU) {
	for limit := 10.0; limit < 1000*usage.MaxThreads; limit *= 1.1 {
		all = append(all, quantity.MilliCPU(math.Round(limit)))
	}
	return all
}()

// periods counts those that the kernel would count under one limit.
type periods struct{ active, throttled int }

// Meter plays one run of a container against every limit at once, as the kernel's bandwidth control would.
// Upstream: do_sched_cfs_period_timer in kernel/sched/fair.c.
type Meter struct {
	trace *Trace
	// at is where the ticks have got to, and used the CPU time by then.
	at, used time.Duration
	// held has the ticks that a real limit may have delayed, until that lets go. throttledAt is when it last acted.
	held        []time.Duration
	throttles   int64
	throttledAt time.Duration
	// window has the work of the last period's ticks, and queues a queue for each limit in each phase.
	window [ticksInPeriod]time.Duration
	ticks  int
	queues [ticksInPeriod][]queue
}

// queue is the work that waits under one limit. busy says that the last period had some.
type queue struct {
	waiting time.Duration
	busy    bool
}

// Meter starts on one run, which has used some CPU time already.
func (t *Trace) Meter(used time.Duration, throttles int64) *Meter {
	return &Meter{trace: t, used: used, throttles: throttles, throttledAt: -time.Hour}
}

// Tick takes the CPU time and the count of throttled periods at a time since the start.
func (m *Meter) Tick(at, used time.Duration, throttles int64) {
	steps := (at - m.at + TickEvery/2) / TickEvery
	if steps < 1 {
		return
	}
	work := (used - m.used) / steps
	m.at, m.used = m.at+steps*TickEvery, used
	for range steps {
		m.held = append(m.held, work)
	}
	if throttles > m.throttles {
		m.throttles, m.throttledAt = throttles, m.at
	}
	// The kernel counts a throttled period at its end, and the work that waited comes in the next.
	const mostHeld = int(2 * time.Second / TickEvery)
	chained := m.throttledAt > m.at-time.Duration(len(m.held))*TickEvery
	switch {
	case chained && (m.at > m.throttledAt+period || len(m.held) >= mostHeld):
		m.release()
	case !chained:
		for len(m.held) > ticksInPeriod+1 {
			m.play(m.held[0])
			m.held = m.held[1:]
		}
	}
}

// release plays work that a real limit drew out as if it had come at once, as fast as the container's threads could take it.
func (m *Meter) release() {
	var left time.Duration
	for _, work := range m.held {
		left += work
	}
	rate := max(slices.Max(m.held), time.Duration(max(m.trace.threads, 1))*TickEvery)
	begun := false
	for _, work := range m.held {
		if begun = begun || work > quiet; begun {
			work = min(left, rate)
		}
		left -= work
		m.play(work)
	}
	m.held = nil
}

// quiet is the work that a CPU's leftover slice of the quota covers, and that so keeps no period active.
const quiet = time.Millisecond

func (m *Meter) play(work time.Duration) {
	phase := m.ticks % ticksInPeriod
	m.window[phase] = work
	m.ticks++
	var sum time.Duration
	for _, w := range m.window {
		sum += w
	}
	// Two ticks together keep a reading that came late from counting as more threads.
	cores := float64(work+m.window[(phase+ticksInPeriod-1)%ticksInPeriod]) / float64(2*TickEvery)
	t := m.trace
	t.parallel = max(t.parallel, int(math.Ceil(cores-0.3)))
	// The last limit in use has never throttled, and so stands for all above it.
	for len(t.periods) == 0 || len(t.periods) < len(limits) && quota(len(t.periods)-1) < sum {
		t.periods = append(t.periods, last(t.periods))
	}
	for len(m.queues[phase]) < len(t.periods) {
		m.queues[phase] = append(m.queues[phase], last(m.queues[phase]))
	}
	for i := range m.queues[phase] {
		q := &m.queues[phase][i]
		busy := q.waiting+sum > quiet
		// The timer stops only after a whole period with nothing to do.
		if busy || q.busy {
			t.periods[i].active++
		}
		q.waiting, q.busy = max(q.waiting+sum-quota(i), 0), busy
		if q.waiting > 0 {
			t.periods[i].throttled++
		}
	}
}

func quota(limit int) time.Duration { return period * time.Duration(limits[limit]) / 1000 }

func last[T any](all []T) (item T) {
	if len(all) > 0 {
		item = all[len(all)-1]
	}
	return item
}

// throttling returns the curve without the points that a line passes within two hundredths. It ends at the first limit that throttles nothing.
func (t *Trace) throttling() (curve []usage.Throttling) {
	var all []usage.Throttling
	for i, p := range t.periods {
		share := math.Ceil(1000*float64(p.throttled)/float64(max(p.active, 1))) / 1000
		all = append(all, usage.Throttling{Limit: usage.MilliCPU(limits[i]), Share: share})
	}
	if len(all) < 2 {
		return nil
	}
	curve = all[:1:1]
	for from, to := 0, 1; to < len(all); to++ {
		off := func(p usage.Throttling) bool {
			line := usage.Spec{Throttling: []usage.Throttling{all[from], all[to+1]}}
			return math.Abs(line.ThrottledUnder(p.Limit)-p.Share) > min(0.02, p.Share/2)
		}
		if to == len(all)-1 || slices.ContainsFunc(all[from:to+1], off) {
			curve, from = append(curve, all[to]), to
		}
	}
	return curve
}
