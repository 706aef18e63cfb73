package kernel

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"podfit/internal/runtime/host/cgroup"
	"podfit/internal/runtime/host/keeper"
)

func procFile(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

// stat returns the fields of /proc/PID/stat from the third on: the state, the parent and so on.
func stat(pid int) []string {
	text := procFile(pid, "stat")
	return strings.Fields(text[strings.LastIndex(text, ")")+1:])
}

func descendants(root int) (found []int) {
	children := map[string][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if fields := stat(pid); len(fields) > 1 {
				children[fields[1]] = append(children[fields[1]], pid)
			}
		}
	}
	found = children[strconv.Itoa(root)]
	for i := 0; i < len(found); i++ {
		found = append(found, children[strconv.Itoa(found[i])]...)
	}
	return found
}

func alive(pid int) bool {
	fields := stat(pid)
	return len(fields) > 0 && fields[0] != "Z"
}

// footprint is what a run has on the machine.
type footprint struct {
	*session
	pids   []int
	cgroup string
}

// twoPods has a generator, and an image with a Secret and files of its own.
func twoPods(t testing.TB, steps string, spec ...string) string {
	return withImage(t, configuration+generator("generator", "", "cpu: 10m")+probePod("image",
		`args: ["write=/work/f:x", "write=/f:x", `+steps+`], envFrom: [{secretRef: {name: app}}], `+
			"resources: {requests: {cpu: 500m}}, "+
			"volumeMounts: [{name: work, mountPath: /work}, {name: secret, mountPath: /secret}]",
		append(spec, "volumes: [{name: work}, {name: secret, secret: {secretName: app}}]")...))
}

var runCgroup = regexp.MustCompile(`(` + cgroup.Prefix + `\w+)/node-`)

// observe waits for twoPods to run, and notes what must be gone afterwards.
func (s *session) observe() footprint {
	s.t.Helper()
	f := s.await(`Started container`, 2).await(`waiting`, 1).footprint()
	if len(f.pids) != 3 {
		s.t.Fatalf("want the generator, the keeper and the container; got %v", f.pids)
	}
	return f
}

// footprint needs only the generator to have started.
func (s *session) footprint() footprint {
	s.t.Helper()
	f := footprint{session: s, pids: descendants(s.cmd.Process.Pid)}
	for _, pid := range f.pids {
		if match := runCgroup.FindStringSubmatch(procFile(pid, "cgroup")); match != nil {
			f.cgroup = match[1]
		}
	}
	if len(f.pids) < 2 || len(f.cgroups()) == 0 || len(f.files()) == 0 {
		s.t.Fatalf("want processes, cgroups and files; got %v, %v, %v", f.pids, f.cgroups(), f.files())
	}
	if strings.Contains(procFile(os.Getpid(), "mountinfo"), s.cache) {
		s.t.Error("the run's mounts are visible outside it")
	}
	_ = filepath.WalkDir(filepath.Join(s.cache, "podfit", "runs"), func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(secretValue)) {
				s.t.Errorf("the Secret is on disk, in %s", path)
			}
		}
		return nil
	})
	return f
}

func (f footprint) cgroups() (dirs []string) {
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.Name() == f.cgroup {
			dirs = append(dirs, path)
		}
		return nil
	})
	return dirs
}

func (f footprint) files() []string {
	found, _ := filepath.Glob(filepath.Join(f.cache, "podfit", "runs", "*"))
	return found
}

func (f footprint) wantNothingLeft() {
	f.t.Helper()
	if running := slices.ContainsFunc(f.pids, alive); running || len(f.cgroups())+len(f.files()) > 0 {
		f.t.Errorf("left behind: processes %t, cgroups %v, files %v", running, f.cgroups(), f.files())
	}
}

func TestNothingIsLeft(t *testing.T) {
	t.Run("when the time is up", func(t *testing.T) {
		t.Parallel()
		f := run(t, twoPods(t, "term", "terminationGracePeriodSeconds: 1"), oneCPU, "--logs", "--for=5s").await(`Started container`, 1).footprint()
		f.wantExit(0)
		f.wantNothingLeft()
	})
	t.Run("after Ctrl-C and the grace period", func(t *testing.T) {
		t.Parallel()
		f := run(t, twoPods(t, "term, sleep=600", "terminationGracePeriodSeconds: 2"), oneCPU, "--logs").observe()
		asked := time.Now()
		f.interrupt().wantExit(0)
		between(t, "the seconds to stop", time.Since(asked).Seconds(), 2, 25)
		f.wantLogs("term -> ok")
		f.wantNothingLeft()
	})
	t.Run("after Ctrl-C twice", func(t *testing.T) {
		sameOnV2(t)
		t.Parallel()
		f := run(t, twoPods(t, "term, sleep=600", "terminationGracePeriodSeconds: 600"), oneCPU, "--logs").observe()
		f.interrupt().await(`Ctrl-C kills them`, 1).interrupt().wantExit(0)
		f.wantNothingLeft()
	})
	t.Run("after an error", func(t *testing.T) {
		t.Parallel()
		f := run(t, twoPods(t, "term"), oneCPU, "--logs").observe()
		i := slices.IndexFunc(f.pids, func(pid int) bool { return strings.Contains(procFile(pid, "cmdline"), keeper.Command) })
		must(t, syscall.Kill(f.pids[i], syscall.SIGKILL))
		f.wantExit(2)
		f.wantNothingLeft()
	})
}

// It is not parallel, so that no other run's sweep can be what ends the processes.
func TestKillDashNineEndsThePodsAndTheNextRunSweepsUp(t *testing.T) {
	s := prepare(t, twoPods(t, "term, sleep=600"), "run", oneCPU, "--logs")
	s.home = nil
	f := s.start().observe()
	f.signal(syscall.SIGKILL)
	eventually(t, "the pods to die", func() bool { return !slices.ContainsFunc(f.pids, alive) })

	next := prepare(t, generator("next", "", "exit: {after: 1ms}", once), "run", oneCPU)
	next.home, next.cmd.Env = nil, s.cmd.Env
	next.start().wantExit(0)
	f.wantNothingLeft()
}

func TestTwoRunsAtOnceDoNotCollide(t *testing.T) {
	t.Parallel()
	manifest := twoPods(t, `"listen=127.0.0.1:8080", term`)
	a, b := prepare(t, manifest, "run", oneCPU, "--logs"), prepare(t, manifest, "run", oneCPU, "--logs")
	a.home, b.home, b.cache, b.cmd.Env = nil, nil, a.cache, a.cmd.Env
	a.start()
	second := b.start().observe()
	a.observe().interrupt().wantExit(0)
	if slices.ContainsFunc(second.pids, func(pid int) bool { return !alive(pid) }) || len(second.files()) != 1 {
		t.Error("the end of one run disturbed the other")
	}
	if r := b.interrupt().result(0); r.of("image").Restarts+r.of("generator").Restarts > 0 {
		t.Errorf("pods: %+v", r.Pods)
	}
	a.wantLogs("8080 -> 127.0.0.1:8080")
	b.wantLogs("8080 -> 127.0.0.1:8080")
	second.wantNothingLeft()
}
