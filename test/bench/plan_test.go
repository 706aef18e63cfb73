//go:build linux

package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"podfit/test/controlplane"
)

const maxNodes, maxPods = 5000, 150_000

var plans = []struct {
	// file names the benchmark and its input.
	file string
	cluster
	// base is an earlier row, whose CPU time this one's is divided by.
	base string
}{
	{file: "small.yaml", cluster: cluster{nodes: 5, pods: 50, inYAML: true}},
	{file: "varied-tenth.json", cluster: cluster{varied: true, nodes: maxNodes / 10, pods: maxPods / 10}},
	{file: "varied.json", cluster: cluster{varied: true, nodes: maxNodes, pods: maxPods}, base: "varied-tenth.json"},
	{file: "varied-dump.json", cluster: cluster{varied: true, form: asRunningPods, nodes: maxNodes, pods: maxPods}},
	{file: "tenth.json", cluster: cluster{nodes: maxNodes / 10, pods: maxPods / 10}},
	{file: "deployments.json", cluster: cluster{nodes: maxNodes, pods: maxPods}, base: "tenth.json"},
	{file: "cramped.json", cluster: cluster{nodes: maxNodes, pods: maxPods, cramped: true}, base: "deployments.json"},
	{file: "cramped-ranked.json", cluster: cluster{nodes: maxNodes, pods: maxPods, cramped: true, ranked: true}, base: "deployments.json"},
	{file: "takeover.json", cluster: cluster{form: asTakeover, nodes: maxNodes, pods: maxPods, cramped: true, ranked: true}, base: "deployments.json"},
	{file: "shuffled.json", cluster: cluster{form: asBarePods, nodes: maxNodes, pods: maxPods}},
	{file: "running.json", cluster: cluster{form: asRunningPods, nodes: maxNodes, pods: maxPods}},
	{file: "bulk.json", cluster: cluster{form: asBulkDump, nodes: maxNodes, pods: maxPods}},
	{file: "bulk.yaml", cluster: cluster{form: asBulkDump, nodes: maxNodes, pods: maxPods, inYAML: true}},
}

// BenchmarkPlan reports, beside the wall time of the whole process:
//
//	cpu-s        user and system time
//	peak-MiB     resident memory, which cannot read lower than this process's own
//	pending-%    pods left Pending
//	x-base       cpu-s over that of the row's base
//	x-tokeniser  cpu-s over the time that jsontext takes to pass over the input
//	x-scheduler  pods a CPU second over the real scheduler's, if K8S_BIN is set
func BenchmarkPlan(b *testing.B) {
	binary := buildPodfit(b)
	// Each is the real scheduler's, on a varied cluster or on a uniform one.
	schedulerRates := map[bool]float64{}
	if os.Getenv(controlplane.BinEnv) != "" {
		b.Run("kube-scheduler", func(b *testing.B) { schedulerRates[false] = benchmarkScheduler(b, false) })
		b.Run("kube-scheduler-varied", func(b *testing.B) { schedulerRates[true] = benchmarkScheduler(b, true) })
	}
	cpuOf := map[string]time.Duration{}
	for _, p := range plans {
		b.Run(strings.ReplaceAll(p.file, ".", "-"), func(b *testing.B) {
			cpu := benchmarkPlan(b, binary, p.file, p.cluster)
			cpuOf[p.file] = cpu
			if base := cpuOf[p.base]; base > 0 {
				b.ReportMetric(cpu.Seconds()/base.Seconds(), "x-base")
			}
			schedulerRate := schedulerRates[p.varied]
			if schedulerRate > 0 && p.nodes == maxNodes && (p.form == asDeployments || p.form == asBarePods) && !p.cramped {
				b.ReportMetric(float64(p.pods)/cpu.Seconds()/schedulerRate, "x-scheduler")
			}
		})
	}
}

func benchmarkPlan(b *testing.B, binary, file string, c cluster) (cpu time.Duration) {
	input, output := writeList(b, file, c.objects()), filepath.Join(b.TempDir(), "plan.json")
	var peakBytes int64
	for b.Loop() {
		cost := runPlan(b, binary, input, output)
		cpu, peakBytes = cpu+cost.cpu, max(peakBytes, cost.peakBytes)
	}
	cpu /= time.Duration(b.N)
	counts := countStatuses(b, output)
	if planned := counts["Scheduled"] + counts["Pending"] + counts["Preempted"]; planned < c.pods {
		b.Fatalf("the plan holds %v, not %d pods", counts, c.pods)
	}
	b.ReportMetric(cpu.Seconds(), "cpu-s")
	b.ReportMetric(float64(peakBytes)/(1<<20), "peak-MiB")
	b.ReportMetric(100*float64(counts["Pending"])/float64(c.pods), "pending-%")
	if c.form == asBulkDump && !c.inYAML {
		b.ReportMetric(cpu.Seconds()/tokenise(b, input).Seconds(), "x-tokeniser")
	}
	return cpu
}

func tokenise(b *testing.B, path string) time.Duration {
	file, err := os.Open(path)
	must(b, err)
	defer file.Close()
	began := time.Now()
	must(b, jsontext.NewDecoder(file, jsontext.AllowDuplicateNames(true)).SkipValue())
	return time.Since(began)
}
