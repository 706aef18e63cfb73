package controlplane_test

import (
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/test/controlplane"
)

const manifest = `
apiVersion: v1
kind: Node
metadata: {name: only}
status: {allocatable: {cpu: 1, memory: 1Gi, pods: 10}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`

func TestComponentsWorkTogether(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{
		Scheduler: true, Controllers: controlplane.WorkloadControllers, Users: []string{"guest"}, AuditLog: true,
	})
	ctx := t.Context()
	if err := plane.CreateManifest(ctx, manifest); err != nil {
		t.Fatal(err)
	}
	err := controlplane.WaitFor(ctx, "the Deployment's pod to be bound", 2*time.Minute, func() (bool, error) {
		pods, err := controlplane.List[corev1.Pod](ctx, plane.Client)
		return len(pods) == 1 && pods[0].Spec.NodeName == "only", err
	})
	if err != nil {
		t.Fatal(err)
	}

	_, err = plane.Kubectl(ctx, "--kubeconfig", plane.KubeconfigFor("guest"), "get", "pods")
	if err == nil || !strings.Contains(err.Error(), `User "guest" cannot list`) {
		t.Errorf("a user without a role listed pods: %v", err)
	}
	audit, err := os.ReadFile(plane.AuditLogPath())
	if err != nil || !strings.Contains(string(audit), `"username":"guest"`) {
		t.Errorf("the audit log lacks the guest's requests: %v", err)
	}
}
