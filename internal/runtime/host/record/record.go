// Package record turns what a run measured into Usage objects, so that it can be
// replayed at another scale. It marks where a limit hid the true demand. Its
// memory is bounded however long the run is, and it does no I/O.
package record

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
	"podfit/internal/quantity"
)

// Recorder collects the traces of a run. The zero value is ready.
type Recorder struct {
	traces []*Trace
}

// Trace is one container of a workload. All its pods and restarts are laid over
// each other from their starts: CPU is their mean, and memory their highest.
type Trace struct {
	workload  diag.Ref
	container string

	// Bucket i has the samples of the width that ends i widths after a start, give or take half a second.
	buckets []bucket
	width   time.Duration
	// threads is the most cores that it wanted over a second, and parallel the most that it was on at once.
	threads, parallel int
	// periods has an entry for each of the first limits.
	periods []periods
	// Limits are those of its latest run.
	Limits Limits
	// oom is the earliest OOM kill, and exit the latest exit of the program's own accord.
	oom, exit *End
	// disks traces the bytes on disk as if they were memory, by emptyDir. The name "" is the writable layer.
	disks map[string]*Trace
}

// Limits are what a container was measured under. Zero is none.
type Limits struct {
	CPU    quantity.MilliCPU
	Memory quantity.Bytes
	// SizeHeap says that the program sizes its heap from Memory.
	SizeHeap bool
}

type bucket struct {
	samples int
	cores   float64
	// memory is the highest sample, which was taken at memoryAt.
	memory             quantity.Bytes
	memoryAt           time.Duration
	throttled, atLimit bool
}

// When the buckets run out, each two become one.
const maxBuckets = 1200

// Sample is what a container used in the moments before a time since its start.
type Sample struct {
	At    time.Duration
	Cores float64
	// HeldCores is how many more it would have used but for throttling.
	HeldCores           float64
	Throttled           bool
	Memory, MemoryLimit quantity.Bytes
}

// End is how a container ended.
type End struct {
	After time.Duration
	Code  int
	// Stopped means that it was told to.
	Stopped, OOMKilled bool
	// Memory is what it held at an OOM kill.
	Memory quantity.Bytes
}

// Begin returns the trace for a container that has started.
func (r *Recorder) Begin(workload diag.Ref, container string) *Trace {
	i := slices.IndexFunc(r.traces, func(t *Trace) bool { return t.workload == workload && t.container == container })
	if i < 0 {
		i, r.traces = len(r.traces), append(r.traces, &Trace{workload: workload, container: container, width: time.Second})
	}
	return r.traces[i]
}

func (b *bucket) merge(other bucket) {
	if other.memory > b.memory || b.samples == 0 {
		b.memory, b.memoryAt = other.memory, other.memoryAt
	}
	b.samples, b.cores = b.samples+other.samples, b.cores+other.cores
	b.throttled, b.atLimit = b.throttled || other.throttled, b.atLimit || other.atLimit
}

// Add takes one sample.
func (t *Trace) Add(s Sample) {
	index := func() int { return int((s.At + t.width - time.Second/2) / t.width) }
	for index() >= maxBuckets {
		halved := make([]bucket, len(t.buckets)/2+1)
		for i, b := range t.buckets {
			halved[(i+1)/2].merge(b)
		}
		t.buckets, t.width = halved, 2*t.width
	}
	for index() >= len(t.buckets) {
		t.buckets = append(t.buckets, bucket{})
	}
	atLimit := s.MemoryLimit > 0 && s.Memory >= s.MemoryLimit-s.MemoryLimit/20
	t.buckets[index()].merge(bucket{1, s.Cores, s.Memory, s.At, s.Throttled, atLimit})
	// The slack keeps the noise in one busy thread from counting as a second.
	t.threads = max(t.threads, int(math.Ceil(s.Cores+s.HeldCores-0.15)))
}

// AddDisk takes the size of an emptyDir on disk or, with no name, of the writable layer.
func (t *Trace) AddDisk(at time.Duration, volume string, size quantity.Bytes) {
	if t.disks == nil {
		t.disks = map[string]*Trace{}
	}
	if t.disks[volume] == nil {
		t.disks[volume] = &Trace{width: time.Second}
	}
	t.disks[volume].Add(Sample{At: at, Memory: size})
}

// End notes how one of the containers ended.
func (t *Trace) End(e End) {
	switch {
	case e.OOMKilled && (t.oom == nil || e.After < t.oom.After):
		t.oom = &e
	case !e.OOMKilled && !e.Stopped && (t.exit == nil || e.After > t.exit.After):
		t.exit = &e
	}
}

