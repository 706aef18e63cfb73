package plan

import (
	"slices"

	"podfit/internal/kube/workload"
)

// workloadSet is some of a plan's workloads. The zero value is empty.
type workloadSet struct {
	// marks goes by Index. listed has the members, and those that have left since all was last called.
	marks  []mark
	listed []*workload.Workload
}

type mark struct{ member, listed bool }

func (s *workloadSet) has(w *workload.Workload) bool {
	return w.Index < len(s.marks) && s.marks[w.Index].member
}

// put adds a workload, or takes it out.
func (s *workloadSet) put(w *workload.Workload, member bool) {
	for len(s.marks) <= w.Index {
		s.marks = append(s.marks, mark{})
	}
	m := &s.marks[w.Index]
	if m.member = member; member && !m.listed {
		m.listed, s.listed = true, append(s.listed, w)
	}
}

// all lists the members, until the set next changes.
func (s *workloadSet) all() []*workload.Workload {
	s.listed = slices.DeleteFunc(s.listed, func(w *workload.Workload) bool {
		m := &s.marks[w.Index]
		m.listed = m.member
		return !m.member
	})
	return s.listed
}

// reset replaces the members.
func (s *workloadSet) reset(members []*workload.Workload) {
	for _, w := range s.listed {
		s.marks[w.Index] = mark{}
	}
	s.listed = s.listed[:0]
	for _, w := range members {
		s.put(w, true)
	}
}
