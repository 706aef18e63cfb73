package host

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// ticks is one CPU's time since boot, in the kernel's own unit.
type ticks struct{ idle, all float64 }

// readTicks is by CPU number. It is empty if the kernel does not tell.
func readTicks() map[int]ticks {
	text, _ := os.ReadFile("/proc/stat")
	byCPU := map[int]ticks{}
	for line := range strings.Lines(string(text)) {
		var cpu int
		var user, nice, system, idle, ioWait, irq, softIRQ, stolen float64
		_, err := fmt.Sscanf(line, "cpu%d %f %f %f %f %f %f %f %f", &cpu, &user, &nice, &system, &idle, &ioWait, &irq, &softIRQ, &stolen)
		if err == nil && !strings.HasPrefix(line, "cpu ") {
			byCPU[cpu] = ticks{idle + ioWait, user + nice + system + idle + ioWait + irq + softIRQ + stolen}
		}
	}
	return byCPU
}

// noteRivals says so if other programs kept the nodes' CPUs busy, since the run's figures then understate demand.
func (h *host) noteRivals() {
	elapsed, now := h.now(), readTicks()
	var idle, all, cpus float64
	for _, n := range h.nodes {
		for _, cpu := range n.cpus {
			idle, all, cpus = idle+now[cpu].idle-h.ticksAtStart[cpu].idle, all+now[cpu].all-h.ticksAtStart[cpu].all, cpus+1
		}
	}
	own, err := h.tree.CPU()
	if err != nil || all == 0 || elapsed < 2*time.Second {
		return
	}
	if others := 1 - idle/all - float64(own.Used)/float64(elapsed)/cpus; others > 0.25 && idle/all < 0.25 {
		h.Note(fmt.Sprintf("other programs took %.0f%% of the node's CPUs, so the pods may have got less than a node of their own would give", 100*others))
	}
}
