package cgroup

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/cgroups"
	cgroupsv1 "github.com/opencontainers/cgroups/fs"
	"github.com/opencontainers/cgroups/fs2"
	"golang.org/x/sys/unix"
)

// Group is one cgroup: a directory on v2, and one for each controller on v1.
// Only one goroutine at a time may read its statistics.
type Group struct {
	// dirs is by v1 controller; v2's one directory is under "".
	dirs map[string]string
	// owned also has the v1 hierarchies that only the OCI runtime uses.
	owned       []string
	runtimePath string
	cpusets     bool

	open map[string]*os.File
	buf  []byte
}

// Limits is what a cgroup is told. A zero field is left as it is.
type Limits struct {
	// Shares is used on v1, and Weight on v2.
	Shares, Weight uint64
	Quota, Period  time.Duration
	// MemoryBytes also forbids swap.
	MemoryBytes int64
	// KillTogether has an OOM kill take every process in the cgroup. v1 cannot.
	KillTogether bool
}

// Child makes a cgroup inside g.
func (g *Group) Child(name string, limits Limits) (*Group, error) {
	child := &Group{dirs: map[string]string{}, runtimePath: path.Join(g.runtimePath, name), cpusets: g.cpusets}
	for controller, dir := range g.dirs {
		child.dirs[controller] = filepath.Join(dir, name)
	}
	for _, dir := range g.owned {
		child.owned = append(child.owned, filepath.Join(dir, name))
	}
	if err := child.create(); err != nil {
		return nil, err
	}
	return child, child.Set(limits)
}

func (g *Group) create() error {
	if V2() {
		if err := enableControllers(filepath.Dir(g.dirs[""])); err != nil {
			return err
		}
		if err := os.Mkdir(g.dirs[""], 0o755); err != nil {
			return err
		}
		// The file is absent where the kernel does not count swap.
		if err := cgroups.WriteFile(g.dirs[""], "memory.swap.max", "0"); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	m, err := g.manager()
	if err != nil {
		return err
	}
	if err := m.Apply(-1); err != nil {
		return err
	}
	return m.Set(&cgroups.Resources{MemorySwappiness: new(uint64(0)), SkipDevices: true})
}

func (g *Group) manager() (cgroups.Manager, error) {
	config := &cgroups.Cgroup{Resources: &cgroups.Resources{SkipDevices: true}}
	if V2() {
		return fs2.NewManager(config, g.dirs[""])
	}
	return cgroupsv1.NewManager(config, g.dirs)
}

func (g *Group) set(r *cgroups.Resources) error {
	m, err := g.manager()
	if err != nil {
		return err
	}
	r.SkipDevices = true
	return m.Set(r)
}

// Set changes the limits.
func (g *Group) Set(l Limits) error {
	r := &cgroups.Resources{CpuShares: l.Shares, CpuWeight: l.Weight, Memory: l.MemoryBytes}
	if l.Quota > 0 {
		quota := l.Quota
		// v1 refuses a quota above an ancestor's, where v2 takes the lower of the two.
		if ceiling := cpuCeiling(filepath.Dir(g.dir("cpu"))); !V2() && ceiling > 0 {
			quota = min(quota, time.Duration(ceiling*float64(l.Period)))
		}
		r.CpuQuota, r.CpuPeriod = quota.Microseconds(), uint64(l.Period.Microseconds())
	}
	if V2() && l.KillTogether {
		r.Unified = map[string]string{"memory.oom.group": "1"}
	}
	if !V2() && cgroups.PathExists(filepath.Join(g.dir("memory"), "memory.memsw.limit_in_bytes")) {
		r.MemorySwap = l.MemoryBytes
	}
	return g.set(r)
}

// Pin confines the cgroup's processes to some CPUs. Without the cpuset
// controller, which users seldom have, it reaches only those already there.
func (g *Group) Pin(cpus []int) error {
	var mask unix.CPUSet
	list := make([]string, len(cpus))
	for i, cpu := range cpus {
		mask.Set(cpu)
		list[i] = strconv.Itoa(cpu)
	}
	if g.cpusets {
		return g.set(&cgroups.Resources{CpusetCpus: strings.Join(list, ",")})
	}
	file := "tasks"
	if V2() {
		file = "cgroup.threads"
	}
	threads, err := words(g.dir("cpu"), file)
	for _, text := range threads {
		if tid, _ := strconv.Atoi(text); tid > 0 {
			if err := unix.SchedSetaffinity(tid, &mask); err != nil && !errors.Is(err, unix.ESRCH) {
				return os.NewSyscallError("sched_setaffinity", err)
			}
		}
	}
	return err
}

// PinsNewcomers reports whether Pin also holds for processes that come later, and for the cgroups beneath.
func (g *Group) PinsNewcomers() bool { return g.cpusets }

// Add moves a process in. The memory that it has touched so far stays charged where it was.
func (g *Group) Add(pid int) error {
	for _, dir := range distinct(g.dirs) {
		if err := cgroups.WriteCgroupProc(dir, pid); err != nil {
			return err
		}
	}
	return nil
}

// RuntimePath names the cgroup as an OCI bundle's cgroupsPath does.
func (g *Group) RuntimePath() string { return g.runtimePath }

// Remove kills every process in and beneath the cgroup, and removes it.
func (g *Group) Remove() error {
	g.closeFiles()
	var errs []error
	for _, dir := range g.owned {
		errs = append(errs, remove(dir))
	}
	return errors.Join(errs...)
}

func remove(dir string) error {
	// A process may fork while it is being killed, and a throttled one is slow to die.
	for deadline := time.Now().Add(20 * time.Second); ; {
		pids, _ := cgroups.GetAllPids(dir) // RemovePath reports whatever matters
		for _, pid := range pids {
			if pid > 0 && pid != os.Getpid() { // 0 stands for a process in another PID namespace
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		if err := cgroups.RemovePath(dir); !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
			return err
		}
	}
}

func (g *Group) dir(controller string) string {
	if V2() {
		return g.dirs[""]
	}
	return g.dirs[controller]
}
