package cgroup

import (
	"errors"
	"io/fs"
	"iter"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/cgroups"
	cgroupsv1 "github.com/opencontainers/cgroups/fs"
	"github.com/opencontainers/cgroups/fs2"
	"github.com/opencontainers/cgroups/fscommon"
)

// The managers' own Stats read a dozen or more files for each cgroup, which is
// too dear to do every second. These read only the ones that podfit uses.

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
	fields, err := words(g.dir("cpu"), "cpu.stat")
	if err != nil {
		return CPU{}, err
	}
	var cpu CPU
	for i := 0; i+1 < len(fields); i += 2 {
		n, _ := strconv.ParseInt(fields[i+1], 10, 64)
		switch fields[i] {
		case "usage_usec":
			cpu.Used = time.Duration(n) * time.Microsecond
		case "nr_periods":
			cpu.Periods = n
		case "nr_throttled":
			cpu.Throttled = n
		case "throttled_usec":
			cpu.Held = time.Duration(n) * time.Microsecond
		case "throttled_time":
			cpu.Held = time.Duration(n)
		}
	}
	if !V2() {
		var ns int64
		ns, err = fscommon.GetCgroupParamInt(g.dir("cpuacct"), "cpuacct.usage")
		cpu.Used = time.Duration(ns)
	}
	return cpu, err
}

type memoryFiles struct{ usage, peak, limit, inactiveKey string }

func memoryNames() memoryFiles {
	if V2() {
		return memoryFiles{"memory.current", "memory.peak", "memory.max", "inactive_file"}
	}
	return memoryFiles{"memory.usage_in_bytes", "memory.max_usage_in_bytes", "memory.limit_in_bytes", "total_inactive_file"}
}

// WorkingSet returns the bytes in use less the inactive page cache, as the kubelet counts them.
func (g *Group) WorkingSet() (int64, error) {
	return lessInactive(g.dir("memory"), memoryNames().usage)
}

// PeakWorkingSet estimates the highest working set so far, from the kernel's high-water mark.
func (g *Group) PeakWorkingSet() (int64, error) {
	peak, err := lessInactive(g.dir("memory"), memoryNames().peak)
	if !errors.Is(err, fs.ErrNotExist) {
		return peak, err
	}
	// Before Linux 5.19 v2 keeps no mark, and tells only whether the limit was reached.
	if n, err := fscommon.GetValueByKey(g.dir("memory"), "memory.events.local", "oom"); n == 0 {
		return 0, err
	}
	return fscommon.GetCgroupParamInt(g.dir("memory"), "memory.max")
}

func lessInactive(dir, file string) (int64, error) {
	used, err := fscommon.GetCgroupParamInt(dir, file)
	if err != nil {
		return 0, err
	}
	inactive, err := fscommon.GetValueByKey(dir, "memory.stat", memoryNames().inactiveKey)
	return max(0, used-int64(inactive)), err
}

// OOMKills counts the cgroup's processes that the OOM killer took, whichever limit it acted for.
func (g *Group) OOMKills() (uint64, error) {
	if V2() {
		return fs2.OOMKillCount(g.dir("memory"))
	}
	return cgroupsv1.OOMKillCount(g.dir("memory"))
}

// Headroom returns what the limits on podfit's own cgroup and its ancestors leave,
// as when it runs in a container. No limit gives +Inf cores and MaxInt64 bytes.
func Headroom() (cores float64, bytes int64) {
	if cores = cpuCeiling(own("cpu")); cores == 0 {
		cores = math.Inf(1)
	}
	bytes = math.MaxInt64
	for dir := range lineage(own("memory")) {
		// A v2 root has neither file.
		if limit, err := fscommon.GetCgroupParamInt(dir, memoryNames().limit); err == nil {
			used, _ := lessInactive(dir, memoryNames().usage)
			bytes = min(bytes, limit-used)
		}
	}
	return cores, bytes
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
