package report

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/capacity"
	"podfit/internal/diag"
	"podfit/internal/kube/plan"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// SurveyResult is what `capacity` with no argument has to show.
type SurveyResult struct {
	Plan     *plan.Plan
	Rooms    []capacity.Room
	Gaps     []capacity.Gap
	Findings []diag.Finding
}

// Survey is the JSON of `capacity` with no argument.
type Survey struct {
	// Workloads has each one's room if it alone grows, in input order.
	Workloads []Room `json:"workloads"`
	// Largest has the largest pod that fits, by each of CPU, memory and devices.
	Largest  []LargestPod `json:"largest"`
	Findings []Finding    `json:"findings"`
}

// LargestPod is all that is left on the node with the most of one resource, among those that need no toleration.
type LargestPod struct {
	By       string     `json:"by"`
	Node     string     `json:"node"`
	Requests Quantities `json:"requests"`
	// TotalFree is what all those nodes have left of the resource.
	TotalFree string `json:"totalFree"`
}

// Document returns the result as JSON and YAML have it.
func (r *SurveyResult) Document() *Survey {
	doc := &Survey{Findings: FindingsOf(r.Findings)}
	for i := range r.Rooms {
		doc.Workloads = append(doc.Workloads, roomOf(&r.Rooms[i]))
	}
	for _, g := range r.Gaps {
		left := corev1.ResourceList{}
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, g.Resource} {
			left[name] = quantity.QuantityOf(name, max(g.Node.Free(name), 0))
		}
		doc.Largest = append(doc.Largest, LargestPod{string(g.Resource), g.Node.Name, QuantitiesOf(left), exactly(g.Resource, g.Total)})
	}
	return doc
}

func exactly(name corev1.ResourceName, amount int64) string {
	q := quantity.QuantityOf(name, amount)
	return q.String()
}

// Text writes a row for each workload, the tightest first, and then the largest pod.
func (r *SurveyResult) Text(p *Printer) {
	p.partial(r.Findings)
	if len(r.Rooms) > 0 {
		r.writeRooms(p)
	}
	p.Heading("Largest pod that still fits")
	if len(r.Gaps) == 0 {
		p.Text(Caution, "  ", "None: every node is full, cordoned or tainted.")
	} else {
		t := Table{Headings: []string{"MOST", ">CPU", ">MEMORY", "ON NODE", ">FREE ON ALL NODES"}}
		for _, g := range r.Gaps {
			left := func(name corev1.ResourceName) string { return quantity.Approximate(name, max(g.Node.Free(name), 0)) }
			row := t.Add(string(g.Resource), left(corev1.ResourceCPU), left(corev1.ResourceMemory), g.Node.Name, quantity.Approximate(g.Resource, g.Total))
			if quantity.IsExtended(g.Resource) {
				row[0].Text += " (" + left(g.Resource) + ")"
			}
		}
		p.Table(&t)
	}
	p.Findings(r.Findings)
	p.waiting(r.Plan)
}

func (r *SurveyResult) writeRooms(p *Printer) {
	rooms := slices.SortedStableFunc(slices.Values(r.Rooms), func(a, b capacity.Room) int { return cmp.Compare(a.Additional, b.Additional) })
	p.Heading("Room for more replicas, if only that workload grows")
	t := Table{Headings: []string{"WORKLOAD", ">REPLICAS", ">CPU", ">MEMORY", ">MORE", "LIMITED BY"}}
	shown := p.Shown(len(rooms), 30)
	for _, room := range rooms[:shown] {
		replicas, requests := phrase.Number(room.Asked), &room.Shape.Load.Requests
		if room.Waiting > 0 {
			replicas = phrase.Number(max(room.Asked-room.Waiting, 0)) + "/" + replicas
		}
		row := t.Add(room.Ref().Label(), replicas, quantity.Approximate(corev1.ResourceCPU, int64(requests.CPU)),
			quantity.Approximate(corev1.ResourceMemory, int64(requests.Memory)), phrase.Number(room.Additional), room.Limit.By)
		if room.Additional == 0 {
			row[4].Tone = Bad
		}
	}
	p.Table(&t)
	p.More(len(rooms)-shown, "workload")
}
