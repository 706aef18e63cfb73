package engine_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"podfit/internal/answer/verdict"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/plan"
	"podfit/internal/report"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/sim"
	"podfit/test/fixture"
)

// These tests drive the engine over the virtual-time runtime, from manifests to results.

// tester is what testing.T, testing.B and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
}

func load(t tester, docs ...string) *object.Set {
	t.Helper()
	return fixture.Load(t, docs...)
}

func newPlan(t tester, set *object.Set) *plan.Plan {
	t.Helper()
	p, err := plan.New(set, plan.Options{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

// outcome is a result with ways to look at it.
type outcome struct {
	*engine.Result
	t tester
}

func runOn(t tester, p *plan.Plan, runtime engine.Runtime, opts engine.Options) outcome {
	t.Helper()
	result, err := engine.Run(context.Background(), p, runtime, opts)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return outcome{result, t}
}

func simulate(t tester, length time.Duration, docs ...string) outcome {
	t.Helper()
	return runOn(t, newPlan(t, load(t, docs...)), &sim.Runtime{}, engine.Options{For: length})
}

// pod returns the newest pod of a name.
func (o outcome) pod(name string) *engine.Pod {
	o.t.Helper()
	for _, p := range slices.Backward(o.Pods) {
		if p.Name == name {
			return p
		}
	}
	o.t.Fatalf("there is no pod %s", name)
	return nil
}

func (o outcome) events(reasons ...engine.Reason) []engine.Event {
	return slices.DeleteFunc(slices.Clone(o.Events), func(e engine.Event) bool { return !slices.Contains(reasons, e.Reason) })
}

// story reads "10s Evicted a, 1m Started b/side". It leaves out the container name app.
func (o outcome) story(reasons ...engine.Reason) string {
	var lines []string
	for _, e := range o.events(reasons...) {
		who := strings.TrimPrefix(e.Pod, "default/")
		if e.Container != "" && e.Container != "app" {
			who += "/" + e.Container
		}
		if e.Reason == engine.ReasonRescaled {
			who, _, _ = strings.Cut(strings.TrimPrefix(e.Message, "New size: "), ";")
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprint(usage.Duration(e.At.Round(100*time.Millisecond)), " ", e.Reason, " ", who)))
	}
	return strings.Join(lines, ", ")
}

func (o outcome) expect(want string, reasons ...engine.Reason) {
	o.t.Helper()
	if got := o.story(reasons...); got != want {
		o.t.Errorf("\ngot  %s\nwant %s", got, want)
	}
}

func (o outcome) expectCores(pod string, want float64) {
	o.t.Helper()
	if got := o.pod(pod).Containers[0].Total.MeanCores(); math.Abs(got-want) > 0.002 {
		o.t.Errorf("%s got %.3f cores, want %.3f", pod, got, want)
	}
}

func expectIn(t tester, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not have %q", text, want)
	}
}

// node has exactly so much memory for pods, and the default eviction threshold on top.
func node(name string, cores int, memoryMi int, more ...string) string {
	rest := strings.Join(append([]string{"pods: 110", "ephemeral-storage: 10Gi"}, more...), ", ")
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {capacity: {cpu: %d, memory: %dMi, %s}}}", name, cores, memoryMi+100, rest)
}

// app is the part of a pod spec with one container, named app.
func app(resources string) string {
	return "containers: [{name: app, image: app, resources: {" + resources + "}}]"
}

func pod(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func controller(kind, name, spec, podSpec string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}}, "+
		"template: {metadata: {labels: {app: %[2]s}}, spec: {%[4]s}}, %[3]s}}", kind, name, spec, podSpec)
}

func job(name, spec, podSpec string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {template: {spec: {%s}}, %s}}", name, podSpec, spec)
}

// cronJob is named c.
func cronJob(spec string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {jobTemplate: {spec: {template: {spec: {restartPolicy: Never, %s}}}}, %s}}", app(""), spec)
}

func hpa(name, spec string) string {
	return fmt.Sprintf("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s}, "+
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, %s}}", name, spec)
}

// uses takes a target, and after a space a container.
func uses(target, spec string) string {
	name := strings.ToLower(strings.NewReplacer("/", "-", " ", "-").Replace(target))
	target, container, _ := strings.Cut(target, " ")
	return fmt.Sprintf("{apiVersion: podfit/v1, kind: Usage, metadata: {name: %s}, spec: {target: %s, container: %q, %s}}", name, target, container, spec)
}

func kubeletConfig(fields string) string {
	return "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, " + fields + "}"
}

func priorityClass(name string, value int) string {
	return fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}", name, value)
}

func (o outcome) verdict() *verdict.Verdict {
	v, err := verdict.OfRun(o.Result, verdict.Scope{})
	if err != nil {
		o.t.Fatalf("%v", err)
	}
	return v
}

func (o outcome) Failed() bool { return o.verdict().Fails() }

func (o outcome) report() *report.SimulationResult {
	return &report.SimulationResult{Result: o.Result, Verdict: o.verdict()}
}
