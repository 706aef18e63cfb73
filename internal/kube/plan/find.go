package plan

import (
	"fmt"
	"slices"
	"strings"

	"podfit/internal/diag"
	"podfit/internal/input/custom"
	"podfit/internal/input/kinds"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// ParseRef reads KIND/NAME or NAMESPACE/KIND/NAME, with the kind spelled any way
// that kubectl takes. A bare NAME leaves Kind empty.
func ParseRef(text string) (diag.Ref, error) {
	parts := strings.Split(text, "/")
	ref := diag.Ref{Name: parts[len(parts)-1]}
	if len(parts) > 3 || slices.Contains(parts, "") {
		return ref, fmt.Errorf("%q is not KIND/NAME; write it like Deployment/web or pod/web-1", text)
	}
	if len(parts) == 1 {
		return ref, nil
	}
	if ref.Kind = kindOf(parts[len(parts)-2]); len(parts) == 3 {
		ref.Namespace = parts[0]
		// pod/NAMESPACE/NAME is what people get by pasting a pod from the output.
		if kind := kindOf(parts[0]); ref.Kind == "" && kind != "" {
			ref.Kind, ref.Namespace = kind, parts[1]
		}
	}
	if ref.Kind == "" {
		return ref, fmt.Errorf("%q names no kind of pod or workload; use Pod, Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job or CronJob", text)
	}
	return ref, nil
}

func kindOf(word string) string {
	if k := kinds.OfPods(word); k != nil {
		return k.Kind
	}
	for _, known := range custom.Known() {
		if strings.EqualFold(word, known.Kind) || word == known.Resource {
			return known.Kind
		}
	}
	// A CustomKind can describe any other, which is then written as it is.
	if word[0] >= 'A' && word[0] <= 'Z' && len(diag.Near(word, podKinds, 1)) == 0 {
		return word
	}
	return ""
}

var podKinds = []string{"Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Node"}

// Find resolves a name that a user typed to a workload or a pod. With no
// namespace in ref, the one in preferred wins, and any other must be the only match.
func (p *Plan) Find(ref diag.Ref, preferred string) (*workload.Workload, *cluster.Pod, error) {
	type match struct {
		ref diag.Ref
		w   *workload.Workload
		pod *cluster.Pod
	}
	var matches []match
	var others []string
	consider := func(m match) {
		if ref.Kind != "" && m.ref.Kind != ref.Kind || ref.Namespace != "" && m.ref.Namespace != ref.Namespace {
			return
		}
		if m.ref.Name != ref.Name {
			others = append(others, m.ref.Name)
		} else if !slices.ContainsFunc(matches, func(seen match) bool { return seen.ref == m.ref }) {
			matches = append(matches, m)
		}
	}
	for _, w := range p.Workloads.All {
		consider(match{ref: w.Ref, w: w})
	}
	// Newest first: a StatefulSet reuses the name of a pod that it has lost.
	for _, pod := range slices.Backward(p.Cluster.Pods) {
		if pod.Status != cluster.Absent && (ref.Kind != "" || !pod.Unmade || pod.Name != pod.Owner.Ref.Name) {
			consider(match{ref: diag.Ref{Kind: "Pod", Namespace: pod.Shape.Namespace, Name: pod.Name}, pod: pod})
		}
	}
	if near := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return m.ref.Namespace != preferred }); len(near) > 0 {
		matches = near
	}
	switch len(matches) {
	case 0:
		return nil, nil, p.notFound(ref, others)
	case 1:
		return matches[0].w, matches[0].pod, nil
	}
	a, b := matches[0].ref, matches[1].ref
	return nil, nil, fmt.Errorf("%s could be %s or %s; write it as %s/%s/%s", ref.Name, a, b, a.Namespace, a.Kind, a.Name)
}

func (p *Plan) notFound(ref diag.Ref, others []string) error {
	what := strings.TrimSpace(ref.String())
	if ref.Kind == "" {
		what = "pod or workload " + ref.Name
	}
	for _, w := range p.Workloads.All {
		if w.Ref.Name == ref.Name {
			return fmt.Errorf("there is no %s; did you mean %s/%s/%s?", what, w.Ref.Namespace, w.Ref.Kind, w.Ref.Name)
		}
	}
	if near := diag.Near(ref.Name, others, 3); len(near) > 0 {
		return fmt.Errorf("there is no %s; did you mean %s?", what, strings.Join(near, " or "))
	}
	return fmt.Errorf("there is no %s; `podfit plan --all` lists what the input has", what)
}

// Telling picks the workload's pod that has the most to explain: one that does not run, or else its first.
func Telling(w *workload.Workload) *cluster.Pod {
	for _, wanted := range []cluster.Status{cluster.Rejected, cluster.Pending, cluster.Unknown, cluster.Scheduled, cluster.Preempted, cluster.Failed, cluster.Succeeded} {
		if at := slices.IndexFunc(w.Pods, func(pod *cluster.Pod) bool { return pod.Status == wanted }); at >= 0 {
			return w.Pods[at]
		}
	}
	return nil
}
