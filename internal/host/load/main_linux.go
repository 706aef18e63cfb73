package load

import (
	"os"
	"runtime"
	"sync"
	"time"
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == Command {
		os.Exit(run())
	}
}

func run() (exitCode int) {
	p, err := decode(os.Stdin)
	if err != nil {
		return 2
	}
	var start time.Time
	begin := make(chan struct{})
	now := func() time.Duration { return p.Offset + time.Since(start) }

	// Threads are made now, so that their stacks are not charged to the container.
	var ready sync.WaitGroup
	for range p.Threads {
		ready.Add(1)
		go func() {
			runtime.LockOSThread()
			ready.Done()
			<-begin
			if p.BurstEvery > 0 {
				burst(p.BurstWork, p.BurstEvery)
			}
			burn(p.CPU, p.Threads, now)
		}()
	}
	ready.Wait()

	signal := make([]byte, 1)
	if _, err := os.Stdout.Write(signal); err != nil {
		return 2
	}
	if _, err := os.Stdin.Read(signal); err != nil {
		return 2
	}
	start = time.Now()
	close(begin)
	go hold(p.Memory, now)
	if p.ExitAfter != Never {
		time.AfterFunc(p.ExitAfter, func() { os.Exit(p.ExitCode) })
	}
	_, _ = os.Stdin.Read(signal) // returns when podfit is gone
	return 2
}
