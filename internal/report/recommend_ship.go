package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
)

// WriteCSV writes a row for each container.
func (r *RecommendResult) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"namespace", "owner", "container", "replicas", "changed",
		"cpu_request_before", "cpu_request_after", "cpu_limit_before", "cpu_limit_after",
		"memory_request_before", "memory_request_after", "memory_limit_before", "memory_limit_after", "held", "reason",
	}}
	for _, c := range r.Document().Containers {
		row := []string{c.Namespace, c.Owner, c.Container, strconv.Itoa(c.Replicas), strconv.FormatBool(c.Changed)}
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			row = append(row, c.Before.Requests.Get(name), c.After.Requests.Get(name), c.Before.Limits.Get(name), c.After.Limits.Get(name))
		}
		row = append(row, c.Held, c.Reason)
		for i, text := range row {
			// A spreadsheet would run such a cell as a formula.
			if row[i] = Clean(text); strings.IndexAny(strings.TrimSpace(row[i]), "=+-@") == 0 {
				row[i] = "'" + row[i]
			}
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// patch is a strategic merge patch that names its object. Only one of Spec's fields is set.
type patch struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec *patchSpec `json:"spec"`
}

// patchSpec is the spec of a pod, of whatever holds one, or of an autoscaler.
type patchSpec struct {
	InitContainers []patchContainer           `json:"initContainers,omitempty"`
	Containers     []patchContainer           `json:"containers,omitempty"`
	Template       *patchTemplate             `json:"template,omitempty"`
	JobTemplate    *patchTemplate             `json:"jobTemplate,omitempty"`
	Metrics        []autoscalingv2.MetricSpec `json:"metrics,omitempty"`
}

type patchTemplate struct {
	Spec *patchSpec `json:"spec"`
}

type patchContainer struct {
	Name      string                      `json:"name"`
	Resources corev1.ResourceRequirements `json:"resources"`
}

// WritePatches writes a YAML document for each object that changes.
func (r *RecommendResult) WritePatches(w io.Writer) error {
	for _, edit := range r.Edits() {
		spec := &patchSpec{}
		for _, c := range edit.Containers {
			if c.Init {
				spec.InitContainers = append(spec.InitContainers, patchContainer{c.Name, c.Edit})
			} else {
				spec.Containers = append(spec.Containers, patchContainer{c.Name, c.Edit})
			}
		}
		for _, key := range slices.Backward(strings.Split(kinds.Named(edit.Owner.Ref.Kind).PodSpec, ".")) {
			switch key {
			case "template":
				spec = &patchSpec{Template: &patchTemplate{spec}}
			case "jobTemplate":
				spec = &patchSpec{JobTemplate: &patchTemplate{spec}}
			}
		}
		err := writePatch(w, edit.Owner.Ref, spec)
		if len(edit.Targets) > 0 && err == nil { // a patch replaces the list of metrics whole
			err = writePatch(w, edit.Targets[0].Autoscaler.Ref, &patchSpec{Metrics: edit.Targets[0].Metrics})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writePatch(w io.Writer, ref diag.Ref, spec *patchSpec) error {
	p := patch{APIVersion: kinds.Named(ref.Kind).APIVersion(), Kind: ref.Kind, Spec: spec}
	p.Metadata.Name, p.Metadata.Namespace = ref.Name, ref.Namespace
	text, err := yaml.Marshal(p)
	if err == nil {
		_, err = w.Write(append([]byte("---\n"), text...))
	}
	return err
}
