package engine_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/sim"
)

const (
	scheduled = engine.ReasonScheduled
	started   = engine.ReasonStarted
	oomKilled = engine.ReasonOOMKilled
	evicted   = engine.ReasonEvicted
	completed = engine.ReasonCompleted
	deleted   = engine.ReasonDeleted
	pressure  = engine.ReasonNodePressure
	relieved  = engine.ReasonNodePressureEnded
)

func TestRampIsThrottledFromWhereItCrossesTheLimit(t *testing.T) {
	o := simulate(t, 100*time.Second, node("n1", 2, 1000), pod("a", app("limits: {cpu: 500m}")),
		uses("Pod/a", "cpu: [{at: 0s, value: 0}, {at: 100s, value: 1}]"))
	o.expectCores("a", 0.375)
	if got := o.pod("a").Containers[0].Total; math.Round(got.Throttled) != 500 || math.Round(got.Periods) != 1000 {
		t.Errorf("got %+v", got)
	}
}

func TestRampUnderContention(t *testing.T) {
	// b rises from 0 to 2 cores and gets at most its half, so it averages 0.75.
	o := simulate(t, time.Hour, node("n1", 2, 1000), pod("a", app("requests: {cpu: 1}")), pod("b", app("requests: {cpu: 1}")),
		uses("Pod/a", "threads: 2, cpu: 2"), uses("Pod/b", "threads: 2, cpu: [{at: 0s, value: 0}, {at: 1h, value: 2}]"))
	o.expectCores("a", 1.25)
	o.expectCores("b", 0.75)
}

func TestPodLevelLimitThrottlesContainersTogether(t *testing.T) {
	o := simulate(t, 10*time.Second, node("n1", 4, 1000),
		pod("a", "resources: {limits: {cpu: 1}}, containers: [{name: x, image: x}, {name: z, image: x}]"),
		uses("Pod/a x", "cpu: 800m"), uses("Pod/a z", "cpu: 800m"))
	o.expectCores("a", 0.5)
	if got := o.pod("a").Containers[1].Total.ThrottledShare(); got != 1 {
		t.Errorf("throttled in %v of periods", got)
	}
	expectIn(t, o.Workloads[0].Rows[0].ThrottledFix, "raise the pod's CPU limit to 3200m")
}

func TestCgroupV1SharesAreNotRounded(t *testing.T) {
	for version, want := range map[kubelet.CgroupVersion]float64{kubelet.V1: 10.0 / 35, kubelet.V2: 0.5} {
		p := newPlan(t, load(t, node("n1", 1, 1000), pod("a", app("requests: {cpu: 10m}")), pod("b", app("requests: {cpu: 25m}")),
			uses("Pod/a", "cpu: 1"), uses("Pod/b", "cpu: 1")))
		p.Kubelet.CgroupVersion = version
		runOn(t, p, &sim.Runtime{}, engine.Options{For: time.Second}).expectCores("a", want)
	}
}

func TestExclusiveCPUsAreKeptEvenWhenIdle(t *testing.T) {
	o := simulate(t, time.Second, node("n1", 4, 1000), kubeletConfig("cpuManagerPolicy: static, kubeReserved: {cpu: 500m}"),
		pod("pinned", app("limits: {cpu: 2, memory: 100Mi}")), pod("shared", app("")),
		uses("Pod/pinned", "cpu: 100m"), uses("Pod/shared", "threads: 4, cpu: 4"))
	o.expectCores("shared", 2)
	o.expectCores("pinned", 0.1)
	if c := o.pod("pinned").Containers[0]; c.Grants[0].String() != "cpu 1,2" || c.Cgroup.Quota != 0 || c.Pod.Cgroup.Quota != 0 {
		t.Errorf("got %v and %+v", c.Grants, c.Cgroup)
	}
}

func TestUsingExactlyTheLimitIsSafe(t *testing.T) {
	o := simulate(t, time.Hour, node("n1", 2, 4000), pod("a", app("limits: {cpu: 300m, memory: 2G}")))
	if o.expect("", oomKilled, evicted); o.pod("a").Containers[0].Total.Throttled != 0 {
		t.Error("throttled")
	}
}

