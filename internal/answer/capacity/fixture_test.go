package capacity

import (
	"fmt"
	"slices"
	"strings"

	"podfit/internal/input/object"
	"podfit/internal/kube/apply"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/plan"
	"podfit/test/fixture"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// load reads YAML documents, and adds nodes described as for --nodes and joined by spaces.
func load(nodes string, documents ...string) *object.Set {
	set := must(fixture.Read(apply.Options{}, documents...)).After
	for _, text := range strings.Fields(nodes) {
		set = withNodes(set, must(nodespec.Parse(text)))
	}
	return set
}

func withNodes(set *object.Set, g nodespec.Group) *object.Set {
	grown := *set
	added := must(nodespec.Nodes([]nodespec.Group{g}, kubelet.Default(), set.Nodes))
	grown.Nodes = slices.Concat(set.Nodes, added)
	return &grown
}

func build(set *object.Set) *plan.Plan { return must(plan.Build(set, plan.Options{})) }

// podSpec has one container with the resources, and more fields if any.
func podSpec(resources string, more ...string) string {
	return fmt.Sprintf("{containers: [{name: c, image: c, resources: {%s}}], %s}", resources, strings.Join(more, ", "))
}

func cpu(amount string) string { return "requests: {cpu: " + amount + "}" }

func workloadOf(kind, name, fields, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: %s}, %s}}`, kind, name, spec, fields)
}

func deployment(name string, replicas int, resources string, more ...string) string {
	return workloadOf("Deployment", name, fmt.Sprint("replicas: ", replicas), podSpec(resources, more...))
}

func daemonSet(name, resources string) string {
	return workloadOf("DaemonSet", name, "", podSpec(resources))
}

func barePod(name, resources string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: %s}", name, podSpec(resources))
}

func quota(hard string) string {
	return "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {" + hard + "}}}"
}

func budget(app, spec string) string {
	return fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}}, %s}}", app, spec)
}

const (
	hostname = "kubernetes.io/hostname"
	zone     = "topology.kubernetes.io/zone"
)

func apart(app, key string) string {
	return fmt.Sprintf("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]}}", key, app)
}

func spread(app, key string) string {
	return fmt.Sprintf("topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]", key, app)
}

// boundVolume is a claim called data whose volume is in one zone.
func boundVolume(in string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: disk, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {csi: {driver: disk, volumeHandle: h}, capacity: {storage: 1Gi}, accessModes: [ReadWriteMany],
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: ` + zone + `, operator: In, values: [` + in + `]}]}]}}}}`
}

const usesVolume = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"

// picture writes out every pod and quota meter, to show that a plan is as it was.
func picture(p *plan.Plan) string {
	var b strings.Builder
	for _, pod := range p.Cluster.Pods {
		if pod.Status != cluster.Absent {
			fmt.Fprintln(&b, pod.Key(), pod.Status, pod.Message)
		}
		if n := pod.Host(); n != nil {
			fmt.Fprintln(&b, n.Name, n.Used)
		}
	}
	for _, q := range p.Admission.Quotas() {
		for _, m := range q.Meters {
			fmt.Fprintln(&b, m.Key, m.Used.MilliValue())
		}
	}
	return strings.Join(slices.Sorted(strings.Lines(b.String())), "")
}
