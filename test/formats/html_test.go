package formats

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestHTML(t *testing.T) {
	browser := startBrowser(t)
	for _, c := range []struct {
		name, command string
		test          func(*tab)
	}{
		{"plan", "plan " + shop, planPage},
		{"keyboard", "plan " + shop, keyboard},
		{"geometry", "plan " + running, geometry},
		{"namespace", "plan -n default " + running, oneNamespace},
		{"change", "plan " + change, changePage},
		{"partial", "plan " + partial, partialPage},
		{"outage", "plan " + outage, outagePage},
		{"size", "size " + sizing, sizePage},
		{"advice", "recommend " + advice, advicePage},
		{"kills", "simulate " + kills, func(b *tab) { killsPage(b); throttledPage(b) }},
		{"evictions", "simulate " + evictions, evictionsPage},
		{"narrow", "simulate " + evictions, narrowAndDark},
		{"markup", "plan " + withMarkup, markupStaysText},
		{"markup-run", "simulate --for 1m " + withMarkup, markupStaysText},
		{"policy", "plan " + shop, policy},
		{"empty", "plan --nodes 1:cpu=1,memory=1Gi", func(b *tab) { b.want("main", "There are no pods to run.", "0% of 1, 1 free") }},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := open(t, browser, podfit(t, c.command+" -o html"))
			b.settle()
			b.look(c.name)
			c.test(b)
			b.look(c.name + "-after")
		})
	}
	for _, c := range stories {
		t.Run(c.name, func(t *testing.T) { c.run(t, browser) })
	}
	t.Run("commands", func(t *testing.T) { pagesPrintWorkingCommands(t, browser) })
	t.Run("large", func(t *testing.T) { largePage(openLarge(t, browser)) })
}

func planPage(b *tab) {
	b.want("h1", "2 of 8 pods will not run")
	b.want("#answers", "Rejected: Deployment/cache", "Pending: 1 pod of StatefulSet/search")
	b.wantCount(".bar .pod", 6)
	b.want(".figures", "75% of 4, 1 free")
	b.choose("memory")
	b.want(".figures", "31% of 15.9Gi, 10.9Gi free", "limits 37%")

	b.clickPod("default/web-")
	b.want("#panel", "Scheduled on node-", "Deployment/web", "cpu: 500m = web 500m", "Burstable:")
	b.clickPod("default/search-2")
	b.want("#panel", "Pending", "Insufficient cpu", "Fix: add a node", "copied from the limit", "Guaranteed:", "podfit explain default/Pod/search-2 "+shop)

	b.search("StatefulSet")
	b.want("#found", "Found 3 pods and 2 nodes")
	b.wantCount(".bar .pod:not(.dim)", 2)
	b.wantCount("#unplaced .pod", 1)
	b.wantCount("#details tbody", 1)
	b.theme("dark")
}

func keyboard(b *tab) {
	focused := func() string { return eval[string](b, `document.activeElement.ariaLabel ?? ""`) }
	b.shortcut("/")
	if typed := eval[string](b, `document.activeElement.id + ":" + $("#search").value`); typed != "search:" {
		b.t.Errorf("after /, the focus and the search are %q", typed)
	}
	b.press(kb.Tab)
	wantAll(b.t, "the focus", focused(), "default/cache")
	b.press(kb.Tab + kb.ArrowRight)
	b.want(".figures", "of 15.9Gi")
	b.press(kb.Tab + kb.Tab)
	wantAll(b.t, "the focus", focused(), "default/search-0")
	b.press(kb.End + kb.ArrowDown + kb.Home + kb.Enter)
	b.want("#panel", "search-1", "on node-2")
	b.press(kb.Escape)
	b.wantCount("#panel", 0)
	wantAll(b.t, "the focus", focused(), "default/search-1")
}

func geometry(b *tab) {
	b.choose("memory")
	for selector, want := range map[string]float64{".pod": 12.0 / 28, ".reserved": 4.0 / 28, ".limits": 1, ".overhang": 2.0 / 28} {
		got := eval[float64](b, `$(".bar %s").getBoundingClientRect().width / $(".bar .free").getBoundingClientRect().width`, selector)
		if math.Abs(got-want) > 0.005 {
			b.t.Errorf("%s is %.3f of allocatable, want %.3f", selector, got, want)
		}
	}
	b.want(".weightless", "No memory request")
	b.clickPod("default/debug")
	b.want("#panel", "BestEffort")
	b.choose("nvidia.com/gpu")
	b.want(".figures", "50% of 2, 1 free")
}

