package history

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"podfit/internal/input/usage"
	"podfit/test/livetest"
)

func TestKillsLimitsAndReplicasFromARealPrometheus(t *testing.T) {
	end := time.Now().Truncate(time.Minute)
	at := func(hours float64) time.Time { return end.Add(time.Duration((hours - 6) * float64(time.Hour))) }
	in := func(pod string) string { return fmt.Sprintf(`namespace="shop",pod=%q,container="app"`, pod) }
	one := func(metric, labels string, from, to float64, value func(time.Time) float64) []livetest.Series {
		return []livetest.Series{{Metric: metric, Labels: labels, From: at(from), To: at(to), Every: time.Minute, Value: value}}
	}
	steady, container := livetest.Steady, livetest.Container
	const old, job = "web-7d9f8c6b5-x7k2p", "report-29453760-x7k2p"
	everyTenMinutes := func(now time.Time) float64 { return float64(min(now.Sub(at(0))/(10*time.Minute), 11)) }
	url := livetest.Prometheus(t, slices.Concat(
		// Until 3:00 web has 512Mi and half a CPU, and is killed 11 times.
		container(in(old), at(0), at(3), 0.4, steady(510*mi)),
		one("container_oom_events_total", in(old), 0, 3, everyTenMinutes),
		one("container_cpu_cfs_periods_total", in(old), 0, 3, livetest.Counter(at(0), 10)),
		one("container_cpu_cfs_throttled_periods_total", in(old), 0, 3, livetest.Counter(at(0), 4)),
		one("container_spec_memory_limit_bytes", in(old), 0, 3, steady(512*mi)),
		one("container_spec_cpu_quota", in(old), 0, 3, steady(50_000)), one("container_spec_cpu_period", in(old), 0, 3, steady(100_000)),
		// Then it has 2Gi, so that it is no matter that the template's limit is 1Gi.
		container(in("web-5c4b6d8f9-mq4zt"), at(3), at(6), 0.4, steady(1020*mi)),
		one("kube_pod_container_resource_limits", in("web-5c4b6d8f9-mq4zt")+`,resource="memory"`, 3, 6, steady(2048*mi)),
		container(in("db-0"), at(0), at(6), 0.1, steady(600*mi)), container(in("db-1"), at(0), at(6), 1, steady(5000*mi)),
		container(in("db-2"), at(0), at(6), 0.1, steady(600*mi)), container(in("db-3"), at(0), at(6), 0.1, steady(600*mi)),
		// The Job's pod is killed after its last sample, and never restarts.
		container(in(job), at(1), at(1.25), 1, steady(100*mi)),
		one("kube_pod_container_status_terminated_reason", in(job)+`,reason="OOMKilled"`, 1.3, 6, steady(1)),
		one("kube_pod_container_resource_limits", in(job)+`,resource="memory"`, 1, 6, steady(256*mi)),
		container(`namespace="two",k8s_cluster_name="a",pod="db-0",container="app"`, at(0), at(6), 1, steady(mi)),
		container(`namespace="two",k8s_cluster_name="b",pod="db-0",container="app"`, at(0), at(6), 1, steady(mi)),
	))
	read := func(text string, matchers ...string) (*Result, error) {
		client, _ := Connect(Server{URL: url, Matchers: matchers})
		return client.Read(t.Context(), load(t, text), Options{Since: 6 * time.Hour, Until: end})
	}
	const pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: db-1, uid: p, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: u, controller: true}]}," +
		" spec: {containers: [{name: app, image: a}]}}"
	result, err := read(workload("Deployment", "web") + workload("StatefulSet", "db") + workload("CronJob", "report") + pod)
	if err != nil {
		t.Fatal(err)
	}
	web, db, report := &result.Usages[0].Spec, &result.Usages[1].Spec, &result.Usages[2].Spec
	past := func(u *usage.Spec, cause usage.Cause) usage.Past { return u.Past(cause, 0, usage.MaxDuration, 0) }
	kills, throttled, lost := past(web, usage.OOMKilled), past(web, usage.Throttled), past(report, usage.OOMKilled)
	got := fmt.Sprintf("%d kills at %s, %.1f throttled at %s, at a limit of %s, %d groups; %d kill at %s;", kills.Kills, kills.MemoryLimit,
		float64(throttled.ThrottledTime)/float64(throttled.Time), throttled.CPULimit, past(web, usage.MemoryLimit).MemoryLimit, len(web.Replicas), lost.Kills, lost.MemoryLimit)
	for _, r := range db.Replicas {
		got += fmt.Sprint(" ", r.Count, r.Pods, db.Of(r).Memory.Peak(), db.Of(r).CPU.Peak())
	}
	if want := "11 kills at 512Mi, 0.4 throttled at 500m, at a limit of 512Mi, 0 groups; 1 kill at 256Mi; 1 [db-1] 5000Mi 1 1 [] 600Mi 100m 2 [] 600Mi 100m"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	twice := strings.Replace(workload("StatefulSet", "db"), "uid: u", "namespace: two", 1)
	if _, err := read(twice); !strings.Contains(fmt.Sprint(err), "--prometheus-match k8s_cluster_name=NAME") {
		t.Errorf("two clusters gave %v", err)
	}
	if _, err := read(twice, "k8s_cluster_name=a"); err != nil {
		t.Error(err)
	}
}

func TestAPartialReplyOfVictoriaMetricsIsRefused(t *testing.T) {
	for partial, want := range map[bool]string{true: "only part of the history", false: "has no container_memory"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"status":"success","isPartial":%t,"data":{"resultType":"matrix","result":[]}}`, partial)
		}))
		client, _ := Connect(Server{URL: server.URL})
		_, err := client.Read(t.Context(), load(t, workload("Deployment", "web")), Options{Since: time.Hour, Until: time.Now()})
		if server.Close(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("isPartial %t: got %v, want %q", partial, err, want)
		}
	}
}

func TestAFilesLimitIsNotTakenForThePastOne(t *testing.T) {
	proposed := strings.NewReplacer(", uid: u", "", "1Gi", "300Mi").Replace(workload("StatefulSet", "db"))
	if limit := ownersOf(load(t, proposed))["shop"].targets[0].containers[0].memoryLimit; limit != 0 {
		t.Errorf("a limit that no cluster has had is taken to have been %g", limit)
	}
}
