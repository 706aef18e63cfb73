package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/sim"
)

var roomy = node("n1", 16, 16000)

func TestInitContainersAndSidecarsRunInOrder(t *testing.T) {
	o := simulate(t, 5*time.Minute, roomy, pod("a", `restartPolicy: Never, `+app("")+`, initContainers: [{name: first, image: x},
  {name: proxy, image: x, restartPolicy: Always, lifecycle: {preStop: {sleep: {seconds: 5}}}}, {name: second, image: x}]`),
		uses("Pod/a first", "exit: {after: 10s}"), uses("Pod/a second", "exit: {after: 20s}"), uses("Pod/a", "exit: {after: 1m}"))
	o.expect("0s Started a/first, 10s Started a/proxy, 10s Started a/second, 30s Started a, 1m35s Completed a", started, completed)
}

func TestFailedInitContainer(t *testing.T) {
	with := func(policy string) outcome {
		return simulate(t, 20*time.Second, roomy, pod("a", "restartPolicy: "+policy+", initContainers: [{name: i, image: x}], "+app("")),
			uses("Pod/a i", "exit: {after: 1s, code: 2}"))
	}
	with("Never").expect("0s Started a/i, 1s Failed a", started, engine.ReasonFailed)
	with("Always").expect("0s Started a/i, 1s Started a/i, 12s Started a/i", started, engine.ReasonFailed)
}

func TestJobRunsItsCompletions(t *testing.T) {
	simulate(t, time.Hour, roomy, job("j", "parallelism: 2, completions: 3", "restartPolicy: Never, "+app("")), uses("Job/j", "exit: {after: 1m}")).
		expect("0s Scheduled j-1, 0s Scheduled j-2, 1m Scheduled j-3, 2m JobCompleted", scheduled, engine.ReasonJobCompleted)
}

func TestJobFailure(t *testing.T) {
	for _, c := range []struct{ spec, policy, want string }{
		{"backoffLimit: 2", "Never", "0s Started j-1, 15s Started j-2, 40s Started j-3, 45s JobFailed"},
		{"backoffLimit: 2", "OnFailure", "0s Started j-1, 5s Started j-1, 20s Started j-1, 20s JobFailed"},
		{"activeDeadlineSeconds: 17", "Never", "0s Started j-1, 15s Started j-2, 17s JobFailed"},
		{"podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [3]}}]}", "Never", "0s Started j-1, 5s JobFailed"},
		{"suspend: true", "Never", ""},
	} {
		o := simulate(t, time.Hour, roomy, job("j", c.spec, "restartPolicy: "+c.policy+", "+app("requests: {cpu: 1}")), uses("Job/j", "exit: {after: 5s, code: 3}"))
		// The start of a container that is stopped at once may be told after the Job's end.
		slices.SortStableFunc(o.Events, func(a, b engine.Event) int { return int(a.At-b.At) + len(a.Reason) - len(b.Reason) })
		if o.expect(c.want, started, engine.ReasonJobFailed); o.Nodes[0].Used.Requests.CPU != 0 {
			t.Errorf("%s: the request was not freed", c.spec)
		}
	}
}

func TestCronJobConcurrency(t *testing.T) {
	for spec, want := range map[string]string{
		"concurrencyPolicy: Allow":                               "0s Scheduled c-1, 2m Scheduled c-2, 3m Completed c-1, 4m Scheduled c-3",
		"concurrencyPolicy: Forbid":                              "0s Scheduled c-1, 3m Completed c-1, 3m Scheduled c-2",
		"concurrencyPolicy: Forbid, startingDeadlineSeconds: 30": "0s Scheduled c-1, 3m Completed c-1, 4m Scheduled c-2",
		"concurrencyPolicy: Replace":                             "0s Scheduled c-1, 2m Scheduled c-2, 2m Deleted c-1, 4m Scheduled c-3, 4m Deleted c-2",
		"suspend: true":                                          "",
	} {
		simulate(t, 290*time.Second, roomy, cronJob(`schedule: "*/2 * * * *", `+spec), uses("CronJob/c", "exit: {after: 3m}")).
			expect(want, scheduled, completed, deleted)
	}
}

func TestInvalidCronJobIsRejected(t *testing.T) {
	o := simulate(t, time.Hour, roomy, cronJob(`schedule: "61 * * * *"`))
	if o.expect("", scheduled); o.pod("c").Status != cluster.Rejected || !o.Failed() {
		t.Errorf("it is %s", o.pod("c").Status)
	}
}

func TestCronJobTimeZone(t *testing.T) {
	simulate(t, 24*time.Hour, roomy, cronJob(`schedule: "0 9 * * *", timeZone: Europe/Paris`)).
		expect("7h Scheduled c-1, 7h30s Completed c-1", scheduled, completed)
}

