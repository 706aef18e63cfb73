// Package sarif writes problems and findings as SARIF 2.1.0, with what GitHub
// code scanning requires: described rules, a file for every result, and few enough results.
package sarif

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"podfit/internal/answer/verdict"
	"podfit/internal/diag"
	"podfit/internal/phrase"
	"podfit/internal/report"
)

// MaxResults is as many as GitHub shows. It refuses a file with five times as many.
const MaxResults = 5000

// Run is one answer of podfit.
type Run struct {
	Version string
	// Dir is the absolute path that files are named from.
	Dir string
	// Inputs are the paths that were read. An alert about no file goes on the first line of the input.
	Inputs []string
	Alerts []diag.Finding
}

var levels = [...]string{diag.Info: "note", diag.Warning: "warning", diag.Critical: "error"}

// Write writes the log, with the most severe results first.
func Write(w io.Writer, r Run) error {
	out := run{Tool: tool{driver{Name: "podfit", Version: r.Version}}, Invocations: []invocation{{Successful: true}}}
	for _, described := range verdict.Rules() {
		out.Tool.Driver.Rules = append(out.Tool.Driver.Rules, rule{
			ID: described.ID, Short: plain(described.Title), Full: plain(described.Help), Help: plain(described.Help),
			Default: configuration{levels[described.Severity]},
		})
	}
	alerts := slices.SortedStableFunc(slices.Values(r.Alerts), func(a, b diag.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	if over := len(alerts) - MaxResults; over > 0 {
		alerts = alerts[:MaxResults]
		out.Invocations[0].Notifications = []notification{{"warning", plain(fmt.Sprintf("Left out %s; -o json --all has them.", phrase.Count(over, "more result")))}}
	}
	home := r.home()
	for _, a := range alerts {
		place := physicalLocation{artifact{r.uri(cmp.Or(a.Pos.File, home))}, region{max(a.Pos.Line, 1)}}
		out.Results = append(out.Results, result{RuleID: a.ID, Level: levels[a.Severity], Message: plain(textOf(a)), Locations: []location{{place}}})
	}
	return report.WriteJSON(w, log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{out}})
}

// home is where the alerts go that are about no file, such as a node of --nodes.
func (r Run) home() string {
	switch {
	case len(r.Inputs) == 0:
		return "cluster"
	case r.Inputs[0] == "-":
		return "stdin"
	}
	// The first input may be a folder, where no alert can be shown.
	for _, a := range r.Alerts {
		if a.Pos.Line > 0 && strings.HasPrefix(filepath.Clean(a.Pos.File), filepath.Clean(r.Inputs[0])) {
			return a.Pos.File
		}
	}
	return r.Inputs[0]
}

// uri is relative for a file beneath Dir, which is how code scanning finds it in the repository.
func (r Run) uri(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(r.Dir, file)
	}
	if relative, err := filepath.Rel(r.Dir, file); err == nil && filepath.IsLocal(relative) {
		return (&url.URL{Path: filepath.ToSlash(relative)}).String()
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()
}

func textOf(a diag.Finding) string {
	text := strings.TrimSuffix(a.Message, ".") + "."
	if label := a.Object.Label(); a.Object.Name != "" && !strings.Contains(text, label) {
		text = label + ": " + text
	}
	if a.Fix != "" {
		text += " Fix: " + a.Fix + "."
	}
	return text
}

// Even plain text in SARIF has placeholders, {0}, and links, [text](target).
var escapes = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func plain(text string) message { return message{escapes.Replace(report.Clean(text))} }