func TestBackOffResetsAfterALongRun(t *testing.T) {
	crashAfter := func(after string) outcome {
		return simulate(t, 35*time.Minute, node("n1", 1, 1000), pod("a", app("")), uses("Pod/a", "exit: {code: 1, after: "+after+"}"))
	}
	crashAfter("11m").expect("0s Started a, 11m Started a, 22m Started a, 33m Started a", started)
	crashAfter("9m").expect("0s Started a, 9m Started a, 18m10s Started a, 27m30s Started a", started)
}

func TestHistoryIsNotReplayedByARestart(t *testing.T) {
	o := simulate(t, 7*24*time.Hour, node("n1", 1, 4000), pod("a", app("limits: {memory: 1Gi}")),
		uses("Pod/a", "clock: run, memory: [{at: 3d, value: 500Mi}, {at: 3d, value: 2Gi}, {at: 3d5s, value: 2Gi}, {at: 3d5s, value: 500Mi}]"))
	o.expect("3d OOMKilled a, 3d OOMKilled a", oomKilled)
	if p := o.pod("a"); !p.Ready || p.Containers[0].Total.PeakMemory != 1<<30 {
		t.Errorf("ready %v, peak %s", p.Ready, p.Containers[0].Total.PeakMemory)
	}
	expectIn(t, o.events(oomKilled)[0].Fix, "to 4000Mi, well above the 2Gi")
}

func TestFreedMemoryFreesNoRequest(t *testing.T) {
	o := simulate(t, time.Hour, node("n1", 1, 1000), pod("a", app("requests: {memory: 900Mi}")), pod("b", app("requests: {memory: 200Mi}")),
		uses("Pod/a", "memory: [{at: 0s, value: 900Mi}, {at: 1m, value: 10Mi}]"))
	if o.pod("a").Memory != 10<<20 || o.pod("b").Status != cluster.Pending || !o.Failed() {
		t.Errorf("a uses %s, b is %s", o.pod("a").Memory, o.pod("b").Status)
	}
}

func TestPodLevelLimitKillsTheLargestContainer(t *testing.T) {
	simulate(t, 41*time.Second, node("n1", 1, 1000),
		pod("a", "restartPolicy: Never, resources: {limits: {memory: 100Mi}}, containers: [{name: small, image: x}, {name: large, image: x}]"),
		uses("Pod/a large", "memory: 60Mi"), uses("Pod/a small", "memory: [{at: 0s, value: 0}, {at: 50s, value: 50Mi}]"),
	).expect("40s OOMKilled a/large", oomKilled)
}

// grower passes 1000Mi at 95s.
const grower = "memory: [{at: 0s, value: 905Mi}, {at: 150s, value: 1055Mi}]"

func TestEvictionTaintsTheNodeForTheTransitionPeriod(t *testing.T) {
	o := simulate(t, 8*time.Minute, node("n1", 1, 1000), controller("Deployment", "web", "", app("requests: {memory: 100Mi}")), uses("Deployment/web", grower))
	o.expect("0s Scheduled web-1, 1m40s NodePressure, 1m40s Evicted web-1, 6m40s NodePressureEnded, 6m40s Scheduled web-2", scheduled, pressure, evicted, relieved)
	if want := "The node was low on resource: memory. Threshold quantity: 100Mi, available: 95Mi. " +
		"Container app was using 1005Mi, request is 100Mi, has larger consumption of memory. "; o.pod("web-1").Message != want {
		t.Errorf("got %q", o.pod("web-1").Message)
	}
}

func TestSoftThresholdWaitsForItsGracePeriod(t *testing.T) {
	soft := func(memory string) outcome {
		return simulate(t, 5*time.Minute, node("n1", 1, 1000), pod("a", app("")), uses("Pod/a", memory),
			kubeletConfig("evictionSoft: {memory.available: 300Mi}, evictionSoftGracePeriod: {memory.available: 1m}"))
	}
	soft("memory: 900Mi").expect("10s NodePressure, 1m10s Evicted a", pressure, evicted)
	soft("memory: [{at: 45s, value: 900Mi}, {at: 46s, value: 1Mi}]").expect("10s NodePressure", pressure, evicted)
}

