package cgroup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/cgroups"
	cgroupsv1 "github.com/opencontainers/cgroups/fs"
	"golang.org/x/sys/unix"

	"podfit/internal/runtime/host/lease"
)

// Prefix starts the name of every run's top cgroup.
const Prefix = "podfit-run-"

// Tree is the top cgroup of one run.
type Tree struct {
	*Group
	leases []*os.File
	// leave undoes what it took to get a cgroup that may have children.
	leave func() error
}

// V2 reports whether this machine has the unified hierarchy.
func V2() bool { return cgroups.IsCgroup2UnifiedMode() }

// Open makes a cgroup for a run, and first removes those of runs that died.
func Open() (*Tree, error) {
	if _, err := os.Stat(mountpoint); err != nil {
		return nil, fmt.Errorf("this system has no cgroups (%w); use `podfit simulate`, which needs none", err)
	}
	name := Prefix + strings.ToLower(rand.Text()[:10])
	t := &Tree{Group: &Group{}, leave: func() error { return nil }}
	var err error
	if V2() {
		err = t.openV2(name)
	} else {
		err = t.openV1(name)
	}
	if err != nil {
		return nil, errors.Join(explain(err), t.Close())
	}
	return t, nil
}

func (t *Tree) openV1(name string) error {
	// A relative path is beneath the process's own cgroup in each hierarchy, for runc as for us.
	m, err := cgroupsv1.NewManager(&cgroups.Cgroup{Path: name, Resources: &cgroups.Resources{SkipDevices: true}}, nil)
	if err != nil {
		return err
	}
	all := m.GetPaths()
	t.runtimePath, t.dirs = name, map[string]string{}
	for _, controller := range []string{"cpu", "cpuacct", "memory"} {
		if t.dirs[controller] = all[controller]; all[controller] == "" {
			return missingController(controller)
		}
	}
	if dir := all["cpuset"]; dir != "" && unix.Access(filepath.Dir(dir), unix.W_OK) == nil {
		t.dirs["cpuset"], t.cpusets = dir, true
	}
	for _, dir := range distinct(all) {
		if err := sweep(filepath.Dir(dir)); err != nil {
			return err
		}
	}
	t.owned = distinct(all)
	if err := t.claim(distinct(t.dirs)); err != nil {
		return err
	}
	return t.create()
}

// ShareWithRuntime readies the tree for an OCI runtime, which on v1 repeats
// a container's cgroup in every hierarchy, even those that podfit does not use.
func (t *Tree) ShareWithRuntime() error {
	used := distinct(t.dirs)
	if err := t.claim(slices.DeleteFunc(slices.Clone(t.owned), func(dir string) bool { return slices.Contains(used, dir) })); err != nil {
		return explain(err)
	}
	// A program that forks without end must leave the machine half of its process IDs.
	var pids int
	text, _ := os.ReadFile("/proc/sys/kernel/pid_max")
	_, _ = fmt.Sscan(string(text), &pids)
	for _, dir := range t.owned {
		if pids > 0 && cgroups.PathExists(filepath.Join(dir, "pids.max")) {
			return cgroups.WriteFile(dir, "pids.max", fmt.Sprint(pids/2))
		}
	}
	return nil
}

func (t *Tree) openV2(name string) error {
	own, leave, err := delegated(name)
	if err != nil {
		return err
	}
	t.leave = leave
	if err := sweep(own); err != nil {
		return err
	}
	dir := filepath.Join(own, name)
	t.dirs, t.runtimePath = map[string]string{"": dir}, strings.TrimPrefix(dir, mountpoint)
	t.owned = []string{dir}
	if err := t.claim(t.owned); err != nil {
		return err
	}
	have, err := words(dir, "cgroup.controllers")
	t.cpusets = slices.Contains(have, "cpuset")
	return err
}

func (t *Tree) claim(dirs []string) error {
	for _, dir := range dirs {
		held, err := lease.Claim(dir, 0o755)
		if err != nil {
			return err
		}
		t.leases = append(t.leases, held)
	}
	return nil
}

// Close kills whatever is still in the tree and removes it.
func (t *Tree) Close() error {
	errs := []error{t.Remove()}
	for _, held := range t.leases {
		errs = append(errs, held.Close())
	}
	return errors.Join(append(errs, t.leave())...)
}

func sweep(parent string) error {
	if err := lease.Sweep(parent, Prefix, remove); err != nil {
		return fmt.Errorf("removing the cgroups of an earlier run: %w", err)
	}
	return nil
}

// distinct lists each directory once: v1 controllers can share a hierarchy.
func distinct(dirs map[string]string) []string {
	return slices.Compact(slices.Sorted(maps.Values(dirs)))
}

// explain adds what to do to the errors that mean a lack of rights.
func explain(err error) error {
	switch {
	case errors.Is(err, unix.EROFS):
		return fmt.Errorf("cgroups are read-only here, as in most containers (%w); "+
			"run podfit on the host, or as the only process of a container started with --privileged", err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("this user may not create cgroups (%w); run the same command with sudo", err)
	}
	return err
}

func missingController(name string) error {
	fix := "boot Linux with cgroup_enable=" + name
	if V2() && os.Geteuid() != 0 {
		fix = "run the same command with sudo, or put \"[Service]\" and \"Delegate=cpu cpuset memory pids\" " +
			"on two lines in /etc/systemd/system/user@.service.d/delegate.conf and restart the machine"
	} else if V2() {
		fix = "add it to cgroup.subtree_control of the parent cgroup, or " + fix
	}
	return fmt.Errorf("podfit's cgroup has no %s controller; %s", name, fix)
}