func oneNamespace(b *tab) {
	b.want(".bar", "other pods")
	b.wantCount(".pod", 2)
	b.want(".figures", "42% of 28Gi")
}

func changePage(b *tab) {
	b.want("h1", "The change does not go through")
	b.want("#answers", "Change", "0 -> 4")
	b.want("#details", "Requests by namespace")
	b.wantCount(".pod.muted", 3)
	b.search("web")
	b.choose("memory")
	b.clickPod("default/web-")
	b.want("#panel", "memory: 512Mi")
}

func partialPage(b *tab) {
	b.want("h1", "Partial answer")
	b.wantCount("#nodes", 0)
	b.clickPod("default/web-")
	b.want("#panel", "Unknown", "cpu: 500m")
}

func outagePage(b *tab) {
	b.want("#answers", "Loss of node/worker-1", "Gone for good:", "Budget broken:")
	b.want(".node.lost", "worker-1", "Lost")
	b.search("worker-2")
	b.wantCount(".node", 1)
}

func sizePage(b *tab) {
	b.want("#answers", "cpu=8,memory=32Gi", "Why not 2")
	b.want("#nodes h2", "With 3 new nodes of cpu=1,memory=4Gi")
	b.wantCount(".bar .pod", 7)
	b.choose("pods")
	b.want(".figures", "of 110")
	b.search("api-7")
	b.wantCount(".node", 1)
	b.clickPod("default/api-7")
	b.want("#panel", "Scheduled")
}

// wantMarks checks which of the first two charts have paint in their top margin, where only throttling, kills and evictions go.
func wantMarks(b *tab, cpu, memory bool) {
	const painted = `(c => c.getContext("2d").getImageData(60, 0, c.width - 60, 19).data.some(Boolean))(document.querySelectorAll("#container-charts canvas")[%d])`
	for i, want := range []bool{cpu, memory} {
		if got := eval[bool](b, painted, i); got != want {
			b.t.Errorf("chart %d has marks: %t, want %t", i, got, want)
		}
	}
}

func killsPage(b *tab) {
	b.want("#container-charts .chart-row:first-child", "Pod/leaky", "OOM kill", "request64Mi", "limit128Mi")
	wantMarks(b, false, true)
	b.choose("memory")
	b.clickPod("default/leaky")
	b.want("#panel", "OOM kill", "restart", "Fix:")
	b.search("busy")
	b.wantCount("#container-charts .chart-row", 1)
}

// throttledPage follows killsPage. A real run is throttled only if the machine has CPU to spare.
func throttledPage(b *tab) {
	b.want(".chart-row", "throttled", "100%", "limit200m")
	wantMarks(b, true, false)
}

func evictionsPage(b *tab) {
	b.want("#container-charts", "Deployment/api", "eviction")
	b.want("#node-charts", "node-1", "eviction", "allocatable")
	wantMarks(b, true, true)
	b.click("#unplaced .pod")
	b.want("#panel", "Evicted", "The node was low on resource: memory")
}

func narrowAndDark(b *tab) {
	background := func() string { return eval[string](b, `getComputedStyle(document.body).backgroundColor`) }
	light := background()
	b.theme("dark")
	dark := background()
	b.click("#theme")
	if switched := background(); light == dark || switched != light {
		b.t.Errorf("the background is %s in light, %s in dark, and %s after the switch", light, dark, switched)
	}
	b.click("#theme")
	b.do(chromedp.EmulateViewport(390, 800))
	b.settle()
	if over := eval[int](b, `document.documentElement.scrollWidth - innerWidth`); over > 0 {
		b.t.Errorf("the page is %d pixels wider than a phone", over)
	}
}

func markupStaysText(b *tab) {
	b.want("#answers", markupStart)
	b.want(".node .name", markupStart, `\x1b[31m\n# h\r\u009b\u202e`)
	b.click(".bar .pod")
	b.wantWhole()
	b.want("#panel", markupStart, "<u>Kind</u>", "explain '<i>ns</i>/")
	if n := eval[int](b, `document.querySelectorAll("img, u, a, #panel i").length + document.scripts.length`); n != 2 {
		b.t.Errorf("the input made %d elements", n-2)
	}
}

