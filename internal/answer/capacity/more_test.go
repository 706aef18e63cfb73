package capacity

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const two = "2:cpu=4,memory=16Gi,zones=a+b"

func TestMore(t *testing.T) {
	const (
		limitRange = "{apiVersion: v1, kind: LimitRange, metadata: {name: d}, spec: {limits: [{type: Container, default: {memory: 4Gi}}]}}"
		runtime    = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 500m}}}"
		hostPort   = "{containers: [{name: c, image: c, ports: [{containerPort: 80, hostPort: 80}]}]}"
	)
	for _, c := range []struct {
		name, nodes string
		input       []string
		want        int
		by          string
	}{
		{"only a CPU limit", two, []string{deployment("web", 1, "limits: {cpu: 1}")}, 7, "cpu"},
		{"only a GPU limit", two + " 1:cpu=4,memory=16Gi,gpu=4", []string{deployment("web", 1, "limits: {nvidia.com/gpu: 1}")}, 3, "nvidia.com/gpu"},
		{"LimitRange defaults", two, []string{deployment("web", 1, ""), limitRange}, 5, "memory"},
		{"a quota", two, []string{deployment("web", 1, cpu("500m")), quota("requests.cpu: 2")}, 3, "quota"},
		{"overhead", two, []string{deployment("web", 1, cpu("500m"), "runtimeClassName: vm"), runtime}, 7, "cpu"},
		{"a bound volume", "3:cpu=4,memory=16Gi,zones=a+b+c", []string{deployment("web", 1, cpu("1"), usesVolume), boundVolume("b")}, 3, "cpu"},
		{"unrelated Pending pods", two, []string{deployment("web", 1, cpu("1")), deployment("huge", 3, cpu("9"))}, 7, "cpu"},
		{"Pending pods hold quota", two, []string{deployment("web", 1, cpu("1")), barePod("huge", cpu("9")), quota("cpu: 12")}, 2, "quota"},
		{"DaemonSets", two, []string{deployment("web", 0, cpu("1")), daemonSet("logs", cpu("100m"))}, 6, "cpu"},
		{"pod slots", two, []string{deployment("web", 20, "")}, 200, "pods"},
		{"anti-affinity", two, []string{deployment("web", 1, "", apart("web", hostname))}, 1, "pod anti-affinity"},
		{"spread", two + " 1:cpu=1,memory=1Gi,zone=c", []string{deployment("web", 1, cpu("1"), spread("web", zone))}, 4, "topology spread"},
		{"a host port", two, []string{workloadOf("Deployment", "web", "", hostPort)}, 1, "host port"},
		{"a node selector", two, []string{deployment("web", 0, "", "nodeSelector: {disk: ssd}")}, 0, "node affinity"},
		{"its own pods wait", two, []string{deployment("web", 9, cpu("1")), quota("cpu: 9")}, 0, "cpu"},
		{"a refused template", two, []string{deployment("web", 0, "requests: {memory: 8Gi}"), limitRange}, 0, "admission"},
		{"nodeName", two, []string{deployment("web", 1, cpu("1"), "nodeName: node-2")}, 3, "kubelet"},
		{"a StatefulSet", two, []string{workloadOf("StatefulSet", "db", "replicas: 2", podSpec(cpu("2")))}, 2, "cpu"},
		{"a bare pod", two, []string{barePod("one", cpu("1500m"))}, 3, "cpu"},
		{"a bare pod under quota", two, []string{barePod("one", ""), quota("pods: 3")}, 2, "quota"},
	} {
		p := build(load(c.nodes, c.input...))
		before := picture(p)
		r := More(p, targets(p)[0], false)
		placed := 0
		for _, share := range r.Nodes {
			placed += share.Replicas
		}
		if r.Additional != c.want || r.Limit.By != c.by || placed != c.want {
			t.Errorf("%s: %d more (%d on nodes), limited by %s; want %d, limited by %s", c.name, r.Additional, placed, r.Limit.By, c.want, c.by)
		}
		if row := Survey(p, "", false)[0]; row.Additional != c.want || row.Limit.By != c.by {
			t.Errorf("%s: the survey has %d more, limited by %s", c.name, row.Additional, row.Limit.By)
		}
		if picture(p) != before {
			t.Errorf("%s: the plan changed", c.name)
		}
	}
}

func TestMorePreemptsOnlyWhenAllowed(t *testing.T) {
	p := build(load(two, deployment("web", 1, cpu("1"), "priorityClassName: system-cluster-critical"), deployment("batch", 5, cpu("1"))))
	if r := More(p, targets(p)[0], false); r.Additional != 2 || len(r.Victims) != 0 {
		t.Errorf("without preemption: %d more and %d victims", r.Additional, len(r.Victims))
	}
	if r := More(p, targets(p)[0], true); r.Additional != 7 || len(r.Victims) != 5 {
		t.Errorf("with preemption: %d more and %d victims", r.Additional, len(r.Victims))
	}
}

func TestSurveyTellsAlikePodsApartByTheirNode(t *testing.T) {
	pinned := "{apiVersion: v1, kind: Pod, metadata: {name: c}, spec: " + podSpec(cpu("1"), "nodeName: node-1") + "}"
	rooms := Survey(build(load(two, barePod("a", cpu("1")), barePod("b", cpu("1")), pinned)), "", false)
	if a, b, c := rooms[0].Additional, rooms[1].Additional, rooms[2].Additional; a != 5 || b != 5 || c != 2 {
		t.Errorf("got %d, %d and %d more, want 5, 5 and 2", a, b, c)
	}
}

func TestLargestPassesOverClosedNodes(t *testing.T) {
	p := build(load("1:cpu=4,memory=2Gi 1:cpu=2,memory=8Gi 1:cpu=64,memory=64Gi,taint=a:NoSchedule 1:cpu=64,memory=64Gi,pods=1", daemonSet("logs", cpu("1"))))
	gaps := Largest(p.Cluster)
	if len(gaps) != 2 || gaps[0].Node.Name != "node-1" || gaps[0].Total != 4000 || gaps[1].Resource != corev1.ResourceMemory || gaps[1].Node.Name != "node-2" {
		t.Errorf("got %+v", gaps)
	}
}
