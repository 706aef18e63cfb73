//go:build servers

package conformance

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"podfit/test/answer"
	"podfit/test/controlplane"
)

// TestInvalidWorkloads covers what the API server says to a faulty workload. A
// template is validated but not defaulted, so the rules differ from a pod's.
func TestInvalidWorkloads(t *testing.T) {
	eachRound(t, func(r *round) {
		r.load(r.node("only"), r.runtimeClass())
		for range 3 * probesPerRound {
			workload := r.faultyWorkload()
			want := answer.Workload{Object: r.encode(workload), Refusal: r.refusal(workload, nil)}
			if want.Refusal != "" {
				r.seen[answer.Rejected]++
			}
			c := r.currentCase()
			c.Workloads = append(c.Workloads, want)
			ask(r, r.inputWith(workload), []string{"plan"}, want.Compare)
		}
	})
}

func (g *generator) faultyWorkload() controlplane.Object {
	kind, template := pick(g, append(replicatedKinds, "DaemonSet", "CronJob")...), g.template("faulty")
	switch g.IntN(3) {
	case 0:
		g.spoil(&template.Spec)
	case 1:
		g.spoilRules(&template.Spec)
	default:
		workload := g.workload(kind, template)
		overlay(&workload, g.workloadFault(workload))
		return workload
	}
	return g.workload(kind, template)
}

// workloadFault is a slip outside the pod's resources and rules, as YAML.
func (g *generator) workloadFault(workload controlplane.Object) string {
	faults := []string{`metadata: {name: Faulty_One}`, `metadata: {name: with.dots}`, `metadata: {labels: {chart: "shop-1.0+build"}}`,
		fmt.Sprintf(`metadata: {name: %s}`, strings.Repeat("a", 64))}
	spec := func(fields ...string) {
		for _, field := range fields {
			faults = append(faults, `spec: {`+field+`}`)
		}
	}
	const restartNever, deadline = `template: {spec: {restartPolicy: Never}}`, `template: {spec: {activeDeadlineSeconds: 60}}`
	selected := []string{`selector: null`, `selector: {matchLabels: null}`, `selector: {matchLabels: {workload: other}}`,
		`template: {metadata: {labels: {version: "1.0+build"}}}`, restartNever, deadline, `minReadySeconds: -1`}
	switch workload.(type) {
	case *appsv1.Deployment:
		spec(selected...)
		spec(`replicas: -1`, `strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: "0%"}}`, `strategy: {rollingUpdate: {maxSurge: "2"}}`,
			`strategy: {rollingUpdate: {maxUnavailable: "150%"}}`, `strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}`, `strategy: {type: Rolling}`,
			`minReadySeconds: 600`)
	case *appsv1.ReplicaSet:
		spec(append(selected, `replicas: -1`)...)
	case *appsv1.StatefulSet:
		spec(selected...)
		spec(`replicas: -1`, `podManagementPolicy: parallel`, `ordinals: {start: -1}`, `updateStrategy: {type: Recreate}`,
			`updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: -1}}`, `serviceName: A_b`,
			`updateStrategy: {type: OnDelete, rollingUpdate: {partition: 1}}`)
	case *appsv1.DaemonSet:
		spec(selected...)
		spec(`updateStrategy: {rollingUpdate: {maxSurge: 1}}`, `updateStrategy: {rollingUpdate: {maxUnavailable: 0}}`, `updateStrategy: {type: Recreate}`)
	case *corev1.ReplicationController:
		spec(`replicas: -1`, `selector: {workload: other}`, restartNever, deadline)
	case *batchv1.Job:
		spec(`parallelism: -1`, `completions: -1`, `backoffLimit: -1`, `template: {spec: {restartPolicy: ""}}`, `template: {spec: {restartPolicy: Always}}`,
			`completionMode: indexed`)
	case *batchv1.CronJob:
		spec(`schedule: ""`, `schedule: "61 * * * *"`, `schedule: "0 0 * * * *"`, `schedule: "CRON_TZ=UTC 0 0 * * *"`, `concurrencyPolicy: Never`,
			`jobTemplate: {spec: {template: {spec: {restartPolicy: Always}}}}`, `timeZone: Mars/Olympus`, `startingDeadlineSeconds: -1`)
	}
	return pick(g, faults...)
}

