package findings

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
	"podfit/internal/quantity"
)

// subject is a pod spec, looked at once: a workload's template, or one that bare pods have in common.
type subject struct {
	*cluster.Shape
	pods []*cluster.Pod
	// workload is nil for bare pods.
	workload *workload.Workload
	// grows is set once a trial has found a place for one more replica.
	grows bool
}

func (a *adviser) subjects() (all []*subject) {
	for _, w := range a.Workloads.All {
		idle := !w.Written() && (w.Replicas == 0 || w.Finished)
		// When a change is refused, the template is the cluster's and the lines are the file's.
		refusedChange := w.Refusal != nil && w.Replicas > 0
		if w.Current.Template == nil || w.Outcome == object.Pruned || idle || refusedChange {
			continue
		}
		shape, _ := a.ShapeOf(w)
		all = append(all, &subject{Shape: shape, pods: w.Pods, workload: w})
	}
	bare := map[*cluster.Admitted]*subject{}
	for _, pod := range a.Cluster.Pods {
		if pod.Owner != nil || !pod.Status.Active() && pod.Status != cluster.Rejected {
			continue
		}
		s := bare[pod.Shape.Admitted]
		if s == nil {
			s = &subject{Shape: pod.Shape}
			bare[pod.Shape.Admitted], all = s, append(all, s)
		}
		s.pods = append(s.pods, pod)
	}
	return all
}

// first returns the subject's first pod that has a status, or nil.
func (s *subject) first(status cluster.Status) *cluster.Pod {
	if i := slices.IndexFunc(s.pods, func(p *cluster.Pod) bool { return p.Status == status }); i >= 0 {
		return s.pods[i]
	}
	return nil
}

// remark is what a rule has to say about a pod spec.
type remark struct {
	id       string
	severity diag.Severity
	// field is the path from the pod spec.
	field        string
	message, fix string
}

// say notes a remark for the workload, or for each bare pod.
func (a *adviser) say(s *subject, r remark) {
	add := func(source *object.Source, specPath string) {
		a.add(note{
			id: r.id, severity: r.severity, object: source.Ref, written: source.Written(), like: r.message,
			word: func() advice { return advice{source.At(specPath + r.field), r.message, r.fix} },
		})
	}
	if w := s.workload; w != nil {
		add(&w.Source, w.SpecPath)
		return
	}
	for _, pod := range s.pods {
		add(&pod.Input.Source, "spec")
	}
}

func bytes(b quantity.Bytes) string { return quantity.Approximate(corev1.ResourceMemory, int64(b)) }

// exact writes a value from Amounts.Get that someone wrote, and so should recognise.
func exact(name corev1.ResourceName, value int64) string {
	q := quantity.QuantityOf(name, value)
	return q.String()
}
