// Package cause is the one place that says why a pod does not run, and what would change that: at length
// for a problem, in a clause for a finding, by rule for a count, and node by node. It changes nothing.
package cause

import (
	"strings"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/schedule"
)

// Remedy is why a pod will not run, in plain words, and what would change that.
type Remedy struct {
	// Pos is the line to edit.
	Pos diag.Pos
	// Causes may be empty when Kubernetes' own message says it all.
	Causes []string
	Fix    string
}

// RemedyOf looks into a Pending, Rejected or stalled pod. It checks every node, so ask only for the pods that are shown.
func RemedyOf(p *plan.Plan, pod *cluster.Pod) Remedy {
	remedy := remedyOf(p, pod)
	remedy.addPools(p, pod)
	if source, _ := pod.Source(); p.HeldUpBy(&source) {
		remedy.Causes = append(remedy.Causes, "it is a hook, so the release stops here")
	}
	return remedy
}

// OfRefusal is the remedy for an object that was refused itself.
func OfRefusal(source *object.Source) Remedy {
	remedy := Remedy{Pos: source.At(source.Refusal.Field), Fix: source.Refusal.Fix}
	if cause := source.Refusal.Cause; cause != "" {
		remedy.Causes = []string{cause}
	}
	return remedy
}

func remedyOf(p *plan.Plan, pod *cluster.Pod) Remedy {
	source, _ := pod.Source()
	at := func(field string) diag.Pos { return placeOf(pod, field) }
	if r := pod.Refusal; r != nil {
		if source.Refusal == r {
			return OfRefusal(&source)
		}
		remedy := Remedy{Pos: at(r.Field), Fix: r.Fix}
		if r.Cause != "" {
			remedy.Causes = []string{r.Cause}
		}
		return remedy
	}
	if pod.Stalls() {
		field, cause, fix := stalled(p, pod)
		return Remedy{at(field), []string{cause}, fix}
	}
	if p.Blind() && !pod.Unmade {
		return blindRemedy(pod)
	}
	var nodes []schedule.Assessment
	if !pod.Unmade && pod.Direct == "" {
		if failure := p.Scheduler.BindFailure(pod); failure.Message != "" {
			return Remedy{at("spec.resourceClaims"), []string{failure.Cause}, failure.Fix}
		}
		nodes = p.Scheduler.Assess(pod)
	}
	if len(nodes) == 0 {
		field, fix := untried(p, pod)
		remedy := Remedy{Pos: at(field), Fix: fix}
		if cause := p.Scheduler.Devices.HoldOf(pod).Cause; cause != "" && !pod.Unmade {
			remedy.Causes = []string{cause}
		}
		return remedy
	}
	var remedy Remedy
	// The last filter to fail has the nodes that came closest, so it leads.
	for _, obstacle := range obstacles(pod, p.Scheduler.Tried(pod), nodes) {
		field, cause, fix := obstacle.describe()
		if remedy.Causes = append(remedy.Causes, cause); remedy.Fix == "" {
			remedy.Pos, remedy.Fix = at(field), fix
		}
	}
	return remedy
}

// placeOf finds a field that is written as in a Pod, such as spec.tolerations.
func placeOf(pod *cluster.Pod, field string) diag.Pos {
	source, specPath := pod.Source()
	if rest, ok := strings.CutPrefix(field, "spec"); ok {
		field = specPath + rest
	}
	return source.At(field)
}

// blindRemedy stands in for one that would quote how much is free.
func blindRemedy(pod *cluster.Pod) Remedy {
	remedy := Remedy{Fix: "for each node's shortfall, use credentials that may list all nodes and pods"}
	if !pod.Stored() {
		remedy.Causes = []string{"no node would take it even if the pods that could be listed were the only ones"}
	}
	return remedy
}

// untried advises on a pod for which the scheduler looks at no node.
func untried(p *plan.Plan, pod *cluster.Pod) (field, fix string) {
	switch {
	case pod.Unmade:
		return "", "get that pod running; with podManagementPolicy: Parallel the others would not wait"
	case pod.Direct != "":
		return "spec.nodeName", "add that node to the input, or remove nodeName"
	}
	switch p.Diagnose(pod).Hold {
	case schedule.Gated:
		return "spec.schedulingGates", "remove the gate " + pod.Shape.Spec.SchedulingGates[0].Name + ", or wait for the controller that owns it"
	case schedule.ClaimUnbound:
		return "spec.volumes", "give the claim a storageClassName that exists and provisions volumes (kubectl get storageclass), or add a PersistentVolume"
	case schedule.ClaimUnusable:
		return "spec.volumes", "create the claim, or keep it in the files, and check that its StorageClass can provision a volume"
	case schedule.NoDeviceClaim:
		return "spec.resourceClaims", p.Scheduler.Devices.HoldOf(pod).Fix
	case schedule.NoDeviceClass:
		return "spec.resourceClaims", "install the driver that brings the class, or correct deviceClassName (kubectl get deviceclasses)"
	case schedule.TermsConflict:
		return "spec.affinity", "name one node in each term"
	case schedule.NoProfile:
		return "spec.schedulerName", "add a profile with that schedulerName, or set the pod's to one that has a profile"
	}
	return "", "add nodes"
}

// Remedies returns a RemedyOf that looks into pods until it has checked so many nodes
// that going on would be slow. After that it gives the pod's position and how to learn more.
func Remedies(p *plan.Plan) func(*cluster.Pod) Remedy {
	nodes := 500_000
	return func(pod *cluster.Pod) Remedy {
		if pod.Status == cluster.Pending {
			if nodes -= len(p.Cluster.Nodes); nodes < 0 {
				source, _ := pod.Source()
				return Remedy{Pos: source.Pos, Fix: "for the cause and the fix, run explain on this pod"}
			}
		}
		return RemedyOf(p, pod)
	}
}
