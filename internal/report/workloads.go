package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// WorkloadRow is a workload with its replicas folded, or bare pods of one template.
type WorkloadRow struct {
	Ref diag.Ref
	// Shape is that of the newest pod.
	Shape *cluster.Shape
	Pods  []*cluster.Pod
	// Placed of Wanted pods have a node. Pods that have ended count toward neither.
	Placed, Wanted int

	order int
}

// Workloads folds the pods that are shown, in input order.
func (r *PlanResult) Workloads() []*WorkloadRow {
	type key struct {
		owner *cluster.Owner
		shape *cluster.Shape
	}
	var rows []*WorkloadRow
	var row *WorkloadRow
	var last key
	found := make(map[key]*WorkloadRow, len(r.Plan.Workloads.All))
	for _, pod := range r.Plan.Cluster.Pods {
		if !r.Shows(pod) {
			continue
		}
		k := key{owner: pod.Owner}
		if pod.Owner == nil && len(r.Plan.Set.Pods) > mostWorkloads {
			k.shape = pod.Shape
		}
		if row == nil || k != last {
			row, last = found[k], k
		}
		if row == nil || k == (key{}) {
			source, _ := pod.Source()
			row = &WorkloadRow{Ref: pod.Top(), order: source.Order}
			found[k], rows = row, append(rows, row)
		}
		row.Shape, row.Pods = pod.Shape, append(row.Pods, pod)
		if pod.Status.Active() || pod.Status == cluster.Rejected {
			row.Wanted++
		}
		if pod.Status.Placed() {
			row.Placed++
		}
	}
	slices.SortStableFunc(rows, func(a, b *WorkloadRow) int { return a.order - b.order })
	return rows
}

// Name is the row's label, with the number of bare pods folded into it.
func (row *WorkloadRow) Name() string {
	if row.Pods[0].Owner == nil && len(row.Pods) > 1 {
		return fmt.Sprintf("%s (+%d)", row.Ref.Label(), len(row.Pods)-1)
	}
	return row.Ref.Label()
}

// RequestAndLimit reads "250m/1". The limit is "-" unless it binds every container.
func RequestAndLimit(shape *cluster.Admitted, name corev1.ResourceName) string {
	text := func(list corev1.ResourceList) string {
		q := list[name]
		if exact := q.String(); len(exact) <= len("1536Mi") {
			return exact
		}
		amounts := quantity.AmountsOf(corev1.ResourceList{name: q})
		return quantity.Approximate(name, amounts.Get(name))
	}
	if !shape.Capped(name) {
		return text(shape.Requests) + "/-"
	}
	return text(shape.Requests) + "/" + text(shape.Limits)
}

const mostWorkloads = 30

func (r *PlanResult) writeWorkloads(p *Printer) {
	rows := r.Workloads()
	if len(rows) == 0 {
		return
	}
	p.Heading("Workloads (pods placed/wanted; request/limit of each pod)")
	total, dips := len(rows), r.dips()
	if p.Shown(total, mostWorkloads) < total {
		// Those in trouble, then the largest.
		cpu := func(row *WorkloadRow) float64 { return float64(row.Shape.Load.Requests.CPU) * float64(row.Wanted) }
		rows = foremost(rows, mostWorkloads/2, func(a, b *WorkloadRow) int {
			return cmp.Or((b.Wanted-b.Placed)-(a.Wanted-a.Placed), cmp.Compare(dips[b.Ref].Tone, dips[a.Ref].Tone), cmp.Compare(cpu(b), cpu(a)))
		})
	}
	t := Table{Headings: []string{"WORKLOAD", ">PODS", "QOS", "CPU", "MEMORY"}}
	if len(dips) > 0 {
		t.Headings = append(t.Headings, "MEANWHILE")
	}
	// Namespaces head their rows, which keeps the names short enough for 80 columns.
	slices.SortStableFunc(rows, func(a, b *WorkloadRow) int { return cmp.Compare(a.Ref.Namespace, b.Ref.Namespace) })
	namespace := ""
	if rows[0].Ref.Namespace == rows[len(rows)-1].Ref.Namespace {
		if namespace = rows[0].Ref.Namespace; namespace != corev1.NamespaceDefault {
			t.Headings[0] += " (in " + namespace + ")"
		}
	}
	for _, row := range rows {
		if row.Ref.Namespace != namespace {
			namespace = row.Ref.Namespace
			t.Rows = append(t.Rows, []Cell{{"in " + namespace + ":", Faint}})
		}
		placed, tone := phrase.Number(row.Placed)+"/"+phrase.Number(row.Wanted), Good
		if last := row.Pods[len(row.Pods)-1]; row.Wanted == 0 {
			placed, tone = last.Status.String(), ToneOf(last.Status)
		} else if slices.ContainsFunc(row.Pods, func(p *cluster.Pod) bool { return p.Status == cluster.Unknown }) {
			placed, tone = "?/"+phrase.Number(row.Wanted), Caution
		} else if row.Placed < row.Wanted {
			tone = Bad
		}
		cells := []Cell{
			{Text: strings.TrimPrefix(row.Name(), namespace+"/")}, {placed, tone}, {Text: string(row.Shape.QOS)},
			{Text: RequestAndLimit(row.Shape.Admitted, corev1.ResourceCPU)}, {Text: RequestAndLimit(row.Shape.Admitted, corev1.ResourceMemory)},
			dips[row.Ref],
		}
		t.Rows = append(t.Rows, cells[:len(t.Headings)])
		if others := otherRequests(row.Shape); others != "" {
			t.Rows = append(t.Rows, []Cell{{"  and " + others, Faint}})
		}
	}
	p.Table(&t)
	p.More(total-len(rows), "workload")
}

func otherRequests(shape *cluster.Shape) string {
	var parts []string
	for _, q := range QuantitiesOf(shape.Requests) {
		if q.Name != corev1.ResourceCPU && q.Name != corev1.ResourceMemory {
			parts = append(parts, q.Text+" "+string(q.Name))
		}
	}
	return strings.Join(parts, ", ")
}
