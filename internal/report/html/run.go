package html

import (
	"cmp"
	"math"
	"slices"
	"time"

	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
	"podfit/internal/report"
	"podfit/internal/runtime/engine"
)

// charts has a run's use over time. Times are seconds, CPU is millicores and memory MiB.
type charts struct {
	Seconds float64 `json:"seconds"`
	Step    float64 `json:"step"`
	// Containers and Nodes have those with the most trouble first.
	Containers []chartRow `json:"containers"`
	Nodes      []chartRow `json:"nodes"`
}

type chartRow struct {
	Title  string `json:"title"`
	CPU    chart  `json:"cpu"`
	Memory chart  `json:"memory"`
	Marks  []mark `json:"marks,omitzero"`

	trouble float64
}

// chart has a value for each step, which is -1 while nothing runs.
type chart struct {
	Used []float64 `json:"used"`
	// Request has one value if it never changes. It and Limit, which is a node's allocatable, are 0 for none.
	Request []float64 `json:"request"`
	Limit   float64   `json:"limit"`
	// Throttled is the percentage of periods, and is left out if there were none.
	Throttled []float64 `json:"throttled,omitzero"`
}

// mark is Count kills or evictions from At to Until.
type mark struct {
	Reason engine.Reason `json:"reason"`
	At     float64       `json:"at"`
	Until  float64       `json:"until"`
	Count  int           `json:"count"`
}

// RunScene shows use over time, and the nodes and pods as a run leaves them.
func RunScene(r *report.SimulationResult) *Scene {
	pods := make([]*cluster.Pod, len(r.Pods))
	for i, p := range r.Pods {
		pods[i] = p.Pod
	}
	losses := lossesOf(r.Result)
	c := newCast(r.Plan, r.Plan.Cluster.Nodes, pods)
	for _, p := range r.Pods {
		c.add(p.Pod, false, historyOf(p, losses.lastOfPod[p.Key()]))
	}
	c.scene.Title = "Nodes at the end"
	c.scene.Charts = &charts{
		Seconds: r.Duration.Seconds(), Step: r.Step.Seconds(), Containers: containerRows(r.Result, losses), Nodes: nodeRows(r.Result, losses),
	}
	return c.finish()
}

// losses are the kills and evictions of a run, by whom they hit.
type losses struct {
	ofWorkload map[*engine.Workload][]*engine.Event
	ofNode     map[string][]*engine.Event
	lastOfPod  map[string]*engine.Event
}

func lossesOf(r *engine.Result) losses {
	l := losses{map[*engine.Workload][]*engine.Event{}, map[string][]*engine.Event{}, map[string]*engine.Event{}}
	for i := range r.Events {
		if e := &r.Events[i]; e.Reason == engine.ReasonOOMKilled || e.Reason == engine.ReasonEvicted {
			l.ofWorkload[e.Workload], l.ofNode[e.Node], l.lastOfPod[e.Pod] = append(l.ofWorkload[e.Workload], e), append(l.ofNode[e.Node], e), e
		}
	}
	return l
}

// historyOf tells of a pod's restarts and its last kill or eviction. It is nil if there were none.
func historyOf(pod *engine.Pod, last *engine.Event) func(*report.Printer) {
	if last == nil && !slices.ContainsFunc(pod.Containers, func(c *engine.Container) bool { return c.Restarts > 0 }) {
		return nil
	}
	return func(p *report.Printer) {
		for _, c := range pod.Containers {
			if c.Restarts+c.OOMKills > 0 {
				p.Textf(report.Plain, "", "Container %s: %s, %s.", c.Spec.Name, phrase.Count(c.OOMKills, "OOM kill"), phrase.Count(c.Restarts, "restart"))
			}
		}
		if last == nil {
			return
		}
		p.Textf(report.Plain, "When: ", "%s at %s", last.Reason, usage.Elapsed(last.At))
		if last.Why != "" {
			p.Text(report.Plain, "Why: ", last.Why)
		}
		if last.Fix != "" {
			p.Text(report.Plain, "Fix: ", last.Fix)
		}
	}
}

