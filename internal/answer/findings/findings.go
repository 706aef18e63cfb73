// Package findings looks at a finished plan for what Kubernetes accepts and people
// regret, and works out how a program should be sized for its limits. Questions
// about room are put to the ordinary controllers, admission and scheduler inside
// a checkpoint, so the plan is left as it was. It does no I/O.
package findings

import (
	"slices"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
)

// Options choose which findings are returned.
type Options struct {
	// All lists every repeat on its own, where they would be folded.
	All bool
	// Ignore has the ids to leave out for every object.
	Ignore []string
	// Keep, if not nil, picks findings before they are folded. They have only their id, severity and object.
	Keep func(diag.Finding) bool
	// Before, if not nil, is the plan without a change. Old then reports whether a finding is to be left out,
	// given that plan's findings on the same objects, each both with its gist and without.
	Before *plan.Plan
	Old    func(topic Topic, before map[Topic]bool) bool
}

// Topic is a finding without its position and fix.
type Topic struct {
	ID       string
	Severity diag.Severity
	Object   diag.Ref
	// Gist is equal for findings that say the same. It is empty where only the rest is known.
	Gist string
}

// Findings returns the plan's findings and caveats, the most severe first.
func Findings(p *plan.Plan, opts Options) []diag.Finding {
	return fold(withoutOld(examine(p, opts, nil), opts), opts.All)
}

func (n *note) topics() (broad, exact Topic) {
	return Topic{n.id, n.severity, n.object, ""}, Topic{n.id, n.severity, n.object, "is " + n.like}
}

// withoutOld drops the notes that a change did not bring about. Of the plan before it, only the like notes on the same objects are looked for.
func withoutOld(notes []note, opts Options) []note {
	if opts.Before == nil || len(notes) == 0 {
		return notes
	}
	objects, sought, before := map[diag.Ref]bool{}, map[Topic]bool{}, map[Topic]bool{}
	for i := range notes {
		objects[notes[i].object], sought[Topic{ID: notes[i].id, Object: notes[i].object}] = true, true
	}
	// The trial of an autoscaler's maximum can also end in NotModelled.
	opts.Keep = func(f diag.Finding) bool {
		return sought[Topic{ID: f.ID, Object: f.Object}] || f.ID == AutoscalerMax && sought[Topic{ID: diag.NotModelled, Object: f.Object}]
	}
	for _, n := range examine(opts.Before, opts, objects) {
		broad, exact := n.topics()
		before[broad], before[exact] = true, true
	}
	return slices.DeleteFunc(notes, func(n note) bool {
		broad, exact := n.topics()
		return opts.Old(broad, before) || opts.Old(exact, before)
	})
}

// Unchecked returns, unfolded, the findings of that id which nothing silences.
func Unchecked(p *plan.Plan, opts Options) []diag.Finding {
	if slices.Contains(opts.Ignore, diag.Unchecked) {
		return nil
	}
	return Unsilenced(p, slices.DeleteFunc(p.Caveats(), func(f diag.Finding) bool { return f.ID != diag.Unchecked }))
}

// examine passes over the workloads that objects does not name, unless that is nil.
func examine(p *plan.Plan, opts Options, objects map[diag.Ref]bool) []note {
	a := &adviser{Plan: p, opts: opts, ignored: map[diag.Ref]string{}, replicasLeft: object.MaxPods}
	a.readSilences()
	for _, n := range p.Cluster.Nodes {
		a.largestCPU = max(a.largestCPU, n.Allocatable.CPU)
	}
	subjects := slices.DeleteFunc(a.subjects(), func(s *subject) bool {
		w := s.workload
		return objects != nil && w != nil && !objects[w.Ref] && (w.Autoscaler == nil || !objects[w.Autoscaler.Ref])
	})
	for _, s := range subjects {
		a.unitSlips(s)
		a.noRequests(s)
		a.initRequest(s)
		a.emptyDirs(s)
		a.programs(s)
		a.fragments(s)
		if s.workload != nil {
			a.autoscaler(s)
			a.rollout(s)
		}
	}
	a.idle(subjects)
	a.policySlips()
	a.budgets()
	a.overcommit()
	for _, f := range p.Caveats() {
		a.add(note{
			id: f.ID, severity: f.Severity, object: f.Object, like: f.Message,
			word: func() advice { return advice{f.Pos, f.Message, f.Fix} },
		})
	}
	return a.notes
}

// AfterLoss brings findings from before an outage up to date. Those about nodes are made anew, since
// some nodes are gone and the rest hold more. Those about workloads still describe the whole cluster.
func AfterLoss(p *plan.Plan, before []diag.Finding, opts Options) []diag.Finding {
	a := &adviser{Plan: p, opts: opts, ignored: map[diag.Ref]string{}}
	a.readSilences()
	a.notes = nil // before has what there is to say about the annotations
	a.overcommit()
	findings := slices.DeleteFunc(slices.Clone(before), func(f diag.Finding) bool { return f.ID == MemoryOvercommit })
	return bySeverity(append(findings, fold(withoutOld(a.notes, opts), opts.All)...))
}

type adviser struct {
	*plan.Plan
	opts Options
	// ignored has the text of each object's diag.IgnoreAnnotation.
	ignored    map[diag.Ref]string
	largestCPU quantity.MilliCPU
	// replicasLeft is how many more may be placed for autoscalers, whose cost does not follow the size of the input.
	replicasLeft int
	notes        []note
}

// note is a finding whose words are not written yet. Finding a line or diagnosing
// a pod is slow, and most notes of a large cluster are folded into another.
type note struct {
	id       string
	severity diag.Severity
	object   diag.Ref
	// written is set for a note about the files. The reader can edit those, so others give way to it.
	written bool
	// like is equal for notes of one id that say the same. Empty is like no other.
	like string
	word func() advice
}

type advice struct {
	pos          diag.Pos
	message, fix string
}

func (a *adviser) add(n note) {
	if a.wanted(n.id, n.severity, n.object) {
		a.notes = append(a.notes, n)
	}
}

// wanted is also asked ahead of a costly question.
func (a *adviser) wanted(id string, severity diag.Severity, ref diag.Ref) bool {
	return !a.silenced(id, ref) && (a.opts.Keep == nil || a.opts.Keep(diag.Finding{ID: id, Severity: severity, Object: ref}))
}
