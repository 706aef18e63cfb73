package cgroup

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/cgroups"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Tree {
	t.Helper()
	if os.Getenv("PODFIT_KERNEL_TESTS") == "" {
		t.Skip("makes real cgroups: set PODFIT_KERNEL_TESTS=1 and run as root")
	}
	tree, err := Open()
	must(t, err)
	return tree
}

func TestLimitsReachTheKernel(t *testing.T) {
	tree := open(t)
	defer func() { must(t, tree.Close()) }()
	const ms = time.Millisecond
	parent, err := tree.Child("parent", Limits{Quota: 50 * ms, Period: 100 * ms})
	must(t, err)
	g, err := parent.Child("child", Limits{Shares: 512, Weight: 59, Quota: 200 * ms, Period: 100 * ms, MemoryBytes: 64 << 20, KillTogether: true})
	must(t, err)
	want := map[string]string{"cpu.shares": "512", "cpu.cfs_quota_us": "50000", "memory.limit_in_bytes": "67108864", "memory.swappiness": "0"}
	if V2() {
		want = map[string]string{"cpu.weight": "59", "cpu.max": "200000 100000", "memory.max": "67108864", "memory.swap.max": "0", "memory.oom.group": "1"}
	}
	for file, value := range want {
		controller, _, _ := strings.Cut(file, ".")
		if got, err := cgroups.ReadFile(g.dir(controller), file); strings.TrimSpace(got) != value {
			t.Errorf("%s is %q (%v), want %s", file, got, err, value)
		}
	}
	if got := cpuCeiling(g.dir("cpu")); got != 0.5 {
		t.Errorf("the ceiling is %v cores, want 0.5", got)
	}
}

func TestOpenSweepsDeadRunsAndSparesLiveOnes(t *testing.T) {
	live, dead := open(t), open(t)
	defer func() { must(t, live.Close()) }()
	g, err := dead.Child("left", Limits{})
	must(t, err)
	leftover := exec.Command("sleep", "60")
	must(t, leftover.Start())
	must(t, g.Add(leftover.Process.Pid))
	for _, held := range dead.leases {
		held.Close()
	}

	must(t, open(t).Close())
	if err := leftover.Wait(); err == nil {
		t.Error("the dead run's process was left to finish")
	}
	// If another run's sweep got there first, it is done in a moment.
	for deadline := time.Now().Add(10 * time.Second); cgroups.PathExists(dead.dir("cpu")); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the dead run's cgroup is still there")
		}
	}
	if !cgroups.PathExists(live.dir("cpu")) || !cgroups.PathExists(live.dir("memory")) {
		t.Error("the live run's cgroup is gone")
	}
}

func TestContainersGetOnlySomeOfTheProcessIDs(t *testing.T) {
	tree := open(t)
	defer func() { must(t, tree.Close()) }()
	must(t, tree.ShareWithRuntime())
	for _, dir := range tree.owned {
		if limit, err := cgroups.ReadFile(dir, "pids.max"); err == nil && limit != "max\n" {
			return
		}
	}
	t.Error("no pids.max is set")
}
