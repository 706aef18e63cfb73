package engine_test

import (
	"testing"
	"time"
)

func TestTheFixForAKillNamesAllThatMustChange(t *testing.T) {
	const tmpfs = "volumes: [{name: v, emptyDir: {medium: Memory}}], initContainers: [{name: init, image: x, resources: {limits: {memory: 64Mi}}}], "
	limited := app("limits: {memory: 64Mi}")
	for want, input := range map[string][]string{
		"to 528Mi, well above the 200Mi that it wants; first raise the max of 100Mi in LimitRange small": {
			pod("a", limited), uses("Pod/a", "memory: 200Mi"),
			"{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 100Mi}}]}}",
		},
		"to 528Mi, well above the 200Mi that it wants, and the pod's to 528Mi":                  {pod("a", "resources: {limits: {memory: 100Mi}}, "+limited), uses("Pod/a", "memory: 200Mi")},
		"to 4224Mi, well above the 2Gi that it wants; that takes a larger node, since n1 has 1": {pod("a", limited), uses("Pod/a", "memory: 2Gi")},
		"the containers' memory limits, in sum, to 304Mi, well above the 85Mi": {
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
	expectIn(t, row.ThrottledFix, "to 1600m")
}
