package bundle

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/kubelet"
	"podfit/internal/runtime/host/image"
)

func podOf(t *testing.T, spec string) *Pod {
	t.Helper()
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "app"}
	p := &Pod{
		Namespace: "shop", Name: "web-0", Node: "here", Labels: map[string]string{"tier": "front"}, Spec: &corev1.PodSpec{},
		Allocatable: corev1.ResourceList{"cpu": resource.MustParse("3500m"), "memory": resource.MustParse("1Gi")},
		Data: NewData(&object.Set{
			ConfigMaps: []object.Item[corev1.ConfigMap]{{Obj: &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"MODE": "fast"}, BinaryData: map[string][]byte{"jks": {0}}}}},
			Secrets: []object.Item[corev1.Secret]{{Obj: &corev1.Secret{ObjectMeta: meta,
				Data:       map[string][]byte{"token": []byte("replaced"), "binary": []byte("sesame\x00")},
				StringData: map[string]string{"token": "hunter2", "key": "line one\nline two\n", "on": "1"}}}},
		}),
	}
	if err := yaml.UnmarshalStrict([]byte(spec), p.Spec); err != nil {
		t.Fatal(err)
	}
	return p
}

var app = &image.Image{
	Config: v1.Config{Entrypoint: []string{"/entry"}, Cmd: []string{"serve"}, User: "web", WorkingDir: "/srv",
		Env: []string{"PATH=/app", "MODE=image", "NVIDIA_VISIBLE_DEVICES=all"}},
	Passwd: "root:x:0:0::/root:/bin/sh\nweb:x:101:102::/home/web:/bin/sh\n", Group: "web:x:102:\nlogs:x:7:web\n",
}

