package history

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/apply"
	"podfit/test/fixture"
	"podfit/test/livetest"
)

const mi = 1 << 20

func load(t *testing.T, text string) *object.Set {
	t.Helper()
	return fixture.Apply(t, apply.Options{Namespace: "shop"}, text).After
}

// workload has one container, app, with a CPU request of 250m and a memory limit of 1Gi.
func workload(kind, name string) string {
	spec := `{template: {spec: {containers: [{name: app, image: a, resources: {requests: {cpu: 250m}, limits: {memory: 1Gi}}}]}}}`
	version := "apps/v1"
	if strings.HasSuffix(kind, "Job") {
		version = "batch/v1"
	}
	if kind == "CronJob" {
		spec = `{jobTemplate: {spec: ` + spec + `}}`
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, uid: u}\nspec: %s\n", version, kind, name, spec)
}

// day is a day of a small shop's history.
func day(at func(hours float64) time.Time) []livetest.Series {
	in := func(pod, container string) string {
		return fmt.Sprintf(`cluster="prod",namespace="shop",pod=%q,container=%q`, pod, container)
	}
	steady, container := livetest.Steady, livetest.Container
	spiking := func(now time.Time) float64 {
		if now.Equal(at(15)) {
			return 1020 * mi
		}
		return 300 * mi
	}
	counter := func(metric, labels string, from float64, perSecond float64) []livetest.Series {
		return []livetest.Series{{Metric: metric, Labels: labels, From: at(0), To: at(24), Every: time.Minute, Value: livetest.Counter(at(from), perSecond)}}
	}
	killedAt18 := func(now time.Time) float64 { return min(livetest.Counter(at(18), 1)(now), 1) }
	return slices.Concat(
		// web is rolled out at 10:00, and its container restarts at 20:00.
		container(in("web-7d9f8c6b5-x7k2p", "app"), at(0), at(10), 0.2, steady(200*mi)),
		container(in("web-5c4b6d8f9-mq4zt", "app")+`,id="first"`, at(10), at(20), 1.5, spiking),
		container(in("web-5c4b6d8f9-mq4zt", "app")+`,id="second"`, at(20), at(24), 1.5, spiking),
		// None of these may add to it.
		container(in("web-7d9f8c6b5-x7k2p", "app")+`,job="again"`, at(0), at(10), 0.2, steady(200*mi)),
		container(in("web-7d9f8c6b5-bbbbb", "app"), at(0), at(10), 0.1, steady(100*mi)),
		container(in("web-7d9f8c6b5-x7k2p", ""), at(0), at(10), 5, steady(5000*mi)),
		container(in("web-7d9f8c6b5-x7k2p", "POD"), at(0), at(10), 5, steady(5000*mi)),
		container(in("web-migrate-x7k2p", "app"), at(2), at(3), 5, steady(5000*mi)),
		container(strings.Replace(in("web-7d9f8c6b5-x7k2p", "app"), "prod", "test", 1), at(2), at(3), 5, steady(5000*mi)),
		// db is not scraped from 6:00 to 9:00, is OOM-killed at 18:00, and is throttled from 22:00.
		container(in("db-0", "app"), at(0), at(6), 0.5, steady(700*mi)),
		container(in("db-0", "app"), at(9), at(24), 0.5, steady(400*mi)),
		counter("container_cpu_cfs_periods_total", in("db-0", "app"), 0, 10),
		counter("container_cpu_cfs_throttled_periods_total", in("db-0", "app"), 22, 6),
		[]livetest.Series{
			{Metric: "kube_pod_container_status_restarts_total", Labels: in("db-0", "app"), From: at(0), To: at(24), Every: time.Minute, Value: killedAt18},
			{Metric: "kube_pod_container_status_last_terminated_reason", Labels: in("db-0", "app") + `,reason="OOMKilled"`, From: at(18), To: at(24), Every: time.Minute, Value: steady(1)},
		},
		// An autoscaler runs api at 2 replicas, and at 3 from 20:00.
		container(in("api-7d9f8c6b5-bbbbb", "app"), at(0), at(24), 0.4, steady(mi)),
		container(in("api-7d9f8c6b5-ccccc", "app"), at(0), at(24), 0.2, steady(mi)),
		container(in("api-7d9f8c6b5-ddddd", "app"), at(20), at(24), 0.4, steady(mi)),
		container(in("report-29453760-x7k2p", "app"), at(4), at(4.5), 1, steady(800*mi)),
		container(in("report-29454000-mq4zt", "app"), at(8), at(9), 2, steady(100*mi)),
	)
}