func TestPreemptionWaitsForItsVictim(t *testing.T) {
	o := simulate(t, 5*time.Minute, node("n1", 1, 1000), priorityClass("high", 10),
		controller("Deployment", "low", "", "containers: [{name: app, image: x, resources: {requests: {cpu: 1}}, lifecycle: {preStop: {sleep: {seconds: 20}}}}]"),
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: "1 * * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, priorityClassName: high, `+app("requests: {cpu: 1}")+`}}}}}}`)
	o.expect("0s Scheduled low-1, 1m Preempted low-1, 1m20s Scheduled c-1, 1m50s Scheduled low-2", scheduled, engine.ReasonPreempted)
	if got := o.pod("c-1").Preempted; len(got) != 1 || got[0].Name != "low-1" || o.pod("low-1").Status != cluster.Preempted {
		t.Errorf("got victims %v", got)
	}
}

func TestKubeletMakesRoomForACriticalPod(t *testing.T) {
	o := simulate(t, time.Minute, node("n1", 1, 1000),
		"{apiVersion: v1, kind: Pod, metadata: {name: old}, spec: {nodeName: n1, "+app("requests: {cpu: 1}")+"}, status: {phase: Running}}",
		pod("agent", "nodeName: n1, priorityClassName: system-node-critical, activeDeadlineSeconds: 30, "+app("requests: {cpu: 1}")))
	o.expect("0s Preempted old, 0s Scheduled agent, 30s Failed agent", scheduled, engine.ReasonPreempted, engine.ReasonFailed)
	expectIn(t, o.pod("old").Message, "Preempted in order to admit critical pod")
}

func TestQuotaAdmitsAPodOnceAnotherEnds(t *testing.T) {
	input := []string{
		roomy, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 1}}}",
		job("j", "", "restartPolicy: Never, "+app("")), controller("Deployment", "web", "", app("")), uses("Job/j", "exit: {after: 1m}"),
	}
	if o := simulate(t, 30*time.Second, input...); o.pod("web-1").Status != cluster.Rejected || !o.Failed() {
		t.Errorf("web-1 is %s", o.pod("web-1").Status)
	}
	o := simulate(t, 2*time.Minute, input...)
	if o.expect("0s Scheduled j-1, 0s Rejected, 1m Scheduled web-1", scheduled, engine.ReasonRejected); o.Failed() {
		t.Error("the run failed")
	}
}

func TestStatefulSetWaitsForReadiness(t *testing.T) {
	simulate(t, time.Minute, roomy, controller("StatefulSet", "db", "replicas: 3", probed), uses("Pod/db-2", "cpu: 1")).
		expect("0s Scheduled db-0, 10s Scheduled db-1, 20s Scheduled db-2", scheduled)
}

const probed = "containers: [{name: app, image: new, readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 10}}]"

func TestRollingUpdate(t *testing.T) {
	for strategy, want := range map[string]string{
		"rollingUpdate: {maxSurge: 1, maxUnavailable: 0}": "0s Scheduled web-1, 15s Scheduled web-2, 15s Deleted old-2, 30s Deleted old-1",
		"rollingUpdate: {maxSurge: 0, maxUnavailable: 1}": "0s Scheduled web-1, 0s Deleted old-2, 15s Scheduled web-2, 15s Deleted old-1",
		"type: Recreate": "0s Deleted old-1, 0s Deleted old-2, 0s Scheduled web-1, 0s Scheduled web-2",
	} {
		input := []string{roomy, controller("Deployment", "web", "replicas: 2, minReadySeconds: 5, strategy: {"+strategy+"}", probed)}
		for i := 1; i <= 2; i++ {
			input = append(input, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: old-%d, uid: u%[1]d, labels: {app: web, pod-template-hash: h},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-h, uid: r, controller: true}]},
  spec: {nodeName: n1, containers: [{name: app, image: old}]}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, i))
		}
		o := simulate(t, time.Minute, input...)
		if o.expect(want, scheduled, deleted); len(o.events(engine.ReasonRolledOut)) != 1 || len(o.Pods) != 2 {
			t.Errorf("%s: %d pods, %q", strategy, len(o.Pods), o.story(engine.ReasonRolledOut))
		}
	}
}

