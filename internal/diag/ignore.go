package diag

import (
	"iter"
	"strings"
	"unicode"
)

// IgnoreAnnotation lists the ids of the findings not to report for the object that has it.
const IgnoreAnnotation = "podfit/ignore"

// IDs splits a list of ids at commas and white space.
func IDs(list string) iter.Seq[string] {
	return strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// Lists reports whether a list of ids has one.
func Lists(list, id string) bool {
	for listed := range IDs(list) {
		if listed == id {
			return true
		}
	}
	return false
}
