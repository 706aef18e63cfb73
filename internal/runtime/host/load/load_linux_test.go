package load

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// start runs the test binary, which holds this package's init, as a generator.
func start(t *testing.T, p Program) (*exec.Cmd, io.Closer) {
	t.Helper()
	cmd := exec.Command(os.Args[0], Command)
	cmd.Env = []string{fmt.Sprint("GOMAXPROCS=", p.Threads+1)}
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	if _, err := stdin.Write(append(p.Encode(), Load(1).Encode()...)); err != nil {
		t.Fatal(err)
	}
	return cmd, stdin
}

func TestExitsWithItsCodeOrWithItsParent(t *testing.T) {
	timed, _ := start(t, Program{Threads: 1, ExitAfter: time.Millisecond, ExitCode: 7})
	if _ = timed.Wait(); timed.ProcessState.ExitCode() != 7 {
		t.Errorf("ended with %v", timed.ProcessState)
	}
	orphan, stdin := start(t, Program{Threads: 1, CPU: Curve{{0, 1000}}, ExitAfter: time.Minute})
	stdin.Close()
	if _ = orphan.Wait(); orphan.ProcessState.ExitCode() != abandoned {
		t.Errorf("ended with %v", orphan.ProcessState)
	}
}

func TestTouchesAndGivesBackMemory(t *testing.T) {
	var h heap
	anonymous := func() (kib int64) {
		status, _ := os.ReadFile("/proc/self/status")
		_, rest, _ := strings.Cut(string(status), "RssAnon:")
		_, _ = fmt.Sscan(rest, &kib)
		return kib
	}
	base := anonymous()
	for _, mib := range []int64{70, 64, 10, 66, 0} {
		if err := h.resize(mib << 20); err != nil {
			t.Fatal(err)
		}
		if got := (anonymous() - base) >> 10; got < mib-3 || got > mib+3 {
			t.Errorf("holds %d MiB, want %d", got, mib)
		}
	}
}

func TestImportsNothingThatWaitsForUnicode(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Skipf("go list: %v", err)
	}
	if strings.Contains(string(out), "\nunicode\n") {
		t.Errorf("the generator would start after the Kubernetes libraries; it imports:\n%s", out)
	}
}
