package main

import "time"

// sink keeps the compiler from leaving the work out.
var sink uint64

// work computes for some 40ms of CPU time every half second, as a service does for each request.
func work(bursts int) {
	for range bursts {
		next := time.After(500 * time.Millisecond)
		// A pause between two looks at the clock was spent waiting for a CPU.
		for spent, last := time.Duration(0), time.Now(); spent < 40*time.Millisecond; {
			for i := range uint64(10_000) {
				sink += i * i
			}
			now := time.Now()
			spent, last = spent+min(now.Sub(last), time.Millisecond), now
		}
		<-next
	}
}
