package kernel

import (
	"runtime"
	"testing"
)

// These tests measure CPU, so they do not run in parallel.

func twoCPUs(t testing.TB) string {
	if runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	return "--nodes=1:cpu=2,memory=400Mi"
}

const oneCPU = "--nodes=1:cpu=1,memory=400Mi"

func TestTwoThreadsUnderA200mLimitAreThrottled(t *testing.T) {
	c := run(t, generator("busy", "limits: {cpu: 200m}", "threads: 2, cpu: 2"), twoCPUs(t), "--for=3s").result(0).of("busy")
	between(t, "cores", c.MeanCores, 0.17, 0.23)
	between(t, "the share of periods throttled", float64(c.ThrottledPeriods)/float64(c.Periods+1), 0.7, 1)
}

func TestOneThreadGetsAWholeFreeCorePastItsRequest(t *testing.T) {
	c := run(t, generator("busy", "requests: {cpu: 500m}, limits: {cpu: 2}", "cpu: 1"), twoCPUs(t), "--for=5s").result(0).of("busy")
	between(t, "cores", c.MeanCores, 0.8, 1.05)
	between(t, "throttled periods", float64(c.ThrottledPeriods), 0, 0)
}

var contending = generator("small", "requests: {cpu: 200m}", "threads: 2, cpu: 2") + generator("large", "requests: {cpu: 600m}", "cpu: 1")

func TestContendingPodsSplitTheCPUByWeight(t *testing.T) {
	r := run(t, contending, oneCPU, "--for=4s").result(0)
	small, large := r.of("small").MeanCores, r.of("large").MeanCores
	between(t, "the cores of both", small+large, 0.8, 1.1)
	between(t, "the large pod's share", large/(small+large), 0.68, 0.82)
}

func TestTheGeneratorUsesWhatItsUsageSays(t *testing.T) {
	sameOnV2(t)
	r := run(t, generator("steady", "", "threads: 2, cpu: 300m")+generator("bursts", "", "threads: 2, burst: {work: 20ms, every: 200ms}"),
		twoCPUs(t), "--for=3s").result(0)
	between(t, "steady cores", r.of("steady").MeanCores, 0.25, 0.35)
	between(t, "cores in bursts", r.of("bursts").MeanCores, 0.16, 0.28)
}

func TestLoadIsSpreadOverTheReadyPods(t *testing.T) {
	sameOnV2(t)
	r := run(t, `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: unused}]}}
---
{apiVersion: podfit/v1, kind: Usage, metadata: {name: web}, spec: {target: StatefulSet/web, cpu: 400m, spreadOver: 1}}
`, twoCPUs(t), "--for=3s").result(0)
	between(t, "the first pod's cores", r.of("web-0").MeanCores, 0.15, 0.3)
	between(t, "the second pod's cores", r.of("web-1").MeanCores, 0.15, 0.25)
}
