// Package load is the load generator: a process that really burns the CPU and
// touches the memory that a Usage describes.
//
// The generator is podfit's own binary, started with Command as its argument.
// It takes over during package initialisation, before the Kubernetes libraries
// have built their tables, and so needs about 1 MiB instead of ten. Go
// initialises a package as soon as its imports allow, in order of import path.
// That puts this one first only while it imports nothing that needs package
// unicode: no fmt, strings, bytes or reflect. A test holds it to that.
package load

import (
	"io"
	"math"
	"time"
)

// Command is the hidden subcommand that turns podfit into the generator. It reads
// a Program from stdin, writes one byte when it is ready, and begins on reading its
// first Load. It exits when stdin closes, so it never outlives the podfit that started it.
const Command = "__load"

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Program is what one generator does.
type Program struct {
	Threads int
	// CPU is in millicores, for all threads together.
	CPU Curve
	// Each thread wants BurstWork of CPU time once in BurstEvery, unless that is 0.
	BurstWork, BurstEvery time.Duration
	// Memory is in bytes. The first is the generator's own. Each further one is the size of a file
	// in memory, which it is given open, from descriptor 3 up, and which outlives it.
	Memory []Curve
	// Offset is where on the curves the generator begins.
	Offset    time.Duration
	ExitAfter time.Duration
	ExitCode  int
}

// Curve is linear between its points, and flat before the first and after the last.
type Curve []Point

// Point is an amount at a time.
type Point struct {
	At    time.Duration
	Value int64
}

// follow returns the amount at time t, and until when it stays so, which on a
// slope is t itself. It drops the points that are past, so t must not go back.
func (c *Curve) follow(t time.Duration) (value int64, steadyUntil time.Duration) {
	for len(*c) > 1 && (*c)[1].At <= t {
		*c = (*c)[1:]
	}
	if len(*c) == 0 {
		return 0, Never
	}
	from := (*c)[0]
	if t < from.At {
		return from.Value, from.At
	}
	if len(*c) == 1 {
		return from.Value, Never
	}
	to := (*c)[1]
	if to.Value == from.Value {
		return from.Value, to.At
	}
	return from.Value + int64(float64(to.Value-from.Value)*float64(t-from.At)/float64(to.At-from.At)), t
}

// Encode writes the program as little-endian 64-bit words. The standard encoders all need reflect.
func (p *Program) Encode() []byte {
	out := appendWords(nil, int64(p.Threads), int64(p.BurstWork), int64(p.BurstEvery), int64(p.Offset),
		int64(p.ExitAfter), int64(p.ExitCode), int64(len(p.Memory)))
	for _, curve := range append([]Curve{p.CPU}, p.Memory...) {
		out = appendWords(out, int64(len(curve)))
		for _, point := range curve {
			out = appendWords(out, int64(point.At), point.Value)
		}
	}
	return out
}

// Load multiplies a running generator's CPU demand, until the next.
type Load float64

// Encode writes the load as one word.
func (l Load) Encode() []byte { return appendWords(nil, int64(math.Float64bits(float64(l)))) }

func appendWords(out []byte, words ...int64) []byte {
	for _, word := range words {
		for shift := 0; shift < 64; shift += 8 {
			out = append(out, byte(word>>shift))
		}
	}
	return out
}

// decoder keeps its first error.
type decoder struct {
	r   io.Reader
	err error
	buf [8]byte
}

func (d *decoder) word() (w int64) {
	if d.err == nil {
		_, d.err = io.ReadFull(d.r, d.buf[:])
	}
	for i, b := range d.buf {
		w |= int64(b) << (8 * i)
	}
	return w
}

func (d *decoder) duration() time.Duration { return time.Duration(d.word()) }

func (d *decoder) curve() (c Curve) {
	for n := d.word(); n > 0 && d.err == nil; n-- {
		c = append(c, Point{d.duration(), d.word()})
	}
	return c
}

func (d *decoder) program() (p Program) {
	p.Threads, p.BurstWork, p.BurstEvery = int(d.word()), d.duration(), d.duration()
	p.Offset, p.ExitAfter, p.ExitCode = d.duration(), d.duration(), int(d.word())
	memories := d.word()
	for p.CPU = d.curve(); memories > 0 && d.err == nil; memories-- {
		p.Memory = append(p.Memory, d.curve())
	}
	return p
}
