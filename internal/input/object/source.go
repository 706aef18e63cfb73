package object

import "podfit/internal/diag"

// Source says which object this is, where it was read, and what applying the files did to it.
type Source struct {
	Ref diag.Ref
	Pos diag.Pos
	// Order is the object's place in the whole input, across kinds. The cluster's come first.
	Order int
	// Fields may be nil, and then every field is at Pos.
	Fields Locator

	// Stored is set for an object that the cluster had before any file was applied.
	Stored  bool
	Outcome Outcome
	// Hook is set for one of Helm's or Argo CD's hooks.
	Hook bool
	// Listed is set for a refused pod or workload, which an answer lists as a Rejected pod.
	Listed bool
	// Step is when the object is applied. Again is a later step at which a hook runs once more, or 0.
	Step, Again Step
	// Refusal is set if the Outcome is Refused. A Stored object is then as the cluster has it.
	Refusal *diag.Refusal

	// Made is set for a node that podfit made from a machine type.
	Made *Made
}

// Outcome is what applying the files does to one object.
type Outcome uint8

// The outcomes.
const (
	Untouched Outcome = iota // no file names it
	Created
	Unchanged
	Updated
	Pruned
	Refused
)

func (o Outcome) String() string {
	return [...]string{"untouched", "created", "unchanged", "updated", "pruned", "refused"}[o]
}

// Step orders a release. The hooks before it have negative steps, and those after it positive ones.
type Step int32

// MainStep is when everything but hooks is applied.
const MainStep Step = 0

// Written reports whether the object is in the user's files, where they can edit it.
func (s *Source) Written() bool { return !s.Stored || s.Outcome != Untouched && s.Outcome != Pruned }

// Exists is false for a new object that was refused.
func (s *Source) Exists() bool { return s.Stored || s.Outcome != Refused }

// Locator finds the line of a field, such as "spec.containers[0].resources.limits.memory".
// For an absent field it gives the line of the nearest parent, or 0.
type Locator interface {
	Line(field string) int
}

// Placer is a Locator for an object that is put together from several files, as kustomize does.
type Placer interface {
	Place(field string) diag.Pos
}

// At returns the position of one of the object's fields.
func (s Source) At(field string) diag.Pos {
	if placer, ok := s.Fields.(Placer); ok {
		return placer.Place(field)
	}
	if s.Fields != nil {
		if line := s.Fields.Line(field); line > 0 {
			return diag.Pos{File: s.Pos.File, Line: line}
		}
	}
	return s.Pos
}

// Error describes bad input in one of the object's fields.
func (s Source) Error(field, problem, fix string) *diag.Error {
	return &diag.Error{Pos: s.At(field), Object: s.Ref.String(), Field: field, Problem: problem, Fix: fix}
}
