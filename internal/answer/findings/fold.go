package findings

import (
	"cmp"
	"fmt"
	"slices"

	"podfit/internal/diag"
	"podfit/internal/phrase"
)

const (
	// maxPerID is how many findings of one id and severity are given. The last stands for the rest too.
	maxPerID = 5
	// maxNamed is how many of the objects folded into a finding it names.
	maxNamed = 3
)

// group is a note and the repeats that it stands for.
type group struct {
	*note
	// others has the first few other objects, and more counts the notes beyond those.
	others []diag.Ref
	more   int
}

func (g *group) absorb(n *note) {
	if len(g.others) < maxNamed && n.object.Name != "" && n.object != g.object && !slices.Contains(g.others, n.object) {
		g.others = append(g.others, n.object)
	} else {
		g.more++
	}
}

// likewise is the end of a folded finding's message.
func (g *group) likewise() string {
	names := make([]string, len(g.others))
	for i, ref := range g.others {
		names[i] = ref.Label()
	}
	if g.more > 0 {
		names = append(names, fmt.Sprint(g.more, " more"))
	}
	if len(names) == 0 {
		return ""
	}
	return " (likewise " + phrase.List(names) + ")"
}

// fold words the notes, one for each group of repeats unless all are wanted, and sorts them.
func fold(notes []note, all bool) []diag.Finding {
	type key struct {
		id       string
		severity diag.Severity
		like     string
	}
	var groups []*group
	alike, ofID := map[key]*group{}, map[key][]*group{}
	for _, written := range []bool{true, false} {
		for i := range notes {
			n := &notes[i]
			if n.written != written {
				continue
			}
			id, like := key{n.id, n.severity, ""}, key{n.id, n.severity, n.like}
			switch same := alike[like]; {
			case !all && same != nil && n.like != "":
				same.absorb(n)
			case !all && len(ofID[id]) == maxPerID:
				ofID[id][maxPerID-1].absorb(n)
			default:
				g := &group{note: n}
				groups, alike[like], ofID[id] = append(groups, g), g, append(ofID[id], g)
			}
		}
	}
	findings := make([]diag.Finding, len(groups))
	for i, g := range groups {
		text := g.word()
		findings[i] = diag.Finding{ID: g.id, Severity: g.severity, Object: g.object, Pos: text.pos, Message: text.message + g.likewise(), Fix: text.fix}
	}
	return bySeverity(findings)
}

func bySeverity(findings []diag.Finding) []diag.Finding {
	slices.SortStableFunc(findings, func(a, b diag.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.ID, b.ID))
	})
	return findings
}
