package kernel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/runtime/host/cgroup"
	"podfit/test/hosttest"
)

var (
	must = hosttest.Must
	// bin holds podfit and probe.
	bin = os.Getenv("PODFIT_TEST_BIN")
	// favoured outweighs all else on the machine, so that the CPU figures hold while it is busy.
	favoured *cgroup.Tree
)

// patience is for a loaded machine or an emulated one. No test that passes waits it out.
const patience = 90 * time.Second

func TestMain(m *testing.M) {
	if os.Getenv("PODFIT_KERNEL_TESTS") != "" {
		cleanup, err := setUp()
		if err != nil {
			log.Fatal(err)
		}
		defer cleanup()
	}
	m.Run()
}

func setUp() (cleanup func(), err error) {
	built := ""
	if bin == "" {
		if built, err = os.MkdirTemp("", "podfit-kernel"); err != nil {
			return nil, err
		}
		build := exec.Command("go", "build", "-o", built, "podfit/cmd/podfit", "podfit/test/hosttest/probe")
		build.Env, build.Stderr, bin = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr, built
		if err := build.Run(); err != nil {
			return nil, err
		}
		if err := os.Chmod(built, 0o755); err != nil { // one test runs as another user
			return nil, err
		}
	}
	if favoured, err = cgroup.Open(); err != nil {
		return nil, err
	}
	return func() { _, _ = favoured.Close(), os.RemoveAll(built) }, favoured.Set(cgroup.Limits{Shares: 262144, Weight: 10000})
}

func needKernel(t testing.TB) {
	t.Helper()
	if favoured == nil {
		t.Skip("makes real cgroups and containers: set PODFIT_KERNEL_TESTS=1 and run as root, with runc on PATH")
	}
}

// sameOnV2 marks a test that has nothing to do with the cgroup version.
func sameOnV2(t *testing.T) {
	if testing.Short() {
		t.Skip("does not depend on the cgroup version")
	}
}

// session is one podfit process.
type session struct {
	t   testing.TB
	cmd *exec.Cmd
	// home is the cgroup that it starts in, or nil for the test's own.
	home           *cgroup.Group
	cache          string
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// prepare sets up `podfit COMMAND -o json` on a manifest, in a cgroup of its own.
func prepare(t testing.TB, manifest string, args ...string) *session {
	t.Helper()
	needKernel(t)
	s := &session{t: t, cache: t.TempDir(), exited: make(chan struct{})}
	var err error
	s.home, err = favoured.Child(filepath.Base(filepath.Dir(s.cache))+filepath.Base(s.cache), cgroup.Limits{})
	must(t, err)
	home := s.home
	t.Cleanup(func() { must(t, home.Remove()) })
	// The shell waits for a first line, so that it can be moved before podfit starts.
	s.cmd = exec.Command("sh", append([]string{"-c", `read go; exec "$@" -f - -o json`, "sh", filepath.Join(bin, "podfit")}, args...)...)
	s.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.cache, "XDG_CACHE_HOME=" + s.cache}
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = strings.NewReader("\n"+manifest), &s.stdout, &s.stderr
	return s
}

type gate struct {
	io.Reader
	open chan struct{}
}

func (g gate) Read(p []byte) (int, error) {
	<-g.open
	return g.Reader.Read(p)
}

func (s *session) start() *session {
	s.t.Helper()
	moved := make(chan struct{})
	defer close(moved)
	s.cmd.Stdin = gate{s.cmd.Stdin, moved}
	must(s.t, s.cmd.Start())
	go func() { _ = s.cmd.Wait(); close(s.exited) }()
	s.t.Cleanup(func() {
		if s.signal(syscall.SIGKILL); s.t.Failed() {
			s.t.Logf("podfit's stderr:\n%s", &s.stderr)
		}
		<-s.exited
	})
	if s.home != nil {
		must(s.t, s.home.Add(s.cmd.Process.Pid))
	}
	return s
}

func run(t testing.TB, manifest string, flags ...string) *session {
	t.Helper()
	return prepare(t, manifest, append([]string{"run"}, flags...)...).start()
}

func (s *session) signal(signal syscall.Signal) { _ = s.cmd.Process.Signal(signal) }

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await waits until stderr has matched a pattern so many times.
func (s *session) await(pattern string, times int) *session {
	s.t.Helper()
	re := regexp.MustCompile(pattern)
	eventually(s.t, pattern, func() bool {
		over := s.over()
		found := len(re.FindAllString(s.stderr.String(), -1)) >= times
		if over && !found {
			s.t.Fatalf("podfit ended before printing %q %d times", pattern, times)
		}
		return found
	})
	return s
}

func (s *session) over() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// interrupt is Ctrl-C.
func (s *session) interrupt() *session {
	s.signal(syscall.SIGINT)
	return s
}

func (s *session) wantExit(code int) {
	s.t.Helper()
	eventually(s.t, "podfit to end", s.over)
	if s.cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("podfit ended with %v, want exit status %d\n%s", s.cmd.ProcessState, code, &s.stdout)
	}
}

// result waits for the report.
func (s *session) result(exitCode int) (r result) {
	s.t.Helper()
	s.wantExit(exitCode)
	r.t = s.t
	must(s.t, json.Unmarshal([]byte(s.stdout.String()), &r))
	return r
}

type result struct {
	t      testing.TB
	Pods   []podResult
	Events []event
}

type podResult struct {
	Name, Owner, Status string
	Containers          []containerResult
}

type containerResult struct {
	Name                                          string
	MeanCores                                     float64
	Periods, ThrottledPeriods, Restarts, OOMKills int
	PeakMemory                                    resource.Quantity
}

type event struct {
	Seconds              float64
	Reason, Pod, Message string
}

// pod finds the first pod whose name starts so.
func (r result) pod(name string) podResult {
	r.t.Helper()
	for _, p := range r.Pods {
		if strings.HasPrefix(p.Name, name) {
			return p
		}
	}
	r.t.Fatalf("no pod %s in %+v", name, r.Pods)
	return podResult{}
}

// of returns the pod's last container.
func (r result) of(name string) containerResult {
	r.t.Helper()
	all := r.pod(name).Containers
	return all[len(all)-1]
}

func (r result) events(reason, pod string) (found []event) {
	for _, e := range r.Events {
		if e.Reason == reason && strings.HasPrefix(e.Pod, "default/"+pod) {
			found = append(found, e)
		}
	}
	return found
}

func between(t testing.TB, what string, got, least, most float64) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s is %.3f, want %g to %g", what, got, least, most)
	}
}

func mebibytes(q resource.Quantity) float64 { return float64(q.Value()) / (1 << 20) }

// generator is a pod that runs the load generator. The arguments are the insides of YAML mappings.
func generator(name, resources, usage string, spec ...string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, metadata: {name: %[1]s}, spec: {containers: [{name: app, image: unused, resources: {%[2]s}}], %[4]s}}
---
{apiVersion: podfit/v1, kind: Usage, metadata: {name: %[1]s}, spec: {target: Pod/%[1]s, %[3]s}}
`, name, resources, usage, strings.Join(spec, ", "))
}
