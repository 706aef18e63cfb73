package mesh_test

import (
	"fmt"
	"testing"

	"podfit/internal/kube/mesh"
	"podfit/test/fixture"
)

func TestInject(t *testing.T) {
	const (
		istio   = "labels: {istio-injection: enabled}"
		linkerd = "annotations: {linkerd.io/inject: enabled, config.linkerd.io/proxy-cpu-request: 20m}"
		running = `{apiVersion: v1, kind: Pod, metadata: {name: old, uid: u, namespace: default}, spec: {containers: [{name: app}],
			initContainers: [{name: istio-proxy, restartPolicy: Always, resources: {requests: {cpu: 10m, memory: 40Mi}}}]}}`
	)
	namespace := func(metadata string) string {
		return `{apiVersion: v1, kind: Namespace, metadata: {name: default, ` + metadata + `}}`
	}
	for name, c := range map[string]struct {
		cluster        []string
		metadata, spec string
		want           string
	}{
		"no mesh":               {[]string{namespace("")}, "", "", ""},
		"Istio's defaults":      {[]string{namespace(istio)}, "", "", "istio-init 100m 128Mi 1Gi, istio-proxy 100m 128Mi 1Gi, "},
		"the namespace's pods":  {[]string{namespace(istio), running}, "", "", "istio-proxy 10m 40Mi 0, "},
		"only the pods":         {[]string{running}, "", "", "istio-proxy 10m 40Mi 0, "},
		"opted out":             {[]string{namespace(istio), running}, `labels: {sidecar.istio.io/inject: "false"}`, "", ""},
		"opted in":              {[]string{namespace(""), running}, `labels: {sidecar.istio.io/inject: "true"}`, "", "istio-proxy 10m 40Mi 0, "},
		"on the host's network": {[]string{namespace(istio)}, "", "hostNetwork: true,", ""},
		"one amount drops all":  {[]string{namespace(istio), running}, "annotations: {sidecar.istio.io/proxyCPU: 500m}", "", "istio-proxy 500m 0 0, "},
		"Linkerd's add up":      {[]string{namespace(linkerd)}, "annotations: {config.linkerd.io/proxy-memory-limit: 64Mi}", "", "linkerd-init 20m 0 64Mi, linkerd-proxy 20m 0 64Mi, "},
		"Linkerd disabled":      {[]string{namespace(linkerd)}, "annotations: {linkerd.io/inject: disabled}", "", ""},
	} {
		set := fixture.Load(t, append(c.cluster, `{apiVersion: v1, kind: Pod, metadata: {name: new, `+c.metadata+`}, spec: {`+c.spec+` containers: [{name: app}]}}`)...)
		spec, got := mesh.Read(set).Inject(set.Pods[len(set.Pods)-1].Template), ""
		for _, added := range append(spec.InitContainers, spec.Containers[1:]...) {
			r := added.Resources
			got += fmt.Sprint(added.Name, " ", r.Requests.Cpu(), r.Requests.Memory(), r.Limits.Memory(), ", ")
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