func TestOnePodAPassUntilEnoughIsReclaimed(t *testing.T) {
	with := func(config string) outcome {
		return simulate(t, 101*time.Second, node("n1", 1, 1000), kubeletConfig(config), priorityClass("high", 10),
			pod("a", app("")), pod("b", app("")), pod("c", "priorityClassName: high, "+app("")),
			uses("Pod/a", "memory: 20Mi"), uses("Pod/b", "memory: 30Mi"), uses("Pod/c", "memory: [{at: 0s, value: 855Mi}, {at: 100s, value: 955Mi}]"))
	}
	with("maxPods: 110").expect("1m40s Evicted b", evicted)
	o := with("evictionMinimumReclaim: {memory.available: 40Mi}")
	o.expect("1m40s Evicted b, 1m40s Evicted a", evicted)
	expectIn(t, o.events(evicted)[0].Why, "further over it than a")
	expectIn(t, o.events(evicted)[1].Why, "priority of 0 is below the 10 of c")
}

func TestCriticalPodsAreNotEvicted(t *testing.T) {
	o := simulate(t, 3*time.Minute, node("n1", 1, 1000), pod("dns", "priorityClassName: system-cluster-critical, "+app("")),
		pod("honest", app("limits: {cpu: 100m, memory: 10Mi}")), uses("Pod/dns", "memory: 995Mi"))
	o.expect("10s Evicted honest", evicted)
	expectIn(t, o.events(evicted)[0].Fix, "raise Pod dns's memory request to 995Mi")
}

func TestStorageLimits(t *testing.T) {
	const fill = "[{at: 0s, value: 0}, {at: 200s, value: 200Mi}]"
	limited := "{name: app, image: x, resources: {limits: {ephemeral-storage: 95Mi}}}"
	for _, c := range []struct{ spec, usage, story, message string }{
		{
			"volumes: [{name: v, emptyDir: {sizeLimit: 55Mi}}], " + app(""), "volumes: [{name: v, size: " + fill + "}]",
			"1m Evicted a", `Usage of EmptyDir volume "v" exceeds the limit "55Mi". `,
		},
		{
			"volumes: [{name: v, emptyDir: {}}], containers: [" + limited + "]", "ephemeralStorage: 50Mi, volumes: [{name: v, size: " + fill + "}]",
			"50s Evicted a", "Pod ephemeral local storage usage exceeds the total limit of containers 95Mi. ",
		},
		{
			"containers: [" + limited + ", {name: b, image: x, resources: {limits: {ephemeral-storage: 1Gi}}}]", "ephemeralStorage: " + fill,
			"1m40s Evicted a", `Container app exceeded its local ephemeral storage limit "95Mi". `,
		},
		{"containers: [" + limited + "]", "ephemeralStorage: 95Mi", "", ""},
		{app(""), "ephemeralStorage: 8700Mi", "", ""},
		{app(""), "ephemeralStorage: 8710Mi", "10s NodePressure, 10s Evicted a", "The node was low on resource: ephemeral-storage. "},
	} {
		o := simulate(t, 4*time.Minute, node("n1", 1, 1000), pod("a", c.spec), uses("Pod/a", c.usage))
		o.expect(c.story, evicted, pressure)
		expectIn(t, o.pod("a").Message, c.message)
	}
}

func TestMemoryBackedEmptyDir(t *testing.T) {
	with := func(volume string) outcome {
		return simulate(t, 75*time.Second, node("n1", 1, 1000),
			pod("a", "volumes: [{name: v, emptyDir: {medium: Memory, "+volume+"}}], "+app("limits: {memory: 100Mi}")),
			uses("Pod/a", "memory: [{at: 0s, value: 0}, {at: 3s, value: 30Mi}], volumes: [{name: v, size: [{at: 0s, value: 0}, {at: 200s, value: 200Mi}]}]"))
	}
	// The files outlive the kill, so the next run meets the pod's limit as it starts up.
	o := with("")
	o.expect("1m10s OOMKilled a, 1m13s OOMKilled a", oomKilled, evicted)
	expectIn(t, o.events(oomKilled)[0].Why, "counting its files in the memory-backed emptyDir v")
	expectIn(t, o.events(oomKilled)[1].Why, "files in memory together reached its limit of 100Mi")
	// A full volume fails writes and harms nobody.
	if o = with("sizeLimit: 50Mi"); o.pod("a").Memory != 80<<20 || o.Failed() {
		t.Errorf("the pod uses %s; %s", o.pod("a").Memory, o.story(oomKilled, evicted))
	}
}

