package load

import (
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// abandoned is the exit code when stdin closes.
const abandoned = 2

func init() {
	if len(os.Args) == 2 && os.Args[1] == Command {
		run()
		os.Exit(abandoned)
	}
}

type generator struct {
	Program
	start    time.Time
	loadBits atomic.Int64
}

// now is the time on the curves.
func (g *generator) now() time.Duration { return g.Offset + time.Since(g.start) }

func (g *generator) load() float64 { return math.Float64frombits(uint64(g.loadBits.Load())) }

func run() {
	in := decoder{r: os.Stdin}
	g := &generator{Program: in.program()}
	if in.err != nil {
		return
	}
	begin := make(chan struct{})
	g.addThreads(begin)
	_, _ = os.Stdout.Write([]byte{0}) // if podfit is gone, the next read says so
	if g.loadBits.Store(in.word()); in.err != nil {
		return
	}
	g.start = time.Now()
	close(begin)
	go hold(g.Memory, g.now)
	if g.ExitAfter != Never {
		time.AfterFunc(g.ExitAfter, func() { os.Exit(g.ExitCode) })
	}
	for in.err == nil {
		g.loadBits.Store(in.word())
	}
}

// addThreads makes them before the start, so that their stacks are not charged to the container.
func (g *generator) addThreads(begin <-chan struct{}) {
	if g.BurstEvery == 0 && !slices.ContainsFunc(g.CPU, func(p Point) bool { return p.Value > 0 }) {
		return
	}
	var ready sync.WaitGroup
	for range g.Threads {
		ready.Add(1)
		go func() {
			runtime.LockOSThread()
			ready.Done()
			if <-begin; g.BurstEvery > 0 {
				g.burst()
			} else {
				g.burn()
			}
		}()
	}
	ready.Wait()
}
