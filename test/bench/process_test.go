//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var keep = flag.String("keep", "", "folder in which to leave the generated inputs, for profiling")

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func buildPodfit(tb testing.TB) string {
	binary := filepath.Join(tb.TempDir(), "podfit")
	if out, err := exec.Command("go", "build", "-o", binary, "podfit/cmd/podfit").CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, out)
	}
	return binary
}

// writeList writes objects as one List, in the format of the name's extension.
// As with kubectl, the List's kind comes after its items.
func writeList(tb testing.TB, name string, objects iter.Seq[string]) string {
	dir := *keep
	if dir == "" {
		dir = tb.TempDir()
	}
	file, err := os.Create(filepath.Join(dir, name))
	must(tb, err)
	w := bufio.NewWriter(file)
	if filepath.Ext(name) == ".yaml" {
		fmt.Fprint(w, "apiVersion: v1\nitems:\n")
		for object := range objects {
			fmt.Fprint(w, object)
		}
		fmt.Fprint(w, "kind: List\n")
	} else {
		separator := `{"apiVersion":"v1","items":[`
		for object := range objects {
			fmt.Fprint(w, separator+object)
			separator = ",\n"
		}
		fmt.Fprint(w, `],"kind":"List"}`)
	}
	must(tb, w.Flush())
	must(tb, file.Close())
	return file.Name()
}

// cost is what one run of podfit took.
type cost struct {
	cpu       time.Duration
	peakBytes int64
}

// runPlan runs `podfit plan -o json` from one file into another.
func runPlan(tb testing.TB, binary, input, output string) cost {
	file, err := os.Create(output)
	must(tb, err)
	defer file.Close()
	var stderr strings.Builder
	cmd := exec.Command(binary, "plan", "-f", input, "-o", "json")
	cmd.Stdout, cmd.Stderr = file, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 { // 1: some pod is Pending
		tb.Fatalf("%v: %.2000s", err, &stderr)
	}
	return costOf(cmd.ProcessState)
}

func costOf(state *os.ProcessState) cost {
	kibibytes := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some machines
	return cost{cpu: state.UserTime() + state.SystemTime(), peakBytes: kibibytes * 1024}
}

// countStatuses reads a plan's pods one at a time, and counts them by status.
func countStatuses(tb testing.TB, output string) map[string]int {
	file, err := os.Open(output)
	must(tb, err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	token := func() json.Token {
		token, err := decoder.Token()
		must(tb, err)
		return token
	}
	for token(); token() != "pods"; {
		must(tb, decoder.Decode(new(json.RawMessage)))
	}
	counts := map[string]int{}
	for token(); decoder.More(); {
		var pod struct{ Status string }
		must(tb, decoder.Decode(&pod))
		counts[pod.Status]++
	}
	return counts
}

// cpuTime is the user and system time of a running process.
func cpuTime(tb testing.TB, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(tb, err)
	// utime and stime are the 12th and 13th fields after the command, in hundredths of a second.
	var ticks int
	for _, field := range bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])[11:13] {
		n, err := strconv.Atoi(string(field))
		must(tb, err)
		ticks += n
	}
	return time.Duration(ticks) * 10 * time.Millisecond
}
