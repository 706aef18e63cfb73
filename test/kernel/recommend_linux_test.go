package kernel

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The programs are an image's, so podfit knows of them only what the first run records.
func TestARecommendationEndsKillsAndThrottling(t *testing.T) {
	sameOnV2(t)
	dir := t.TempDir()
	recording, resized := filepath.Join(dir, "usage.yaml"), filepath.Join(dir, "patch.yaml")
	pods := withImage(t, probePod("busy", `resources: {requests: {cpu: 100m}, limits: {cpu: 150m, memory: 64Mi}}, args: [bursts=8]`, once)+
		probePod("growing", `resources: {requests: {cpu: 100m}, limits: {memory: 48Mi}}, args: [bursts=3, hold=64]`, once))
	first := run(t, pods, oneCPU, "--record", recording).result(1)
	if first.of("growing").OOMKills != 1 {
		t.Fatalf("under its first limit: %+v", first.of("growing"))
	}
	share := func(r result) float64 {
		return float64(r.of("busy").ThrottledPeriods) / float64(max(r.of("busy").Periods, 1))
	}
	replayed := prepare(t, pods, "simulate", oneCPU, "-f", recording).start().result(1)
	between(t, "the share of throttled periods", share(first), 0.25, 1)
	// Of some 35 periods, each is three points.
	between(t, "that share in a replay", share(replayed), share(first)-0.15, share(first)+0.15)

	advice := prepare(t, pods, "recommend", oneCPU, "-f", recording).start()
	advice.wantExit(0)
	var doc struct {
		Containers []struct {
			Owner string
			After json.RawMessage
		}
	}
	must(t, json.Unmarshal([]byte(advice.stdout.String()), &doc))
	var patch []byte
	for _, c := range doc.Containers {
		patch = fmt.Appendf(patch, "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: app, resources: %s}]}}\n", filepath.Base(c.Owner), c.After)
	}
	must(t, os.WriteFile(resized, patch, 0o600))
	second := run(t, pods, oneCPU, "--patch", resized).result(0)
	for _, name := range []string{"busy", "growing"} {
		if c := second.of(name); c.OOMKills > 0 || c.ThrottledPeriods > 0 || second.pod(name).Status != "Succeeded" {
			t.Errorf("%+v under\n%s", second.pod(name), patch)
		}
	}
}
