package capacity

import (
	"fmt"
	"strings"
	"testing"
)

func describe(w *Worst) string {
	text := fmt.Sprintf("%s: %d displaced, %d stranded, %d gone, %d preempted", w.Name, len(w.Displaced), len(w.Stranded), len(w.Gone), len(w.Preempted))
	for _, b := range w.Breaches {
		text += fmt.Sprintf("; %s wants %d of %d>%d>%d", b.Budget.Name, b.Wants, b.Before, b.Least, b.After)
	}
	for _, owner := range w.UnseenVolumes {
		text += "; volumes of " + owner.Name
	}
	return text
}

func TestLose(t *testing.T) {
	job := func(limit int) string {
		return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 2, backoffLimit: %d, template: {spec: %s}}}",
			limit, podSpec(cpu("1"), "restartPolicy: Never"))
	}
	const claims = "volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	for _, c := range []struct {
		name, nodes, lose string
		input             []string
		want              string
	}{
		{"replicas move, DaemonSet pods go with the node", two, "node/node-1", []string{deployment("web", 2, cpu("1")), daemonSet("logs", "")},
			"node/node-1: 1 displaced, 0 stranded, 0 gone, 0 preempted"},
		{"no room", two, "zone/b", []string{deployment("web", 6, cpu("1")), budget("web", "minAvailable: 5")},
			"zone/b: 3 displaced, 2 stranded, 0 gone, 0 preempted; web wants 5 of 6>3>4"},
		{"a budget dips", two, "node/node-1", []string{deployment("web", 4, cpu("1")), budget("web", "maxUnavailable: 1")},
			"node/node-1: 2 displaced, 0 stranded, 0 gone, 0 preempted; web wants 3 of 4>2>4"},
		{"a budget holds", two, "node/node-1", []string{deployment("web", 4, cpu("1")), budget("web", "maxUnavailable: 50%")},
			"node/node-1: 2 displaced, 0 stranded, 0 gone, 0 preempted"},
		{"a bare pod", two, "any-node", []string{deployment("web", 1, cpu("1")), barePod("one", cpu("1"))},
			"node/node-2: 1 displaced, 0 stranded, 1 gone, 0 preempted"},
		{"pods that waited before", two, "node/node-1", []string{deployment("web", 9, cpu("1")), daemonSet("huge", cpu("9")), quota("pods: 10")},
			"node/node-1: 4 displaced, 4 stranded, 0 gone, 0 preempted"},
		{"a zonal volume", two, "any-zone", []string{deployment("db", 1, "", usesVolume), boundVolume("b")},
			"zone/b: 1 displaced, 1 stranded, 0 gone, 0 preempted"},
		{"unseen volumes", two, "node/node-1", []string{workloadOf("StatefulSet", "db", claims, podSpec(""))},
			"node/node-1: 1 displaced, 0 stranded, 0 gone, 0 preempted; volumes of db"},
		{"preemption", two, "node/node-1", []string{deployment("web", 1, cpu("3"), "priorityClassName: system-cluster-critical"), barePod("one", cpu("3"))},
			"node/node-1: 1 displaced, 0 stranded, 1 gone, 1 preempted"},
		{"a Job retries", two, "node/node-1", []string{job(1)}, "node/node-1: 1 displaced, 0 stranded, 0 gone, 0 preempted"},
		{"a Job may not", two, "node/node-1", []string{job(0)}, "node/node-1: 1 displaced, 0 stranded, 2 gone, 0 preempted"},
		{"a named node and any other", two + " 1:cpu=8,memory=1Gi", "node/node-1 any-node", []string{deployment("web", 8, cpu("1"))},
			"node/node-1 and node/node-3: 5 displaced, 4 stranded, 0 gone, 0 preempted"},
		{"a workload that is down a while outweighs more pods that move", "1:cpu=16,memory=8Gi 1:cpu=2,memory=8Gi 1:cpu=16,memory=8Gi", "any-node",
			[]string{deployment("web", 4, cpu("2500m")), deployment("lone", 1, cpu("100m"), "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-2]}]}}]}}")},
			"node/node-2: 1 displaced, 0 stranded, 0 gone, 0 preempted"},
		{"every node", two, "zone/a zone/b", []string{deployment("web", 2, "")}, "zone/a and zone/b: 2 displaced, 2 stranded, 0 gone, 0 preempted"},
		{"enough nodes for several workers", "450:cpu=1,memory=1Gi 1:cpu=2,memory=1Gi 9:cpu=1,memory=1Gi", "any-node", []string{deployment("web", 1, cpu("2"))},
			"node/node-451: 1 displaced, 1 stranded, 0 gone, 0 preempted"},
	} {
		if got := describe(must(Lose(build(load(c.nodes, c.input...)), strings.Fields(c.lose), LoseOptions{}))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestLoseNamesBadValues(t *testing.T) {
	p := build(load("2:cpu=1,memory=1Gi", barePod("one", "")))
	for texts, want := range map[string]string{
		"node/nod-1":        "no such node; try node-1",
		"node-1":            "write node/NAME",
		"any-zone":          "add zones=3",
		"any-node any-node": "only one",
	} {
		if _, err := Lose(p, strings.Fields(texts), LoseOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("--lose %s gave %v, want %q", texts, err, want)
		}
	}
}
