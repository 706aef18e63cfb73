package plan

import (
	"strings"
	"testing"
)

func TestOutcomes(t *testing.T) {
	web := ownedBy("Deployment", "web")
	oldWeb := []string{stored(app("Deployment", "web", podSpec("1"), "replicas: 2")), running("old-a", "a", "1", web), running("old-b", "a", "1", web)}
	oldDB := []string{
		stored(app("StatefulSet", "db", podSpec("1"), "replicas: 2")),
		running("db-0", "a", "1", ownedBy("StatefulSet", "db")), running("db-1", "a", "1", ownedBy("StatefulSet", "db")),
	}
	oldAgent := []string{
		stored(app("DaemonSet", "agent", podSpec("1"))),
		running("old-a", "a", "1", ownedBy("DaemonSet", "agent")), running("old-b", "b", "1", ownedBy("DaemonSet", "agent")),
	}
	with := func(existing []string, more ...string) []string { return append(more, existing...) }
	leaving := func(condition string) string {
		return strings.Replace(running("leaving", "a", "1", `deletionTimestamp: "2026-01-01T00:00:00Z"`), "conditions: [", "conditions: ["+condition+", ", 1)
	}
	nominated := strings.Replace(stored(pod("next", podSpec("1", "priority: 9"))), "spec:", "status: {nominatedNodeName: a}, spec:", 1)
	nearDB := `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}`

	for name, c := range map[string]struct {
		input []string
		want  string
	}{
		"a Deployment adds only its missing pods": {
			with(oldWeb, node("a", 8), app("Deployment", "web", podSpec("1"), "replicas: 3")), "old-a@a old-b@a web-1@a"},
		"leaving replicas out keeps the cluster's count": {
			with(oldWeb, node("a", 8), app("Deployment", "web", podSpec("1"))), "old-a@a old-b@a"},
		"scaling down frees room": {
			with(oldWeb, node("a", 2), app("Deployment", "web", podSpec("1"), "replicas: 1"), pod("new", podSpec("1"))), "new@a old-a@a"},
		"a rollout finishes with room for the surge": {
			with(oldWeb, node("a", 3), app("Deployment", "web", podSpec("900m"))), "web-1@a web-2@a"},
		"a rollout stalls without it": {
			with(oldWeb, node("a", 2), app("Deployment", "web", podSpec("900m"))), "old-a@a old-b@a web-1:Pending"},
		"a rollout stalls on quota": {
			with(oldWeb, node("a", 8), quota(`pods: "2"`), app("Deployment", "web", podSpec("900m"))), "old-a@a old-b@a web-1:Rejected"},
		"maxUnavailable gets a rollout through a full node": {
			with(oldWeb, node("a", 2), app("Deployment", "web", podSpec("900m"), "strategy: {rollingUpdate: {maxUnavailable: 1}}")), "web-1@a web-2@a"},
		"Recreate needs no spare room": {
			with(oldWeb, node("a", 2), app("Deployment", "web", podSpec("900m"), "strategy: {type: Recreate}")), "web-1@a web-2@a"},
		"a paused Deployment keeps its pods": {
			with(oldWeb, node("a", 8), app("Deployment", "web", podSpec("900m"), "paused: true")), "old-a@a old-b@a"},
		"an invalid change leaves the cluster's version running": {
			with(oldWeb, node("a", 8), app("Deployment", "web", podSpec("-1"))), "old-a@a old-b@a web:Rejected"},
		"a ReplicaSet adopts a bare pod, and a Deployment does not": {
			[]string{node("a", 8), running("x", "a", "1", "labels: {app: rs}"), running("z", "a", "1", "labels: {app: web}"),
				app("ReplicaSet", "rs", podSpec("1"), "replicas: 2"), app("Deployment", "web", podSpec("1"))}, "rs-1@a web-1@a x@a z@a"},
		"an ordered StatefulSet stops at a Pending pod": {
			[]string{node("a", 1), quota(`pods: "3"`), app("StatefulSet", "db", podSpec("1"), "replicas: 4"), pod("free", podSpec("0"))},
			"db-0@a db-1:Pending db-2:Pending db-3:Pending free@a"},
		"a StatefulSet's rollout stops at the first pod that does not fit": {
			with(oldDB, node("a", 2), app("StatefulSet", "db", podSpec("2"))), "db-0@a db-1:Pending"},
		"a StatefulSet honours its partition": {
			with(oldDB, node("a", 3), app("StatefulSet", "db", podSpec("2"), "updateStrategy: {rollingUpdate: {partition: 1}}")), "db-0@a db-1@a"},
		"a StatefulSet's pod follows its volume": {
			[]string{node("a", 8), node("b", 2), app("StatefulSet", "db", podSpec("1"), "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"),
				`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0, uid: c}, spec: {volumeName: pv}}`,
				`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv, uid: v, labels: {topology.kubernetes.io/zone: z-b}}}`}, "db-0@b"},
		"a StatefulSet keeps its names from a Deployment": {
			[]string{node("a", 8), app("Deployment", "db", podSpec("1")), app("StatefulSet", "db", podSpec("1"), "replicas: 2")}, "db-0@a db-1@a db-deployment-1@a"},
		"a DaemonSet goes first, on cordoned nodes too, and not on tainted ones": {
			[]string{node("a", 1), node("b", 1, "unschedulable: true"), node("c", 1, "taints: [{key: k, effect: NoSchedule}]"),
				pod("p", podSpec("1")), app("DaemonSet", "agent", podSpec("1"))}, "agent-1@a agent-2@b p:Pending"},
		"a cluster's DaemonSet gets to a new node before its Pending pods": {
			[]string{node("a", 1), stored(pod("waiting", podSpec("1"))), stored(app("DaemonSet", "agent", podSpec("1")))}, "agent-1@a waiting:Pending"},
		"a DaemonSet's rollout stops at one unavailable pod": {
			with(oldAgent, node("a", 1), node("b", 8), app("DaemonSet", "agent", podSpec("2"))), "agent-1:Pending old-b@b"},
		"a DaemonSet's surge needs room beside the old pod": {
			with(oldAgent, node("a", 2), node("b", 1), app("DaemonSet", "agent", podSpec("900m"), "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")),
			"agent-1@a agent-2:Pending old-b@b"},
		"a Job counts at its parallelism, up to its completions": {
			[]string{node("a", 8), job("j", "parallelism: 5, completions: 2"), job("held", "suspend: true")}, "j-1@a j-2@a"},
		"a finished Job adds nothing": {
			[]string{node("a", 8), strings.Replace(stored(job("j", "")), "spec:", `status: {conditions: [{type: Complete, status: "True"}]}, spec:`, 1)}, ""},
		"a CronJob counts as one run, which its pods may already be": {
			[]string{node("a", 8), running("now", "a", "1", ownedBy("Job", "c-2900")),
				`{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: "@daily", jobTemplate: {spec: {parallelism: 2, template: {spec: ` + podSpec("1", "restartPolicy: Never") + `}}}}}`},
			"c-1@a now@a"},
		"an autoscaler's minimum holds": {
			[]string{node("a", 8), app("Deployment", "web", podSpec("1")),
				`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 3}}`},
			"web-1@a web-2@a"},
		"priority goes before input order": {
			[]string{node("a", 1), urgentClass, pod("first", podSpec("1")), pod("second", podSpec("1", urgent))}, "first:Pending second@a"},
		"a victim is recreated elsewhere, though only its pods name the owner": {
			[]string{node("a", 2), node("b", 1), urgentClass, running("old", "a", "1", web), pod("big", podSpec("2", urgent))}, "big@a old:Preempted web-1@b"},
		"a StatefulSet's victim comes back under its name": {
			[]string{node("a", 2), urgentClass, running("db-0", "a", "1", ownedBy("StatefulSet", "db")), pod("big", podSpec("2", urgent))}, "big@a db-0:Pending db-0:Preempted"},
		"a Pending pod is retried after the pod that it needs": {
			[]string{node("a", 8), pod("client", podSpec("1", nearDB)), pod("db", podSpec("1"))}, "client@a db@a"},
		"a pod with a phase overfills its node, and one without faces the kubelet": {
			[]string{node("a", 1), running("over", "a", "2", ""), pod("direct", podSpec("1", "nodeName: a"))}, "direct:Rejected over@a"},
		"a nominated pod waits for its victim": {
			[]string{node("a", 1), leaving(`{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler}`), nominated}, "leaving@a next:Pending"},
		"a nominated pod does not wait for a pod that was merely deleted": {
			[]string{node("a", 1), leaving(`{type: Initialized, status: "True"}`), nominated}, "leaving:Preempted next@a"},
		"a hand-edited dump with a negative count has no pods": {
			[]string{node("a", 1), stored(app("Deployment", "web", podSpec("1"), "replicas: -1"))}, ""},
		"a gated pod waits": {
			[]string{node("a", 8), pod("p", podSpec("1", "schedulingGates: [{name: g}]"))}, "p:Pending"},
		"a Pending pod uses quota": {
			[]string{node("a", 1), quota(`cpu: "3"`), pod("big", podSpec("3")), pod("small", podSpec("1"))}, "big:Pending small:Rejected"},
		"a cluster's quota counts pods that the input lacks": {
			[]string{node("a", 8), strings.Replace(stored(quota(`cpu: "3"`)), "spec:", `status: {used: {cpu: 2500m}}, spec:`, 1), pod("p", podSpec("1"))}, "p:Rejected"},
		"a quota's scope picks pods by class": {
			[]string{node("a", 8), urgentClass, quota(`pods: "0"`, "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [urgent]}]}"),
				pod("p", podSpec("1")), pod("u", podSpec("1", urgent))}, "p@a u:Rejected"},
		"huge requests do not wrap around": {
			[]string{node("a", 8), pod("p", podSpec("9223372036854775807")), pod("q", podSpec("18446744073709552"))}, "p:Pending q:Pending"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outcome(build(t, c.input...)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