func TestAutoscaler(t *testing.T) {
	const half = "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]"
	const step = "clock: run, spreadOver: 2, threads: 2, cpu: [{at: 50s, value: 500m}, {at: 50s, value: 2}, {at: 170s, value: 2}, {at: 170s, value: 250m}]"
	for _, c := range []struct{ name, spec, usage, want string }{
		{"at most doubles, and waits five minutes to shrink", half, step, "1m SuccessfulRescale 4, 1m15s SuccessfulRescale 8, 7m45s SuccessfulRescale 1"},
		{"traffic follows the run's clock unasked", half, strings.TrimPrefix(step, "clock: run, "), "1m SuccessfulRescale 4, 1m15s SuccessfulRescale 8, 7m45s SuccessfulRescale 1"},
		{"within tolerance", half, "cpu: 540m", ""},
		{"demand that does not spread runs to the maximum", half, "cpu: 1", "15s SuccessfulRescale 4, 30s SuccessfulRescale 8, 45s SuccessfulRescale 10"},
		{
			"behavior", half + ", behavior: {scaleUp: {policies: [{type: Pods, value: 3, periodSeconds: 60}]}, scaleDown: {selectPolicy: Disabled}}",
			step, "1m SuccessfulRescale 5, 2m SuccessfulRescale 8",
		},
		{
			"memory", "metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 100Mi}}}]",
			"memory: [{at: 20s, value: 150Mi}, {at: 21s, value: 100Mi}], clock: run", "15s SuccessfulRescale 3",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			simulate(t, 10*time.Minute, roomy, controller("Deployment", "web", "replicas: 2", app("requests: {cpu: 1}")),
				hpa("web", "maxReplicas: 10, "+c.spec), uses("Deployment/web", c.usage)).expect(c.want, engine.ReasonRescaled)
		})
	}
}

func TestFindings(t *testing.T) {
	o := simulate(t, time.Minute, roomy, controller("Deployment", "web", "", app("")), hpa("web", "maxReplicas: 3"), uses("Deployment/web", "cpu: 2"),
		job("j", "", "restartPolicy: Never, "+app("")), cronJob(`schedule: "5 * * * *"`))
	var ids []string
	for _, f := range o.Findings {
		ids = append(ids, f.ID)
	}
	if want := []string{"cronjob-not-due", "autoscaler-no-request", "assumed", "usage-few-threads"}; !slices.Equal(ids, want) {
		t.Errorf("got %v, want %v", ids, want)
	}
}

func TestPodMetricsStandInForUsage(t *testing.T) {
	metrics := func(name, cpu string) string {
		return fmt.Sprintf("{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {name: %s}, containers: [{name: app, usage: {cpu: %s, memory: 1Mi}}]}", name, cpu)
	}
	member := func(name string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: web}}, spec: {%s}}", name, app(""))
	}
	o := simulate(t, time.Second, roomy, controller("ReplicaSet", "web", "replicas: 3", app("")), member("a"), member("b"), pod("c", app("")),
		metrics("a", "1500000000n"), metrics("b", "500m"), metrics("c", "1"), metrics("gone", "1"), uses("Pod/c", "cpu: 100m"))
	for name, want := range map[string]float64{"a": 1.5, "b": 0.5, "web-1": 1, "c": 0.1} {
		o.expectCores(name, want)
	}
}

func TestBadInputIsPositioned(t *testing.T) {
	// A new CronJob with a bad schedule is Rejected. One from a cluster is not validated.
	stored := func(doc string) string { return strings.Replace(doc, "metadata: {", "metadata: {uid: u, ", 1) }
	for bad, want := range map[string]string{
		uses("Deployment/wbe", "cpu: 1"):                                    "there is no Deployment/wbe in namespace default; did you mean Deployment/web?",
		uses("Pod/web", "cpu: 1"):                                           "did you mean Deployment/web?",
		uses("Deployment/web ap", "cpu: 1"):                                 `spec.container: Deployment/web has no container "ap"; write one of app`,
		uses("deploy/web", "volumes: [{name: v, size: 1}]"):                 `spec.volumes[0].name: deploy/web has no emptyDir volume "v"`,
		uses("deploy/web", "") + "\n---\n" + uses("Deployment/web app", ""): "already has a Usage, at stdin:6",
		stored(cronJob(`schedule: "61 * * * *"`)):                           "spec.schedule",
		stored(cronJob(`schedule: "TZ=UTC"`)):                               "spec.schedule",
		stored(cronJob(`schedule: "@daily", timeZone: Mars/Base`)):          "spec.timeZone",
	} {
		p := newPlan(t, load(t, roomy, controller("Deployment", "web", "", app("")), bad))
		_, err := engine.Run(context.Background(), p, &sim.Runtime{}, engine.Options{For: time.Second})
		if errs, ok := errors.AsType[diag.Errors](err); !ok || errs[0].Pos.Line < 6 {
			t.Fatalf("%s: got %v", bad, err)
		}
		expectIn(t, err.Error(), want)
	}
}

