package report

import (
	"strings"

	"podfit/internal/diag"
)

// Finding is something to know about input that Kubernetes accepts.
type Finding struct {
	// ID is stable from release to release.
	ID string `json:"id"`
	// Severity is info, warning or error.
	Severity string `json:"severity"`
	// Object is KIND/NAME, in Namespace if the kind has one.
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitzero"`
	Message   string `json:"message"`
	Fix       string `json:"fix,omitzero"`
	File      string `json:"file,omitzero"`
	Line      int    `json:"line,omitzero"`
}

// FindingsOf converts findings.
func FindingsOf(findings []diag.Finding) []Finding {
	out := make([]Finding, len(findings))
	for i, f := range findings {
		out[i] = Finding{
			ID: f.ID, Severity: f.Severity.String(), Object: f.Object.Kind, Namespace: f.Object.Namespace,
			Message: f.Message, Fix: f.Fix, File: f.Pos.File, Line: f.Pos.Line,
		}
		if f.Object.Name != "" {
			out[i].Object += "/" + f.Object.Name
		}
	}
	return out
}

// Findings writes a section of findings, if there are any.
func (p *Printer) Findings(findings []diag.Finding) {
	if len(findings) == 0 {
		return
	}
	p.Heading("Findings")
	shown := p.Shown(len(findings), 10)
	for _, f := range findings[:shown] {
		title := f.Severity.String() + " " + f.ID
		if f.Object.Name != "" {
			title += ": " + f.Object.Label()
		}
		p.Text([...]Tone{diag.Info: Plain, diag.Warning: Caution, diag.Critical: Bad}[f.Severity], "  ", title+at(f.Pos))
		p.Text(Plain, "    ", f.Message)
		if f.Fix != "" {
			p.Text(Plain, "    Fix: ", f.Fix)
		}
	}
	p.More(len(findings)-shown, "finding")
}

// at reads " (app.yaml:21)", or "" if there is no file to point to.
func at(pos diag.Pos) string {
	if pos.File == "" || strings.HasPrefix(pos.File, "--") {
		return ""
	}
	return " (" + pos.String() + ")"
}
