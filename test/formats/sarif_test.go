package formats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"podfit/internal/diag"
	"podfit/internal/report/sarif"
)

type sarifRun struct {
	Tool struct {
		Driver struct {
			Rules []struct {
				ID                                      string
				ShortDescription, FullDescription, Help struct{ Text string }
			}
		}
	}
	Invocations []struct{ ToolExecutionNotifications []json.RawMessage }
	Results     []struct {
		RuleID, Level string
		Message       struct{ Text string }
		Locations     []struct {
			PhysicalLocation struct {
				ArtifactLocation struct{ URI string }
				Region           struct{ StartLine int }
			}
		}
	}
}

// readSARIF checks what GitHub requires, and sums each result up as "level rule file:line".
// With SARIF_SCHEMA naming the standard's schema, it checks against that too.
func readSARIF(t *testing.T, text []byte) (run sarifRun, results []string) {
	t.Helper()
	if path := os.Getenv("SARIF_SCHEMA"); path != "" {
		schema, err := os.ReadFile(path)
		check(t, err)
		// The validator starts at draft 7, in which this schema of draft 4 means the same.
		schema = bytes.Replace(schema, []byte("draft-04"), []byte("draft-07"), 1)
		check(t, validate(t, tempFile(t, "sarif.json", schema), text, false))
	}
	var log struct {
		Version string
		Runs    []sarifRun
	}
	if check(t, json.Unmarshal(text, &log)); log.Version != "2.1.0" || len(log.Runs) != 1 || log.Runs[0].Results == nil {
		t.Fatalf("not one run of SARIF 2.1.0, with results:\n%s", text)
	}
	run = log.Runs[0]
	described := map[string]bool{}
	for _, rule := range run.Tool.Driver.Rules {
		if described[rule.ID] || rule.ShortDescription.Text == "" || rule.FullDescription.Text == "" || rule.Help.Text == "" {
			t.Errorf("the rule %q is there twice, or lacks a text", rule.ID)
		}
		described[rule.ID] = true
	}
	for _, r := range run.Results {
		place := r.Locations[0].PhysicalLocation
		results = append(results, fmt.Sprintf("%s %s %s:%d", r.Level, r.RuleID, place.ArtifactLocation.URI, place.Region.StartLine))
		if !described[r.RuleID] || r.Message.Text == "" || place.ArtifactLocation.URI == "" || place.Region.StartLine < 1 {
			t.Errorf("incomplete result: %+v", r)
		}
	}
	return run, results
}

func TestSARIFLandsOnLines(t *testing.T) {
	for command, want := range map[string][]string{
		"plan " + shop:          {"error pod-rejected examples/shop.yaml:46", "error pod-pending examples/shop.yaml:31"},
		"plan " + outage:        {"error pod-lost test/formats/testdata/cluster.yaml:15", "warning budget-broken test/formats/testdata/cluster.yaml:36"},
		"plan " + partial:       {"error room-unknown examples/shop.yaml:"},
		"plan " + crowding:      {"warning pod-preempted test/formats/testdata/cluster.yaml:", "error rollout-stuck test/formats/testdata/crowding.yaml:"},
		"simulate " + kills:     {"error oom-killed examples/run.yaml:", "warning cpu-throttled examples/run.yaml:"},
		"simulate " + evictions: {"error pod-evicted test/formats/testdata/evictions.yaml:"},
		// The node is in no file.
		"plan -f test/formats/testdata/evictions.yaml --nodes 1:cpu=4,memory=8Gi": {"warning memory-overcommit test/formats/testdata/evictions.yaml:"},
		"plan --nodes 1:cpu=1,memory=1Gi":                                         nil,
	} {
		_, results := readSARIF(t, podfit(t, command+" -o sarif"))
		wantAll(t, command, strings.Join(results, "\n"), want...)
	}
}

func TestSARIFFoldsNoFinding(t *testing.T) {
	var pods bytes.Buffer
	for i := range 12 {
		fmt.Fprintf(&pods, "---\n{apiVersion: v1, kind: Pod, metadata: {name: p%d}, spec: {containers: [{name: c%[1]d, image: a}]}}\n", i)
	}
	_, results := readSARIF(t, podfit(t, "plan --nodes 1:cpu=1,memory=1Gi -o sarif -f", tempFile(t, "pods.yaml", pods.Bytes())))
	if results = slices.Compact(results); len(results) != 12 {
		t.Errorf("want a result on each of 12 lines, got:\n%s", strings.Join(results, "\n"))
	}
}

