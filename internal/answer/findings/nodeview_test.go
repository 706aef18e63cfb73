package findings

import (
	"math"
	"testing"

	"podfit/internal/kube/kubelet"
)

// On cgroup v1 the shares are the requests, so the figures can be worked out by hand.
func TestSureCPU(t *testing.T) {
	const guaranteed = "resources: {limits: {cpu: 1, memory: 1Gi}}"
	for _, tc := range []struct {
		name, pods string
		want       float64
	}{
		{"alone", pod("p", "", oneCore), 4},
		{"by request", pod("p", "", oneCore) + pod("q", "", "resources: {requests: {cpu: 3}}"), 1},
		{"what a limit leaves", pod("p", "", oneCore) + pod("q", "", guaranteed), 3},
		{"its own limit", pod("p", "", limited) + pod("q", "", oneCore), 0.5},
		{"best effort", pod("p", "", "") + pod("q", "", oneCore), 4 * 2.0 / 1026},
		{"beside a sidecar", pod("p", initContainer("restartPolicy: Always, resources: {requests: {cpu: 3}}"), oneCore), 1},
		{"with an init container's share", pod("p", initContainer("resources: {requests: {cpu: 3}}"), oneCore) + pod("q", "", oneCore), 3},
	} {
		p := planOf(t, node("big", "cpu: 4, memory: 8Gi")+tc.pods)
		p.Kubelet.CgroupVersion = kubelet.V1
		containers := ViewOf(p, p.Kubelet, p.Cluster.Pods[0]).Containers
		if got := containers[len(containers)-1].Sure; math.Abs(got-tc.want) > 1e-9 {
			t.Errorf("%s: sure of %g cores, want %g", tc.name, got, tc.want)
		}
	}
}

func TestAnInitContainerWithNoLimitDoesNotLetThePodGrow(t *testing.T) {
	p := planOf(t, node("big", "cpu: 4, memory: 8Gi")+pod("p", initContainer(""), limited)+pod("q", "", "resources: {requests: {memory: 1Gi}, limits: {memory: 2Gi}}"))
	if got := ViewOf(p, p.Kubelet, p.Cluster.Pods[0]).Eviction; got != (Eviction{Place: 2, Of: 2, After: p.Cluster.Pods[1]}) {
		t.Errorf("got %+v", got)
	}
}
