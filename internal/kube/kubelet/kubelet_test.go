package kubelet

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// The recordings of a real node are checked in package engine, which has admission to make the pods.

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines the flag, and the command line overrides it
	os.Exit(m.Run())
}

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func configOf(t *testing.T, text string) (Config, error) {
	return ConfigOf(&object.Item[kubeletv1beta1.KubeletConfiguration]{Obj: parse[kubeletv1beta1.KubeletConfiguration](t, text)})
}

func TestAllocatable(t *testing.T) {
	capacity := *parse[corev1.ResourceList](t, "{cpu: 4, memory: 16Gi, ephemeral-storage: 100Gi}")
	for text, want := range map[string]string{
		`{}`: "4 16284Mi 96636764000 110",
		`{kubeReserved: {cpu: 100m, memory: 1Gi}, systemReserved: {cpu: 5}, podsPerCore: 10}`: "0 15260Mi 96636764000 40",
		`{evictionHard: {memory.available: 1Gi}}`:                                             "4 15Gi 100Gi 110",
		`{evictionHard: {memory.available: 100%}, mergeDefaultEvictionSettings: true}`:        "4 16Gi 96636764000 110",
		`{reservedSystemCPUs: "0-1", kubeReserved: {cpu: 100m}, maxPods: 17}`:                 "2 16284Mi 96636764000 17",
	} {
		c, err := configOf(t, text)
		a := c.Allocatable(capacity)
		if got := fmt.Sprint(a.Cpu(), " ", a.Memory(), " ", a.StorageEphemeral(), " ", a.Pods()); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for text, want := range map[string]string{
		`{kubeReserved: {memory: 1GiB}}`:            "kubeReserved.memory: \"1GiB\" is not a quantity; write 1Gi",
		`{systemReserved: {gpu: "1"}}`:              "cannot be reserved",
		`{evictionHard: {memory: 1Gi}}`:             "is not an eviction signal",
		`{evictionHard: {memory.available: NaN%}}`:  "is not a percentage",
		`{evictionSoft: {memory.available: 1Gi}}`:   "needs a grace period",
		`{cpuManagerPolicy: static}`:                "needs reserved CPU",
		`{cgroupDriver: runc}`:                      "write systemd or cgroupfs",
		`{cpuCFSQuotaPeriod: 0s}`:                   "out of range",
		`{reservedSystemCPUs: "0-999999999999999"}`: "no node has",
	} {
		if _, err := configOf(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func addNode(t *testing.T, c *cluster.Cluster, fromCluster bool, text string) *cluster.Node {
	return c.AddNode(object.Source{Stored: fromCluster}, parse[corev1.Node](t, text))
}

func TestReservationsFollowFromTheNode(t *testing.T) {
	for _, c := range []struct {
		allocatable    string
		real           bool
		kill, evictsAt string
	}{
		{"7000Mi", true, "7100Mi", "7000Mi"},
		{"8Gi", true, "8Gi", Unreachable.String()},
		{"8Gi", false, "8292Mi", "8Gi"},
	} {
		n := Default().On(addNode(t, &cluster.Cluster{}, c.real, "status: {capacity: {memory: 8Gi}, allocatable: {memory: "+c.allocatable+"}}"))
		if line := n.Monitors()[0].HardLine; n.PodsMemory.String() != c.kill || line.String() != c.evictsAt {
			t.Errorf("%+v: kills at %s and evicts past %s", c, n.PodsMemory, line)
		}
	}
}

func TestWeights(t *testing.T) {
	for request, want := range map[quantity.MilliCPU][3]int64{
		0: {2, 1, 1}, 100: {102, 4, 17}, 500: {512, 20, 59}, 1000: {1024, 39, 100}, 4000: {4096, 157, 303}, quantity.Ceiling: {262144, 10000, 10000},
	} {
		shares := Shares(request)
		if got := [3]int64{shares, Linear.Weight(shares), LogQuadratic.Weight(shares)}; got != want {
			t.Errorf("%s: got %v, want %v", request, got, want)
		}
	}
}

func TestCgroupV1Files(t *testing.T) {
	got := Cgroup{Shares: 512, Period: 100 * time.Millisecond, Memory: 1e9, NoSwap: true}.Files(V1)
	want := map[string]string{
		"cpu.shares": "512", "cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000",
		"memory.limit_in_bytes": "999997440", "memory.memsw.limit_in_bytes": "999997440",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if got := Systemd.PodPath(corev1.PodQOSBurstable, "a-b"); got != "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-poda_b.slice" {
		t.Errorf("got %s", got)
	}
}

func TestBackOff(t *testing.T) {
	var b BackOff
	var got []time.Duration
	for _, ran := range []time.Duration{0, 0, 0, 0, 0, 0, 0, 10 * time.Minute, 11 * time.Minute, 0} {
		got = append(got, b.Next(Default(), ran))
	}
	if want := "[0s 10s 20s 40s 1m20s 2m40s 5m0s 5m0s 0s 10s]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}

// Finish must agree with spending the quota period by period.
func TestFinish(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		milliseconds := func(high int) time.Duration {
			return time.Duration(rapid.IntRange(1, high).Draw(t, "ms")) * time.Millisecond
		}
		g, work, cores := Cgroup{Quota: milliseconds(500), Period: 100 * time.Millisecond}, milliseconds(2000), rapid.IntRange(1, 8).Draw(t, "cores")
		var want time.Duration
		var throttled int64
		left, perPeriod := work, min(g.Quota, g.Period*time.Duration(cores))
		for ; left > perPeriod; left, want = left-perPeriod, want+g.Period {
			if perPeriod < g.Period*time.Duration(cores) {
				throttled++
			}
		}
		want += left / time.Duration(cores)
		if took, n := g.Finish(work, float64(cores)); (took-want).Abs() > 1 || n != throttled {
			t.Fatalf("got %s and %d, want %s and %d", took, n, want, throttled)
		}
	})
}

func newPod(t *testing.T, name string, qos corev1.PodQOSClass, priority int32, requests, spec string) *cluster.Pod {
	a := &cluster.Admitted{Spec: parse[corev1.PodSpec](t, spec), QOS: qos, Priority: priority}
	a.Load.Requests, a.HostPorts = quantity.AmountsOf(*parse[corev1.ResourceList](t, "{pods: 1, "+requests+"}")), cluster.HostPortsOf(a.Spec)
	return &cluster.Pod{Name: name, Shape: &cluster.Shape{Admitted: a}}
}

func TestAdmit(t *testing.T) {
	const port = "containers: [{name: a, ports: [{containerPort: 80, hostPort: 80}]}]"
	const burstable, bestEffort = corev1.PodQOSBurstable, corev1.PodQOSBestEffort
	for _, c := range []struct {
		pod         *cluster.Pod
		taint, want string
	}{
		{newPod(t, "", burstable, 0, "cpu: 100m, example.com/absent: 1", "{}"), "{key: a, effect: NoSchedule}", ""},
		{newPod(t, "", burstable, 0, "cpu: 1, memory: 9Gi", "{}"), "", "OutOfcpu Pod was rejected: Node didn't have enough resource: cpu, requested: 1000, used: 1900, capacity: 2000"},
		{newPod(t, "", bestEffort, 0, "", "{}"), "{key: node.kubernetes.io/memory-pressure, effect: NoSchedule}", "Evicted Pod was rejected: The node had condition: [MemoryPressure]. "},
		{newPod(t, "", burstable, 0, "", "{}"), "{key: node.kubernetes.io/memory-pressure, effect: NoSchedule}", ""},
		{newPod(t, "", burstable, 0, "", "{}"), "{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}", "Evicted Pod was rejected: The node had condition: [DiskPressure]. "},
		{newPod(t, "", burstable, 0, "", "nodeSelector: {a: b}"), "", "NodeAffinity Pod was rejected: Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector"},
		{newPod(t, "", burstable, 0, "", port), "", "NodePorts Pod was rejected: Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports"},
		{newPod(t, "", burstable, 0, "", "{}"), "{key: a, effect: NoExecute}", "TaintToleration Pod was rejected: Predicate TaintToleration failed: node(s) had taints that the pod didn't tolerate"},
		{newPod(t, "", burstable, CriticalPriority, "cpu: 300m", "{}"), "", "small"},
		{newPod(t, "", burstable, CriticalPriority, "cpu: 900m", "{}"), "", "large small"},
		{newPod(t, "", burstable, CriticalPriority, "cpu: 1300m", "{}"), "", "small guaranteed"},
	} {
		var ledger cluster.Cluster
		n := addNode(t, &ledger, false, "{spec: {taints: ["+c.taint+"]}, status: {allocatable: {cpu: 2, memory: 4Gi, pods: 10}}}")
		for _, p := range []*cluster.Pod{
			newPod(t, "guaranteed", corev1.PodQOSGuaranteed, 0, "cpu: 1", port), newPod(t, "idle", bestEffort, 0, "", "{}"),
			newPod(t, "large", burstable, 0, "cpu: 600m", "{}"), newPod(t, "small", burstable, 0, "cpu: 300m", "{}"),
		} {
			ledger.Add(p, cluster.State{Status: cluster.Running, Node: n})
		}
		v := Admit(c.pod, n)
		words := []string{v.Reason, v.Message}
		for _, victim := range v.Victims {
			words = append(words, victim.Name)
		}
		if got := strings.TrimLeft(strings.Join(words, " "), " "); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}
