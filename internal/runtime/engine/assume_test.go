package engine_test

import (
	"slices"
	"testing"
	"time"

	"podfit/internal/diag"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/sim"
)

func TestDefaultLengthLetsUsagesPlayOut(t *testing.T) {
	const margin, never = 10 * time.Minute, "restartPolicy: Never, "
	withInit := pod("a", "initContainers: [{name: i, image: x}, {name: j, image: x}], "+app(""))
	for name, c := range map[string]struct {
		docs   []string
		assume engine.Assumption
		want   time.Duration
	}{
		"nothing": {docs: []string{withInit}},
		"init containers come first": {want: 35 * time.Minute, docs: []string{
			withInit, uses("Pod/a i", "exit: {after: 15m}"), uses("Pod/a j", "exit: {after: 5m}"), uses("Pod/a", "memory: [{at: 15m, value: 1Gi}]"),
		}},
		"growth follows them": {want: 25 * time.Minute, assume: engine.Limits, docs: []string{withInit, uses("Pod/a i", "exit: {after: 15m}")}},
		"completions":         {want: 25 * time.Minute, docs: []string{job("j", "completions: 9, parallelism: 2", never+app("")), uses("Job/j", "exit: {after: 5m}")}},
		// Seven runs, and waits of 10, 20, 40, 80, 160 and 320 s.
		"retries":       {want: 18 * time.Minute, docs: []string{job("j", "", never+app("")), uses("Job/j", "exit: {after: 1m, code: 1}")}},
		"at most a day": {want: day, docs: []string{job("j", "completions: 2000000000", never+app("")), uses("Job/j", "exit: {after: 10h}")}},
	} {
		set := load(t, c.docs...)
		if got := engine.DefaultFor(set, engine.DefaultStart(set), c.assume); got != c.want+margin {
			t.Errorf("%s: got %s, want %s", name, got, c.want+margin)
		}
	}
}

func TestShortAndMeasuredContainersGrowToTheirLimitsToo(t *testing.T) {
	sized := app("requests: {memory: 100Mi}, limits: {memory: 300Mi}")
	set := load(t, node("n1", 4, 4000), pod("a", sized),
		"{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: a}, containers: [{name: app, usage: {cpu: 1m, memory: 1Mi}}]}",
		"{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: '0 * * * *', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, "+sized+"}}}}}}")
	o := runOn(t, newPlan(t, set), &sim.Runtime{}, engine.Options{For: time.Hour, Assume: engine.Limits})
	for _, name := range []string{"a", "c-1"} {
		if peak := o.pod(name).Containers[0].Total.PeakMemory; peak != 300<<20 {
			t.Errorf("%s peaks at %s", name, peak)
		}
	}
}

func TestCronJobThatNeverEndsIsPointedOut(t *testing.T) {
	o := simulate(t, time.Minute, roomy, cronJob(`schedule: "* * * * *"`), uses("CronJob/c", "cpu: 100m"))
	if !slices.ContainsFunc(o.Findings, func(f diag.Finding) bool { return f.ID == "usage-job-never-ends" }) {
		t.Errorf("got %v", o.Findings)
	}
}
