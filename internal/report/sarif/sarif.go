// Package sarif writes problems and findings as SARIF 2.1.0, with what GitHub
// code scanning requires: described rules, a file for every result, and few enough results.
package sarif

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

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
	found := &files{Run: r}
	home := sync.OnceValue(found.home)
	for _, a := range alerts {
		out.Results = append(out.Results, result{RuleID: a.ID, Level: levels[a.Severity], Message: plain(textOf(a)), Locations: []location{found.location(a.Pos, home)}})
	}
	return report.WriteJSON(w, log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{out}})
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
