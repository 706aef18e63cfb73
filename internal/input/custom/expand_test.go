package custom

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// describe reads "NAME xREPLICAS CONTAINER=MEMORY CLAIM:SIZE surge=N".
func describe(made Made) string {
	var template *corev1.PodTemplateSpec
	var replicas *int32
	tail := ""
	switch o := made.Object.(type) {
	case *autoscalingv2.HorizontalPodAutoscaler:
		return fmt.Sprintf("%s %s/%s %d-%d", o.Name, o.Spec.ScaleTargetRef.Kind, o.Spec.ScaleTargetRef.Name, *o.Spec.MinReplicas, o.Spec.MaxReplicas)
	case *appsv1.Deployment:
		if template, replicas = &o.Spec.Template, o.Spec.Replicas; o.Spec.Strategy.RollingUpdate != nil {
			tail = " surge=" + o.Spec.Strategy.RollingUpdate.MaxSurge.String()
		}
	case *appsv1.StatefulSet:
		template, replicas = &o.Spec.Template, o.Spec.Replicas
		for _, claim := range o.Spec.VolumeClaimTemplates {
			tail += fmt.Sprintf(" %s:%s", claim.Name, claim.Spec.Resources.Requests.Storage())
		}
	}
	if a := template.Spec.Affinity; a != nil && a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		tail += " apart"
	}
	var containers []string
	for _, c := range template.Spec.Containers {
		containers = append(containers, fmt.Sprintf("%s=%s", c.Name, c.Resources.Requests.Memory()))
	}
	slices.Sort(containers)
	return fmt.Sprintf("%s x%d %s%s", made.GetName(), ptr.Deref(replicas, 1), strings.Join(containers, " "), tail)
}

func expand(t *testing.T, kind, fields string) string {
	at := slices.IndexFunc(Known(), func(s Spec) bool { return s.Kind == kind })
	text, err := yaml.YAMLToJSON([]byte("{metadata: {name: x, labels: {strimzi.io/cluster: k}}, " + fields + "}"))
	if err != nil {
		t.Fatal(err)
	}
	all, err := Known()[at].Expand(text)
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, made := range all {
		parts = append(parts, describe(made))
	}
	return strings.Join(parts, "; ")
}

func TestKnownKinds(t *testing.T) {
	const (
		gi  = "resources: {requests: {memory: 1Gi}}"
		pod = "template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, " + gi + "}]}}"
	)
	tested := map[string]bool{}
	for _, c := range []struct{ kind, fields, want string }{
		{"Rollout", "spec: {replicas: 5, strategy: {canary: {maxSurge: 2}}, " + pod + "}", "x x5 app=1Gi surge=2"},
		{"Rollout", "spec: {strategy: {blueGreen: {activeService: a}}, " + pod + "}", "x x1 app=1Gi surge=100%"},
		{"Rollout", "spec: {strategy: {canary: {trafficRouting: {nginx: {}}}}, " + pod + "}", "x x1 app=1Gi surge=100%"},
		{"DeploymentConfig", "spec: {replicas: 3, " + pod + "}", "x x3 app=1Gi"},
		{"ScaledObject", "spec: {scaleTargetRef: {name: web}}", "keda-hpa-x Deployment/web 0-100"},
		{"ScaledObject", "spec: {scaleTargetRef: {kind: Rollout, name: web}, minReplicaCount: 2, maxReplicaCount: 9}", "keda-hpa-x Rollout/web 2-9"},
		{"Service", "spec: {template: {spec: {containers: [{" + gi + "}]}}}", "x x1 user-container=1Gi surge=100%"},
		{"Service", "spec: {template: {metadata: {annotations: {autoscaling.knative.dev/min-scale: '3'}}, spec: {containers: [{}, {}]}}}", "x x3 user-container-0=0 user-container-1=0 surge=100%"},
		{"Prometheus", "spec: {}", "prometheus-x x1 prometheus=0"},
		{"Prometheus", "spec: {replicas: 2, shards: 3, thanos: {}, containers: [{name: prometheus, " + gi + "}], storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 5Gi}}}}}}", "prometheus-x x6 prometheus=1Gi thanos-sidecar=0 prometheus-x-db:5Gi"},
		{"Alertmanager", "spec: {replicas: 3, resources: {requests: {cpu: 1}}}", "alertmanager-x x3 alertmanager=200Mi"},
		{"Alertmanager", "spec: {" + gi + "}", "alertmanager-x x1 alertmanager=1Gi"},
		{"Cluster", "spec: {instances: 3, " + gi + ", storage: {size: 9Gi}, walStorage: {size: 2Gi}}", "x x3 postgres=1Gi storage:9Gi walstorage:2Gi"},
		{"Cluster", "spec: {affinity: {podAntiAffinityType: required}}", "x x1 postgres=0 apart"},
		{"KafkaNodePool", "spec: {replicas: 3, " + gi + ", storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 9Gi}, {id: 1, type: ephemeral}]}}", "k-x x3 kafka=1Gi data-0:9Gi"},
		{"Kafka", "spec: {kafka: {version: '4.1'}}", ""},
		{"Kafka", "spec: {kafka: {replicas: 3, storage: {type: jbod, volumes: [{id: 1, type: persistent-claim, size: 9Gi}]}}, entityOperator: {userOperator: {" + gi + "}}, cruiseControl: {}}", "x-kafka x3 kafka=0 data-1:9Gi; x-entity-operator x1 user-operator=1Gi; x-cruise-control x1 cruise-control=0 surge=1"},
		{"KafkaConnect", "spec: {" + gi + "}", "x-connect x3 x-connect=1Gi"},
		{"Elasticsearch", "spec: {nodeSets: [{name: a, count: 3}, {name: b, count: 1, podTemplate: {spec: {containers: [{name: elasticsearch, " + gi + "}]}}}]}", "x-es-a x3 elasticsearch=2Gi elasticsearch-data:1Gi; x-es-b x1 elasticsearch=1Gi elasticsearch-data:1Gi"},
		{"Kibana", "spec: {count: 2}", "x-kb x2 kibana=2Gi"},

		{"Kibana", "spec: {count: many}", "what it has for replicas is of the wrong type"},
		{"Prometheus", "spec: {replicas: hunter2}", "${spec.?replicas.orValue(1) * math.greatest(spec.?shards.orValue(1), 1)} cannot be worked out from its fields"},
		{"Prometheus", "spec: {containers: [{image: a}]}", "one of its lists has an item without a name"},
		{"Elasticsearch", "spec: {nodeSets: [" + strings.Repeat("{name: a}, ", 101) + "]}", "it has more than 100 workloads, which is podfit's limit"},
		{"Elasticsearch", "spec: {nodeSets: [{name: a}, {name: a}]}", `two of its workloads have the part "a"`},
	} {
		if got := expand(t, c.kind, c.fields); got != c.want {
			t.Errorf("%s %s:\ngot  %s\nwant %s", c.kind, c.fields, got, c.want)
		}
		tested[c.kind] = true
	}
	for _, spec := range Known() {
		if field, problem := spec.Check(); problem != "" || !tested[spec.Kind] && spec.Unreadable == "" {
			t.Errorf("%s has no test, or %s %s", spec.Kind, field, problem)
		}
	}
}

func TestAHugeAmountIsRefusedAtOnce(t *testing.T) {
	if got := expand(t, "Cluster", "spec: {resources: {requests: {cpu: '1e999999999'}}}"); !strings.Contains(got, "1e999999999") {
		t.Error(got)
	}
}
