package kernel

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The program is an image's, so podfit knows of it only what the first run records.
func TestARecommendationEndsKillsAndThrottling(t *testing.T) {
	sameOnV2(t)
	dir := t.TempDir()
	recording, resized := filepath.Join(dir, "usage.yaml"), filepath.Join(dir, "pod.yaml")
	pod := withImage(t, probePod("svc", `resources: {requests: {cpu: 100m, memory: 16Mi}, limits: {cpu: 150m, memory: 16Mi}}, args: [bursts=8, hold=20]`, once))
	first := run(t, pod, oneCPU, "--record", recording).result(1).of("svc")
	if first.OOMKills != 1 {
		t.Fatalf("under its first limits: %+v", first)
	}
	share := func(c containerResult) float64 { return float64(c.ThrottledPeriods) / float64(max(c.Periods, 1)) }
	replayed := prepare(t, pod, "simulate", oneCPU, "-f", recording).start().result(1).of("svc")
	between(t, "the share of throttled periods", share(first), 0.25, 1)
	between(t, "that share in a replay", share(replayed), share(first)-0.15, share(first)+0.15)

	advice := prepare(t, pod, "recommend", oneCPU, "-f", recording).start()
	advice.wantExit(0)
	var doc struct {
		Containers []struct{ After json.RawMessage }
	}
	must(t, json.Unmarshal([]byte(advice.stdout.String()), &doc))
	patch := fmt.Appendf(nil, "{apiVersion: v1, kind: Pod, metadata: {name: svc}, spec: {containers: [{name: app, resources: %s}]}}", doc.Containers[0].After)
	must(t, os.WriteFile(resized, patch, 0o600))
	second := run(t, pod, oneCPU, "--patch", resized).result(0)
	if c := second.of("svc"); c.OOMKills > 0 || c.ThrottledPeriods > 0 || second.pod("svc").Status != "Succeeded" {
		t.Errorf("under %s: %+v", doc.Containers[0].After, second.pod("svc"))
	}
}
