// Package html writes a report as one page that needs no network. The page has
// the sections of the text report, and a Scene that its script draws on demand.
// Input reaches it only through html/template and as JSON, which the script sets as text.
package html

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"podfit/internal/report"
)

//go:embed assets
var assets embed.FS

// Page is one report.
type Page struct {
	// Command is the one that made it, such as plan.
	Command string
	// Sections come from report.Outline. The first starts with the verdict.
	Sections []report.Section
	Scene    *Scene
}

// view is what the template is given.
type view struct {
	Command string
	Verdict report.Block
	Remarks []report.Block
	// Answers stand above the drawings, and Details below.
	Answers, Details []report.Section

	Policy, Licence string
	Style           template.CSS
	Script, Data    template.JS
}

// details are the first words of the titles of the sections that only back the answer up.
var details = []string{"Workloads", "Quotas", "Timeline", "CPU", "Memory", "Nodes"}

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	v := view{Command: p.Command, Verdict: p.Sections[0].Blocks[0], Remarks: p.Sections[0].Blocks[1:]}
	for _, s := range p.Sections[1:] {
		switch word, _, _ := strings.Cut(s.Title, " "); {
		case word == "Nodes" && p.Scene.Charts == nil: // the bars say the same
		case slices.Contains(details, word):
			v.Details = append(v.Details, s)
		default:
			v.Answers = append(v.Answers, s)
		}
	}
	data, err := json.Marshal(p.Scene, jsontext.EscapeForHTML(true))
	if err != nil {
		return err
	}
	v.Data = template.JS(data)
	v.addAssets(p.Scene.Charts != nil)

	layout, err := template.New("page.html").Funcs(template.FuncMap{"tone": toneClass, "folded": folded, "groups": groups}).ParseFS(assets, "assets/page.html")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := layout.Execute(out, v); err != nil {
		return err
	}
	return out.Flush()
}

// addAssets inlines the style and the script, and allows the browser those two and nothing else.
func (v *view) addAssets(charts bool) {
	style, script := join("page.css", "scene.css"), join("common.js", "nodes.js", "overview.js", "panel.js", "charts.js", "main.js")
	if charts {
		style, script = join("uplot/uPlot.min.css")+style, join("uplot/uPlot.iife.min.js")+script
		v.Licence = join("uplot/LICENSE")
	}
	v.Style, v.Script = template.CSS(style), template.JS(script)
	v.Policy = fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", digest(style), digest(script))
}

func join(names ...string) (text string) {
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // the files are compiled in
		}
		text += string(content) + "\n"
	}
	return text
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var toneClasses = [...]string{
	report.Plain: "plain", report.Strong: "strong", report.Faint: "faint", report.Good: "good", report.Caution: "caution", report.Bad: "bad",
}

func toneClass(tone report.Tone) string { return toneClasses[tone] }

// fold is a section's blocks, split so that a long list does not push the drawings out of sight.
type fold struct{ Open, Closed []report.Block }

func folded(blocks []report.Block) fold {
	open := 20
	if len(blocks) > 0 && len(blocks[0].Details) > 0 {
		open = 4
	}
	if len(blocks) <= open+2 {
		return fold{Open: blocks}
	}
	return fold{blocks[:open], blocks[open:]}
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
