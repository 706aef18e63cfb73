package findings

import (
	"fmt"
	"strings"
	"testing"

	"podfit/internal/diag"
	"podfit/internal/kube/plan"
	"podfit/test/fixture"
)

func planOf(t testing.TB, text string) *plan.Plan {
	t.Helper()
	p, err := plan.Build(fixture.Load(t, text), plan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func node(name, resources string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Node
metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}}
status: {allocatable: {pods: 110, %s}}
`, name, resources)
}

// workloadOf takes more fields for the workload's spec and the pod's, each ending in a comma, and the container's.
func workloadOf(kind, name, spec, podSpec, container string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec: {%s selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}},
  spec: {%[4]s containers: [{name: app, image: app, %s}]}}}
`, kind, name, spec, podSpec, container)
}

func deployment(name string, replicas int, podSpec, container string) string {
	return workloadOf("Deployment", name, fmt.Sprintf("replicas: %d,", replicas), podSpec, container)
}

func pod(name, podSpec, container string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: {%s containers: [{name: app, image: app, %s}]}\n", name, podSpec, container)
}

func autoscaler(kind, name string, most int) string {
	return fmt.Sprintf(`---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %s}
spec: {maxReplicas: %d, scaleTargetRef: {apiVersion: apps/v1, kind: %s, name: %[1]s}}
`, name, most, kind)
}

func summary(findings []diag.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s; %s", f.Severity, f.ID, f.Object.Name, f.Message, f.Fix))
	}
	return strings.Join(lines, "\n")
}
