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
// a Program from stdin, writes one byte when it is ready, and begins on reading one
// more. It exits when stdin closes, so it never outlives the podfit that started it.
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
	// Memory is in bytes. The generator holds the sum.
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
	var out []byte
	put := func(words ...int64) {
		for _, word := range words {
			for shift := 0; shift < 64; shift += 8 {
				out = append(out, byte(word>>shift))
			}
		}
	}
	put(int64(p.Threads), int64(p.BurstWork), int64(p.BurstEvery), int64(p.Offset),
		int64(p.ExitAfter), int64(p.ExitCode), int64(len(p.Memory)))
	for _, curve := range append([]Curve{p.CPU}, p.Memory...) {
		put(int64(len(curve)))
		for _, point := range curve {
			put(int64(point.At), point.Value)
		}
	}
	return out
}

func decode(r io.Reader) (p Program, err error) {
	var buf [8]byte
	word := func() (w int64) {
		if err == nil {
			_, err = io.ReadFull(r, buf[:])
		}
		for i, b := range buf {
			w |= int64(b) << (8 * i)
		}
		return w
	}
	curve := func() (c Curve) {
		for n := word(); n > 0 && err == nil; n-- {
			c = append(c, Point{time.Duration(word()), word()})
		}
		return c
	}
	p.Threads, p.BurstWork, p.BurstEvery = int(word()), time.Duration(word()), time.Duration(word())
	p.Offset, p.ExitAfter, p.ExitCode = time.Duration(word()), time.Duration(word()), int(word())
	memories := word()
	for p.CPU = curve(); memories > 0 && err == nil; memories-- {
		p.Memory = append(p.Memory, curve())
	}
	return p, err
}
