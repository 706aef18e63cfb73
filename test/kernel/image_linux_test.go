package kernel

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"podfit/internal/runtime/host/cgroup"
	"podfit/test/hosttest"
)

func probeImage(t testing.TB) v1.Image {
	needKernel(t)
	probe, err := os.ReadFile(filepath.Join(bin, "probe"))
	must(t, err)
	return hosttest.Image(t, v1.Config{Entrypoint: []string{"/probe"}, Env: []string{"FROM=image"}, Volumes: map[string]struct{}{"/data": {}}},
		[]hosttest.File{{Name: "probe", Content: string(probe)}})
}

// withImage serves the probe from a registry on loopback, and puts its name for IMAGE in a manifest.
func withImage(t testing.TB, manifest string) string {
	img := probeImage(t)
	ref := hosttest.Registry(t, nil) + "/probe:v1"
	hosttest.Push(t, ref, img)
	return strings.ReplaceAll(manifest, "IMAGE", ref)
}

func probePod(name, container string, spec ...string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: app, image: IMAGE, %s}], %s}}\n",
		name, container, strings.Join(spec, ", "))
}

const once = "restartPolicy: Never"

func (s *session) wantLogs(inOrder ...string) {
	s.t.Helper()
	rest := s.stderr.String()
	for _, text := range inOrder {
		_, after, found := strings.Cut(rest, text)
		if !found {
			s.t.Errorf("%q is missing, or out of order", text)
			continue
		}
		rest = after
	}
}

func TestAnImageRunsUnderItsLimits(t *testing.T) {
	limitFile := "/sys/fs/cgroup/memory/memory.limit_in_bytes"
	if cgroup.V2() {
		limitFile = "/sys/fs/cgroup/memory.max"
	}
	s := run(t, withImage(t, probePod("busy", "resources: {limits: {cpu: 400m, memory: 64Mi}}, args: [cat="+limitFile+", burn=2, sleep=4]", once)),
		twoCPUs(t), "--logs")
	c := s.result(0).of("busy")
	s.wantLogs(limitFile + " -> 67108864")
	between(t, "cores", c.MeanCores, 0.3, 0.45)
	between(t, "throttled periods", float64(c.ThrottledPeriods), 20, 1000)
}

func TestAnOOMKillTakesTheWholeContainer(t *testing.T) {
	t.Parallel()
	const limit = "resources: {limits: {memory: 48Mi}}, "
	r := run(t, withImage(t, probePod("main", limit+"args: [hold=96]", once)+probePod("worker", limit+"args: [child=hold=96, sleep=600]", once)), oneCPU).result(1)
	for _, pod := range []string{"main", "worker"} {
		if kills := r.events("OOMKilled", pod); len(kills) != 1 || !strings.Contains(kills[0].Message, "137") {
			t.Errorf("%s: events: %+v", pod, r.Events)
		}
	}
}

const secretValue = "correct-horse"

