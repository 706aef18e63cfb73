package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/verdict"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// RunFrame is one screen of the live view of a run.
type RunFrame struct {
	Now time.Duration
	// For is 0 for a run that lasts until it is stopped.
	For    time.Duration
	Pods   []*engine.Pod
	Events []engine.Event
	// Lines is the height of the terminal.
	Lines int
}

// RunFrameEvents is how many of the latest events a frame has room for.
const RunFrameEvents = 5

// Text writes the frame. Lines may be too long for the terminal, which should cut them.
func (f *RunFrame) Text(p *Printer) {
	clock := usage.Duration(f.Now.Truncate(time.Second)).String()
	if f.For > 0 {
		clock += " of " + usage.Duration(f.For).String()
	}
	p.Line(Strong, "Running for %s, with %s. Ctrl-C stops.", clock, phrase.Count(len(f.Pods), "pod"))
	p.Blank()

	rows := f.rows()
	const otherLines = 7
	room := max(f.Lines-len(f.Events)-otherLines, 1)
	if len(rows) > room { // like top, keep what is worth seeing
		slices.SortStableFunc(rows, func(a, b *engine.Container) int {
			return cmp.Or(cmp.Compare(b.Restarts, a.Restarts), cmp.Compare(b.Now.Cores, a.Now.Cores))
		})
	}
	t := &Table{Headings: []string{"POD", "STATE", ">CPU", "REQ/LIMIT", ">THROT", ">MEMORY", "REQ/LIMIT", ">RESTARTS"}}
	for _, c := range rows[:min(len(rows), room)] {
		addRunRow(t, c)
	}
	shortenNames(t, p.Width)
	p.Width = math.MaxInt32 // a row must stay one line
	p.Table(t)
	if hidden := len(rows) - room; hidden > 0 {
		p.Line(Faint, "  ... and %s", phrase.Count(hidden, "more container"))
	}
	p.Blank()
	for _, e := range f.Events {
		p.RunEvent(e)
	}
}

func (f *RunFrame) rows() (rows []*engine.Container) {
	for _, pod := range f.Pods {
		for _, c := range pod.Containers {
			if c.Role != engine.Init || c.Phase != engine.Done {
				rows = append(rows, c)
			}
		}
	}
	return rows
}

// shortenNames cuts the middle out of the first column, whose ends tell workloads and replicas apart.
func shortenNames(t *Table, columns int) {
	room := columns - len(gap)
	for i, heading := range t.Headings[1:] {
		widest := len(strings.TrimPrefix(heading, ">"))
		for _, row := range t.Rows {
			widest = max(widest, width(row[i+1].Text))
		}
		room -= len(gap) + widest
	}
	room = max(room, 12)
	for _, row := range t.Rows {
		if name := []rune(row[0].Text); len(name) > room {
			row[0].Text = string(name[:room/2-1]) + "…" + string(name[len(name)-(room+1)/2:])
		}
	}
}

func addRunRow(t *Table, c *engine.Container) {
	name := c.Pod.Name
	if len(c.Pod.Containers) > 1 {
		name += "/" + c.Spec.Name
	}
	state, tone := c.Phase.String(), Plain
	switch {
	case c.Pod.Status == cluster.Pending:
		state, tone = c.Pod.Status.String(), Caution
	case c.Pod.Terminating:
		state, tone = "Stopping", Caution
	case c.Phase == engine.BackingOff:
		state, tone = "BackOff", Bad
	}
	cpu, memory, throttled := "-", "-", "-"
	if c.Phase == engine.Running && c.Now.Memory > 0 {
		cpu = strconv.Itoa(int(c.Now.Cores*1000+0.5)) + "m"
		memory = quantity.Approximate(corev1.ResourceMemory, int64(c.Now.Memory))
	}
	if c.Total.Periods > 0 {
		throttled = fmt.Sprintf("%.0f%%", 100*c.Total.ThrottledShare())
	}
	row := t.Add(name, state, cpu, bounds(c.Spec, corev1.ResourceCPU), throttled, memory, bounds(c.Spec, corev1.ResourceMemory), strconv.Itoa(c.Restarts))
	row[1].Tone, row[3].Tone, row[6].Tone = tone, Faint, Faint
	if verdict.IsThrottled(&c.Total) {
		row[4].Tone = Caution
	}
	if limit := c.Cgroup.Memory; limit > 0 && c.Now.Memory >= limit-limit/10 {
		row[5].Tone = Caution
	}
	if c.OOMKills > 0 {
		row[7].Tone = Bad
	}
}

// bounds reads 100m/2, or 64Mi/- with no limit.
func bounds(c *corev1.Container, name corev1.ResourceName) string {
	text := func(list corev1.ResourceList) string {
		if q, ok := list[name]; ok {
			return q.String()
		}
		return "-"
	}
	return text(c.Resources.Requests) + "/" + text(c.Resources.Limits)
}

// RunEvent writes an event on one line, as it happens.
func (p *Printer) RunEvent(e engine.Event) {
	p.Line(eventTone(e.Reason), "%s%s: %s", eventLead(&e), subject(&e), strings.TrimSpace(e.Message))
}
