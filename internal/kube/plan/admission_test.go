package plan

import (
	"fmt"
	"strings"
	"testing"
)

const readWhole = `{apiVersion: podfit/v1, kind: Reading, metadata: {name: cluster}, format: 2}`

func labelled(doc, labels string) string {
	return strings.Replace(doc, "labels: {", "labels: {"+labels+", ", 1)
}

func TestWhatAClusterAddsOrRefuses(t *testing.T) {
	const (
		gpuSpec   = `{containers: [{name: c, image: app, resources: {limits: {nvidia.com/gpu: 1}}}], %s}`
		gpuNode   = `{apiVersion: v1, kind: Node, metadata: {name: g, labels: {a: b}}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}, status: {allocatable: {cpu: 8, memory: 8Gi, pods: 9, nvidia.com/gpu: 4}}}`
		usual     = `{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}`
		added     = `{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}`
		gke       = "cloud.google.com/gke-nodepool: p"
		critical  = "priorityClassName: system-node-critical"
		forPods   = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {validations: [{expression: "has(object.spec.containers[0].resources.limits)"}], matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}}`
		binding   = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: b}, spec: {policyName: p, validationActions: [Deny]}}`
		account   = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: mine}}`
		selecting = `{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {scheduler.alpha.kubernetes.io/node-selector: kubernetes.io/hostname=b}}}`
	)
	a, b, small := node("a", 8), node("b", 4), pod("p", podSpec("1"))
	gpu := pod("p", fmt.Sprintf(gpuSpec, ""))
	ran := func(tolerations string) string {
		return stored(pod("old", fmt.Sprintf(gpuSpec, "nodeName: g, tolerations: ["+tolerations+"]")))
	}
	mine := podSpec("1", "serviceAccountName: mine")
	hook := strings.Replace(pod("p", mine), "metadata: {", "metadata: {annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}, ", 1)
	linux := func(name string) string { return app("Deployment", name, podSpec("1", "os: {name: linux}")) }
	for name, c := range map[string]struct {
		input []string
		want  string
		// says is a part of the first refusal.
		says string
	}{
		"no toleration by default":    {[]string{gpuNode, gpu}, "p:Pending", ""},
		"one on GKE":                  {[]string{labelled(gpuNode, gke), gpu}, "p@g", ""},
		"one that a pod shows":        {[]string{gpuNode, ran(usual + "," + added), gpu}, "old@g p@g", ""},
		"not one written by hand":     {[]string{gpuNode, ran(added + "," + usual), gpu}, "old@g p:Pending", ""},
		"a namespace's selector":      {[]string{a, b, selecting, small}, "p@b", ""},
		"that conflicts":              {[]string{a, b, selecting, pod("p", podSpec("1", "nodeSelector: {kubernetes.io/hostname: a}"))}, "p:Rejected", "conflicts with its namespace"},
		"that the cluster ignores":    {[]string{a, b, stored(selecting), running("old", "b", "1", ""), small}, "old@b p@a", ""},
		"a system priority":           {[]string{a, pod("p", podSpec("1", critical))}, "p@a", ""},
		"on GKE":                      {[]string{labelled(a, gke), pod("p", podSpec("1", critical))}, "p:Rejected", "insufficient quota to match these scopes"},
		"with its quota":              {[]string{labelled(a, gke), quota("pods: 9", "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-node-critical]}]}"), pod("p", podSpec("1", critical))}, "p@a", ""},
		"an account is assumed":       {[]string{a, pod("p", mine)}, "p@a", ""},
		"unless all were read":        {[]string{readWhole, a, pod("p", mine)}, "p:Rejected", `serviceaccount "mine" not found`},
		"one in the files":            {[]string{readWhole, a, pod("p", mine), account}, "p@a", ""},
		"comes too late for a hook":   {[]string{readWhole, a, hook, account}, "p:Rejected", `serviceaccount "mine" not found`},
		"Pod Security and host ports": {[]string{a, labelledNamespace("pod-security.kubernetes.io/enforce: baseline"), pod("p", podSpec("1", "hostNetwork: true"))}, "p:Rejected", `violates PodSecurity "baseline:latest": host namespaces`},
		"a policy":                    {[]string{a, forPods, binding, small}, "p:Rejected", "denied request: failed expression"},
		"tells a bare pod":            {[]string{a, strings.Replace(forPods, "spec.containers[0].resources.limits", "metadata.ownerReferences", 1), binding, small, app("Deployment", "web", podSpec("1"))}, "p:Rejected web-1@a", "denied request"},
		"sees a LimitRange's limits":  {[]string{a, forPods, binding, limitRange("l", "type: Container, default: {memory: 1Gi}"), small}, "p@a", ""},
		"the kubelet's system":        {[]string{labelled(a, "kubernetes.io/os: windows"), linux("one"), linux("two")}, "one-3:Rejected two-3:Rejected", "OS field doesn't match"},
		"claims under a quota":        {[]string{a, quota("requests.storage: 25Gi"), app("StatefulSet", "db", podSpec("1"), "replicas: 3", claimTemplate("10Gi"))}, "db-0@a db-1@a db-2:Rejected", `persistentvolumeclaims "data-db-2" is forbidden: exceeded quota`},
		"ReplicaSets under a quota":   {[]string{a, quota("count/replicasets.apps: 1"), app("Deployment", "one", podSpec("1")), app("Deployment", "two", podSpec("1"), "replicas: 2")}, "one-1@a two-1:Rejected two-2:Rejected", "requested: count/replicasets.apps=1"},
	} {
		t.Run(name, func(t *testing.T) {
			p, said := build(t, c.input...), ""
			for _, pod := range p.Cluster.Pods {
				if pod.Refusal != nil && said == "" {
					said = pod.Message
				}
			}
			if got := outcome(p); got != c.want || !strings.Contains(said, c.says) {
				t.Errorf("got %s (%s), want %s (%s)", got, said, c.want, c.says)
			}
		})
	}
}

func TestARestartKeepsAStatefulSetsClaims(t *testing.T) {
	p := build(t, node("a", 8), quota("requests.storage: 20Gi"), app("StatefulSet", "db", podSpec("1"), "replicas: 2", claimTemplate("10Gi")))
	db := p.Workloads.All[0]
	undo := p.Checkpoint()
	p.Scale(db, 0)
	p.Settle()
	undo()
	p.Restart(db)
	if p.Settle(); outcome(p) != "db-0@a db-1@a" || db.Outdated() > 0 {
		t.Errorf("got %s, with %d old", outcome(p), db.Outdated())
	}
}

func TestPodSecurityDoesNotJudgeWhatWebhooksAdd(t *testing.T) {
	const hardened = `{securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
		containers: [{name: c, image: app, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}`
	old := strings.Replace(running("old", "a", "1", ownedBy("Deployment", "web")), "containers: [", "containers: [{name: agent, image: a}, ", 1)
	p := build(t, node("a", 8), labelledNamespace("pod-security.kubernetes.io/enforce: restricted, istio-injection: enabled"), old,
		stored(app("Deployment", "web", hardened, "replicas: 2")))
	if got := outcome(p); got != "old@a web-1@a" || len(podNamed(t, p, "web-1").Shape.Spec.Containers) != 3 {
		t.Errorf("got %s", got)
	}
}
