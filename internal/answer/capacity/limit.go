package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/schedule"
)

// The values of Limit.By that do not come from a filter.
const (
	ByQuota     = "quota"
	ByAdmission = "admission"
	ByKubelet   = "kubelet"
	// ByScheduler is for a pod that the scheduler turns down without looking at any node.
	ByScheduler = "scheduler"
	// ByCeiling means that the count stopped at podfit's own limit of pods.
	ByCeiling = "ceiling"
)

// Limit is what keeps a pod from running.
type Limit struct {
	// By is the main cause: the name of a resource or of a rule.
	By string
	// Message is in Kubernetes' wording.
	Message string
	// Refusal is set for a pod that was refused, and Reasons for one that no node takes.
	Refusal *cluster.Refusal
	Reasons []Reason
}

// Reason is a filter that turned some nodes down.
type Reason struct {
	schedule.Count
	// Needs and MostFree are set for a shortage: the pod's request, and the most that one of those nodes has left.
	Needs, MostFree int64
}

// By names the resource or rule.
func (r Reason) By() string {
	if r.Resource != "" {
		return string(r.Resource)
	}
	return rules[r.Reason].name
}

// rules names each filter. A fixed one excludes a node whatever runs in the cluster.
var rules = map[schedule.Reason]struct {
	name  string
	fixed bool
}{
	schedule.Unpinned:           {"node affinity", true},
	schedule.Cordoned:           {"cordon", true},
	schedule.Tainted:            {"taints", true},
	schedule.EnforcedAffinity:   {"node affinity", true},
	schedule.Unselected:         {"node affinity", true},
	schedule.VolumeAffinity:     {"volume", true},
	schedule.NoVolumeToBind:     {"volume", true},
	schedule.VolumeZone:         {"volume", true},
	schedule.SpreadLabelMissing: {"topology spread", true},
	schedule.PortTaken:          {"host port", false},
	schedule.ClaimInUse:         {"volume", false},
	schedule.SpreadSkewed:       {"topology spread", false},
	schedule.NoAffinePod:        {"pod affinity", false},
	schedule.OwnAntiAffinity:    {"pod anti-affinity", false},
	schedule.TheirAntiAffinity:  {"pod anti-affinity", false},
}

// limitOf explains a waiting pod, in the cluster as it is now.
func limitOf(p *plan.Plan, pod *cluster.Pod) Limit {
	if r := pod.Refusal; r != nil {
		l := Limit{By: ByAdmission, Message: pod.Message, Refusal: r}
		switch r.By {
		case cluster.ByQuota:
			l.By = ByQuota
		case cluster.ByKubelet:
			l.By = ByKubelet
		}
		return l
	}
	d := p.Diagnose(pod)
	l := Limit{By: mainCause(d.Counts), Message: d.Message}
	if len(d.Counts) == 0 {
		return l
	}
	mostFree := map[corev1.ResourceName]int64{}
	for _, a := range p.Scheduler.Assess(pod) {
		for i, cause := range a.Causes {
			mostFree[cause.Resource] = max(mostFree[cause.Resource], a.Free[i])
		}
	}
	for _, c := range d.Counts {
		l.Reasons = append(l.Reasons, Reason{c, pod.Shape.Load.Requests.Get(c.Resource), mostFree[c.Resource]})
	}
	return l
}

// mainCause picks the reason that tells most, and the commonest of those. First
// is a rule of the pod's own that turns down a node with room, then a shortage,
// then other pods' doing, and last what the pod could never get round.
func mainCause(counts []schedule.Count) string {
	for _, telling := range []func(schedule.Count) bool{
		func(c schedule.Count) bool {
			return c.Reason == schedule.SpreadSkewed || c.Reason == schedule.OwnAntiAffinity
		},
		func(c schedule.Count) bool { return c.Reason == schedule.PortTaken || c.Reason == schedule.ClaimInUse },
		func(c schedule.Count) bool { return c.Resource != "" },
		func(c schedule.Count) bool { return !rules[c.Reason].fixed },
		func(schedule.Count) bool { return true },
	} {
		if i := slices.IndexFunc(counts, telling); i >= 0 {
			return Reason{Count: counts[i]}.By()
		}
	}
	return ByScheduler
}