func TestRealPrometheus(t *testing.T) {
	end := time.Now().Truncate(time.Minute)
	series := day(func(hours float64) time.Time { return end.Add(time.Duration((hours - 24) * float64(time.Hour))) })
	set := load(t, workload("Deployment", "web")+workload("StatefulSet", "db")+workload("CronJob", "report")+workload("DaemonSet", "new")+
		workload("Deployment", "api")+"---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: api}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, maxReplicas: 5}}")
	read := func(url string, matchers ...string) (*Result, error) {
		client, err := Connect(Server{URL: url, Matchers: matchers})
		if err != nil {
			t.Fatal(err)
		}
		return client.Read(t.Context(), set, Options{Since: 24 * time.Hour, Until: end})
	}
	url := livetest.Prometheus(t, series)
	result, err := read(url, "cluster=prod")
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Usages) != 4 || result.Silent != 1 || result.Strays != 1 {
		t.Fatalf("got %d Usages, %d silent containers and %d strays", len(result.Usages), result.Silent, result.Strays)
	}
	for _, u := range result.Usages {
		if problems := u.Validate(); len(problems) > 0 {
			t.Errorf("%s: %v", u.Name, problems)
		}
	}
	web, api, db, report := result.Usages[0].Spec, result.Usages[1].Spec, result.Usages[2].Spec, result.Usages[3].Spec
	const hour = time.Hour
	got := fmt.Sprintln(web.Target, web.Clock, web.Threads, web.CPU.At(0), web.CPU.At(10*hour+5*time.Minute), web.Memory.At(2*hour),
		web.Memory.At(15*hour-2*time.Minute), web.Memory.At(15*hour), web.Hidden) +
		fmt.Sprintln(api.Target, api.SpreadOver, api.CPU.At(hour), api.CPU.At(23*hour)) +
		fmt.Sprintln(db.Target, db.CPU.At(3*hour), db.Memory.At(5*hour), db.Memory.At(7*hour), db.Hidden) +
		fmt.Sprintln(report.Target, report.Clock == "", report.CPU.At(0), report.CPU.At(45*time.Minute), report.Memory.Peak(), report.Exit.After)
	// Prometheus 3 leaves out the sample at a window's very start, so times may differ by a minute or so.
	want := fmt.Sprintln("Deployment/web run 2 200m 1500m 200Mi 300Mi 1020Mi", near(web.Hidden, "14h59m 15h MemoryLimit")) +
		fmt.Sprintln("Deployment/api 2 300m 500m") +
		fmt.Sprintln("StatefulSet/db 500m 700Mi 400Mi", near(db.Hidden, "6h 9h NoData", "18h 18h4m OOMKilled", "22h 24h Throttled")) +
		fmt.Sprintln("CronJob/report true 2 2 800Mi", min(max(report.Exit.After, usage.Duration(60*time.Minute)), usage.Duration(62*time.Minute)))
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}

	t.Run("the history starts where the data does", func(t *testing.T) {
		noCPU := livetest.Container(`namespace="shop",pod="new-x7k2p",container="app"`, end.Add(-24*hour), end, 0, livetest.Steady(mi))[:1]
		client, _ := Connect(Server{URL: livetest.Prometheus(t, slices.Concat(series, noCPU)), Matchers: []string{"cluster!=test"}})
		week, err := client.Read(t.Context(), set, Options{Since: 7 * 24 * hour, Until: end})
		if err != nil {
			t.Fatal(err)
		}
		web, agent := week.Usages[0].Spec, week.Usages[3].Spec
		if want := end.Add(-24*hour - time.Minute); !web.Start.Equal(want) || web.Memory.At(15*hour+time.Minute) != 1020*mi || len(web.Hidden) != 1 {
			t.Errorf("it starts at %s, want %s; hidden: %v", web.Start, want, web.Hidden)
		}
		if got := fmt.Sprint(agent.Hidden); agent.CPU.Peak() != 250 || got != near(agent.Hidden, "0h 24h NoData") {
			t.Errorf("with no CPU series, got cpu %s and hidden %s", agent.CPU.Peak(), got)
		}
	})
	t.Run("a low sample limit changes nothing", func(t *testing.T) {
		for _, limit := range []string{"2000", "150"} {
			split, err := read(livetest.Prometheus(t, series, "--query.max-samples="+limit), `{cluster=~"pr.*"}`)
			if err != nil || !reflect.DeepEqual(split, result) {
				t.Errorf("limit %s: another result, or %v", limit, err)
			}
		}
	})
	for matcher, want := range map[string]string{
		"":                           "more than one cluster",
		"cluster=none":               "has no container_memory_working_set_bytes",
		`cluster='prod"} or up{$S\'`: "has no container_memory_working_set_bytes", // stays a value
	} {
		if _, err := read(url, matcher); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("matcher %s: got %v, want %q", matcher, err, want)
		}
	}
}

