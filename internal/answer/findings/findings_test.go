package findings

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"podfit/internal/diag"
)

const (
	small   = "resources: {requests: {cpu: 100m, memory: 64Mi}}"
	oneCore = "resources: {requests: {cpu: 1}}"
	limited = "resources: {limits: {cpu: 500m, memory: 1Gi}}"
	apart   = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}%s}]}},"
)

func env(name, value string) string {
	return fmt.Sprintf(", env: [{name: %s, value: %q}]", name, value)
}

func initContainer(fields string) string {
	return "initContainers: [{name: setup, image: setup, " + fields + "}],"
}

func tmpfs(size string) string {
	return "volumes: [{name: v, emptyDir: {medium: Memory" + size + "}}],"
}

func quota(hard string) string {
	return "---\napiVersion: v1\nkind: ResourceQuota\nmetadata: {name: q}\nspec: {hard: {" + hard + "}}\n"
}

// Each case runs on one node of 4 cores, 8Gi and 4 GPUs. It wants one finding that holds every part, or none.
func TestRules(t *testing.T) {
	const mount, oneGPU = ", volumeMounts: [{name: v, mountPath: /v}]", "resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}"
	for _, tc := range []struct {
		name, input string
		want        []string
	}{
		{"healthy", deployment("web", 3, "", limited) + autoscaler("Deployment", "web", 8), nil},

		{"vast cpu", pod("p", "", "resources: {requests: {cpu: 1e300}}"), []string{"unit-slip", "is a trillion cores or more,", "such as 500m"}},
		{"tiny memory", pod("p", "", "resources: {requests: {memory: 1e-9}}"), []string{"unit-slip", "is less than a byte", "such as 256Mi"}},
		{"fractional Gi", pod("p", "", "resources: {requests: {memory: 1.2Gi}}"), nil},
		{"bare bytes", pod("p", "", "resources: {limits: {memory: 512}}"), []string{"error unit-slip", "is 512 bytes", "write 512Mi"}},
		{"whole millibytes", pod("p", "", "resources: {requests: {memory: 2000m}}"), []string{"warning unit-slip", "2Gi or 2000Mi"}},
		{"mega cores", pod("p", "", "resources: {requests: {cpu: 100M}}"), []string{"error unit-slip", "100000000 cores", "write 100m"}},
		{"cores for millicores", pod("p", "", "resources: {requests: {cpu: 1}, limits: {cpu: 500}}"), []string{"warning unit-slip", "limits nothing", "500m"}},
		{"a large machine's cores", pod("p", "", "resources: {requests: {cpu: 96}}"), nil},
		{"under a millicore", pod("p", "", "resources: {requests: {cpu: 0.5m}}"), []string{"rounded up to 1m", "write 500m"}},
		{"slip in a quota", quota("limits.memory: 4096m"), []string{"error unit-slip q", "write 4096Mi"}},

		{"no requests", pod("p", "", ""), []string{"warning no-requests"}},
		{"no requests but critical", pod("p", "priorityClassName: system-node-critical,", ""), nil},
		{"pod-level requests", pod("p", "resources: {requests: {cpu: 1}},", ""), nil},

		{"init", pod("p", initContainer("resources: {limits: {memory: 2Gi}}"), small), []string{"info init-sets-request", "memory 2Gi", "copied from the limit"}},
		{"small init", pod("p", initContainer("resources: {requests: {cpu: 200m, memory: 128Mi}}"), small), nil},
		{"sidecar", pod("p", initContainer("restartPolicy: Always, "+oneCore), small), nil},

		{"JVM heap", pod("p", "", limited+env("JAVA_OPTS", "-Xmx2g")), []string{"error heap-over-limit", "1Gi past", "set -Xmx768m, or raise the limit to 2752Mi"}},
		{"heap at the limit", pod("p", "", limited+env("JAVA_OPTS", "-XX:MaxRAMPercentage=100")), []string{"warning heap-over-limit", "Percentage=75"}},
		{"Node heap", pod("p", "resources: {limits: {memory: 1Gi}},", "args: [--max-old-space-size=4096]"), []string{"error heap-over-limit", "size=768"}},
		{"Go heap at the limit", pod("p", "", limited+env("GOMEMLIMIT", "1GiB")), nil},
		{"heap with no limit", pod("p", "", small+env("JAVA_OPTS", "-Xmx2g")), nil},

		{"tmpfs", pod("p", tmpfs(", sizeLimit: 2Gi"), limited+mount), []string{"warning emptydir-over-limit", "limit to 3Gi"}},
		{"tmpfs that fits", pod("p", tmpfs(", sizeLimit: 64Mi"), limited+mount), nil},
		{"tmpfs with no size", pod("p", tmpfs(""), limited+mount), nil},

		{"workers", pod("p", "", limited+env("WEB_CONCURRENCY", "17")), []string{"workers-over-limit", "run for 12.5 ms and stall for 87.5 ms", "use 2 workers"}},
		{"the usual workers", pod("p", "", limited+env("WEB_CONCURRENCY", "3")), nil},
		{"workers with no limit", pod("p", "", small+env("WEB_CONCURRENCY", "17")), nil},

		{"GPUs by env", pod("p", "", oneGPU+env("NVIDIA_VISIBLE_DEVICES", "all")), []string{"extra-gpus-visible", "given 1 GPU but sees 4"}},
		{"GPUs by privilege", pod("p", "", oneGPU+", securityContext: {privileged: true}"), []string{"extra-gpus-visible", "privileged"}},
		{"GPUs by image", strings.Replace(pod("p", "", small), "image: app", "image: nvidia/cuda", 1), []string{"given 0 GPUs but sees 4"}},
		{"GPUs all given", pod("p", "", "resources: {limits: {cpu: 1, nvidia.com/gpu: 4}}"+env("NVIDIA_VISIBLE_DEVICES", "all")), nil},
		{"GPU agent", workloadOf("DaemonSet", "d", "", "", small+env("NVIDIA_VISIBLE_DEVICES", "all")), nil},

		{"overcommit", pod("a", "", "resources: {requests: {memory: 1Gi}, limits: {memory: 5Gi}}") + pod("b", "", "resources: {requests: {memory: 1Gi}, limits: {memory: 6Gi}}"),
			[]string{"info memory-overcommit", "11Gi, 137%", "default/b, 5Gi over", "first in Pod/b"}},
		{"fragments of two resources", node("m", "cpu: 1, memory: 32Gi") + pod("p", "", "resources: {requests: {cpu: 2, memory: 16Gi}}"),
			[]string{"fragmented-room", "cpu 2 and memory 16Gi", "never together"}},
		{"fragments on nodes that it may not use", node("m", "cpu: 4, memory: 8Gi") + pod("p", "nodeSelector: {kubernetes.io/hostname: m},", "resources: {requests: {cpu: 6}}"), nil},

		{"rollout with no room", deployment("web", 2, "", "resources: {requests: {cpu: 2}}"), []string{"warning rollout-blocked", "short of cpu 2", "25% of 2 rounds down to 0"}},
		{"rollout that may stop a pod", deployment("web", 4, "", oneCore), nil},
		{"rollout by Recreate", workloadOf("Deployment", "web", "strategy: {type: Recreate},", "", "resources: {requests: {cpu: 4}}"), nil},
		{"rollout over quota", quota("pods: 1") + deployment("web", 1, "", small), []string{"rollout-blocked", "ResourceQuota/q"}},
		{"rollout kept apart", deployment("web", 1, fmt.Sprintf(apart, ""), small), []string{"rollout-blocked", "anti-affinity"}},
		{"rollout kept apart by revision", deployment("web", 1, fmt.Sprintf(apart, ", matchLabelKeys: [pod-template-hash]"), small), nil},
		{"rollout that preempts", pod("filler", "", "resources: {requests: {cpu: 3}}") + deployment("web", 1, "priorityClassName: system-cluster-critical,", oneCore), nil},
		{"DaemonSet surge", workloadOf("DaemonSet", "d", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},", "", small+", ports: [{containerPort: 80, hostPort: 80}]"),
			[]string{"rollout-blocked", "free ports", "maxSurge: 0"}},

		{"autoscaler", deployment("web", 2, "", oneCore) + autoscaler("Deployment", "web", 2_000_000_000), []string{"autoscaler-max-unreachable", "4 of its 2000000000"}},
		{"autoscaler over quota", quota("pods: 3") + workloadOf("StatefulSet", "db", "", "", small) + autoscaler("StatefulSet", "db", 5), []string{"3 of its 5", "raise the quota"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			found := Findings(planOf(t, node("big", "cpu: 4, memory: 8Gi, nvidia.com/gpu: 4")+tc.input), Options{})
			text := summary(found)
			if len(found) != min(len(tc.want), 1) || slices.ContainsFunc(tc.want, func(part string) bool { return !strings.Contains(text, part) }) {
				t.Errorf("got %q, want %q", text, tc.want)
			}
		})
	}
}

