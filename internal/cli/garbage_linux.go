package cli

import (
	"math"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// useHugePages asks for them for the heap that is yet to come, which saves a large input a sixth of its time. Many
// kernels give them only where asked, and Go has no setting for that. So a slice that nobody touches takes the range, and is freed.
func useHugePages(bytes int64) (allocated int64) {
	limit, percent := debug.SetMemoryLimit(math.MaxInt64), debug.SetGCPercent(-1)
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // a kernel without them refuses
	debug.FreeOSMemory()
	debug.SetMemoryLimit(limit)
	debug.SetGCPercent(percent)
	return bytes
}