// near prints as got does if got is within two minutes of the wanted spans.
func near(got []usage.Hidden, want ...string) string {
	if slices.EqualFunc(got, want, func(h usage.Hidden, text string) bool {
		words := strings.Fields(text)
		from, _ := time.ParseDuration(words[0])
		to, _ := time.ParseDuration(words[1])
		return (time.Duration(h.From)-from).Abs() <= 2*time.Minute && (time.Duration(h.To)-to).Abs() <= 2*time.Minute && string(h.Cause) == words[2]
	}) {
		return fmt.Sprint(got)
	}
	return fmt.Sprint(want)
}

func TestFailuresAreOneLineWithNoCredential(t *testing.T) {
	const secret = "planted-secret"
	answering := func(code int, body string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+secret || r.Header.Get("X-Scope-OrgID") != "tenant-7" {
				t.Errorf("headers: %v", r.Header)
			}
			w.Header().Set("Location", "/login")
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	for _, c := range []struct{ want, url, header string }{
		{"not a URL", "me:" + secret + "@localhost:9090", ""},
		{"not a header", "http://" + livetest.FreeAddress(t), "Bearer " + secret},
		{"cannot reach", "http://me:" + secret + "@" + livetest.FreeAddress(t) + "?key=" + secret, ""},
		{"did not accept your credentials", answering(401, secret), ""},
		{"redirects", answering(302, ""), ""},
		{"no Prometheus query API", answering(404, ""), ""},
		{"no Prometheus query API", answering(200, "<html>"+secret), ""},
		{"429 Too Many Requests", answering(429, secret), ""},
		{"no such token …", answering(400, `{"status": "error", "error": "no such\ntoken `+secret+`"}`), ""},
		{"only part of the history", answering(200, `{"status": "success", "warnings": ["store down"], "data": {"resultType": "matrix", "result": []}}`), ""},
	} {
		headers := slices.DeleteFunc([]string{"X-Scope-OrgID: tenant-7", c.header}, func(h string) bool { return h == "" })
		client, err := Connect(Server{URL: c.url, Token: secret, Headers: headers})
		if err == nil {
			client.pause = 0
			_, err = client.Read(t.Context(), load(t, workload("Deployment", "web")), Options{Since: time.Hour, Until: time.Now()})
		}
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, secret) || strings.Contains(text, "\n") {
			t.Errorf("want one line with %q and no secret, got: %s", c.want, text)
		}
	}
}

func TestAnEchoedPasswordIsNotQuoted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"status": "error", "error": "got %s with %s"}`, r.Header.Get("Authorization"), r.URL.RawQuery)
	}))
	defer server.Close()
	client, _ := Connect(Server{URL: strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "?key=planted"})
	_, err := client.Read(t.Context(), load(t, workload("Deployment", "web")), Options{Since: time.Hour, Until: time.Now()})
	if !strings.HasSuffix(fmt.Sprint(err), "got Basic … with key=…") {
		t.Errorf("got %v", err)
	}
}

func TestMatchers(t *testing.T) {
	for text, want := range map[string]string{
		`cluster=prod`:            `cluster="prod"`,
		`{a="x,y", b !~ 'k\d' ,}`: `a="x,y" b!~"k\\d"`,
		`a=1,b!=`:                 `a="1" b!=""`,
		`a="\"} or secret{b=\""`:  `a="\"} or secret{b=\""`,
		`a="x"} or secret{b="y"`:  "",
		`a=~(`:                    "",
		`prod`:                    "",
		`1a=b`:                    "",
	} {
		got, err := parseMatchers([]string{text})
		if strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestPodsThatAreGoneAreKnownByName(t *testing.T) {
	long := strings.Repeat("a", 52)
	o := ownersOf(load(t, workload("Deployment", "web")+workload("Deployment", "web-api")+workload("DaemonSet", "web-cdnfs")+
		workload("StatefulSet", "web")+workload("CronJob", "web")+workload("Job", "index")+workload("Deployment", long)+
		workload("Deployment", long+"bbbbbbb1")+workload("Deployment", long+"bbbbbbb2")))["shop"]
	for pod, want := range map[string]string{
		"web-7d9f8c6b5-x7k2p":     "Deployment web",
		"web-7d9f8c6b5-24567":     "Deployment web",
		"web-api-7d9f8c6b5-x7k2p": "Deployment web-api",
		"web-cdnfs-x7k2p":         "DaemonSet web-cdnfs",
		"web-12":                  "StatefulSet web",
		"web-29453760-x7k2p":      "CronJob web",
		"index-3-x7k2p":           "Job index",
		long + "-7d9f8x7k2p":      "Deployment " + long,
		long + "bbbbbbx7k2p":      "",
		"web-migrate-x7k2p":       "",
		"index-check":             "",
		"web-old-7d9f8c6b5-x7k2p": "",
	} {
		got := ""
		if target := o.of(pod); target != nil {
			got = target.ref.Kind + " " + target.ref.Name
		}
		if got != want {
			t.Errorf("%s belongs to %q, want %q", pod, got, want)
		}
	}
}