func first(t *testing.T, spec string, devices map[corev1.ResourceName][]string) *Container {
	t.Helper()
	c, errs := podOf(t, spec).Container(0, app, devices)
	if errs != nil {
		t.Fatal(errs)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func fields(errs diag.Errors) (list []string) {
	for _, e := range errs {
		list = append(list, e.Field)
	}
	return list
}

func TestCommandAndArgs(t *testing.T) {
	for written, want := range map[string]string{
		``:                                       "/entry serve",
		`args: [a]`:                              "/entry a",
		`command: [c]`:                           "c",
		`command: [c], args: ["$(A)"]`:           "c 1",
		`args: ["$$(A)", "$(MODE)", "$A", "$("]`: "/entry $(A) $(MODE) $A $(", // the image's variables are not expanded
	} {
		c := first(t, `containers: [{env: [{name: A, value: "1"}], `+written+`}]`, nil)
		equal(t, strings.Join(c.Process.Args, " "), want)
	}
}

func TestEnvironment(t *testing.T) {
	c := first(t, `
containers:
- resources: {requests: {cpu: 200m}, limits: {memory: 100Mi}}
  envFrom: [{configMapRef: {name: app}}, {prefix: P_, configMapRef: {name: app}}, {secretRef: {name: absent, optional: true}}]
  env:
  - {name: EARLY, value: "$(TOKEN)"}
  - {name: TOKEN, valueFrom: {secretKeyRef: {name: app, key: token}}}
  - {name: URL, value: "$(MODE):$(TOKEN)"}
  - {name: UNSET, valueFrom: {configMapKeyRef: {name: app, key: absent, optional: true}}}
  - {name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}}
  - {name: CORES, valueFrom: {resourceFieldRef: {resource: requests.cpu}}}
  - {name: MILLI, valueFrom: {resourceFieldRef: {resource: requests.cpu, divisor: 1m}}}
  - {name: NODE_CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
  - {name: MB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1M}}}
`, map[corev1.ResourceName][]string{"nvidia.com/gpu": {"0", "2"}, "gpu.intel.com/i915": {"1"}})
	equal(t, c.Process.Env, []string{"CORES=1", "EARLY=$(TOKEN)", "HOME=/home/web", "HOSTNAME=web-0", "INTEL_VISIBLE_DEVICES=1", "MB=105", "MILLI=200",
		"MODE=fast", "NODE_CORES=4", "NVIDIA_VISIBLE_DEVICES=0,2", "PATH=/app", "P_MODE=fast", "TIER=front", "TOKEN=hunter2", "URL=fast:hunter2"})
}

func TestThePodsOwnVariableBeatsTheDevicePlugin(t *testing.T) {
	c := first(t, `containers: [{env: [{name: NVIDIA_VISIBLE_DEVICES, value: none}]}]`, map[corev1.ResourceName][]string{"nvidia.com/gpu": {"0"}})
	equal(t, slices.Contains(c.Process.Env, "NVIDIA_VISIBLE_DEVICES=none"), true)
}

func TestUser(t *testing.T) {
	for spec, want := range map[string]string{
		`containers: [{}]`: "101:102 [7 102]",
		`{securityContext: {runAsUser: 5, fsGroup: 9}, containers: [{}]}`:                                   "5:0 [0 9]",
		`{securityContext: {runAsUser: 5, runAsGroup: 6}, containers: [{securityContext: {runAsUser: 0}}]}`: "0:6 [6]",
		`{securityContext: {supplementalGroupsPolicy: Strict, supplementalGroups: [3]}, containers: [{}]}`:  "101:102 [3 102]",
	} {
		u := first(t, spec, nil).Process.User
		equal(t, fmt.Sprintf("%d:%d %v", u.UID, u.GID, u.AdditionalGids), want)
	}
	_, errs := podOf(t, `{securityContext: {runAsNonRoot: true}, containers: [{command: [x]}]}`).Container(0, &image.Image{}, nil)
	equal(t, fields(errs), []string{"containers[0].securityContext"})
}

func TestCapabilities(t *testing.T) {
	p := podOf(t, `containers: [{}, {securityContext: {capabilities: {drop: [all]}}}]`)
	has := func(index int, name string) bool {
		c, _ := p.Container(index, app, nil)
		return slices.Contains(c.Process.Capabilities.Bounding, name)
	}
	equal(t, []bool{has(0, "CAP_NET_RAW"), has(0, "CAP_MKNOD"), has(0, "CAP_SYS_ADMIN"), has(1, "CAP_CHOWN")}, []bool{true, false, false, false})
	p.Host = &HostNetwork{}
	equal(t, has(0, "CAP_NET_RAW"), false)
}

func TestVolumes(t *testing.T) {
	p := podOf(t, `
containers: [{volumeMounts: [{name: both, mountPath: /a/b}, {name: shm, mountPath: /dev/shm/}, {name: claim, mountPath: /a}]}]
volumes:
- {name: unused, secret: {secretName: absent}}
- {name: shm, emptyDir: {medium: Memory, sizeLimit: 2Gi}}
- {name: claim, persistentVolumeClaim: {claimName: data}}
- name: both
  projected:
    defaultMode: 0400
    sources:
    - configMap: {name: app}
    - secret: {name: app, items: [{key: token, path: a/token, mode: 0440}]}
    - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
`)
	p.EmptyDirs = []kubelet.EmptyDir{{Name: "shm", InMemory: true, Size: 1 << 28}}
	volumes, errs := p.Volumes([]int{0})
	equal(t, errs, nil)
	equal(t, volumes[2:], []Volume{{Name: "shm", Medium: Memory, Bytes: 1 << 28}, {Name: "claim", Medium: Disk}, {Name: "both", Medium: Files,
		Files: []File{{"MODE", 0o400, []byte("fast")}, {"jks", 0o400, []byte{0}}, {"a/token", 0o440, []byte("hunter2")}, {"labels", 0o400, []byte(`tier="front"`)}}}})
	c, _ := p.Container(0, app, nil)
	equal(t, c.Mounts[:3], []Mount{{"claim", "", "/a", false}, {"both", "", "/a/b", true}, {"shm", "", "/dev/shm", false}})
	equal(t, Ignored(p.Spec, 0), []string{"volumes[2] (an empty folder stands in)"})
}

func TestMistakesNameTheirFieldAndNoSecret(t *testing.T) {
	p := podOf(t, `
containers:
- envFrom: [{configMapRef: {name: absent}}]
  env:
  - {name: A, valueFrom: {secretKeyRef: {name: app, key: absent}}}
  - {name: B, valueFrom: {secretKeyRef: {name: app, key: binary}}}
  - {name: C, valueFrom: {resourceFieldRef: {resource: limits.gpu}}}
  volumeMounts: [{name: v, mountPath: /v, subPathExpr: "../$(B)"}, {name: absent, mountPath: /w}]
volumes: [{name: v, secret: {secretName: app, items: [{key: token, path: ../token}]}}]
`)
	_, errs := p.Volumes([]int{0})
	errs = append(p.Check(0), errs...)
	equal(t, fields(errs), []string{"containers[0].envFrom[0]", "containers[0].env[0].valueFrom.secretKeyRef", "containers[0].env[1]",
		"containers[0].env[2].valueFrom.resourceFieldRef.resource", "containers[0].volumeMounts[0]", "containers[0].volumeMounts[1].name", "volumes[0].secret"})
	if text := errs.Error(); strings.Contains(text, "sesame") || strings.Contains(text, "hunter2") {
		t.Errorf("a secret is in: %s", text)
	}
}

func TestRefusals(t *testing.T) {
	equal(t, fields(Refusals(podOf(t, `
hostPID: true
hostIPC: true
volumes: [{name: a}, {name: b, hostPath: {path: /srv}}]
initContainers: [{securityContext: {privileged: true}}]
containers:
- securityContext: {privileged: false, capabilities: {drop: [ALL]}}
- securityContext: {capabilities: {add: [NET_ADMIN]}, procMount: Unmasked}
`).Spec)), []string{"hostPID", "hostIPC", "volumes[1].hostPath", "initContainers[0].securityContext.privileged",
		"containers[1].securityContext.capabilities.add", "containers[1].securityContext.procMount"})
}

func TestRedactor(t *testing.T) {
	equal(t, podOf(t, "{}").Data.Redactor().Replace("1 fast login hunter2, line two"), "1 fast login [secret], [secret]")
	const value = `pa\ss"<word>`
	r := NewData(&object.Set{Secrets: []object.Item[corev1.Secret]{{Obj: &corev1.Secret{StringData: map[string]string{"a": value, "b": value[:4]}}}}}).Redactor()
	equal(t, r.Replace(fmt.Sprintf("exec: %q", value)), `exec: "[secret]"`)
	equal(t, r.Replace(`{"password":"pa\\ss\"\u003cword\u003e"}`), `{"password":"[secret]"}`)
	for cut := range len(value) {
		head, _ := strings.CutSuffix(r.Head(strings.Repeat("x", 100)+value[:cut]), " [line cut]")
		equal(t, strings.Trim(head, "x"), "")
	}
}
