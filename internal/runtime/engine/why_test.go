package engine_test

import (
	"testing"
	"time"
)

func TestTheFixForAKillNamesAllThatMustChange(t *testing.T) {
	const tmpfs = "volumes: [{name: v, emptyDir: {medium: Memory}}], initContainers: [{name: init, image: x, resources: {limits: {memory: 64Mi}}}], "
	limited := app("limits: {memory: 64Mi}")
	for want, input := range map[string][]string{
		"to at least 200Mi; first raise the max of 100Mi in LimitRange small": {
			pod("a", limited), uses("Pod/a", "memory: 200Mi"),
			"{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 100Mi}}]}}",
		},
		"to at least 200Mi, and the pod's to 200Mi":                 {pod("a", "resources: {limits: {memory: 100Mi}}, "+limited), uses("Pod/a", "memory: 200Mi")},
		"to at least 2Gi; that takes a larger node, since n1 has 1": {pod("a", limited), uses("Pod/a", "memory: 2Gi")},
		"the containers' memory limits, in sum, to at least 85Mi": {
			pod("a", tmpfs+limited), uses("Pod/a", "memory: 40Mi"), uses("Pod/a init", "volumes: [{name: v, size: 45Mi}], exit: {after: 1s}"),
		},
	} {
		expectIn(t, simulate(t, 5*time.Second, append(input, node("n1", 1, 1000))...).events(oomKilled)[0].Fix, want)
	}
}

func TestBurstsPastTheLimitOnAverage(t *testing.T) {
	o := simulate(t, time.Minute, node("n1", 4, 1000), pod("a", app("limits: {cpu: 500m}")), uses("Pod/a", "threads: 8, burst: {work: 5ms, every: 50ms}"))
	row := o.Workloads[0].Rows[0]
	expectIn(t, row.ThrottledWhy, "its bursts add up to 800m")
	expectIn(t, row.ThrottledFix, "to 800m")
}
