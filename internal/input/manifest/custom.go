package manifest

import (
	"slices"
	"strings"
)

// podMakers lists, by API group, well-known custom resources that lead to pods
// even when they carry no pod template.
var podMakers = map[string][]string{
	"monitoring.coreos.com":        {"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"},
	"argoproj.io":                  {"Rollout", "Workflow", "CronWorkflow", "Application", "ApplicationSet", "ArgoCD", "EventBus", "EventSource", "Sensor"},
	"serving.knative.dev":          {"Service", "Configuration"},
	"serving.kserve.io":            {"InferenceService"},
	"helm.toolkit.fluxcd.io":       {"HelmRelease"},
	"kustomize.toolkit.fluxcd.io":  {"Kustomization"},
	"helm.cattle.io":               {"HelmChart"},
	"tekton.dev":                   {"TaskRun", "PipelineRun"},
	"kubevirt.io":                  {"VirtualMachine", "VirtualMachineInstance"},
	"sparkoperator.k8s.io":         {"SparkApplication", "ScheduledSparkApplication"},
	"flink.apache.org":             {"FlinkDeployment"},
	"kafka.strimzi.io":             {"Kafka", "KafkaNodePool", "KafkaConnect", "KafkaBridge", "KafkaMirrorMaker2"},
	"elasticsearch.k8s.elastic.co": {"Elasticsearch"},
	"kibana.k8s.elastic.co":        {"Kibana"},
	"postgresql.cnpg.io":           {"Cluster", "Pooler"},
	"acid.zalan.do":                {"postgresql"},
	"rabbitmq.com":                 {"RabbitmqCluster"},
	"mongodbcommunity.mongodb.com": {"MongoDBCommunity"},
	"ceph.rook.io":                 {"CephCluster"},
	"opentelemetry.io":             {"OpenTelemetryCollector"},
	"jaegertracing.io":             {"Jaeger"},
	"grafana.integreatly.org":      {"Grafana"},
	"operator.victoriametrics.com": {"VMSingle", "VMCluster", "VMAgent", "VMAlert", "VMAlertmanager"},
	"template.openshift.io":        {"Template", "TemplateInstance"},
	"apps.openshift.io":            {"DeploymentConfig"},
	"keda.sh":                      {"ScaledJob"},
	"install.istio.io":             {"IstioOperator"},

	"postgres-operator.crunchydata.com": {"PostgresCluster"},
}

// makesPods reports whether an object of a type that podfit does not decode leads to pods.
func makesPods(e *envelope) bool {
	if slices.Contains(podMakers[e.group()], e.kind) {
		return true
	}
	if describesPods(e.typeMeta) {
		return false
	}
	counted := e.spec.get("replicas") != nil || e.spec.get("instances") != nil
	return counted && (e.spec.get("image") != nil || e.spec.get("resources") != nil) || hasContainers(e.spec, 0)
}

// describesPods reports the types that mention containers, but start none themselves.
func describesPods(t typeMeta) bool {
	for _, suffix := range []string{"Template", "Policy", "Definition", "Revision", "Runtime"} {
		if strings.HasSuffix(t.kind, suffix) {
			return true
		}
	}
	return strings.HasSuffix(t.group(), "gatekeeper.sh")
}

// hasContainers looks for a pod template, as deep as operators put them.
func hasContainers(v raw, depth int) bool {
	const deepest = 10
	if depth > deepest {
		return false
	}
	for m := range v.members() {
		if string(m.name) == "containers" && hasImage(m.value) || hasContainers(m.value, depth+1) {
			return true
		}
	}
	for _, element := range v.elements() {
		if hasContainers(element.value, depth+1) {
			return true
		}
	}
	return false
}

func hasImage(containers raw) bool {
	for _, c := range containers.elements() {
		if c.value.get("image") != nil || c.value.get("resources") != nil {
			return true
		}
	}
	return false
}

// wrapsKubeletConfiguration recognises the objects in which kubeadm and EKS keep a kubelet's settings.
func wrapsKubeletConfiguration(e *envelope) bool {
	switch e.kind {
	case "ConfigMap":
		return string(e.metadata.get("name").text()) == "kubelet-config" && !e.fromCluster()
	case "NodeConfig":
		return e.spec.get("kubelet").get("config") != nil
	}
	return false
}
