package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// names numbers generated pods, web-1, web-2, where Kubernetes would add random letters.
type names struct {
	// byStem is built only once a name must be generated.
	byStem map[podName]*series
	// ofWorkloads has, by Index, those of the workloads' own stems.
	ofWorkloads []*series
}

type podName struct{ namespace, name string }

// series is the names of one stem. given has the numbers that the input's pods have.
type series struct {
	stem  string
	last  int
	given []int
}

func (p *Plan) nameFor(w *workload.Workload, slot workload.Slot) string {
	if slot.Name != "" {
		return slot.Name
	}
	n := &p.names
	if n.byStem == nil {
		n.byStem, n.ofWorkloads = make(map[podName]*series, len(p.Workloads.All)), make([]*series, len(p.Workloads.All))
		n.readNumbers(p.Set.Pods)
	}
	var s *series
	if slot.Prefix != "" || w.Index >= len(n.ofWorkloads) {
		s = p.seriesFor(w, cmp.Or(slot.Prefix, w.Stem))
	} else if s = n.ofWorkloads[w.Index]; s == nil {
		s = p.seriesFor(w, w.Stem)
		n.ofWorkloads[w.Index] = s
	}
	next := s.last + 1
	for at, _ := slices.BinarySearch(s.given, next); at < len(s.given) && s.given[at] <= next; at++ {
		next = s.given[at] + 1
	}
	cluster.Assign(p.Cluster, &s.last, next)
	return s.stem + "-" + strconv.Itoa(next)
}

func (p *Plan) seriesFor(w *workload.Workload, stem string) *series {
	// A StatefulSet of the same name has first call on the numbers.
	if p.Workloads.Find(diag.Ref{Kind: workload.StatefulSet, Namespace: w.Ref.Namespace, Name: stem}) != nil {
		stem += "-" + strings.ToLower(w.Ref.Kind)
	}
	s := p.names.of(podName{w.Ref.Namespace, stem})
	slices.Sort(s.given)
	return s
}

func (n *names) of(stem podName) *series {
	s := n.byStem[stem]
	if s == nil {
		s = &series{stem: stem.name}
		n.byStem[stem] = s
	}
	return s
}

// readNumbers notes the numbers that end the names of some pods.
func (n *names) readNumbers(pods []*object.Pod) {
	var last podName
	var s *series
	for _, in := range pods {
		name := in.Ref.Name
		dash := strings.LastIndexByte(name, '-')
		digits := name[dash+1:]
		if dash < 0 || digits == "" || digits[0] <= '0' || digits[0] > '9' {
			continue
		}
		if number, err := strconv.Atoi(digits); err == nil {
			if stem := (podName{in.Ref.Namespace, name[:dash]}); s == nil || stem != last {
				last, s = stem, n.of(stem)
			}
			s.given = append(s.given, number)
		}
	}
}
