package host

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
	"podfit/internal/runtime/host/cgroup"
	"podfit/internal/runtime/host/lease"
)

// ThisMachine measures what is free here.
func ThisMachine() (m Machine, err error) {
	var mask unix.CPUSet
	if err := unix.SchedGetaffinity(0, &mask); err != nil {
		return m, os.NewSyscallError("sched_getaffinity", err)
	}
	for cpu := 0; len(m.CPUs) < mask.Count(); cpu++ {
		if mask.IsSet(cpu) {
			m.CPUs = append(m.CPUs, cpu)
		}
	}
	meminfo, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return m, err
	}
	var kib int64
	_, rest, _ := strings.Cut(string(meminfo), "MemAvailable:")
	if _, err := fmt.Sscan(rest, &kib); err != nil {
		return m, fmt.Errorf("reading MemAvailable in /proc/meminfo: %w", err)
	}
	cores, bytes := cgroup.Headroom()
	m.CPU, m.Memory = quantity.MilliCPU(1000*min(cores, float64(len(m.CPUs)))), quantity.Bytes(min(kib<<10, bytes))
	return m, nil
}

// cpuPool hands out the machine's CPUs, first those that no other run has taken.
type cpuPool struct {
	left   []int
	leases []*os.File
}

// take relies on Machine.Fits for there being enough.
func (p *cpuPool) take(count int) []int {
	var taken []int
	for _, cpu := range p.left {
		if len(taken) < count {
			if held := lease.Try(fmt.Sprint("/sys/devices/system/cpu/cpu", cpu)); held != nil {
				taken, p.leases = append(taken, cpu), append(p.leases, held)
			}
		}
	}
	p.left = slices.DeleteFunc(p.left, func(cpu int) bool { return slices.Contains(taken, cpu) })
	short := count - len(taken)
	taken, p.left = append(taken, p.left[:short]...), p.left[short:]
	slices.Sort(taken)
	return taken
}

func (p *cpuPool) release() {
	for _, held := range p.leases {
		held.Close()
	}
}

func setOOMScore(pid, adj int) error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte(strconv.Itoa(adj)), 0)
}

// lowestOOMScore finds the floor by trying scores on this process. Without
// CAP_SYS_RESOURCE that is 0, or what a service manager set for the session.
func lowestOOMScore() (int, error) {
	text, err := os.ReadFile("/proc/self/oom_score_adj")
	if err != nil {
		return 0, err
	}
	own, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, err
	}
	for _, adj := range []int{kubelet.GuaranteedOOMScoreAdj, 0} {
		if setOOMScore(os.Getpid(), adj) == nil {
			return adj, setOOMScore(os.Getpid(), own)
		}
	}
	return own, nil
}
