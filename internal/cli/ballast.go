package cli

import "runtime"

// collectSeldom is for a search that makes and drops plan after plan. With a
// small heap the collector would run for nearly each. The ballast is never
// touched, and lets that much more garbage gather, whatever the input's size.
func collectSeldom() (done func()) {
	ballast := make([]byte, 128<<20)
	return func() { runtime.KeepAlive(ballast) }
}
