package recommend

import (
	"encoding/json"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/input/rewrite"
	"podfit/internal/quantity"
)

// Edit is what changes in one workload or pod, and in its autoscaler. The one must not ship without the other.
type Edit struct {
	Owner      object.Source
	Containers []*Container
	Targets    []Target
}

// Edits groups the changes by object, in input order.
func (r *Result) Edits() (edits []Edit) {
	targets := map[diag.Ref][]Target{}
	for _, t := range r.Targets {
		targets[t.Owner] = append(targets[t.Owner], t)
	}
	for i := range r.Containers {
		c := &r.Containers[i]
		if !c.Changes() {
			continue
		}
		if len(edits) == 0 || edits[len(edits)-1].Owner.Ref != c.Owner.Ref {
			edits = append(edits, Edit{Owner: c.Owner, Targets: targets[c.Owner.Ref]})
		}
		last := &edits[len(edits)-1]
		last.Containers = append(last.Containers, c)
	}
	return edits
}

// InText returns the edit as changes to the text of manifests.
func (e *Edit) InText() []rewrite.Change {
	var lists []rewrite.Field
	for _, c := range e.Containers {
		list := "containers"
		if c.Init {
			list = "initContainers"
		}
		resources := rewrite.At("resources")
		resources.Fields = append(amounts("requests", c.Edit.Requests, c.Before.Requests), amounts("limits", c.Edit.Limits, c.Before.Limits)...)
		lists = append(lists, rewrite.At(list, rewrite.Field{Key: c.Name, Fields: []rewrite.Field{resources}}))
	}
	changes := []rewrite.Change{{Object: e.Owner.Ref, Pos: e.Owner.Pos, Fields: []rewrite.Field{rewrite.At(kinds.Named(e.Owner.Ref.Kind).PodSpec, lists...)}}}
	if len(e.Targets) > 0 {
		changes = append(changes, targetsInText(e.Targets))
	}
	return changes
}

func amounts(key string, list, before corev1.ResourceList) []rewrite.Field {
	var fields []rewrite.Field
	for _, name := range quantity.SortedNames(list) {
		q := list[name]
		fields = append(fields, rewrite.Field{Key: string(name), Value: q.String(), IfAbsent: q.Cmp(before[name]) == 0})
	}
	if fields == nil {
		return nil
	}
	return []rewrite.Field{{Key: key, Fields: fields}}
}

func targetsInText(targets []Target) rewrite.Change {
	whole, _ := json.Marshal(targets[0].Metrics) // an API type always encodes
	metrics, v1 := rewrite.Field{Key: "metrics", Whole: string(whole)}, rewrite.At("spec")
	for _, t := range targets {
		percent := rewrite.Field{Key: "averageUtilization", Value: strconv.Itoa(int(t.After)), Number: true}
		path := "resource.target"
		if t.Metrics[t.Metric].Resource == nil {
			path = "containerResource.target"
		}
		metrics.Fields = append(metrics.Fields, rewrite.Field{Index: t.Metric, Fields: []rewrite.Field{rewrite.At(path, percent)}})
		if t.Resource == corev1.ResourceCPU {
			percent.Key = "targetCPUUtilizationPercentage"
			v1.Fields = []rewrite.Field{percent}
		}
	}
	source := targets[0].Autoscaler
	return rewrite.Change{
		Object: source.Ref, Pos: source.Pos, Fields: []rewrite.Field{rewrite.At("spec", metrics)},
		InVersion: map[string][]rewrite.Field{"autoscaling/v1": {v1}},
	}
}
