package kernel

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// BenchmarkOverhead measures what podfit costs while 50 idle pods run: the CPU time and the
// proportional memory of all its processes, load generators and keeper included, and nothing of the images'.
func BenchmarkOverhead(b *testing.B) {
	const pods, window = 50, 20 * time.Second
	for _, kind := range []string{"generators", "images"} {
		b.Run(kind, func(b *testing.B) {
			manifest := ""
			for i := range pods {
				if name := fmt.Sprint("pod-", i); kind == "images" {
					manifest += probePod(name, "args: [term], resources: {limits: {cpu: 20m, memory: 32Mi}}")
				} else {
					manifest += generator(name, "limits: {cpu: 20m, memory: 32Mi}", "cpu: 0")
				}
			}
			s := run(b, withImage(b, manifest), "--nodes=1:cpu=1,memory=2Gi").await(`Started container`, pods)
			own := []int{s.cmd.Process.Pid}
			for _, pid := range descendants(s.cmd.Process.Pid) {
				if !strings.HasPrefix(procFile(pid, "cmdline"), "/probe") {
					own = append(own, pid)
				}
			}
			before := cpuTime(b, own)
			for b.Loop() {
				time.Sleep(window)
			}
			percent, mib := 100*float64(cpuTime(b, own)-before)/float64(b.Elapsed()), proportionalMiB(b, own)
			b.ReportMetric(percent, "%core")
			b.ReportMetric(mib, "MiB")
			between(b, "the percent of a core", percent, 0, 2)
			between(b, "the memory in MiB", mib, 1, 100)
			s.interrupt().wantExit(0)
		})
	}
}

func cpuTime(t testing.TB, pids []int) (sum time.Duration) {
	for _, pid := range pids {
		var spec unix.Timespec
		must(t, unix.ClockGettime(int32(^pid<<3|2), &spec)) // the clock that clock_getcpuclockid(3) returns
		sum += time.Duration(spec.Nano())
	}
	return sum
}

func proportionalMiB(t testing.TB, pids []int) (sum float64) {
	for _, pid := range pids {
		var kib float64
		_, rest, _ := strings.Cut(procFile(pid, "smaps_rollup"), "Pss:")
		_, err := fmt.Sscan(rest, &kib)
		must(t, err)
		sum += kib / 1024
	}
	return sum
}
