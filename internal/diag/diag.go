// Package diag holds what podfit has to say about its input: errors, which stop
// a command, and findings, which do not. Both are data with a position; how
// they are shown is decided elsewhere.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Pos is a place in the input. Line is 0 when there is no line, as in a live cluster.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Compare orders positions by file, then line.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line))
}

// Error is one piece of bad input. Only Problem is required.
type Error struct {
	Pos     Pos
	Object  string // "Deployment shop/web"
	Field   string // "spec.template.spec.containers[0].resources"
	Problem string
	Fix     string
}

func (e *Error) Error() string {
	parts := slices.DeleteFunc([]string{e.Pos.String(), e.Object, e.Field, e.Problem},
		func(s string) bool { return s == "" })
	text := strings.Join(parts, ": ")
	if e.Fix != "" {
		text += "; " + e.Fix
	}
	return text
}

// Errors is all the bad input of one run.
type Errors []*Error

func (es Errors) Error() string {
	lines := make([]string, len(es))
	for i, e := range es {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Err returns the errors in order of position, or nil if there are none.
func (es Errors) Err() error {
	if len(es) == 0 {
		return nil
	}
	slices.SortStableFunc(es, func(a, b *Error) int { return a.Pos.Compare(b.Pos) })
	return es
}

// With adds another step's error, which may be nil, to those so far.
func (es Errors) With(err error) Errors {
	if more, ok := errors.AsType[Errors](err); ok {
		return append(es, more...)
	}
	if one, ok := errors.AsType[*Error](err); ok {
		return append(es, one)
	}
	if err != nil {
		return append(es, &Error{Problem: err.Error()})
	}
	return es
}