// policy shows that the page may load nothing, and that these tests would notice an attempt.
func policy(b *tab) {
	picture := "file://" + filepath.ToSlash(tempFile(b.t, "dot.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`)))
	if eval[bool](b, `new Promise(done => Object.assign(new Image, {onload: () => done(true), onerror: () => done(false), src: %q}))`, picture) {
		b.t.Error("the page could load a picture")
	}
	b.settle()
	wantAll(b.t, "the faults", strings.Join(b.takeFaults(), "\n"), "default-src 'none'", "request: file:")
}

// largeInput is Kubernetes' published ceiling: 5,000 nodes and 150,000 pods.
func largeInput(t testing.TB) []string {
	var text bytes.Buffer
	for i := range 2000 {
		fmt.Fprintf(&text, `---
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app%[1]d", "namespace": "team%[2]d"}, "spec": {"replicas": 75,
 "selector": {"matchLabels": {"app": "app%[1]d"}}, "template": {"metadata": {"labels": {"app": "app%[1]d"}}, "spec": {"containers": [
  {"name": "app%[1]d", "image": "app", "resources": {"requests": {"cpu": "%[3]dm", "memory": "%[4]dMi"}, "limits": {"memory": "%[5]dMi"}}}]}}}}
`, i, i%40, 50+i%13*50, 128+i%7*384, 512+i%7*512)
	}
	return []string{"-f", tempFile(t, "large.yaml", text.Bytes()), "--nodes", "3000:eks/m6i.4xlarge,zones=3", "--nodes", "2000:eks/c6i.4xlarge,zones=3"}
}

func openLarge(t testing.TB, browser context.Context) *tab {
	page := podfit(t, "plan -o html", largeInput(t)...)
	if perPod := len(page) / 150_000; perPod > 50 {
		t.Errorf("the page takes %d bytes for each pod; what pods share should be written once", perPod)
	}
	return open(t, browser, page)
}

func largePage(b *tab) {
	b.look("large")
	b.want("h1", "All 150,000 pods fit on 5,000 nodes.")
	b.wantCount(".node", 20)
	b.click("#node-list > div > .more")
	b.wantCount(".node", 100)
	b.choose("memory")
	b.click("#theme")
	b.wantCount(".node", 100)
	for _, s := range screens {
		b.resize(s)
		findsASmallPod(b)
		b.look("large-" + s.name)
	}
}

// findsASmallPod looks for pods of 50m, which are two pixels wide on their nodes.
func findsASmallPod(b *tab) {
	b.search("team13/Deployment/app13")
	b.want("#found", "Found 75 pods")
	b.point("#overview canvas", 0.1)
	b.wantCount(".node.picked", 1)
	b.want("#found", "Found 75 pods")
	b.wantCount("#matches .pod", 12)
	b.search("app13-7")
	b.press(kb.Enter)
	b.want("#panel", "app13-7 Scheduled", "Deployment/app13 in team13", "cpu: 50m")
	b.press(kb.Escape)
	b.want("#found", "Found 1 pod and 1 node")
}

// BenchmarkOpenLargeReport is the time from asking for the page to its first frames.
func BenchmarkOpenLargeReport(b *testing.B) {
	page := openLarge(b, startBrowser(b))
	before := page.cpuSeconds()
	for b.Loop() {
		page.do(chromedp.Reload())
		page.settle()
	}
	b.ReportMetric((page.cpuSeconds()-before)/float64(b.N), "browser-cpu-s/op")
}

func TestRealRun(t *testing.T) {
	if os.Getenv("PODFIT_KERNEL_TESTS") == "" {
		t.Skip("makes cgroups; set PODFIT_KERNEL_TESTS=1 and run as root")
	}
	b := open(t, startBrowser(t), podfit(t, "run -f examples/run.yaml --nodes 1:cpu=1,memory=1Gi --for 8s -o html"))
	b.settle()
	b.look("run")
	b.want(".masthead", "podfit run")
	printsWorkingCommands(b)
	killsPage(b)
}