// spoilRules makes a slip in a pod's containers or placement rules.
func (g *generator) spoilRules(spec *corev1.PodSpec) {
	const required, preferred = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	nodeTerm := func(term string) string {
		return `affinity: {nodeAffinity: {` + required + `: {nodeSelectorTerms: [` + term + `]}}}`
	}
	podTerm := func(term string) string { return `affinity: {podAntiAffinity: {` + required + `: [` + term + `]}}` }
	spread := func(fields string) string {
		return `topologySpreadConstraints: [{labelSelector: {matchLabels: {app: api}}, ` + fields + `}]`
	}
	const soundSpread = `maxSkew: 1, topologyKey: disk, whenUnsatisfiable: ScheduleAnyway`
	spec.Affinity, spec.Tolerations, spec.TopologySpreadConstraints = nil, nil, nil
	overlay(spec, pick(g,
		`containers: []`, `containers: [{name: Main_1}]`, `containers: [{image: ""}]`,
		`initContainers: [{name: main0, image: twin}]`,
		`containers: [{ports: [{containerPort: 80, hostPort: 9000}, {containerPort: 81, hostPort: 9000}]}]`,
		`containers: [{ports: [{containerPort: 80, protocol: tcp}]}]`, `containers: [{ports: [{containerPort: 80, hostPort: 70000}]}]`,
		`{hostNetwork: true, containers: [{ports: [{containerPort: 80, hostPort: 9000}]}]}`,
		`nodeSelector: {disk: "very fast"}`, `nodeSelector: {a/b/c: x}`, `nodeSelector: {disk: `+strings.Repeat("a", 64)+`}`,
		`tolerations: [{value: ml}]`, `tolerations: [{key: spot, operator: Exists, value: "true"}]`, `tolerations: [{key: spot, operator: In}]`,
		`tolerations: [{key: spot, effect: Never}]`, `tolerations: [{key: spot, effect: NoSchedule, tolerationSeconds: 5}]`,
		`tolerations: [{key: "dedicated=ml", operator: Exists}]`, `tolerations: [{key: dedicated, value: "ml:NoSchedule"}]`,
		nodeTerm(``), nodeTerm(`{matchExpressions: [{key: disk, operator: In}]}`), nodeTerm(`{matchExpressions: [{key: disk, operator: Equals, values: [fast]}]}`),
		nodeTerm(`{matchExpressions: [{key: disk, operator: Exists, values: [fast]}]}`), nodeTerm(`{matchExpressions: [{key: generation, operator: Gt, values: ["1", "2"]}]}`),
		nodeTerm(`{matchExpressions: [{key: "disk type", operator: Exists}]}`), nodeTerm(`{matchExpressions: [{key: disk, operator: In, values: ["fast,slow"]}]}`),
		nodeTerm(`{matchFields: [{key: metadata.name, operator: In, values: [a, b]}]}`), nodeTerm(`{matchFields: [{key: spec.nodeName, operator: In, values: [a]}]}`),
		`affinity: {nodeAffinity: {`+preferred+`: [{weight: 101, preference: {}}]}}`,
		`affinity: {podAffinity: {`+preferred+`: [{podAffinityTerm: {topologyKey: disk}}]}}`,
		podTerm(`{labelSelector: {}}`), podTerm(`{topologyKey: "the zone"}`), podTerm(`{topologyKey: disk, matchLabelKeys: [track]}`),
		podTerm(`{topologyKey: disk, namespaces: ["*"]}`), podTerm(`{topologyKey: disk, labelSelector: {}, matchLabelKeys: [track], mismatchLabelKeys: [track]}`),
		podTerm(`{topologyKey: disk, labelSelector: {matchExpressions: [{key: app, operator: Gt, values: ["1"]}]}}`),
		spread(`topologyKey: disk, whenUnsatisfiable: DoNotSchedule`), spread(`maxSkew: 1, whenUnsatisfiable: DoNotSchedule`), spread(`maxSkew: 1, topologyKey: disk`),
		spread(soundSpread+`, minDomains: 2`), spread(soundSpread+`, nodeTaintsPolicy: honor`), spread(soundSpread+`}, {`+soundSpread),
		spread(`maxSkew: 1, topologyKey: disk, whenUnsatisfiable: DoNotSchedule, minDomains: 0`)))
}
