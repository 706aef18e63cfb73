package html

import (
	"html/template"
	"regexp"
	"slices"
	"strings"

	"podfit/internal/report"
)

var layoutFuncs = template.FuncMap{"tone": toneClass, "folded": folded, "groups": groups, "placed": placed, "undrawn": undrawn}

// arrange sorts sections by the first word of their titles into those above the drawings and those below.
func arrange(sections []report.Section, overTime bool) (answers, details []report.Section) {
	var trouble []report.Section
	for _, s := range sections {
		switch word, _, _ := strings.Cut(s.Title, " "); word {
		case "Loss", "Problems", "Findings":
			trouble = append(trouble, s)
		case "Workloads", "Quotas", "Requests", "Timeline", "CPU", "Memory":
			details = append(details, s)
		case "Nodes":
			if overTime { // else the bars say the same
				details = append(details, s)
			}
		default:
			answers = append(answers, s)
		}
	}
	return append(trouble, answers...), details
}

// title is a card's title, and the place in the input that it ended with.
type title struct{ Text, Place string }

var endsWithPlace = regexp.MustCompile(`^(.*) \(([^()]+:\d+)\)$`)

func placed(text string) title {
	if m := endsWithPlace.FindStringSubmatch(text); m != nil {
		return title{m[1], m[2]}
	}
	return title{Text: text}
}

// undrawn drops a last column of sparklines, for which the page has charts.
func undrawn(g report.Grid) report.Grid {
	if last := len(g.Headings) - 1; strings.HasSuffix(g.Headings[last], "OVER TIME") {
		g.Headings, g.Rows = g.Headings[:last], slices.Clone(g.Rows)
		for i, row := range g.Rows {
			g.Rows[i] = row[:last]
		}
	}
	return g
}

var toneClasses = [...]string{
	report.Plain: "plain", report.Strong: "strong", report.Faint: "faint", report.Good: "good", report.Caution: "caution", report.Bad: "bad",
}

func toneClass(tone report.Tone) string { return toneClasses[tone] }

// fold is a section's blocks, split so that a long list does not push the drawings out of sight.
type fold struct {
	Open, Closed []report.Block
	// Note is a faint last line, which says what even the full list leaves out.
	Note []report.Block
}

func folded(blocks []report.Block) fold {
	open := 20
	if len(blocks) > 0 && len(blocks[0].Details) > 0 {
		open = 4
	}
	if len(blocks) <= open+2 {
		return fold{Open: blocks}
	}
	end := len(blocks)
	if blocks[end-1].Tone == report.Faint {
		end--
	}
	return fold{blocks[:open], blocks[open:end], blocks[end:]}
}

// groups keeps each row of a table with those that continue it, which the search then treats as one.
func groups(rows [][]report.Cell) (grouped [][][]report.Cell) {
	for _, row := range rows {
		if first := row[0].Text; len(grouped) == 0 || first != "" && first[0] != ' ' {
			grouped = append(grouped, nil)
		}
		grouped[len(grouped)-1] = append(grouped[len(grouped)-1], row)
	}
	return grouped
}
