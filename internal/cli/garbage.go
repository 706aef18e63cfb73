package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// collectHalfAsOften saves a tenth of the time for little memory, since most of what is read is kept to the end.
func collectHalfAsOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}

// collectSeldom is for a search that makes and drops plan after plan. With a
// small heap the collector would run for nearly each. The ballast is never
// touched, and lets that much more garbage gather, whatever the input's size.
func collectSeldom() (done func()) {
	ballast := make([]byte, 128<<20)
	return func() { runtime.KeepAlive(ballast) }
}
