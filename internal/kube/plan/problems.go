package plan

import (
	"cmp"
	"slices"
	"strings"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/schedule"
)

// Problem is some pods that will not run, all for the same reason.
type Problem struct {
	// Pods are all Pending or all Rejected, and of one owner or one bare template.
	Pods []*cluster.Pod
}

// Problems groups the pods that will not run, Rejected ones first and then in input order.
func (p *Plan) Problems() []Problem {
	type reason struct {
		owner  *cluster.Owner
		shape  *cluster.Shape
		status cluster.Status
		text   string
	}
	var problems []Problem
	places := map[reason]int{}
	for _, pod := range p.Cluster.Pods {
		if !pod.Status.Stuck() {
			continue
		}
		key := reason{owner: pod.Owner, status: pod.Status, text: pod.Message}
		if pod.Refusal != nil {
			key.text = pod.Refusal.Text
		}
		if pod.Owner == nil {
			key.shape = pod.Shape
		}
		at, ok := places[key]
		if !ok {
			at, places[key], problems = len(problems), len(problems), append(problems, Problem{})
		}
		problems[at].Pods = append(problems[at].Pods, pod)
	}
	slices.SortStableFunc(problems, func(a, b Problem) int {
		x, _ := a.Pods[0].Source()
		y, _ := b.Pods[0].Source()
		return cmp.Or(cmp.Compare(b.Pods[0].Status, a.Pods[0].Status), x.Order-y.Order)
	})
	return problems
}

// Remedy is why a pod will not run, in plain words, and what would change that.
type Remedy struct {
	// Pos is the line to edit.
	Pos diag.Pos
	// Causes may be empty when Kubernetes' own message says it all.
	Causes []string
	Fix    string
}

// Remedy looks into a Pending or Rejected pod. It checks every node, so ask only for the pods that are shown.
func (p *Plan) Remedy(pod *cluster.Pod) Remedy {
	source, specPath := pod.Source()
	at := func(field string) diag.Pos {
		if rest, ok := strings.CutPrefix(field, "spec"); ok {
			field = specPath + rest
		}
		return source.At(field)
	}
	if r := pod.Refusal; r != nil {
		remedy := Remedy{Pos: at(r.Field), Fix: r.Fix}
		if w := p.WorkloadOf(pod); w != nil && w.Invalid == r {
			remedy.Pos = source.At(r.Field)
		}
		if r.Cause != "" {
			remedy.Causes = []string{r.Cause}
		}
		return remedy
	}
	if p.Blind() && !pod.Unmade {
		return blindRemedy(pod)
	}
	var nodes []schedule.Assessment
	if !pod.Unmade && pod.Direct == "" {
		nodes = p.Scheduler.Assess(pod)
	}
	if len(nodes) == 0 {
		field, fix := untried(pod)
		return Remedy{Pos: at(field), Fix: fix}
	}
	var remedy Remedy
	// The last filter to fail has the nodes that came closest, so it leads.
	for _, obstacle := range obstacles(pod, nodes) {
		field, cause, fix := obstacle.describe()
		if remedy.Causes = append(remedy.Causes, cause); remedy.Fix == "" {
			remedy.Pos, remedy.Fix = at(field), fix
		}
	}
	return remedy
}

// untried advises on a pod for which the scheduler looks at no node.
func untried(pod *cluster.Pod) (field, fix string) {
	switch spec := pod.Shape.Spec; {
	case pod.Unmade:
		return "", "get that pod running; with podManagementPolicy: Parallel the others would not wait"
	case pod.Direct != "":
		return "spec.nodeName", "add that node to the input, or remove nodeName"
	case len(spec.SchedulingGates) > 0:
		return "spec.schedulingGates", "remove the gate " + spec.SchedulingGates[0].Name + ", or wait for the controller that owns it"
	case strings.Contains(pod.Message, "unbound immediate"):
		return "spec.volumes", "give the claim a storageClassName that exists and provisions volumes (kubectl get storageclass), or add a PersistentVolume"
	case strings.Contains(pod.Message, "persistentvolumeclaim"):
		return "spec.volumes", "create the claim, and check that its StorageClass can provision a volume"
	case strings.Contains(pod.Message, "terms conflict"):
		return "spec.affinity", "name one node in each term"
	case strings.HasPrefix(pod.Message, "no nodes"):
		return "", "add nodes"
	}
	return "spec.schedulerName", "add a profile with that schedulerName, or set the pod's to one that has a profile"
}
