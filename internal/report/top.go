package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/top"
	"podfit/internal/input/object"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// TopResult is what `top` has to show.
type TopResult struct {
	OfNodes bool
	Options top.Options
	Rows    []top.Row
	// Containers adds the parts of each pod to text and CSV. JSON always has them.
	Containers bool
	Reading    *object.Reading
}

// Top is the JSON of `top`. It has one of Nodes, Pods and Groups.
type Top struct {
	Nodes  []TopRow `json:"nodes,omitzero"`
	Pods   []TopRow `json:"pods,omitzero"`
	Groups []TopRow `json:"groups,omitzero"`
	// Notes say what is missing from the figures.
	Notes []string `json:"notes"`
}

// TopRow is a node, a pod, a part of a pod, or a group. A figure that is not known is absent.
type TopRow struct {
	Namespace string `json:"namespace,omitzero"`
	// Name is empty for the parts overhead and pod-level.
	Name string `json:"name"`
	Node string `json:"node,omitzero"`
	// Type is set for a part of a pod: init, sidecar, container, overhead or pod-level.
	Type top.Role `json:"type,omitzero"`
	// Members counts a group's nodes or pods, and Unmeasured those that run and are missing from Used.
	Members     int        `json:"members,omitzero"`
	Unmeasured  int        `json:"unmeasured,omitzero"`
	Used        Quantities `json:"used,omitzero"`
	Requests    Quantities `json:"requests,omitzero"`
	Limits      Quantities `json:"limits,omitzero"`
	Allocatable Quantities `json:"allocatable,omitzero"`
	Containers  []TopRow   `json:"containers,omitzero"`
}

func (r *TopResult) grouped() bool { return r.Options.GroupBy != "" }

func (r *TopResult) noun() string {
	if r.OfNodes {
		return "node"
	}
	return "pod"
}

// Document returns the result as JSON and YAML have it.
func (r *TopResult) Document() *Top {
	rows := make([]TopRow, len(r.Rows))
	for i := range rows {
		rows[i] = r.rowOf(&r.Rows[i])
	}
	switch {
	case r.grouped():
		return &Top{Groups: rows, Notes: r.Notes()}
	case r.OfNodes:
		return &Top{Nodes: rows, Notes: r.Notes()}
	}
	return &Top{Pods: rows, Notes: r.Notes()}
}

func (r *TopResult) rowOf(row *top.Row) TopRow {
	doc := TopRow{Namespace: row.Namespace, Name: row.Name, Node: row.Node, Type: row.Role}
	if r.grouped() {
		doc.Members, doc.Unmeasured = row.Members, row.Unmeasured
	}
	if row.Measured > 0 {
		doc.Used = quantitiesIn(&row.Used, top.Measured)
	}
	if !row.Hidden {
		doc.Requests, doc.Limits = quantitiesIn(&row.Requests, row.Requests.Names()), quantitiesIn(&row.Limits, row.Limits.Names())
	}
	if r.OfNodes {
		doc.Allocatable = quantitiesIn(&row.Allocatable, row.Allocatable.Names())
	}
	for i := range row.Parts {
		doc.Containers = append(doc.Containers, r.rowOf(&row.Parts[i]))
	}
	return doc
}

// Notes say what is missing from the figures.
func (r *TopResult) Notes() (notes []string) {
	pods, metrics := r.Reading.Gap("pods"), r.Reading.Gap(object.PodMetricsResource)
	switch {
	case pods != nil && r.OfNodes:
		notes = append(notes, "Partial answer: pods "+pods.Where()+", so the nodes' requests and limits are unknown.")
	case pods != nil && !slices.Contains(pods.Except, r.Options.Namespace):
		notes = append(notes, "Partial answer: pods "+pods.Where()+".")
	}
	if nodes := r.Reading.Gap("nodes"); nodes != nil && !slices.Contains([]string{"", "namespace", "node"}, r.Options.GroupBy) {
		notes = append(notes, "Partial answer: nodes "+nodes.Where()+", so their labels are unknown.")
	}
	if r.OfNodes {
		metrics = r.Reading.Gap(object.NodeMetricsResource)
	}
	switch total := top.Total(r.Rows); {
	case total.Unmeasured == 0:
	case total.Measured > 0:
		notes = append(notes, fmt.Sprintf("Use is unknown for %s of %s: no metrics.", phrase.Number(total.Unmeasured), phrase.Count(total.Members, r.noun())))
	case metrics == nil:
		notes = append(notes, fmt.Sprintf("Use is unknown: there are no metrics for these %ss.", r.noun()))
	case metrics.Reason == object.NotServed:
		notes = append(notes, "Use is unknown: the cluster has no metrics API (metrics.k8s.io); install metrics-server.")
	default:
		notes = append(notes, "Use is unknown: the metrics API (metrics.k8s.io) is "+string(metrics.Reason)+".")
	}
	return notes
}

// CSV writes a line for each row and resource, in cores, bytes or counts. A figure that is not known is empty.
func (r *TopResult) CSV(w io.Writer) error {
	keys, figures := []string{"namespace", "pod", "node", "container", "type"}, []string{"resource", "unit", "used", "requests", "limits"}
	if r.grouped() {
		keys = []string{"group", r.noun() + "s", "unmeasured"}
	} else if r.OfNodes {
		keys = []string{"node"}
	}
	if r.OfNodes {
		figures = append(figures, "allocatable")
	}
	out := csv.NewWriter(w)
	_ = out.Write(append(keys, figures...)) // Error reports a failed write
	lines := func(row *top.Row, names ...string) {
		for i, name := range names {
			names[i] = inert(name)
		}
		for _, resource := range row.Resources() {
			_ = out.Write(slices.Concat(names, csvFigures(row, resource)[:len(figures)]))
		}
	}
	for i := range r.Rows {
		switch row := &r.Rows[i]; {
		case r.grouped():
			lines(row, row.Name, strconv.Itoa(row.Members), strconv.Itoa(row.Unmeasured))
		case r.OfNodes:
			lines(row, row.Name)
		default:
			lines(row, row.Namespace, row.Name, row.Node, "", "pod")
			for j := 0; r.Containers && j < len(row.Parts); j++ {
				part := &row.Parts[j]
				lines(part, row.Namespace, row.Name, row.Node, part.Name, string(part.Role))
			}
		}
	}
	out.Flush()
	return out.Error()
}

func csvFigures(row *top.Row, resource corev1.ResourceName) []string {
	unit := "count"
	if resource == corev1.ResourceCPU {
		unit = "cores"
	} else if quantity.InBytes(resource) {
		unit = "bytes"
	}
	figure := func(a *quantity.Amounts, known bool) string {
		switch {
		case !known:
			return ""
		case resource == corev1.ResourceCPU:
			return strconv.FormatFloat(float64(a.CPU)/1000, 'f', -1, 64)
		}
		return strconv.FormatInt(a.Get(resource), 10)
	}
	return []string{
		inert(string(resource)), unit, figure(&row.Used, row.Measures(resource)), figure(&row.Requests, !row.Hidden),
		figure(&row.Limits, !row.Hidden && row.Limits.Get(resource) > 0), figure(&row.Allocatable, true),
	}
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(text string) string {
	if text = Clean(text); strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
