package report

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// arithmetic shows each request and limit, where it came from, and how they add up to the pod's.
func (p *Printer) arithmetic(pod *cluster.Pod) {
	shape := pod.Shape
	named := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}}
	quantity.AddList(named, shape.Requests)
	quantity.AddList(named, shape.Limits)
	names := quantity.SortedNames(named)

	p.Heading("Requests and limits, after admission")
	t := Table{Headings: []string{"CONTAINER", "RESOURCE", ">REQUEST", ">LIMIT", "FROM"}}
	stored := "" // a cluster's pod does not say which of its values were defaults
	if pod.Stored() {
		stored = "the cluster"
	}
	addRows := func(label, container string, r *corev1.ResourceRequirements, from string) {
		for _, name := range names {
			request, limit := quantityText(r.Requests, name), quantityText(r.Limits, name)
			if request+limit != "" {
				t.Add(label, string(name), cmp.Or(request, "-"), cmp.Or(limit, "-"), cmp.Or(from, stored, originText(shape, container, name, r)))
				label = ""
			}
		}
		if label != "" && container != "" {
			t.Add(label, "", "-", "-", "nothing is set")
		}
	}
	for i, c := range object.Containers(shape.Spec) {
		label := c.Name
		if kind := containerType(shape.Spec, i); kind != "regular" {
			label += " (" + kind + ")"
		}
		addRows(label, c.Name, &c.Resources, "")
	}
	if shape.Spec.Resources != nil {
		addRows("(pod level)", "", shape.Spec.Resources, "")
	}
	if class := shape.Spec.RuntimeClassName; class != nil {
		addRows("(overhead)", "", &corev1.ResourceRequirements{Requests: shape.Spec.Overhead}, "RuntimeClass "+*class)
	}
	p.Table(&t)

	p.Heading("Effective request, which is what the scheduler counts")
	spec := shape.Spec
	if pod.Input != nil && admit.Resizing(pod.Input.Status) {
		spec = admit.WithResize(spec, pod.Input.Status)
		p.Text(Plain, "  ", "A resize is in flight, so each container counts at the larger of what it asks for and what it has.")
	}
	for _, name := range names {
		total := shape.Requests[name]
		p.Text(Plain, fmt.Sprintf("  %s: ", name), total.String()+sumText(spec, name))
	}
}

func quantityText(list corev1.ResourceList, name corev1.ResourceName) string {
	if q, ok := list[name]; ok {
		return q.String()
	}
	return ""
}

func originText(shape *cluster.Shape, container string, name corev1.ResourceName, r *corev1.ResourceRequirements) string {
	request, limit := shape.Origin(container, name, false), shape.Origin(container, name, true)
	_, requested := r.Requests[name]
	_, limited := r.Limits[name]
	switch {
	case request == limit || !limited:
		return cmp.Or(request, "written")
	case !requested:
		return cmp.Or(limit, "written")
	case request == cluster.FromLimit:
		return "request " + request
	}
	return "request: " + cmp.Or(request, "written") + ", limit: " + cmp.Or(limit, "written")
}

// addends is a sum, and its terms in words.
type addends struct {
	total resource.Quantity
	terms []string
}

func (a addends) plus(label string, list corev1.ResourceList, name corev1.ResourceName) addends {
	q, ok := list[name]
	if !ok {
		return a
	}
	total := a.total.DeepCopy()
	total.Add(q)
	return addends{total, append(a.terms[:len(a.terms):len(a.terms)], label+" "+q.String())}
}

func (a addends) String() string { return cmp.Or(strings.Join(a.terms, " + "), "0") }

// sumText reads " = max(app 100m + proxy 50m, init migrate 1) + overhead 250m".
func sumText(spec *corev1.PodSpec, name corev1.ResourceName) string {
	var sidecars, peak addends
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		if object.IsSidecar(c) {
			sidecars = sidecars.plus(c.Name, c.Resources.Requests, name)
		} else if during := sidecars.plus("init "+c.Name, c.Resources.Requests, name); len(during.terms) > len(sidecars.terms) && during.total.Cmp(peak.total) > 0 {
			peak = during
		}
	}
	running := sidecars
	for _, c := range spec.Containers {
		running = running.plus(c.Name, c.Resources.Requests, name)
	}
	text := running.String()
	if len(peak.terms) > 0 {
		text = fmt.Sprintf("max(%s, %s)", running, peak)
	}
	if spec.Resources != nil && quantityText(spec.Resources.Requests, name) != "" {
		text = "pod-level request " + quantityText(spec.Resources.Requests, name)
	}
	if overhead := quantityText(spec.Overhead, name); overhead != "" {
		text += " + overhead " + overhead
	}
	if text == "0" {
		return ", since no container requests any"
	}
	return " = " + text
}
