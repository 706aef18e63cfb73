package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/test/fixture"
)

func load(t *testing.T, docs ...string) *object.Set {
	t.Helper()
	return fixture.Load(t, docs...)
}

func build(t *testing.T, docs ...string) *Plan {
	t.Helper()
	p, err := Build(load(t, docs...), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// outcome lists the pods by name, as NAME@NODE if they run and NAME:STATUS if not.
func outcome(p *Plan) string {
	var words []string
	for _, pod := range p.Cluster.Pods {
		if pod.Status.Placed() {
			words = append(words, pod.Name+"@"+pod.NodeName())
		} else if pod.Status != cluster.Absent {
			words = append(words, pod.Name+":"+pod.Status.String())
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func podNamed(t *testing.T, p *Plan, name string) *cluster.Pod {
	t.Helper()
	for _, pod := range slices.Backward(p.Cluster.Pods) {
		if pod.Name == name {
			return pod
		}
	}
	t.Fatalf("no pod %s in %s", name, outcome(p))
	return nil
}

// node has a zone of its own. The spec is flow YAML, as in the helpers below.
func node(name string, cpu int, spec ...string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: z-%[1]s}},
		spec: {%s}, status: {allocatable: {cpu: "%d", memory: 64Gi, pods: "110"}}}`, name, strings.Join(spec, ", "), cpu)
}

// podSpec has one container that requests cpu.
func podSpec(cpu string, more ...string) string {
	return fmt.Sprintf(`{containers: [{name: c, image: app, resources: {requests: {cpu: "%s"}}}], %s}`, cpu, strings.Join(more, ", "))
}

func pod(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %[1]s}}, spec: %s}`, name, spec)
}

// running is a cluster's Ready pod. meta adds to its metadata.
func running(name, on, cpu, meta string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, uid: %[1]s, %s}, spec: %s,
		status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, name, meta, podSpec(cpu, "nodeName: "+on))
}

// ownedBy is the metadata of one of a workload's pods.
func ownedBy(kind, name string) string {
	labels, owner := "app: "+name, name
	if kind == "Deployment" {
		labels, kind, owner = labels+", pod-template-hash: abc", "ReplicaSet", name+"-abc"
	}
	return fmt.Sprintf(`labels: {%s}, ownerReferences: [{apiVersion: apps/v1, kind: %s, name: %s, uid: o, controller: true}]`, labels, kind, owner)
}

func app(kind, name, spec string, more ...string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}},
		template: {metadata: {labels: {app: %[2]s}}, spec: %s}, %s}}`, kind, name, spec, strings.Join(more, ", "))
}

func job(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {template: {spec: %s}, %s}}`, name, podSpec("1", "restartPolicy: Never"), spec)
}

// stored gives an object a uid, as if it came from a cluster.
func stored(doc string) string {
	return strings.Replace(doc, "metadata: {", "metadata: {uid: u, ", 1)
}

func quota(hard string, more ...string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {%s}, %s}}`, hard, strings.Join(more, ", "))
}

const (
	urgentClass = `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 100}`
	urgent      = "priorityClassName: urgent"
)
