package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkSimulateAgainstRun gives both commands the same inputs, and prints the table of docs/run.md.
func BenchmarkSimulateAgainstRun(b *testing.B) {
	example := func(path string) string {
		text, err := os.ReadFile(filepath.Join("..", "..", "examples", path))
		must(b, err)
		return string(text)
	}
	const nodes = "--nodes=1:cpu=2,memory=1Gi"
	table := "| Input | Pod | Cores | Throttled | Peak MiB | Killed or evicted at |\n| --- | --- | --- | --- | --- | --- |\n"
	for b.Loop() {
		for _, c := range []struct {
			name, manifest, nodes string
			exitCode              int
		}{
			{"`run.yaml`", example("run.yaml"), nodes, 1},
			{"`simulate/one-thread.yaml`", example("simulate/one-thread.yaml"), nodes, 0},
			{"`simulate/bursts.yaml`", example("simulate/bursts.yaml"), nodes, 0},
			{"200m and 600m on one CPU", contending, oneCPU, 0},
			{"Growth on a 400Mi node", growing, oneCPU, 1},
		} {
			simulated := prepare(b, c.manifest, "simulate", c.nodes, "--for=15s").start().result(c.exitCode)
			measured := run(b, c.manifest, c.nodes, "--for=15s").result(c.exitCode)
			for _, p := range simulated.Pods {
				table += "| " + c.name + " | " + p.Name
				predicted, got := simulated.summary(p.Name), measured.summary(p.Name)
				for i := range got {
					table += " | " + strings.TrimPrefix(predicted[i]+" / "+got[i], "- / -")
				}
				table, c.name = table+" |\n", ""
			}
		}
	}
	fmt.Print(table)
}

func (r result) summary(pod string) [4]string {
	c, throttled, end := r.of(pod), "-", "-"
	if c.Periods > 0 {
		throttled = fmt.Sprintf("%d%%", 100*c.ThrottledPeriods/c.Periods)
	}
	if ends := append(r.events("OOMKilled", pod), r.events("Evicted", pod)...); len(ends) > 0 {
		end = fmt.Sprintf("%.2fs", ends[0].Seconds)
	}
	return [4]string{fmt.Sprintf("%.3f", c.MeanCores), throttled, fmt.Sprintf("%.1f", mebibytes(c.PeakMemory)), end}
}
