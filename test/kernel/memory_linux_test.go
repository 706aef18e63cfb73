package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOverItsLimitAContainerIsKilledAndBacksOff(t *testing.T) {
	t.Parallel()
	r := run(t, generator("hog", "limits: {memory: 24Mi}", "memory: 48Mi")+
		generator("neighbour", "limits: {memory: 24Mi}", "memory: 24Mi")+
		generator("tiny", "limits: {memory: 4Mi}", "memory: 2Mi"), oneCPU, "--for=2m").
		await(`OOMKilled`, 3).interrupt().result(1)

	kills, starts := r.events("OOMKilled", "hog"), r.events("Started", "hog")
	if len(kills) < 3 || len(starts) < 3 || !strings.Contains(kills[0].Message, "137") || len(r.events("BackOff", "hog")) == 0 {
		t.Fatalf("events: %+v", r.Events)
	}
	between(t, "the first wait", starts[1].Seconds-kills[0].Seconds, 0, 5)
	between(t, "the second wait", starts[2].Seconds-kills[1].Seconds, 10, 15)
	between(t, "restarts", float64(r.of("hog").Restarts), 2, 2)
	for name, mib := range map[string]float64{"neighbour": 24, "tiny": 2} {
		if c := r.of(name); c.Restarts+c.OOMKills > 0 || r.pod(name).Status != "Running" {
			t.Errorf("%s did not live: %+v", name, r.pod(name))
		}
		between(t, name+"'s peak in MiB", mebibytes(r.of(name).PeakMemory), mib-1, mib+0.5)
	}
}

// growing reaches 375Mi, then 315Mi and 285Mi as two pods go. The node of oneCPU has 300Mi allocatable.
var growing = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}\n" +
	generator("within-request", "requests: {memory: 220Mi}", "memory: [{at: 0s, value: 50Mi}, {at: 6s, value: 215Mi}]") +
	generator("important", "requests: {memory: 10Mi}", "memory: 70Mi", "priorityClassName: high") +
	generator("best-effort", "", "memory: 30Mi") +
	generator("most-over", "requests: {memory: 20Mi}", "memory: 60Mi")

func TestSlowGrowthEvictsInTheKubeletsOrder(t *testing.T) {
	t.Parallel()
	r := run(t, growing, oneCPU, "--for=2m").
		await(`Evicted`, 2).interrupt().result(1)

	var order []string
	for _, e := range r.events("Evicted", "") {
		order = append(order, e.Pod)
	}
	if !slices.Equal(order, []string{"default/most-over", "default/best-effort"}) || len(r.events("OOMKilled", "")) > 0 {
		t.Errorf("events: %+v", r.Events)
	}
}

func TestACompletedJobMakesRoomForAPendingPod(t *testing.T) {
	t.Parallel()
	r := run(t, `
apiVersion: batch/v1
kind: Job
metadata: {name: first}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: unused, resources: {requests: {memory: 200Mi}}}]}}}
---
{apiVersion: podfit/v1, kind: Usage, metadata: {name: first}, spec: {target: Job/first, exit: {after: 2s}}}
`+generator("second", "requests: {memory: 200Mi}", "memory: 1Mi"), oneCPU, "--for=2m").
		await(`Started.*second`, 1).interrupt().result(0)

	if r.pod("first").Status != "Succeeded" || r.pod("second").Status != "Running" {
		t.Fatalf("pods: %+v", r.Pods)
	}
	between(t, "the second pod's wait", r.events("Scheduled", "second")[0].Seconds, 2, patience.Seconds())
}

func TestOOMScores(t *testing.T) {
	t.Parallel()
	s := run(t, generator("guaranteed", "limits: {cpu: 100m, memory: 20Mi}", "memory: 1Mi")+
		generator("burstable", "requests: {memory: 100Mi}", "memory: 1Mi")+generator("best-effort", "", "memory: 1Mi"), oneCPU, "--for=2m").
		await(`Started container`, 3)
	var got []string
	for _, pid := range descendants(s.cmd.Process.Pid) {
		score, err := os.ReadFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid))
		must(t, err)
		got = append(got, strings.TrimSpace(string(score)))
	}
	want := []string{"-997", "1000", "750"}
	if shifted := strings.Contains(s.stderr.String(), "no oom_score_adj below 0"); shifted && os.Getenv("PODFIT_TEST_EXACT_SCORES") == "" {
		want[0] = "0"
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the scores are %v, want %v", got, want)
	}
	s.interrupt().wantExit(0)
}

func TestARecordingReplaysInSimulate(t *testing.T) {
	sameOnV2(t)
	t.Parallel()
	file := filepath.Join(t.TempDir(), "usage.yaml")
	input := generator("leaky", "limits: {cpu: 100m, memory: 24Mi}", "cpu: 1, memory: [{at: 2s, value: 4Mi}, {at: 4s, value: 30Mi}]", "restartPolicy: Never")
	measured := run(t, input, oneCPU, "--record", file).result(1)
	recorded, err := os.ReadFile(file)
	must(t, err)
	if text := string(recorded); !strings.Contains(text, "cause: Throttled") || !strings.Contains(text, "cause: OOMKilled") {
		t.Errorf("the limits are not marked in:\n%s", text)
	}

	pod := input[:strings.LastIndex(input, "---")]
	replay := prepare(t, pod+"---\n"+string(recorded), "simulate", oneCPU, "--for=2m").start().result(1)
	lifetime := func(r result) float64 {
		return r.events("OOMKilled", "leaky")[0].Seconds - r.events("Started", "leaky")[0].Seconds
	}
	between(t, "the replayed lifetime less the real one", lifetime(replay)-lifetime(measured), -1.5, 0.5)
	between(t, "the replayed cores", replay.of("leaky").MeanCores, 0.6*measured.of("leaky").MeanCores, 0.101)
}

func TestFilesInMemoryOutliveTheirWriter(t *testing.T) {
	t.Parallel()
	const limit = "limits: {memory: 64Mi}"
	input := generator("app", limit, "memory: 40Mi, exit: {after: 20s}", once, "volumes: [{name: v, emptyDir: {medium: Memory}}]",
		"initContainers: [{name: init, image: unused, resources: {"+limit+"}}]") + `---
{apiVersion: podfit/v1, kind: Usage, metadata: {name: init}, spec: {target: Pod/app, container: init, volumes: [{name: v, size: 45Mi}], exit: {after: 3s}}}
`
	if r := run(t, input, oneCPU).result(1); len(r.events("OOMKilled", "app")) != 1 || len(r.events("Started", "app")) != 2 {
		t.Errorf("events: %+v", r.Events)
	}
}
