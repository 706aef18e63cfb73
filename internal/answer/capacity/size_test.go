package capacity

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"podfit/internal/input/object"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/plan"
)

const (
	small = "cpu=4,memory=16Gi"
	zoned = small + ",zones=a+b+c"
)

func size(set *object.Set, goal Goal, texts ...string) *Sizing {
	var types []nodespec.Type
	for _, text := range texts {
		types = append(types, must(nodespec.ParseType(text)))
	}
	return must(Size(set, plan.Options{}, types, goal))
}

func TestSize(t *testing.T) {
	const (
		autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 21, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}"
		running    = "{apiVersion: v1, kind: Pod, metadata: {name: %s, uid: u}, spec: %s, status: {phase: Running}}"
		packing    = "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]}"
	)
	web := func(replicas int, more ...string) string { return deployment("web", replicas, cpu("1"), more...) }
	onNode := func(name, node string) string {
		return fmt.Sprintf(running, name, podSpec(cpu("3"), "nodeName: "+node))
	}
	for _, c := range []struct {
		name, existing, nodeType string
		goal                     Goal
		input                    []string
		want                     string
	}{
		{"an exact fit", "", small, Goal{}, []string{web(12)}, "3"},
		{"a DaemonSet on each node", "", small, Goal{}, []string{web(12), daemonSet("logs", cpu("100m"))}, "4"},
		{"only a DaemonSet", "", small, Goal{}, []string{daemonSet("logs", "")}, "1"},
		{"pod slots", "", "eks/t3.medium", Goal{}, []string{deployment("web", 35, "")}, "3"},
		{"anti-affinity", "", small, Goal{}, []string{deployment("web", 40, "", apart("web", hostname))}, "40"},
		{"small pods spread over the room of a large one", "", small, Goal{}, []string{web(4), deployment("big", 1, cpu("4"))}, "5"},
		{"nodes to add", "2:" + small, small, Goal{}, []string{web(13)}, "2"},
		{"none to add", "2:" + small, small, Goal{}, []string{web(8)}, "0"},
		{"new nodes relieve a special one", "1:" + small + ",pool=db", small, Goal{}, []string{web(3), deployment("db", 1, cpu("3"), "nodeSelector: {pool: db}")}, "2"},
		{"a volume's zone", "", zoned, Goal{}, []string{web(5, usesVolume), boundVolume("c")}, "6"},
		{"pods whose nodes are missing", "", small, Goal{}, []string{onNode("a", "old-1"), onNode("b", "old-2")}, "2"},
		{"replacing nodes", "2:" + small, "cpu=6,memory=1Gi", Goal{Replace: true}, []string{onNode("a", "node-1"), onNode("b", "node-2")}, "1"},

		{"surviving a node", "", small, Goal{Survive: Node}, []string{web(12)}, "4"},
		{"surviving a zone", "", zoned, Goal{Survive: Zone}, []string{web(16)}, "6"},
		{"surviving a zone with packed nodes", "", zoned, Goal{Survive: Zone}, []string{deployment("big", 24, cpu("3")), packing}, "36"},
		{"surviving the large existing node", "1:cpu=16,memory=1Gi", small, Goal{Survive: Node}, []string{web(10)}, "3"},
		{"headroom met exactly", "", small, Goal{Headroom: 0.2}, []string{web(16)}, "5"},
		{"headroom", "", small, Goal{Headroom: 0.9}, []string{web(3)}, "8"},
		{"autoscalers", "", small, Goal{AutoscalersAtMax: true}, []string{web(2), autoscaler}, "6"},
		{"one rollout", "", small, Goal{Rollouts: OneAtATime}, []string{deployment("a", 8, cpu("4")), deployment("b", 8, cpu("4"))}, "18"},
		{"all rollouts", "", small, Goal{Rollouts: AllAtOnce}, []string{deployment("a", 8, cpu("4")), deployment("b", 8, cpu("4"))}, "20"},
		{"a surge that the rollout can do without", "", small, Goal{Rollouts: OneAtATime}, []string{web(4), quota("pods: 4")}, "1"},

		{"too large", "", small, Goal{}, []string{web(8), deployment("big", 2, cpu("5"))}, "2, but placement of 2 big: cpu"},
		{"too large beside a DaemonSet", "", small, Goal{}, []string{daemonSet("logs", cpu("1")), deployment("big", 1, cpu("4"))}, "1, but placement of 1 big: cpu"},
		{"no one node has both", "1:cpu=1,memory=1Gi,gpu=1", small, Goal{}, []string{web(5), deployment("train", 1, "limits: {cpu: 2, nvidia.com/gpu: 1}")}, "1, but placement of 1 train: cpu"},
		{"a selector", "", small, Goal{}, []string{web(1, "nodeSelector: {disk: ssd}")}, "1, but placement of 1 web: node affinity"},
		{"quota", "", small, Goal{}, []string{web(12), quota("pods: 8")}, "2, but placement of 4 web: quota"},
		{"a quota that more nodes would pass", "", small, Goal{}, []string{web(20, apart("web", hostname)), daemonSet("logs", ""), quota("pods: 40")}, "20"},
		{"too few zones", "", zoned, Goal{}, []string{web(4, apart("web", zone))}, "3, but placement of 1 web: pod anti-affinity"},
		{"a volume in the lost zone", "", zoned, Goal{Survive: Zone}, []string{web(1, usesVolume), boundVolume("b")}, "2, but survival of 1 web: volume"},
		{"no quota to surge", "", small, Goal{Rollouts: OneAtATime}, []string{web(2), quota("pods: 2")}, "1, but rollout of 1 web: quota"},
		{"DaemonSets take the headroom", "", small, Goal{Headroom: 0.5}, []string{web(1), daemonSet("logs", cpu("3"))}, "1, but headroom of 0 : cpu"},
	} {
		o := size(load(c.existing, c.input...), c.goal, c.nodeType).Options[0]
		got := fmt.Sprint(o.Count)
		for _, b := range o.Blockers {
			got += fmt.Sprintf(", but %s of %d %s: %s", b.Test, b.Pods, b.Owner.Name, b.Limit.By)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestOptionGivesItsPlan(t *testing.T) {
	o := size(load("1:"+small, deployment("web", 12, cpu("1"))), Goal{}, small).Options[0]
	if p := must(o.Plan()); len(p.Cluster.Nodes) != 3 || p.Failed() {
		t.Errorf("the plan has %d nodes:\n%s", len(p.Cluster.Nodes), picture(p))
	}
}

func TestRanking(t *testing.T) {
	set := load("", deployment("web", 6, cpu("2")))
	for _, want := range []string{
		"cpu=12,memory=48Gi cpu=4,memory=16Gi cpu=8,memory=32Gi cpu=12,memory=48Gi,gpu=1 cpu=1,memory=1Gi",
		"cpu=8,memory=32Gi,price=0.1 cpu=12,memory=48Gi,price=0.3 cpu=4,memory=16Gi,price=0.1",
	} {
		texts := strings.Fields(want)
		var got []string
		for _, o := range size(set, Goal{}, slices.Sorted(slices.Values(texts))...).Options {
			got = append(got, o.Type.Text)
		}
		if !slices.EqualFunc(texts, got, func(text, got string) bool { return strings.Split(text, ",price")[0] == got }) {
			t.Errorf("got %v, want %v", got, texts)
		}
	}
}

func TestUsageCountsWhatIsStranded(t *testing.T) {
	o := size(load("", deployment("web", 5, "requests: {cpu: 1, memory: 1Gi}"), daemonSet("logs", cpu("500m"))), Goal{}, small).Options[0]
	const allocatable = 16284 << 20
	want := []Usage{
		{"pods", 220, 2, 5, 213, 106},
		{"cpu", 8000, 1000, 5000, 2000, 500},
		{"memory", 2 * allocatable, 0, 5 << 30, 2*allocatable - 5<<30, allocatable - 3<<30},
	}
	if !slices.Equal(o.Usage, want) {
		t.Errorf("got %v, want %v", o.Usage, want)
	}
}

func TestSizeAllowsForSystemPods(t *testing.T) {
	// 3920m holds three pods of 1200m, and 3450m two.
	web := deployment("web", 6, cpu("1200m"))
	proxy := strings.Replace(daemonSet("proxy", cpu("100m")), "name: proxy", "name: proxy, namespace: kube-system", 1)
	for _, c := range []struct {
		why, nodeType string
		objects       []string
		want          int
	}{
		{"they take cpu", "gke/e2-standard-4", []string{web}, 3},
		{"they take pod slots", "eks/t3.medium", []string{deployment("web", 17, cpu("10m"))}, 2},
		{"the input has them", "gke/e2-standard-4", []string{web, proxy}, 2},
		{"the type has none", "gke/e2-standard-4,system-pods=none", []string{web}, 2},
	} {
		if got := size(load("", c.objects...), Goal{}, c.nodeType).Options[0].Count; got != c.want {
			t.Errorf("%s: %d nodes, want %d", c.why, got, c.want)
		}
	}
	if size(load("", deployment("web", 1, cpu("3800m"))), Goal{}, "gke/e2-standard-4").Options[0].Works() {
		t.Error("3800m should fit only a node with no system pods")
	}
}

func TestBlockerNamesTheExistingNodeThatItIsTiedTo(t *testing.T) {
	s := size(load("1:cpu=4,memory=8Gi", daemonSet("logs", cpu("5"))), Goal{}, "cpu=8,memory=8Gi")
	if b := s.Options[0].Blockers; len(b) != 1 || b[0].Node != "node-1" {
		t.Errorf("blockers are %+v", b)
	}
}

func TestSizeOfAnInputTooLargeToScan(t *testing.T) {
	set := load("", deployment("web", 6000, cpu("1")))
	// The first guess is above the answer, near it, and below it.
	for _, cores := range []string{"20", "20750m", "20990m"} {
		if o := size(set, Goal{}, "memory=8Gi,cpu="+cores).Options[0]; o.Count != 300 || !o.Works() {
			t.Errorf("%d nodes of %s cores, want 300", o.Count, cores)
		}
	}
}