func TestOpenEndedRunStopsWhenNothingIsLeft(t *testing.T) {
	p := newPlan(t, load(t, roomy, job("j", "backoffLimit: 1", "restartPolicy: Never, "+app("requests: {cpu: 1}")), uses("Job/j", "cpu: 1, exit: {after: 10m, code: 1}")))
	o := runOn(t, p, &sim.Runtime{}, engine.Options{})
	row := o.Workloads[0].Rows[0]
	var sum engine.Use
	for i := range row.Series {
		sum.Add(&row.Series[i])
	}
	if o.Duration != 1210*time.Second || len(row.Series) > 240 || sum.CPUSeconds != 1200 || o.Step != 8*time.Second {
		t.Errorf("ran %s; %d steps of %s with %v CPU seconds", o.Duration, len(row.Series), o.Step, sum.CPUSeconds)
	}
}

func TestCancelledRunHasAResult(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	opts := engine.Options{For: time.Hour, Observer: engine.Observer{Step: func(now time.Duration, pods []*engine.Pod) {
		if now >= time.Minute && len(pods) == 1 {
			cancel()
		}
	}}}
	r, err := engine.Run(ctx, newPlan(t, load(t, roomy, pod("a", app("")))), &sim.Runtime{}, opts)
	if err != nil || r.Duration > 2*time.Minute || r.Pods[0].Status != cluster.Running {
		t.Errorf("got %+v, %v", r, err)
	}
}

// Whatever goes on for ever, a month's result is no larger than a week's.
func TestLongRunsStayBounded(t *testing.T) {
	input := []string{
		node("n1", 2, 1000),
		pod("crash", app("limits: {memory: 10Mi}")), uses("Pod/crash", "memory: 20Mi"),
		controller("Deployment", "pinned", "", "nodeName: n1, "+app("requests: {cpu: 3}")),
		cronJob(`schedule: "* * * * *"`),
	}
	week, month := simulate(t, 7*24*time.Hour, input...), simulate(t, 28*24*time.Hour, input...)
	if len(month.Events) > len(week.Events)+10 || len(month.Pods) > len(week.Pods) || len(month.Plan.Cluster.Pods) > 1500 {
		t.Errorf("events %d then %d, pods %d then %d, ledger %d", len(week.Events), len(month.Events), len(week.Pods), len(month.Pods), len(month.Plan.Cluster.Pods))
	}
	kills := 0
	for _, e := range week.events(oomKilled) {
		kills += e.Count
	}
	if want := week.pod("crash").Containers[0].OOMKills; kills != want || want < 2000 || week.Workloads[2].Completions != 7*24*60 {
		t.Errorf("events count %d kills of %d; %d completions", kills, want, week.Workloads[2].Completions)
	}
}

func TestWhatDoesNotEndIsAFinding(t *testing.T) {
	old := `{apiVersion: v1, kind: Pod, metadata: {name: old, uid: u, labels: {app: web, pod-template-hash: h},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-h, uid: r, controller: true}]},
  spec: {nodeName: n1, containers: [{name: app, image: old}]}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
	for want, input := range map[string][]string{
		"rollout-unfinished": {old, controller("Deployment", "web", "minReadySeconds: 3600", app(""))},
		"cronjob-overruns":   {cronJob(`schedule: "*/5 * * * *", concurrencyPolicy: Replace`), uses("CronJob/c", "exit: {after: 7m}")},
		"cronjob-not-due":    {cronJob(`schedule: "0 0 30 2 *"`)},
		"usage-volume-full":  {pod("a", "volumes: [{name: v, emptyDir: {medium: Memory, sizeLimit: 1Mi}}], "+app("")), uses("Pod/a", "volumes: [{name: v, size: 2Mi}]")},
		"not-modelled":       {kubeletConfig("memorySwap: {swapBehavior: LimitedSwap}")},
	} {
		if found := simulate(t, 20*time.Minute, append(input, roomy)...).Findings; len(found) != 1 || found[0].ID != want {
			t.Errorf("got %v, want %s", found, want)
		}
	}
}

func TestAnIndexedJobRetriesTheIndexThatFailed(t *testing.T) {
	o := simulate(t, time.Minute, roomy, job("j", "completionMode: Indexed, completions: 5, parallelism: 2, backoffLimit: 2", "restartPolicy: Never, "+app("")),
		uses("Job/j", "exit: {after: 5s, code: 1}"))
	var got []int
	for _, p := range o.Pods {
		got = append(got, *p.Completion)
	}
	if want := []int{0, 1, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAClustersDaemonSetGetsToANewNodeFirstAsInAPlan(t *testing.T) {
	stored := func(doc string) string { return strings.Replace(doc, "metadata: {", "metadata: {uid: u, ", 1) }
	whole := app("requests: {cpu: 1}")
	simulate(t, time.Second, node("n1", 1, 1000), stored(pod("waiting", whole)), stored(controller("DaemonSet", "agent", "", whole))).
		expect("0s Scheduled agent-1", scheduled)
}
