// Package livetest has the servers that tests read from: a real Prometheus
// filled with made-up cAdvisor history, and a stand-in for an API server. Both
// listen on loopback and stop with the test. Only tests import it.
package livetest

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Series is one time series, scraped at a steady interval.
type Series struct {
	Metric string
	// Labels are written as in a query, without braces.
	Labels   string
	From, To time.Time
	Every    time.Duration
	Value    func(at time.Time) float64
}

// Prometheus backfills the series with promtool, starts a server on them and
// returns its URL. It skips the test when the two programs are not installed.
func Prometheus(t testing.TB, series []Series, flags ...string) string {
	t.Helper()
	for _, program := range []string{"prometheus", "promtool"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs a real Prometheus: %s is not on the PATH", program)
		}
	}
	dir := t.TempDir()
	backfill(t, dir, series)
	address := FreeAddress(t)
	server := exec.Command("prometheus", append([]string{
		"--config.file=" + os.DevNull, "--storage.tsdb.path=" + filepath.Join(dir, "data"), "--web.listen-address=" + address,
	}, flags...)...)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have ended already
		_ = server.Wait()
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if response, err := http.Get("http://" + address + "/-/ready"); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return "http://" + address
			}
		}
	}
	t.Fatal("Prometheus did not become ready")
	return ""
}

func backfill(t testing.TB, dir string, series []Series) {
	var text bytes.Buffer
	for _, s := range series {
		for at := s.From; !at.After(s.To); at = at.Add(s.Every) {
			fmt.Fprintf(&text, "%s{%s} %s %d\n", s.Metric, s.Labels, strconv.FormatFloat(s.Value(at), 'f', -1, 64), at.Unix())
		}
	}
	text.WriteString("# EOF\n")
	input := filepath.Join(dir, "history.txt")
	if err := os.WriteFile(input, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	// promtool reads the whole input once for each block, so blocks are made long.
	out, err := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=400h",
		input, filepath.Join(dir, "data")).CombinedOutput()
	if err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
}

// FreeAddress returns a loopback address that was just listened on, and now is not.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Container returns cAdvisor's CPU and working-set series of one container.
func Container(labels string, from, to time.Time, cores float64, memory func(at time.Time) float64) []Series {
	return []Series{
		{"container_memory_working_set_bytes", labels, from, to, time.Minute, memory},
		{"container_cpu_usage_seconds_total", labels, from, to, time.Minute, Counter(from, cores)},
	}
}

// Steady is a gauge that never changes.
func Steady(value float64) func(time.Time) float64 { return func(time.Time) float64 { return value } }

// Counter rises steadily from a time on.
func Counter(from time.Time, perSecond float64) func(time.Time) float64 {
	return func(at time.Time) float64 { return max(at.Sub(from).Seconds(), 0) * perSecond }
}