func TestSARIFKeepsEveryProblemOfALargeCluster(t *testing.T) {
	var pods bytes.Buffer
	for i := range 110 {
		fmt.Fprintf(&pods, "---\n{apiVersion: v1, kind: Pod, metadata: {name: p%d}, spec: {containers: [{name: a, image: a, resources: {requests: {cpu: %d}}}]}}\n", i, i+2)
	}
	run, results := readSARIF(t, podfit(t, "plan --nodes 5000:cpu=1,memory=1Gi -o sarif -f", tempFile(t, "pods.yaml", pods.Bytes())))
	wantAll(t, "the first", run.Results[0].Message.Text, "Insufficient cpu", "Why:")
	wantAll(t, "the last", results[109]+run.Results[109].Message.Text, "pod-pending", "pods.yaml:220", "Insufficient cpu", "run explain")
}

func TestSARIFKeepsMarkupAsText(t *testing.T) {
	run, _ := readSARIF(t, podfit(t, "plan -o sarif "+withMarkup))
	wantAll(t, "the message", run.Results[0].Message.Text, markupStart, "[l] (other.md)", "{{0}}", `\x1b[31m\n`)
}

func TestSARIFNamesFilesFromTheWorkingFolder(t *testing.T) {
	dir := t.TempDir()
	for file, want := range map[string]string{
		"./k8s/../k8s/my app#1.yaml":     "k8s/my%20app%231.yaml:3",
		filepath.Join(dir, "k8s/a.yaml"): " k8s/a.yaml:3",
		"../outside.yaml":                " file:///",
	} {
		var out bytes.Buffer
		check(t, sarif.Write(&out, sarif.Run{Version: "v1", Dir: dir, Alerts: []diag.Finding{{ID: "pod-pending", Pos: diag.Pos{File: file, Line: 3}, Message: "m"}}}))
		_, results := readSARIF(t, out.Bytes())
		wantAll(t, file, results[0], want)
	}
}

func TestSARIFKeepsTheWorstOfTooMany(t *testing.T) {
	alerts := slices.Repeat([]diag.Finding{{ID: "no-requests", Message: "m"}}, sarif.MaxResults)
	var out bytes.Buffer
	check(t, sarif.Write(&out, sarif.Run{Version: "v1", Dir: t.TempDir(), Alerts: append(alerts, diag.Finding{ID: "pod-pending", Severity: diag.Critical, Message: "m"})}))
	run, results := readSARIF(t, out.Bytes())
	if len(results) != sarif.MaxResults || !strings.Contains(results[0], "pod-pending") || len(run.Invocations[0].ToolExecutionNotifications) != 1 {
		t.Errorf("%d results, starting with %s; invocations: %s", len(results), results[0], run.Invocations)
	}
}

func TestSARIFLocationsAreFiles(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, fstest.MapFS{
		"deploy/chart/Chart.yaml":         {Data: []byte("name: shop")},
		"deploy/chart/templates/web.yaml": {},
		"k8s/README.md":                   {},
		"k8s/more/web.yaml":               {},
	}))
	const template = "shop/templates/web.yaml"
	for _, c := range []struct {
		inputs, files []string
		want          string
	}{
		{[]string{"-"}, []string{template}, "deploy/chart/templates/web.yaml"},
		{[]string{"-"}, []string{"shop/charts/redis/templates/set.yaml"}, "deploy/chart/Chart.yaml"},
		{[]string{"-"}, []string{"fetched/templates/web.yaml"}, "fetched/templates/web.yaml"},
		{[]string{"-"}, []string{"--nodes", template}, "deploy/chart/templates/web.yaml"},
		{[]string{"k8s"}, []string{"--nodes"}, "k8s/more/web.yaml"},
		{[]string{"k8s"}, []string{"k8s/more"}, "k8s/more/web.yaml"},
		{[]string{"-", "k8s/more/web.yaml"}, []string{""}, "k8s/more/web.yaml"},
	} {
		run := sarif.Run{Version: "v1", Dir: dir, Inputs: c.inputs}
		for _, file := range c.files {
			run.Alerts = append(run.Alerts, diag.Finding{ID: "pod-pending", Pos: diag.Pos{File: file}, Message: "m"})
		}
		var out bytes.Buffer
		check(t, sarif.Write(&out, run))
		if _, results := readSARIF(t, out.Bytes()); results[0] != "note pod-pending "+c.want+":1" {
			t.Errorf("%v with -f %v: got %s, want %s", c.files, c.inputs, results[0], c.want)
		}
	}
}