const configuration = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {mode: fast}}
---
{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {token: ` + secretValue + `}}
`

func TestAPodGetsWhatItsManifestSays(t *testing.T) {
	sameOnV2(t)
	t.Parallel()
	s := run(t, withImage(t, configuration+`---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  restartPolicy: Never
  securityContext: {runAsUser: 1000, runAsGroup: 2000, fsGroup: 3000}
  volumes:
  - {name: work, emptyDir: {}}
  - {name: ram, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
  - {name: config, configMap: {name: app}}
  - {name: secret, secret: {secretName: app, defaultMode: 0400}}
  initContainers:
  - {name: sidecar, image: IMAGE, restartPolicy: Always, args: ["listen=127.0.0.1:80", term]}
  - name: init
    image: IMAGE
    args: ["write=/work/note:from-init", sleep=2]
    volumeMounts: [{name: work, mountPath: /work}]
  containers:
  - name: app
    image: IMAGE
    workingDir: /work
    resources: {limits: {cpu: 900m, nvidia.com/gpu: 2}}
    env:
    - {name: TOKEN, valueFrom: {secretKeyRef: {name: app, key: token}}}
    - {name: MILLI, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
    volumeMounts:
    - {name: work, mountPath: /work}
    - {name: ram, mountPath: /ram}
    - {name: config, mountPath: /etc/mode, subPath: mode}
    - {name: secret, mountPath: /secret}
    command: [/probe, who]
    args: [env=FROM, env=MILLI, env=TOKEN, env=NVIDIA_VISIBLE_DEVICES, cat=note, cat=/etc/mode, cat=/secret/token,
      "write=/secret/token:x", "fill=/ram/f:2", "dial=127.0.0.1:80"]
`), oneCPU+",nvidia.com/gpu=2", "--logs")
	if status := s.result(0).pod("web").Status; status != "Succeeded" {
		t.Errorf("the pod is %s", status)
	}
	s.wantLogs("sleep=2 -> ok", "who -> 1000:2000 pid 1 on web in /work with 1 CPUs", "FROM -> image", "MILLI -> 900", "TOKEN -> [secret]",
		"DEVICES -> 0,1", "note -> from-init", "mode -> fast", "/secret/token -> [secret]", "read-only file system", "no space left",
		"dial=127.0.0.1:80 -> ok", "term -> ok")
}

func TestAContainerCannotReachThisMachine(t *testing.T) {
	sameOnV2(t)
	t.Parallel()
	needKernel(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "file"), []byte("the host's"), 0o644))
	dial := "dial=" + listener.Addr().String()
	reach := withImage(t, probePod("reach", fmt.Sprintf("args: [%q, %q]", dial, "cat="+dir+"/file"), once))

	s := run(t, reach+withImage(t, probePod("host-command", fmt.Sprintf("command: [/bin/sh, -c, 'touch %s/ran']", dir), once)+
		probePod("linked", "args: [cat=/v/file], volumeMounts: [{name: v, mountPath: /v, subPath: link}]", once, "volumes: [{name: v}]",
			fmt.Sprintf("initContainers: [{name: init, image: IMAGE, args: [%q], volumeMounts: [{name: v, mountPath: /v}]}]", "link=/v/link:"+dir))),
		oneCPU, "--logs")
	eventually(t, "podfit to end", s.over)
	s.wantLogs("connection refused", "/file: no such file")
	s.wantLogs("/bin/sh", "no such file")
	s.wantLogs("subPath of volume v", "escapes")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil || strings.Contains(s.stderr.String(), "the host's") {
		t.Error("a container reached the host")
	}

	s = run(t, reach, oneCPU, "--logs", "--host-network")
	s.wantExit(0)
	s.wantLogs(dial + " -> ok")
}

func TestAnArchivesImageIsEvictedForItsFiles(t *testing.T) {
	sameOnV2(t)
	t.Parallel()
	archive := filepath.Join(t.TempDir(), "probe.tar")
	must(t, tarball.WriteToFile(archive, name.MustParseReference("probe:saved"), probeImage(t)))
	pod := probePod("writer", `imagePullPolicy: Never, resources: {limits: {ephemeral-storage: 2Mi}}, args: ["fill=/big:3", term]`)
	pod = strings.ReplaceAll(pod, "IMAGE", "probe:saved")
	recording := filepath.Join(t.TempDir(), "usage.yaml")
	measured := run(t, pod, oneCPU, "--image", archive, "--record", recording).result(1)
	replayed := prepare(t, pod, "simulate", oneCPU, "-f", recording).start().result(1)
	for _, r := range []result{measured, replayed} {
		if evicted := r.events("Evicted", "writer"); len(evicted) != 1 || !strings.Contains(evicted[0].Message, "ephemeral") {
			t.Errorf("events: %+v", r.Events)
		}
	}
}

func TestPodsKnowTheirIndexAndHaveTheImagesVolumes(t *testing.T) {
	sameOnV2(t)
	t.Parallel()
	s := run(t, withImage(t, `---
{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {completionMode: Indexed, completions: 2, template: {spec: {restartPolicy: Never,
  containers: [{name: app, image: IMAGE, securityContext: {readOnlyRootFilesystem: true}, args: [env=JOB_COMPLETION_INDEX, "write=/data/f:x", "write=/f:x"]}]}}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: s}, spec: {ordinals: {start: 7}, selector: {matchLabels: {a: s}}, template: {metadata: {labels: {a: s}},
  spec: {containers: [{name: app, image: IMAGE, args: [env=ORDINAL, term],
    env: [{name: ORDINAL, valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}}]}]}}}}
`), oneCPU, "--logs")
	s.await("Job j completed", 1).await("waiting", 1).signal(syscall.SIGQUIT)
	s.wantExit(0)
	s.wantLogs("INDEX -> 0", "/data/f:x -> ok", "read-only file system", "INDEX -> 1")
	s.wantLogs("ORDINAL -> 7")
}
