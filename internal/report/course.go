package report

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/capacity"
	"podfit/internal/diag"
	"podfit/internal/phrase"
)

// Course is what becomes of the pods and workloads that an outage or a drain hits.
type Course struct {
	// Moves has the displaced and the preempted pods, in the order in which they leave.
	Moves []Move `json:"moves"`
	// Dips has the workloads that have fewer Ready pods for a while.
	Dips []Dip `json:"dips"`

	of *capacity.Course
}

// Move is a pod that has to leave its node.
type Move struct {
	// Pod and Replacement are NAMESPACE/NAME. Replacement is absent if nothing recreates the pod, and To if that finds no node.
	Pod         string `json:"pod"`
	From        string `json:"from"`
	Replacement string `json:"replacement,omitzero"`
	To          string `json:"to,omitzero"`
}

// Dip counts a workload's Ready pods. It is down while it has none.
type Dip struct {
	Object
	Before int `json:"before"`
	Least  int `json:"least"`
	After  int `json:"after"`
}

func courseOf(c *capacity.Course) Course {
	doc := Course{of: c, Moves: make([]Move, 0, len(c.Moves)), Dips: make([]Dip, 0, len(c.Dips))}
	for _, m := range c.Moves {
		move := Move{Pod: m.Pod.Key(), From: m.Node.Name}
		if m.Replacement != nil {
			move.Replacement = m.Replacement.Key()
		}
		if m.To != nil {
			move.To = m.To.Name
		}
		doc.Moves = append(doc.Moves, move)
	}
	for _, d := range c.Dips {
		doc.Dips = append(doc.Dips, Dip{objectOf(d.Workload), d.Before, d.Least, d.After})
	}
	return doc
}

// Course is that of the outage or the drain, or nil.
func (r *PlanResult) Course() *capacity.Course {
	switch {
	case r.Loss != nil:
		return r.Loss.of
	case r.Drain != nil:
		return r.Drain.of
	}
	return nil
}

// down names the workloads that have no Ready pod for a while, and those that end with none.
func (c *Course) down() (meanwhile, forGood []string) {
	for _, d := range c.of.Dips {
		if d.After == 0 {
			forGood = append(forGood, d.Workload.Label())
		} else if d.Down() {
			meanwhile = append(meanwhile, d.Workload.Label())
		}
	}
	return meanwhile, forGood
}

// withDowntime adds to a headline the workloads that are down until their pods have moved.
func (c *Course) withDowntime(headline string, tone Tone) (string, Tone) {
	if meanwhile, _ := c.down(); len(meanwhile) > 0 {
		return headline + " Down meanwhile: " + phrase.Count(len(meanwhile), "workload") + ".", max(tone, Caution)
	}
	return headline, tone
}

func (c *Course) writeDowntime(p *Printer) {
	meanwhile, forGood := c.down()
	if len(forGood) > 0 {
		p.Text(Bad, "  Stays down:    ", p.some(forGood))
	}
	if len(meanwhile) > 0 {
		p.Text(Caution, "  Down a while:  ", p.some(meanwhile)+", until a replacement is Ready")
	}
}

// Fate says where a pod went.
func Fate(m capacity.Move) Cell {
	as := ""
	if m.Replacement != nil && m.Replacement.Name != m.Pod.Name {
		as = ", as " + m.Replacement.Name
	}
	switch {
	case m.Replacement == nil:
		return Cell{"not replaced", Bad}
	case m.To == nil:
		return Cell{m.Replacement.Status.String() + as, Bad}
	}
	return Cell{m.To.Name + as, Plain}
}

// writeMoves puts the pods that find no place first, if it cannot list all.
func (c *Course) writeMoves(p *Printer) {
	moves := c.of.Moves
	if len(moves) == 0 {
		return
	}
	if shown := p.Shown(len(moves), 12); shown < len(moves) {
		moves = foremost(moves, shown, func(a, b capacity.Move) int { return cmp.Compare(Fate(b).Tone, Fate(a).Tone) })
	}
	p.Heading("Displaced pods")
	t := Table{Headings: []string{"POD", "FROM", "TO"}}
	for _, m := range moves {
		from := m.Node.Name
		if m.Pod.PreemptedBy != nil {
			from += " (preempted)"
		}
		t.Add(strings.TrimPrefix(m.Pod.Key(), corev1.NamespaceDefault+"/"), from, "")[2] = Fate(m)
	}
	p.Table(&t)
	p.More(len(c.of.Moves)-len(moves), "pod")
}

// dips has, for each workload that the outage or the drain hits, a note for its row in a table.
func (r *PlanResult) dips() (notes map[diag.Ref]Cell) {
	if c := r.Course(); c != nil {
		notes = make(map[diag.Ref]Cell, len(c.Dips))
		for _, d := range c.Dips {
			notes[d.Workload] = Cell{Text: phrase.Number(d.Least) + " Ready"}
			if d.Down() {
				notes[d.Workload] = Cell{"down", Bad}
			}
		}
	}
	return notes
}

// reviseChange has the change's tables show the state afterwards. Whether it fails is still a matter of the change alone.
func (r *PlanResult) reviseChange() {
	if r.Change != nil {
		fails := r.Change.Fails
		r.Change = changeOf(r.Verdict)
		r.Change.Fails = fails
	}
}
