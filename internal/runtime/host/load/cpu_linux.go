package load

import (
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

const (
	// slice is how often a thread wakes to work. It is well under the 100 ms
	// quota period, so that steady demand looks steady to the kernel.
	slice = 20 * time.Millisecond
	// patience is how long work that the kernel did not allow stays owed.
	// Demand is a rate: what was refused is not made up for later.
	patience = 100 * time.Millisecond
)

// burn makes the whole process use the CPU time that the curve asks for. All
// threads spin against the process's clock, so the cost of waking, of touching
// memory and of the Go runtime is part of the demand, not on top of it.
func (g *generator) burn() {
	demand, threads, now := g.CPU, g.Threads, g.now
	last, due := now(), cpuTime(processClock)
	for {
		t := now()
		milli, steadyUntil := demand.follow(t)
		cores := min(float64(milli)/1000*g.load(), float64(threads))
		if cores == 0 {
			if milli > 0 { // it is the load that is zero, and that may change at any time
				steadyUntil = t + patience
			}
			sleep(max(steadyUntil-t, slice))
			last = now()
			continue
		}
		// Waking costs a fraction of a millisecond, so the least demands wake less often.
		pause := min(max(slice, time.Duration(float64(time.Millisecond)/cores*float64(threads))), patience)
		used, allowance := cpuTime(processClock), time.Duration(cores*float64(pause+patience))
		due += time.Duration(cores * float64(t-last))
		due, last = min(max(due, used-allowance-slice), used+allowance), t
		for now()-t < pause && (cores == float64(threads) || cpuTime(processClock) < due) {
			spin()
		}
		sleep(t + pause - now())
	}
}

// burst has this thread do some work once in every period. If it falls behind it works without a break.
func (g *generator) burst() {
	for next, every := time.Now(), g.BurstEvery; ; {
		work := time.Duration(float64(g.BurstWork) * g.load())
		for end := cpuTime(threadClock) + work; cpuTime(threadClock) < end; {
			spin()
		}
		next = next.Add(every)
		if behind := time.Since(next); behind > every {
			next = next.Add(behind.Truncate(every))
		}
		sleep(time.Until(next))
	}
}

// spin works for some microseconds, so that little of the time goes on reading clocks.
func spin() {
	var x uint64
	for range 10_000 {
		x = x*6364136223846793005 + 1
	}
	runtime.KeepAlive(x)
}

// sleep is far cheaper than time.Sleep on a locked thread, which hands over to another thread and back.
func sleep(d time.Duration) {
	if d > 0 {
		spec := syscall.NsecToTimespec(int64(min(d, time.Hour)))
		for syscall.Nanosleep(&spec, &spec) == syscall.EINTR {
		}
	}
}

// The clocks of clock_gettime(2).
const (
	processClock = 2
	threadClock  = 3
)

func cpuTime(clock uintptr) time.Duration {
	var spec syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&spec)), 0)
	return time.Duration(spec.Nano())
}
