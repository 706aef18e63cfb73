package cgroup

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/cgroups/fscommon"
	"golang.org/x/sys/unix"
)

// read returns a file's text, which is good until the next call. The managers' own Stats open a
// dozen files for each cgroup, which is too dear to do every second, so the few needed stay open.
func (g *Group) read(controller, file string) ([]byte, error) {
	f := g.open[file]
	if f == nil {
		var err error
		if f, err = cgroups.OpenFile(g.dir(controller), file, os.O_RDONLY); err != nil {
			return nil, err
		}
		if g.open == nil {
			g.open, g.buf = map[string]*os.File{}, make([]byte, 4096)
		}
		g.open[file] = f
	}
	// One read is enough: the keys that podfit wants are in the first page.
	n, err := unix.Pread(int(f.Fd()), g.buf, 0)
	if err != nil {
		return nil, &os.PathError{Op: "read", Path: f.Name(), Err: err}
	}
	return g.buf[:n], nil
}

func (g *Group) closeFiles() {
	for _, f := range g.open {
		f.Close()
	}
	g.open = nil
}

// number reads a file that holds one or, given a key, the one after that.
func (g *Group) number(controller, file, key string) (int64, error) {
	text, err := g.read(controller, file)
	return valueOf(text, key), err
}

// valueOf is 0 for a key that is absent, as the throttling counters are without bandwidth control.
func valueOf(text []byte, key string) int64 {
	for line := range bytes.Lines(text) {
		if rest, ok := bytes.CutPrefix(line, []byte(key)); ok {
			if n, err := strconv.ParseInt(string(bytes.TrimSpace(rest)), 10, 64); err == nil {
				return n
			}
		}
	}
	return 0
}

// CPU is a cgroup's counters since it was made.
type CPU struct {
	Used time.Duration
	// Periods counts the quota periods in which it wanted to run, and Throttled those in which it ran out.
	Periods, Throttled int64
	// Held is the time spent throttled, summed over CPUs.
	Held time.Duration
}

// CPU reads the counters.
func (g *Group) CPU() (CPU, error) {
	text, err := g.read("cpu", "cpu.stat")
	cpu := CPU{Periods: valueOf(text, "nr_periods "), Throttled: valueOf(text, "nr_throttled ")}
	if V2() || err != nil {
		cpu.Used = time.Duration(valueOf(text, "usage_usec ")) * time.Microsecond
		cpu.Held = time.Duration(valueOf(text, "throttled_usec ")) * time.Microsecond
		return cpu, err
	}
	cpu.Held = time.Duration(valueOf(text, "throttled_time "))
	used, err := g.number("cpuacct", "cpuacct.usage", "")
	cpu.Used = time.Duration(used)
	return cpu, err
}

type memoryFiles struct{ usage, peak, limit, events, inactiveKey string }

func memoryNames() memoryFiles {
	if V2() {
		return memoryFiles{"memory.current", "memory.peak", "memory.max", "memory.events", "inactive_file "}
	}
	return memoryFiles{"memory.usage_in_bytes", "memory.max_usage_in_bytes", "memory.limit_in_bytes", "memory.oom_control", "total_inactive_file "}
}

// WorkingSet returns the bytes in use less the inactive page cache, as the kubelet counts them.
func (g *Group) WorkingSet() (int64, error) {
	return g.lessInactive(memoryNames().usage)
}

// PeakWorkingSet estimates the highest working set so far, from the kernel's high-water mark.
func (g *Group) PeakWorkingSet() (int64, error) {
	peak, err := g.lessInactive(memoryNames().peak)
	if !errors.Is(err, fs.ErrNotExist) {
		return peak, err
	}
	// Before Linux 5.19 v2 keeps no mark, and tells only whether the limit was reached.
	if n, err := g.number("memory", "memory.events.local", "oom "); n == 0 {
		return 0, err
	}
	return g.number("memory", "memory.max", "")
}

func (g *Group) lessInactive(file string) (int64, error) {
	used, err := g.number("memory", file, "")
	if err != nil {
		return 0, err
	}
	inactive, err := g.number("memory", "memory.stat", memoryNames().inactiveKey)
	return max(0, used-inactive), err
}

// OOMKills counts the cgroup's processes that the OOM killer took, whichever limit it acted for.
func (g *Group) OOMKills() (int64, error) {
	return g.number("memory", memoryNames().events, "oom_kill ")
}

// Headroom returns what the limits on podfit's own cgroup and its ancestors leave,
// as when it runs in a container. No limit gives +Inf cores and MaxInt64 bytes.
func Headroom() (cores float64, memory int64) {
	if cores = cpuCeiling(own("cpu")); cores == 0 {
		cores = math.Inf(1)
	}
	memory = math.MaxInt64
	for dir := range lineage(own("memory")) {
		// A v2 root has neither file.
		if limit, err := fscommon.GetCgroupParamInt(dir, memoryNames().limit); err == nil {
			ancestor := &Group{dirs: map[string]string{"": dir, "memory": dir}}
			used, _ := ancestor.WorkingSet()
			ancestor.closeFiles()
			memory = min(memory, limit-used)
		}
	}
	return cores, memory
}

// cpuCeiling returns the lowest quota of a cgroup and its ancestors in cores, or 0 if there is none.
func cpuCeiling(start string) (cores float64) {
	for dir := range lineage(start) {
		var fields []string
		for _, file := range []string{"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"} {
			more, _ := words(dir, file) // each version has its own
			fields = append(fields, more...)
		}
		if len(fields) != 2 {
			continue
		}
		quota, _ := strconv.ParseFloat(fields[0], 64) // "max" or -1 for none
		period, _ := strconv.ParseFloat(fields[1], 64)
		if quota > 0 && (cores == 0 || quota/period < cores) {
			cores = quota / period
		}
	}
	return cores
}

// lineage yields a cgroup's directory and then its ancestors'.
func lineage(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for strings.HasPrefix(dir, mountpoint) && cgroups.PathExists(filepath.Join(dir, cgroups.CgroupProcesses)) && yield(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// own is empty where the controller is missing, which Open reports.
func own(controller string) (dir string) {
	if V2() {
		dir, _ = ownV2()
	} else {
		dir, _ = cgroups.GetOwnCgroupPath(controller)
	}
	return dir
}