// Usages returns a Usage for each container that was measured, in order of first start.
func (r *Recorder) Usages() (all []*usage.Usage) {
	taken := map[diag.Ref]bool{}
	for _, t := range r.traces {
		if len(t.buckets) == 0 {
			continue
		}
		name := diag.Ref{Namespace: t.workload.Namespace, Name: t.workload.Name + "-" + t.container}
		for taken[name] {
			name.Name += "-" + strings.ToLower(t.workload.Kind)
		}
		taken[name] = true
		all = append(all, usage.New(name.Namespace, name.Name, t.spec()))
	}
	return all
}

const mebibyte = 1 << 20

func (t *Trace) spec() usage.Spec {
	s := usage.Spec{Target: t.workload.Kind + "/" + t.workload.Name, Container: t.container, Threads: max(t.threads, t.parallel, 1), Throttling: t.throttling()}
	if t.Limits.SizeHeap {
		s.HeapSizedFrom = usage.Bytes(t.Limits.Memory)
	}
	for i, b := range t.buckets {
		if b.samples == 0 {
			continue
		}
		at, before := usage.Duration(time.Duration(i)*t.width), usage.Duration(time.Duration(max(i-1, 0))*t.width)
		milli := min(math.Round(1000*b.cores/float64(b.samples)), float64(1000*s.Threads))
		s.CPU = append(s.CPU, usage.Point[usage.MilliCPU]{At: at, Value: usage.MilliCPU(milli)})
		s.Memory = append(s.Memory, usage.Point[usage.Bytes]{At: usage.Duration(b.memoryAt.Round(100 * time.Millisecond)), Value: usage.Bytes(b.memory+mebibyte-1) / mebibyte * mebibyte})
		if b.throttled {
			s.Hidden = extend(s.Hidden, usage.Hidden{From: before, To: at, Cause: usage.Throttled})
		}
		if b.atLimit {
			s.Hidden = extend(s.Hidden, usage.Hidden{From: before, To: at, Cause: usage.MemoryLimit})
		}
	}
	s.CPU, s.Memory = simplify(s.CPU, 5), simplify(s.Memory, mebibyte)
	for _, name := range slices.Sorted(maps.Keys(t.disks)) {
		switch size := t.disks[name].spec().Memory; {
		case size.Peak() <= mebibyte: // even an empty folder has a size
		case name == "":
			s.EphemeralStorage = size
		default:
			s.Volumes = append(s.Volumes, usage.Volume{Name: name, Size: size})
		}
	}
	if t.oom != nil {
		// It wanted more than it had, so a replay under the same limit must be killed too.
		kill := usage.Point[usage.Bytes]{At: milliseconds(t.oom.After), Value: usage.Bytes(t.oom.Memory)/mebibyte*mebibyte + mebibyte}
		s.Memory = append(slices.DeleteFunc(s.Memory, func(p usage.Point[usage.Bytes]) bool { return p.At >= kill.At }), kill)
		s.Hidden = append(s.Hidden, usage.Hidden{From: kill.At, To: kill.At + usage.Duration(t.width), Cause: usage.OOMKilled})
	}
	// An exit counts only if no other container outlived it.
	if t.exit != nil && t.exit.After+t.width >= time.Duration(len(t.buckets)-1)*t.width {
		s.Exit = &usage.Exit{After: milliseconds(t.exit.After), Code: t.exit.Code}
	}
	return *s.Under(usage.MilliCPU(t.Limits.CPU), usage.Bytes(t.Limits.Memory))
}

func milliseconds(d time.Duration) usage.Duration {
	return usage.Duration(max(d.Round(time.Millisecond), time.Millisecond))
}

// extend joins a span to the last of its cause if they touch.
func extend(spans []usage.Hidden, next usage.Hidden) []usage.Hidden {
	for i := range slices.Backward(spans) {
		if spans[i].Cause == next.Cause && spans[i].To >= next.From {
			spans[i].To = next.To
			return spans
		}
	}
	next.To = max(next.To, next.From+usage.Duration(time.Second))
	return append(spans, next)
}

// simplify drops the points that a straight line passes within 2% of the peak, or within least.
func simplify[T usage.Amount](s usage.Series[T], least T) usage.Series[T] {
	peak := s.Peak()
	tolerance := max(peak/50, least)
	within := func(line, points usage.Series[T]) bool {
		return !slices.ContainsFunc(points, func(p usage.Point[T]) bool {
			on := line.At(time.Duration(p.At))
			return max(on-p.Value, p.Value-on) > tolerance
		})
	}
	if steady := usage.Steady(peak); within(steady, s) {
		return steady
	}
	kept := usage.Series[T]{s[0]}
	for from, to := 0, 1; to < len(s); to++ {
		// The first peak always stays, since it decides OOM kills.
		firstPeak := s[to].Value == peak && kept.Peak() < peak
		if to == len(s)-1 || firstPeak || !within(usage.Series[T]{s[from], s[to+1]}, s[from:to+1]) {
			kept, from = append(kept, s[to]), to
		}
	}
	return kept
}