func TestGrowingToLimits(t *testing.T) {
	set := load(t, node("n1", 4, 4000), pod("capped", app("requests: {memory: 1Gi}, limits: {cpu: 2, memory: 2G}")), pod("free", app("")),
		pod("pooled", "resources: {limits: {cpu: 1, memory: 100Mi}}, containers: [{name: x, image: x}, {name: z, image: x}]"))
	o := runOn(t, newPlan(t, set), &sim.Runtime{}, engine.Options{For: time.Hour, Assume: engine.Limits})
	if lost := o.events(evicted, oomKilled); len(lost) != 1 || lost[0].Pod != "default/free" {
		t.Fatalf("got %s", o.story(evicted, oomKilled))
	}
	expectIn(t, o.events(evicted)[0].Fix, "set its memory limit")
	if now := o.pod("capped").Containers[0].Now; now.Memory != 2e9 || now.Cores != 2 || o.pod("pooled").Memory != 100<<20 {
		t.Errorf("got %+v and %s", now, o.pod("pooled").Memory)
	}
}

func TestDevicesAreExclusiveAndReused(t *testing.T) {
	o := simulate(t, 2*time.Minute, node("n1", 4, 1000, "nvidia.com/gpu: 2"),
		pod("a", app("limits: {nvidia.com/gpu: 1}")), pod("b", "restartPolicy: Never, "+app("limits: {nvidia.com/gpu: 1}")),
		pod("c", app("limits: {nvidia.com/gpu: 1}")), pod("d", "nodeName: n1, "+app("limits: {nvidia.com/gpu: 1}")), uses("Pod/b", "exit: {after: 1m}"))
	o.expect("0s Scheduled a, 0s Scheduled b, 1m Scheduled c", scheduled)
	for name, want := range map[string]string{"a": "nvidia.com/gpu 0", "b": "nvidia.com/gpu 1", "c": "nvidia.com/gpu 1"} {
		expectIn(t, o.pod(name).Containers[0].Grants[0].String(), want)
	}
	expectIn(t, o.pod("d").Message, "requested number of devices unavailable for nvidia.com/gpu. Requested: 1, Available: 0")
}

func TestDiskPressureRejectsEvenPodsThatTolerateIt(t *testing.T) {
	o := simulate(t, 10*time.Minute, kubeletConfig("evictionPressureTransitionPeriod: 10s"), node("n1", 1, 1000),
		controller("DaemonSet", "d", "", app("")), uses("Pod/big", "ephemeralStorage: 1Gi"), pod("big", app("")),
		uses("DaemonSet/d", "clock: run, ephemeralStorage: [{at: 0s, value: 9Gi}, {at: 15s, value: 9Gi}, {at: 15s, value: 0}]"))
	o.expect("0s Scheduled d-1, 0s Scheduled big, 10s Evicted d-1, 10s Rejected d-2, 11s Rejected d-3, 13s Rejected d-4, 17s Rejected d-5, 25s Scheduled d-6",
		engine.ReasonScheduled, evicted, engine.ReasonRejected)
	expectIn(t, o.pod("d-2").Message, "Pod was rejected: The node had condition: [DiskPressure]. ")
}

func TestWritersShareAMemoryBackedEmptyDir(t *testing.T) {
	writes := func(mi int) string {
		return fmt.Sprintf("volumes: [{name: v, size: [{at: 0s, value: 0}, {at: 100s, value: %dMi}]}]", mi)
	}
	o := simulate(t, 2*time.Minute, node("n1", 1, 1000),
		pod("a", "volumes: [{name: v, emptyDir: {medium: Memory, sizeLimit: 100Mi}}], containers: [{name: x, image: x}, {name: z, image: x}]"),
		uses("Pod/a x", writes(100)), uses("Pod/a z", writes(300)))
	// It is full after 25 s.
	if p := o.pod("a"); p.Memory != 100<<20 || math.Abs(float64(p.Containers[0].Now.Memory-25<<20)) > 2 || o.Failed() {
		t.Errorf("the pod uses %s, and x %s; %s", p.Memory, p.Containers[0].Now.Memory, o.story(oomKilled, evicted))
	}
}

func TestStorageFixNamesTheAmount(t *testing.T) {
	o := simulate(t, 2*time.Minute, node("n1", 1, 1000), pod("a", app("limits: {ephemeral-storage: 1Gi}")),
		uses("Pod/a", "ephemeralStorage: [{at: 0s, value: 0}, {at: 200s, value: 2Gi}]"))
	o.expect("1m50s Evicted a", evicted)
	expectIn(t, o.events(evicted)[0].Fix, "raise its ephemeral-storage limit to at least 2Gi")
}
