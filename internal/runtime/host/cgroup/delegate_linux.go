package cgroup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"github.com/opencontainers/cgroups"
	"golang.org/x/sys/unix"
)

const mountpoint = "/sys/fs/cgroup"

// delegated returns a v2 cgroup whose children get CPU and memory controllers.
// Except at the root, the kernel allows that only in a cgroup with no processes
// of its own. So podfit needs one to itself, and steps down into a leaf of it.
func delegated(name string) (dir string, leave func() error, err error) {
	if dir, err = ownV2(); err != nil {
		return "", nil, err
	}
	if isRoot := !cgroups.PathExists(filepath.Join(dir, "cgroup.type")); isRoot && !systemdRuns() {
		return dir, func() error { return nil }, enableControllers(dir)
	}
	if unfit := checkSoleOwner(dir); unfit != nil {
		if !systemdRuns() {
			return "", nil, unfit
		}
		if err := enterScope(name); err != nil {
			return "", nil, fmt.Errorf("asking systemd for a scope: %w; run the same command with sudo, or in a login session", err)
		}
		if dir, err = ownV2(); err != nil {
			return "", nil, err
		}
	}
	leaf := filepath.Join(dir, "podfit")
	leave = func() error { return stepUp(dir, leaf) }
	if err := os.Mkdir(leaf, 0o755); err != nil {
		return "", nil, err
	}
	if err = cgroups.WriteCgroupProc(leaf, os.Getpid()); err == nil {
		err = enableControllers(dir)
	}
	if err != nil {
		return "", nil, errors.Join(err, leave())
	}
	return dir, leave, nil
}

func ownV2() (string, error) {
	own, err := cgroups.ParseCgroupFile("/proc/self/cgroup")
	return filepath.Join(mountpoint, own[""]), err
}

func checkSoleOwner(dir string) error {
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return &os.PathError{Op: "write", Path: dir, Err: err}
	}
	pids, err := cgroups.GetPids(dir)
	if err == nil && len(pids) > 1 {
		return fmt.Errorf("podfit shares the cgroup %s with other processes, so the kernel allows no limits beneath it, "+
			"and there is no systemd to ask for another; start podfit alone in a cgroup that has the cpu and memory controllers, "+
			"for example as the only process of a container", dir)
	}
	return err
}

func stepUp(dir, leaf string) error {
	enabled, err := words(dir, "cgroup.subtree_control")
	if len(enabled) > 0 {
		err = cgroups.WriteFile(dir, "cgroup.subtree_control", "-"+strings.Join(enabled, " -"))
	}
	return errors.Join(err, cgroups.WriteCgroupProc(dir, os.Getpid()), remove(leaf))
}

// enableControllers hands the controllers that podfit uses down to a cgroup's children.
func enableControllers(dir string) error {
	have, err := words(dir, "cgroup.controllers")
	if err != nil {
		return err
	}
	for _, name := range []string{"cpu", "memory"} {
		if !slices.Contains(have, name) {
			return missingController(name)
		}
	}
	want := "+cpu +memory"
	for _, name := range []string{"cpuset", "pids"} {
		if slices.Contains(have, name) {
			want += " +" + name
		}
	}
	return cgroups.WriteFile(dir, "cgroup.subtree_control", want)
}

func words(dir, file string) ([]string, error) {
	text, err := cgroups.ReadFile(dir, file)
	return strings.Fields(text), err
}

// systemdRuns is the test of sd_booted(3).
func systemdRuns() bool { return cgroups.PathExists("/run/systemd/system") }

// enterScope has systemd move this process to a new scope, which it removes once that is empty.
func enterScope(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	connect := systemd.NewUserConnectionContext
	if os.Geteuid() == 0 {
		connect = systemd.NewWithContext
	}
	conn, err := connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	done := make(chan string, 1)
	_, err = conn.StartTransientUnitContext(ctx, name+".scope", "fail", []systemd.Property{
		systemd.PropDescription("podfit run"),
		systemd.PropPids(uint32(os.Getpid())),
		// Delegation also keeps systemd from stopping the scope at the first OOM kill in it.
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
	}, done)
	if err != nil {
		return err
	}
	select {
	case result := <-done:
		if result != "done" {
			return fmt.Errorf("its job ended as %q", result)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
