package host

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// shedCode unmaps the pages of podfit's own code, most of which only start-up and planning ran, so that a
// run does not keep them in use. Code is never written to, and the kernel maps a page again when it is needed.
func shedCode() {
	maps, _ := os.ReadFile("/proc/self/maps") // without it the pages simply stay
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &mode); err == nil && mode == "r-xp" && strings.Contains(line, " /") {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
