//go:build linux

package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// BenchmarkRecommend sizes 1,000 containers from a week of history, with a point every five minutes.
func BenchmarkRecommend(b *testing.B) {
	const containers, points = 1000, 2016
	random := rand.New(rand.NewPCG(1, 0))
	// Each series has its own size, time of day, noise and rare spikes.
	series := func(usual float64, unit string) string {
		size, phase, swing := usual*math.Exp(random.NormFloat64()*0.7), random.Float64()*2*math.Pi, random.Float64()/2
		all := make([]string, points)
		for i := range all {
			value := size * (1 + swing*math.Sin(phase+float64(i)*2*math.Pi/288) + random.Float64()/5)
			if random.IntN(500) == 0 {
				value *= 3
			}
			all[i] = fmt.Sprintf(`{"at":"%dm","value":"%.0f%s"}`, 5*i, value, unit)
		}
		return "[" + strings.Join(all, ",") + "]"
	}
	input := writeList(b, "recommend.json", func(yield func(string) bool) {
		for i := range containers {
			yield(fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app-%d"},"spec":{"replicas":%d,"selector":{"matchLabels":{"app":"%[1]d"}},`+
				`"template":{"metadata":{"labels":{"app":"%[1]d"}},"spec":{"containers":[{"name":"app","image":"app","resources":{"requests":{"cpu":"1","memory":"2Gi"}}}]}}}}`, i, 1+i%5))
			yield(fmt.Sprintf(`{"apiVersion":"podfit/v1","kind":"Usage","metadata":{"name":"app-%d"},"spec":{"target":"Deployment/app-%[1]d","clock":"run",`+
				`"start":"2026-06-01T00:00:00Z","threads":16,"cpu":%s,"memory":%s}}`, i, series(200, "m"), series(600, "Mi")))
		}
	})
	binary := buildPodfit(b)
	for b.Loop() {
		cmd := exec.Command(binary, "recommend", "-f", input, "--node-type", "cpu=16,memory=64Gi")
		out, err := cmd.Output()
		must(b, err)
		if !strings.HasPrefix(string(out), "New values for 1,000 of 1,000 containers") {
			b.Fatalf("%.200s", out)
		}
		used := costOf(cmd.ProcessState)
		b.ReportMetric(used.cpu.Seconds(), "cpu-s")
		b.ReportMetric(float64(used.peakBytes)/(1<<20), "peak-MiB")
	}
}
