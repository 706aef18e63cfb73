package report

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/kube/cluster"
	"podfit/internal/runtime/engine"
)

func TestRunFrameFitsTheTerminalAndKeepsTheBusiest(t *testing.T) {
	spec := &corev1.Container{Name: "app", Resources: corev1.ResourceRequirements{
		Requests: corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("64Mi")},
		Limits:   corev1.ResourceList{"cpu": resource.MustParse("2")},
	}}
	pod := func(name string, c engine.Container) *engine.Pod {
		p := &engine.Pod{Pod: &cluster.Pod{Name: name, State: cluster.State{Status: cluster.Running}}, Containers: []*engine.Container{&c}}
		c.Pod, c.Spec = p, spec
		return p
	}
	frame := RunFrame{Now: 2500 * time.Millisecond, For: time.Minute, Lines: 10, Pods: []*engine.Pod{
		pod("idle", engine.Container{Phase: engine.Running}),
		pod("checkout-service-7d9c5b6f4-x2k9q", engine.Container{Phase: engine.Running,
			Now: engine.Gauge{Cores: 1.9996, Memory: 80 << 20}, Total: engine.Use{Periods: 20, Throttled: 5}}),
		pod("crash\x1b", engine.Container{Phase: engine.BackingOff, Restarts: 3}),
	}, Events: []engine.Event{{At: time.Second, Reason: engine.ReasonBackOff, Pod: "default/crash", Message: "back-off 10s"}}}

	var got strings.Builder
	p := NewPrinter(&got, Style{Width: 80})
	frame.Text(p)
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	want := `Running for 2s of 1m, with 3 pods. Ctrl-C stops.

  POD              STATE      CPU  REQ/LIMIT  THROT  MEMORY  REQ/LIMIT  RESTARTS
  crash\x1b        BackOff      -  100m/2         -       -  64Mi/-            3
  checko…f4-x2k9q  Running  2000m  100m/2       25%    80Mi  64Mi/-            0
  ... and 1 more container

        1s  BackOff     crash: back-off 10s
`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}
