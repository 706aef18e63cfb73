package engine

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/workload"
)

// targets maps what a Usage may name to its pod spec.
type targets map[diag.Ref]*corev1.PodSpec

func targetsOf(set *object.Set, pods []*cluster.Pod, workloads []*workload.Workload) targets {
	t := targets{}
	for _, p := range pods {
		for _, ref := range refsOf(p) {
			t[ref] = p.Shape.Spec
		}
	}
	for _, p := range set.Pods {
		t[p.Ref] = p.Template.Spec
	}
	set.EachWorkload(func(ref diag.Ref, _ metav1.Object, spec *corev1.PodSpec) { t[ref] = spec })
	for _, w := range workloads {
		if len(w.Injected) > 0 {
			t[w.Ref] = w.Current.Template.Spec
		}
	}
	return t
}

// addAdmitted adds the workloads that operators run, and the containers that admission gives a pod, such as a mesh's proxy.
func (t targets) addAdmitted(p *plan.Plan) {
	for _, w := range p.Workloads.All {
		if w.Current.Template == nil {
			continue
		}
		shape, _ := p.ShapeOf(w)
		if known := t[w.Ref]; known == nil || len(object.Containers(shape.Spec)) > len(object.Containers(known)) {
			t[w.Ref] = shape.Spec
		}
	}
}

// refsOf lists the names that a Usage can reach a pod by, the most specific first.
func refsOf(p *cluster.Pod) []diag.Ref {
	refs := append(make([]diag.Ref, 0, 3), diag.Ref{Kind: "Pod", Namespace: p.Shape.Namespace, Name: p.Name})
	if p.Input != nil && p.Input.Controller != nil {
		refs = append(refs, diag.Ref{Kind: p.Input.Controller.Kind, Namespace: p.Shape.Namespace, Name: p.Input.Controller.Name})
	}
	return append(refs, p.Top())
}

// find also knows the pods that a StatefulSet has yet to make, since their names are fixed.
func (t targets) find(ref diag.Ref) *corev1.PodSpec {
	if dash := strings.LastIndex(ref.Name, "-"); t[ref] == nil && ref.Kind == "Pod" && dash > 0 {
		if _, err := strconv.Atoi(ref.Name[dash+1:]); err == nil {
			return t[diag.Ref{Kind: "StatefulSet", Namespace: ref.Namespace, Name: ref.Name[:dash]}]
		}
	}
	return t[ref]
}

// suggest says what a Usage with no target may have meant.
func (t targets) suggest(ref diag.Ref) string {
	var here, elsewhere, sameName []string
	for other := range t {
		switch target := other.Kind + "/" + other.Name; {
		case other.Namespace != ref.Namespace && other.Kind == ref.Kind && other.Name == ref.Name:
			elsewhere = append(elsewhere, other.Namespace)
		case other.Namespace == ref.Namespace && other.Name == ref.Name:
			sameName = append(sameName, target)
		case other.Namespace == ref.Namespace:
			here = append(here, target)
		}
	}
	slices.Sort(here)
	switch near := diag.Near(ref.Kind+"/"+ref.Name, here, 1); {
	case len(elsewhere) > 0:
		return "set metadata.namespace to " + slices.Min(elsewhere)
	case len(sameName) > 0:
		return "did you mean " + slices.Min(sameName) + "?"
	case len(near) > 0:
		return "did you mean " + near[0] + "?"
	}
	return "name a workload or pod from the input"
}

func targetRef(item *object.Item[usage.Usage]) diag.Ref {
	kind, name := item.Obj.Spec.TargetRef()
	return diag.Ref{Kind: kind, Namespace: item.Ref.Namespace, Name: name}
}
