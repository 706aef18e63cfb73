package capacity

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/workload"
)

// Scale reads the values of --scale, KIND/NAME=REPLICAS, against the workloads in set.
func Scale(set *object.Set, texts []string, namespace string) (map[diag.Ref]int, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	p, err := plan.New(set, plan.Options{})
	if err != nil {
		return nil, err
	}
	scale := map[diag.Ref]int{}
	var errs diag.Errors
	for _, text := range texts {
		if err := addScale(scale, p, text, namespace); err != nil {
			err.Object = fmt.Sprintf("--scale %q", text)
			errs = append(errs, err)
		}
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return scale, checkTotal("--scale", scale)
}

func addScale(scale map[diag.Ref]int, p *plan.Plan, text, namespace string) *diag.Error {
	name, count, _ := strings.Cut(text, "=")
	replicas, err := strconv.ParseUint(strings.TrimSpace(count), 10, 31)
	if err != nil && replicas == 0 { // too large a count parses as the largest
		return &diag.Error{Problem: "the replica count is missing or not a whole number", Fix: "write it like Deployment/web=20"}
	}
	ref, err := plan.ParseRef(strings.TrimSpace(name))
	if err != nil {
		return &diag.Error{Problem: err.Error()}
	}
	w, _, err := p.Find(ref, namespace)
	switch {
	case err != nil && ref.Kind != "Pod":
		return &diag.Error{Problem: err.Error()}
	case w == nil:
		return &diag.Error{Problem: "a pod has no replica count", Fix: "name its workload, or ask `podfit capacity` how many copies fit"}
	case w.Ref.Kind == workload.DaemonSet:
		return &diag.Error{Problem: "a DaemonSet runs one pod on each node", Fix: "change the nodes instead"}
	case !w.Scalable():
		return &diag.Error{Problem: "only the pods of " + w.Ref.String() + " are in the input", Fix: "add the " + w.Ref.Kind + " itself"}
	}
	scale[w.Ref] = int(replicas)
	return nil
}

// atMaximum adds each autoscaler's maximum to the replica counts that were asked for.
func atMaximum(set *object.Set, asked map[diag.Ref]int) (map[diag.Ref]int, error) {
	scale := map[diag.Ref]int{}
	for _, item := range set.Autoscalers {
		target := item.Obj.Spec.ScaleTargetRef
		if item.Obj.Spec.MaxReplicas > 0 && target.Kind != workload.DaemonSet {
			scale[diag.Ref{Kind: target.Kind, Namespace: item.Ref.Namespace, Name: target.Name}] = int(item.Obj.Spec.MaxReplicas)
		}
	}
	maps.Copy(scale, asked)
	return scale, checkTotal("--hpa-max", scale)
}

func checkTotal(flag string, scale map[diag.Ref]int) error {
	var total int64
	for _, replicas := range scale {
		total += int64(replicas)
	}
	if total > object.MaxPods {
		return fmt.Errorf("%s asks for more than podfit's limit of %d pods; lower the counts with --scale", flag, object.MaxPods)
	}
	return nil
}
