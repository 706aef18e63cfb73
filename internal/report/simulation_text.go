package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/verdict"
	"podfit/internal/input/usage"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// Text writes the verdict, then what went wrong and when, then what each workload and node used.
func (r *SimulationResult) Text(p *Printer) {
	p.partial(r.Findings)
	headline, tone := r.Headline()
	p.Text(tone, "", headline)
	excused := 0
	for _, pod := range r.Pods {
		if r.Verdict.Excuses(pod.Pod) {
			excused++
		}
	}
	if excused > 0 {
		p.Textf(Faint, "", "Not counted: %s that would not run without the change either.", phrase.Count(excused, "pod"))
	}
	if r.Replays {
		p.Textf(Faint, "", "It replays the history from %s.", r.Start.Format(usage.ClockTime))
	}
	if assumed := r.Assumed(); assumed != "" {
		p.Text(Faint, "", assumed)
	}
	r.writeProblems(p)
	r.writeTimeline(p)
	r.writeReplicas(p)
	r.writeFleet(p)
	r.writeUse(p)
	r.writeNodes(p)
	p.Findings(r.Findings)
}

// Assumed says what was taken for the containers that have no Usage, or is empty.
func (r *SimulationResult) Assumed() string {
	var rows []usedRow
	for _, row := range r.rows() {
		if row.Source == engine.Assumed {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 || r.Real {
		return ""
	}
	who, its := rows[0].of.Ref.Label(), "its"
	if len(rows) > 1 {
		who, its = fmt.Sprintf("%s, such as in %s", phrase.Count(len(rows), "container"), who), "their"
	} else {
		who = rows[0].of.Label(rows[0].Name)
	}
	if r.Assume == engine.Limits {
		return fmt.Sprintf("No Usage for %s: assumed to grow to %s limits, or without end where there are none.", who, its)
	}
	return fmt.Sprintf("No Usage for %s: assumed to use %s requests. Try --usage limits.", who, its)
}

func (r *SimulationResult) writeProblems(p *Printer) {
	p.problems(r.Verdict, r.Verdict.Problems, func(kind verdict.Kind) Tone {
		if kind.Fails() {
			return Bad
		}
		return Caution
	})
}

// usedRow is a container of a workload that was on a node.
type usedRow struct {
	*engine.Row
	of *engine.Workload
	// unique is set if no workload of another kind has the same name.
	unique bool
}

// label leaves the kind out where it can, to keep the tables narrow.
func (u usedRow) label() string {
	label := u.of.Label(u.Name)
	if at := strings.LastIndex(label, u.of.Ref.Kind+"/"); u.unique {
		return label[:at] + label[at+len(u.of.Ref.Kind)+1:]
	}
	return label
}

// trouble ranks a row for a place in a table that is cut short.
func (u usedRow) trouble() float64 {
	return float64(u.OOMKills+u.of.Evictions+u.Restarts) + u.Total.ThrottledShare()
}

func (r *SimulationResult) rows() (rows []usedRow) {
	named := map[[2]string]int{}
	for _, w := range r.Workloads {
		named[[2]string{w.Ref.Namespace, w.Ref.Name}]++
	}
	for _, w := range r.Workloads {
		for _, row := range w.Rows {
			if row.Hosted && (row.Role != engine.Init || row.Total.Seconds > 0 || row.OOMKills > 0) {
				rows = append(rows, usedRow{row, w, named[[2]string{w.Ref.Namespace, w.Ref.Name}] == 1})
			}
		}
	}
	return rows
}

func (r *SimulationResult) writeUse(p *Printer) {
	rows := r.rows()
	if len(rows) == 0 {
		return
	}
	shown := p.Shown(len(rows), 20)
	if shown < len(rows) {
		slices.SortStableFunc(rows, func(a, b usedRow) int { return cmp.Compare(b.trouble(), a.trouble()) })
	}
	cpu := &Table{Headings: []string{"WORKLOAD", ">REQUEST", ">LIMIT", ">MEAN", ">PEAK", ">THROTTLED", "OVER TIME"}}
	memory := &Table{Headings: []string{"WORKLOAD", ">REQUEST", ">LIMIT", ">MEAN", ">PEAK", ">KILLS", ">RESTARTS", "OVER TIME"}}
	for _, row := range rows[:shown] {
		row.addCPU(cpu)
		row.addMemory(memory)
	}
	p.Heading("CPU per container")
	p.Table(cpu)
	p.Heading("Memory per container")
	p.Table(memory)
	p.More(len(rows)-shown, "container")
}

func (u usedRow) addCPU(t *Table) {
	throttling := "-"
	if u.CPULimit > 0 {
		throttling = phrase.Share(u.Total.ThrottledShare())
	}
	top := cmp.Or(float64(u.CPULimit), float64(u.CPURequest)) / 1000
	cells := t.Add(u.label(), setting(corev1.ResourceCPU, u.CPURequest), setting(corev1.ResourceCPU, u.CPULimit),
		quantity.Cores(u.Total.MeanCores()), quantity.Cores(u.Total.MostCores()), throttling,
		sparkline(u.Series, top, func(s engine.Use) (float64, bool) { return s.MeanCores(), s.Seconds > 0 }))
	if verdict.IsThrottled(&u.Total) {
		cells[5].Tone = Caution
	}
}

func (u usedRow) addMemory(t *Table) {
	scale := cmp.Or(u.MemoryLimit, u.MemoryRequest)
	cells := t.Add(u.label(), setting(corev1.ResourceMemory, u.MemoryRequest), setting(corev1.ResourceMemory, u.MemoryLimit),
		u.Total.MeanMemory().Beside(scale), u.Total.PeakMemory.Beside(scale), phrase.Number(u.OOMKills), phrase.Number(u.Restarts),
		sparkline(u.Series, float64(scale), func(s engine.Use) (float64, bool) {
			return float64(s.PeakMemory), s.Seconds > 0 || s.PeakMemory > 0
		}))
	if u.OOMKills > 0 {
		cells[5].Tone = Bad
	}
}

func setting[T ~int64](name corev1.ResourceName, value T) string {
	if value == 0 {
		return "-"
	}
	if exact := quantity.QuantityOf(name, int64(value)); len(exact.String()) <= len("1536Mi") {
		return exact.String()
	}
	return quantity.Approximate(name, int64(value))
}

// peaks is the most that a node's pods requested and used.
type peaks struct {
	*engine.Node
	engine.NodeSample
}

func (n peaks) addRows(t *Table) {
	cpu := func(m quantity.MilliCPU) string {
		return fmt.Sprintf("%s (%d%%)", quantity.Approximate(corev1.ResourceCPU, int64(m)), Percent(int64(m), int64(n.Allocatable.CPU)))
	}
	memory := func(b quantity.Bytes) string {
		return fmt.Sprintf("%s (%d%%)", b.Beside(n.Memory), Percent(int64(b), int64(n.Allocatable.Memory)))
	}
	t.Add(n.Name, "cpu", n.Allocatable.CPU.String(), cpu(n.CPU), cpu(quantity.MilliCPU(n.Cores*1000+0.5)),
		sparkline(n.Series, float64(n.Allocatable.CPU)/1000, func(s engine.NodeSample) (float64, bool) { return max(s.Cores, s.PeakCores), !s.Absent }))
	t.Add("", "memory", n.Allocatable.Memory.Beside(n.Memory), memory(n.Memory), memory(n.UsedMemory),
		sparkline(n.Series, float64(n.Allocatable.Memory), func(s engine.NodeSample) (float64, bool) { return float64(s.UsedMemory), !s.Absent }))
}

// writeNodes sets what the pods used beside what they requested, the nodes fullest of memory first.
func (r *SimulationResult) writeNodes(p *Printer) {
	var nodes []peaks
	for _, n := range r.Nodes {
		var top engine.NodeSample
		for _, s := range n.Series {
			top.CPU, top.Memory = max(top.CPU, s.CPU), max(top.Memory, s.Memory)
			top.Cores, top.UsedMemory = max(top.Cores, s.Cores, s.PeakCores), max(top.UsedMemory, s.UsedMemory)
		}
		nodes = append(nodes, peaks{n, top})
	}
	if len(nodes) == 0 {
		return
	}
	fullness := func(n peaks) int64 { return Percent(int64(n.UsedMemory), int64(n.Allocatable.Memory)) }
	shown := p.Shown(len(nodes), 5)
	if shown < len(nodes) {
		slices.SortStableFunc(nodes, func(a, b peaks) int { return cmp.Compare(fullness(b), fullness(a)) })
	}
	t := &Table{Headings: []string{"NODE", "RESOURCE", ">ALLOCATABLE", ">REQUESTED", ">USED", "USED OVER TIME"}}
	for _, n := range nodes[:shown] {
		n.addRows(t)
	}
	p.Heading("Nodes at their peak")
	p.Table(t)
	p.More(len(nodes)-shown, "node")
}

// sparkline draws a series in a few cells, each the highest of its part. A full
// cell is top, or the highest value if that is more. Where there is no value it is a dot.
func sparkline[T any](series []T, top float64, value func(T) (float64, bool)) string {
	const cells = 12
	levels := []rune("▁▂▃▄▅▆▇█")
	highs := slices.Repeat([]float64{-1}, min(cells, len(series)))
	for i, entry := range series {
		if v, ok := value(entry); ok {
			at := i * len(highs) / len(series)
			highs[at], top = max(highs[at], v), max(top, v)
		}
	}
	line := make([]rune, len(highs))
	for i, high := range highs {
		switch {
		case high < 0:
			line[i] = '·'
		case top == 0:
			line[i] = levels[0]
		default:
			line[i] = levels[int(high/top*float64(len(levels)-1)+0.499)]
		}
	}
	return string(line)
}
