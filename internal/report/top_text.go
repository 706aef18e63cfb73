package report

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/top"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// Text writes what is missing, then a line for each row and resource, then the total.
func (r *TopResult) Text(p *Printer) {
	for _, note := range r.Notes() {
		p.Text(Caution, "", note)
	}
	p.Blank()
	t := Table{Headings: []string{"POD", "RESOURCE", ">USED", ">REQUESTS", ">LIMITS", ">USED/REQ", ">USED/LIM"}}
	figures := podFigures
	if r.OfNodes {
		t.Headings, figures = []string{"NODE", "RESOURCE", ">USED", ">", ">REQUESTS", ">", ">LIMITS", ">", ">ALLOCATABLE"}, nodeFigures
	}
	if r.grouped() {
		t.Headings[0] = strings.ToUpper(r.Options.GroupBy[strings.LastIndex(r.Options.GroupBy, "/")+1:])
	}
	add := func(row *top.Row, name Cell) {
		for _, resource := range row.Resources() {
			// Every node has a disk, and few pods ask for any of it.
			if resource != corev1.ResourceEphemeralStorage || p.All || row.Requests.Storage+row.Limits.Storage > 0 {
				t.Rows, name = append(t.Rows, append([]Cell{name, {Text: string(resource)}}, figures(row, resource)...)), Cell{}
			}
		}
	}
	shown := p.Shown(len(r.Rows), 50)
	for i := range r.Rows[:shown] {
		row := &r.Rows[i]
		add(row, Cell{Text: r.rowName(row)})
		for j := 0; r.Containers && j < len(row.Parts); j++ {
			add(&row.Parts[j], Cell{"  " + partName(&row.Parts[j]), Faint})
		}
	}
	total := top.Total(r.Rows)
	if len(r.Rows) > 1 {
		add(&total, Cell{"total", Strong})
	}
	p.Table(&t)
	p.More(len(r.Rows)-shown, "row")
	if slices.ContainsFunc(t.Rows, func(row []Cell) bool { return !r.OfNodes && strings.HasSuffix(row[4].Text, "+") }) {
		p.Text(Faint, "  ", "+ some container has no limit, so use can go past this sum")
	}
}

func (r *TopResult) rowName(row *top.Row) string {
	switch {
	case r.grouped():
		return row.Name + " (" + phrase.Count(row.Members, r.noun()) + ")"
	case r.OfNodes:
		return row.Name
	}
	name := row.Name
	if r.Options.Namespace == "" {
		name = row.Namespace + "/" + name
	}
	if row.Node == "" {
		name += " (no node)"
	}
	return name
}

func partName(part *top.Row) string {
	if part.Role == top.Container {
		return part.Name
	}
	return strings.TrimSpace(part.Name + " (" + string(part.Role) + ")")
}

// shareCell is a percentage, in the tone of Caution from a threshold on, or nothing if there is no whole.
func shareCell(part, whole, caution int64) Cell {
	if whole == 0 {
		return Cell{}
	}
	cell := Cell{Text: fmt.Sprintf("%d%%", Percent(part, whole))}
	if Percent(part, whole) >= caution {
		cell.Tone = Caution
	}
	return cell
}

// used is the cell for a row's use, and whether that is the use of all of it.
func used(row *top.Row, resource corev1.ResourceName) (cell Cell, whole bool) {
	switch {
	case !row.Measures(resource):
		return Cell{"-", Faint}, false
	case row.Unmeasured > 0:
		return Cell{Text: ">" + quantity.Approximate(resource, row.Used.Get(resource))}, false
	}
	return Cell{Text: quantity.Approximate(resource, row.Used.Get(resource))}, true
}

func amountOrDash(resource corev1.ResourceName, value int64) Cell {
	if value == 0 {
		return Cell{"-", Faint}
	}
	return Cell{Text: quantity.Approximate(resource, value)}
}

func nodeFigures(row *top.Row, resource corev1.ResourceName) []Cell {
	has, requests, limits := row.Allocatable.Get(resource), row.Requests.Get(resource), row.Limits.Get(resource)
	cells := []Cell{
		{}, {}, {Text: quantity.Approximate(resource, requests)}, shareCell(requests, has, 90),
		amountOrDash(resource, limits), {}, {Text: quantity.Approximate(resource, has)},
	}
	var whole bool
	if cells[0], whole = used(row, resource); whole {
		cells[1] = shareCell(row.Used.Get(resource), has, 90)
	}
	if limits > 0 {
		cells[5] = shareCell(limits, has, 101)
	}
	if row.Hidden {
		cells[2], cells[3], cells[4] = Cell{"?", Caution}, Cell{}, Cell{"?", Caution}
	}
	return cells
}

func podFigures(row *top.Row, resource corev1.ResourceName) []Cell {
	requests, limits := row.Requests.Get(resource), row.Limits.Get(resource)
	cells := []Cell{{}, amountOrDash(resource, requests), amountOrDash(resource, limits), {}, {}}
	if limits > 0 && slices.Contains(row.Unlimited, resource) {
		cells[2].Text, limits = cells[2].Text+"+", 0
	}
	var whole bool
	if cells[0], whole = used(row, resource); whole {
		cells[3], cells[4] = shareCell(row.Used.Get(resource), requests, 101), shareCell(row.Used.Get(resource), limits, 90)
	}
	return cells
}
