package cli

import (
	"math"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// useHugePages asks for them for the heap that is yet to come, which saves a large input a sixth of its time. Many
// kernels give them only where asked, and Go has no setting for that. So a slice that nobody touches takes the range, and is freed.
func useHugePages(bytes int64) (allocated int64) {
	// The runtime would end the program if it were refused, as it is on a small machine or under ulimit.
	trial, err := unix.Mmap(-1, 0, 2*int(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil || unix.Munmap(trial) != nil {
		return 0
	}
	limit, percent := debug.SetMemoryLimit(math.MaxInt64), debug.SetGCPercent(-1)
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // a kernel without them refuses
	debug.FreeOSMemory()
	debug.SetMemoryLimit(limit)
	debug.SetGCPercent(percent)
	return bytes
}