func TestAFixEndsItsFinding(t *testing.T) {
	for _, option := range []string{"-Xmx%dm", "--max-old-space-size=%d"} {
		for _, limit := range []int{64, 300, 512, 1000, 8192} {
			input := func(setting string, limit any) string {
				return node("big", "cpu: 4, memory: 64Gi") + pod("p", "", fmt.Sprintf("args: [%s], resources: {limits: {memory: %v}}", setting, limit))
			}
			was, mebibytes := fmt.Sprintf(option, 2*limit), fmt.Sprint(limit, "Mi")
			found := Findings(planOf(t, input(was, mebibytes)), Options{})
			if len(found) != 1 {
				t.Fatalf("%s under %s: got %q", was, mebibytes, summary(found))
			}
			setting, raised, _ := strings.Cut(strings.TrimPrefix(found[0].Fix, "set "), ", or raise the limit to ")
			for _, fixed := range []string{input(setting, mebibytes), input(was, raised)} {
				if left := Findings(planOf(t, fixed), Options{}); len(left) > 0 {
					t.Errorf("after %q: %s", found[0].Fix, summary(left))
				}
			}
		}
	}
}

func TestFolding(t *testing.T) {
	input := node("big", "cpu: 4, memory: 8Gi")
	for i := range 12 {
		input += pod(fmt.Sprint("idle", i), "", "") + pod(fmt.Sprint("slip", i), "", fmt.Sprintf("resources: {requests: {memory: %dm}}", 100+i))
	}
	p := planOf(t, input)
	found := Findings(p, Options{})
	if len(found) != 1+maxPerID || !strings.HasSuffix(found[0].Message, "(likewise Pod/idle1, Pod/idle2, Pod/idle3 and 8 more)") ||
		!strings.HasSuffix(found[maxPerID].Message, "Pod/slip7 and 4 more)") {
		t.Errorf("folded:\n%s", summary(found))
	}
	if all := Findings(p, Options{All: true}); len(all) != 24 {
		t.Errorf("unfolded:\n%s", summary(all))
	}
	last := Findings(p, Options{Keep: func(f diag.Finding) bool { return f.Object.Name == "idle11" }})
	if len(last) != 1 || strings.Contains(last[0].Message, "likewise") {
		t.Errorf("one object:\n%s", summary(last))
	}
}

func TestEveryPendingWorkloadIsSearchedForFragments(t *testing.T) {
	var input strings.Builder
	for i := range 1001 {
		input.WriteString(node(fmt.Sprint("n", i), "cpu: 1, memory: 8Gi"))
	}
	for i := range 110 {
		input.WriteString(deployment(fmt.Sprint("w", i), 1, "", "resources: {requests: {cpu: 2}}"))
	}
	got := summary(Findings(planOf(t, input.String()), Options{}))
	if want := "(likewise Deployment/w1, Deployment/w2, Deployment/w3 and 106 more)"; !strings.Contains(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
