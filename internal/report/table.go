package report

import "strings"

// Cell is one entry of a Table.
type Cell struct {
	Text string `json:"text,omitzero"`
	Tone Tone   `json:"tone,omitzero"`
}

// Table lines up rows under headings. A heading that starts with ">" aligns
// its column right. A row of one cell is a note, which spans the columns.
type Table struct {
	Headings []string
	Rows     [][]Cell
}

// Add appends a row of plain cells, and returns it so that tones can be set.
func (t *Table) Add(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	t.Rows = append(t.Rows, row)
	return row
}

const gap = "  "

// Table writes a table, indented. If it is too wide, a long first cell gets a
// line of its own, so that names stay whole, and the last column wraps.
func (p *Printer) Table(t *Table) {
	if p.outline != nil {
		p.outline.table(t)
		return
	}
	head, right := make([]Cell, len(t.Headings)), make([]bool, len(t.Headings))
	for i, heading := range t.Headings {
		head[i].Tone = Faint
		head[i].Text, right[i] = strings.CutPrefix(heading, ">")
	}
	rows, widths := append([][]Cell{head}, t.Rows...), make([]int, len(head))
	for _, row := range rows {
		for i, c := range row {
			if len(row) > 1 {
				widths[i] = max(widths[i], width(Clean(c.Text)))
			}
		}
	}
	last, over := len(widths)-1, -p.Width
	for _, w := range widths {
		over += len(gap) + w
	}
	const roomyText = 30
	if !right[last] && widths[last] > roomyText {
		over -= widths[last] - roomyText
	}
	widths[0] = max(widths[0]-max(over, 0), min(widths[0], max(width(head[0].Text), 8)))
	for _, row := range rows {
		if len(row) == 1 {
			note := strings.TrimLeft(row[0].Text, " ")
			p.Text(row[0].Tone, gap+strings.TrimSuffix(row[0].Text, note), note)
		} else {
			p.row(row, widths, right)
		}
	}
}

func (p *Printer) row(row []Cell, widths []int, right []bool) {
	line, used := "", 0
	for i, c := range row {
		text := Clean(c.Text)
		if i == 0 && width(text) > widths[0] {
			p.raw(gap + p.paint(c.Tone, text))
			text = ""
		}
		if used += len(gap); i == len(widths)-1 && !right[i] && used+width(text) > p.Width && p.Width-used >= 20 {
			p.wrap(c.Tone, line+gap, used, text)
			return
		}
		padding := strings.Repeat(" ", max(widths[i]-width(text), 0))
		if used += widths[i]; right[i] {
			line += gap + padding + p.paint(c.Tone, text)
		} else {
			line += gap + p.paint(c.Tone, text) + padding
		}
	}
	p.raw(line)
}