// marksOf folds the events of one reason and step into one mark.
func marksOf(events []*engine.Event, step time.Duration) (marks []mark, count int) {
	type slot struct {
		reason engine.Reason
		step   time.Duration
	}
	slots := map[slot]int{}
	for _, e := range events {
		key := slot{e.Reason, e.At / step}
		at, ok := slots[key]
		if !ok {
			at, slots[key], marks = len(marks), len(marks), append(marks, mark{Reason: e.Reason, At: e.At.Seconds()})
		}
		marks[at].Until = max(marks[at].Until, e.At.Seconds(), e.Last.Seconds())
		marks[at].Count += max(e.Count, 1)
		count += max(e.Count, 1)
	}
	return marks, count
}

// rounded keeps the page small: no chart shows more than these digits.
func rounded(x float64) float64 {
	if x >= 100 {
		return math.Round(x)
	}
	return math.Round(x*10) / 10
}

func mebibytes(b quantity.Bytes) float64 { return rounded(float64(b) / (1 << 20)) }

func containerRows(r *engine.Result, l losses) (rows []chartRow) {
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			if !row.Hosted || row.Role == engine.Init && row.Total.Seconds == 0 && row.OOMKills == 0 {
				continue
			}
			out := containerRow(row)
			if out.Title = report.Clean(w.Ref.Label()); len(w.Rows) > 1 {
				out.Title += " " + report.Clean(row.Name)
			}
			hits := slices.DeleteFunc(slices.Clone(l.ofWorkload[w]), func(e *engine.Event) bool {
				return e.Reason == engine.ReasonOOMKilled && e.Container != row.Name
			})
			marks, count := marksOf(hits, r.Step)
			out.Marks, out.trouble = marks, float64(count)+row.Total.ThrottledShare()
			rows = append(rows, out)
		}
	}
	return worstFirst(rows)
}

func containerRow(row *engine.Row) chartRow {
	cpu := chart{Request: []float64{float64(row.CPURequest)}, Limit: float64(row.CPULimit)}
	memory := chart{Request: []float64{mebibytes(row.MemoryRequest)}, Limit: mebibytes(row.MemoryLimit)}
	for _, use := range row.Series {
		cores, bytes := -1.0, -1.0
		if use.Seconds > 0 || use.PeakMemory > 0 {
			cores, bytes = rounded(use.MeanCores()*1000), mebibytes(use.PeakMemory)
		}
		if cpu.Used, memory.Used = append(cpu.Used, cores), append(memory.Used, bytes); row.Total.Throttled > 0 {
			cpu.Throttled = append(cpu.Throttled, rounded(use.ThrottledShare()*100))
		}
	}
	return chartRow{CPU: cpu, Memory: memory}
}

func nodeRows(r *engine.Result, l losses) (rows []chartRow) {
	for _, n := range r.Nodes {
		cpu, memory := chart{Limit: float64(n.Allocatable.CPU)}, chart{Limit: mebibytes(n.Allocatable.Memory)}
		var peak quantity.Bytes
		for _, s := range n.Series {
			cpu.Used, cpu.Request = append(cpu.Used, rounded(s.Cores*1000)), append(cpu.Request, float64(s.CPU))
			memory.Used, memory.Request = append(memory.Used, mebibytes(s.UsedMemory)), append(memory.Request, mebibytes(s.Memory))
			peak = max(peak, s.UsedMemory)
		}
		cpu.Request, memory.Request = steady(cpu.Request), steady(memory.Request)
		marks, count := marksOf(l.ofNode[n.Name], r.Step)
		trouble := float64(count) + float64(peak)/float64(max(n.Allocatable.Memory, 1))
		rows = append(rows, chartRow{report.Clean(n.Name), cpu, memory, marks, trouble})
	}
	return worstFirst(rows)
}

// steady shortens a series that never changes to one value.
func steady(series []float64) []float64 {
	if len(series) > 0 && slices.Min(series) == slices.Max(series) {
		return series[:1]
	}
	return series
}

func worstFirst(rows []chartRow) []chartRow {
	slices.SortStableFunc(rows, func(a, b chartRow) int { return cmp.Compare(b.trouble, a.trouble) })
	return rows
}
