package object_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"podfit/internal/input/object"
)

func templateOf(t *testing.T, text string) *corev1.PodTemplateSpec {
	t.Helper()
	var template corev1.PodTemplateSpec
	if err := yaml.UnmarshalStrict([]byte(text), &template); err != nil {
		t.Fatal(err)
	}
	return &template
}

func TestFingerprint(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		same       bool
	}{
		{"defaults", `spec: {containers: [{image: "r:5000/a"}]}`,
			`spec: {dnsPolicy: ClusterFirst, securityContext: {}, containers: [{image: "r:5000/a", imagePullPolicy: Always}]}`, true},
		{"a pull policy that is not the default", `spec: {containers: [{image: "a:1"}]}`,
			`spec: {containers: [{image: "a:1", imagePullPolicy: Always}]}`, false},
		{"units", `spec: {containers: [{resources: {limits: {cpu: 0.5, memory: 1Gi}}}]}`,
			`spec: {containers: [{resources: {limits: {cpu: 500m, memory: 1073741824}}}]}`, true},
		{"amounts", `spec: {containers: [{resources: {limits: {memory: 1Gi}}}]}`,
			`spec: {containers: [{resources: {limits: {memory: 1G}}}]}`, false},
		{"env", `spec: {containers: [{env: [{name: A, value: "1"}]}]}`, `spec: {containers: [{env: [{name: A, value: "2"}]}]}`, false},
		{"a checksum", `metadata: {annotations: {sum: a}}`, `metadata: {annotations: {sum: b}}`, false},
		{"a ReplicaSet's label", `{}`, `metadata: {labels: {pod-template-hash: x}}`, true},
		{"a restart", `{}`, `metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}`, false},
	} {
		if same := object.SameTemplate(templateOf(t, c.a), templateOf(t, c.b)); same != c.same {
			t.Errorf("%s: same = %v, want %v", c.name, same, c.same)
		}
	}
}

func TestCutTemplateKeepsItsFingerprintUntilEdited(t *testing.T) {
	whole := templateOf(t, `spec: {containers: [{image: "a:1", args: [x]}]}`)
	cut := templateOf(t, `spec: {containers: [{image: "a:1"}]}`)
	object.KeepDigests(cut, whole, nil)
	if !object.SameTemplate(cut, whole) {
		t.Error("cutting changed the fingerprint")
	}
	cut.Spec.Containers[0].Image = "a:2"
	if object.SameTemplate(cut, whole) {
		t.Error("an edit did not change the fingerprint")
	}
}
