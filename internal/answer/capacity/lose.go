package capacity

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/schedule"
	"podfit/internal/kube/workload"
)

// Loss is what comes of an outage once the controllers and the scheduler have done what they can.
type Loss struct {
	Outage
	// Displaced are the pods that ran on the lost nodes, less those that belong to a node.
	Displaced []*cluster.Pod
	// Stranded are the pods that now wait, beyond those that did before.
	Stranded []*cluster.Pod
	// Gone are the pods that nothing will recreate.
	Gone []*cluster.Pod
	// Preempted are the pods that gave way to replacements.
	Preempted []*cluster.Pod
	Breaches  []Breach
	// down are the workloads that lose their last Ready pod.
	down map[diag.Ref]bool
}

// Breach is a disruption budget that has fewer healthy pods than it wants, for a while or for good.
type Breach struct {
	Budget diag.Ref
	Pos    diag.Pos
	// Wants is the healthy pods that it asks for. It has Before, then Least, then After.
	Wants, Before, Least, After int
}

// Lasting reports whether the replacements leave the budget short.
func (b Breach) Lasting() bool { return b.After < min(b.Wants, b.Before) }

// Harmful reports whether some pod stops for good.
func (l *Loss) Harmful() bool { return len(l.Stranded)+len(l.Gone) > 0 }

// narrow drops what does not count. With nil everything does.
func (l *Loss) narrow(counts func(diag.Ref) bool) *Loss {
	if counts == nil {
		return l
	}
	for _, pods := range []*[]*cluster.Pod{&l.Displaced, &l.Stranded, &l.Gone, &l.Preempted} {
		*pods = slices.DeleteFunc(*pods, func(p *cluster.Pod) bool { return !counts(p.Top()) })
	}
	l.Breaches = slices.DeleteFunc(l.Breaches, func(b Breach) bool { return !counts(b.Budget) })
	maps.DeleteFunc(l.down, func(ref diag.Ref, _ bool) bool { return !counts(ref) })
	return l
}

// harm orders losses, by its first element first.
func (l *Loss) harm() []int {
	lasting := 0
	for _, b := range l.Breaches {
		if b.Lasting() {
			lasting++
		}
	}
	return []int{len(l.Stranded) + len(l.Gone), lasting, len(l.Breaches), len(l.down), len(l.Preempted), len(l.Displaced)}
}

// baseline is a settled plan before any outage. Taking it once keeps the cost
// of each outage in step with the pods that it touches.
type baseline struct {
	*plan.Plan
	waiting []*cluster.Pod
	budgets []*schedule.Budget
	// standings has one for each budget. During an outage, weakened gathers those that lose a healthy pod.
	standings []standing
	weakened  []int
	losing    bool
}

// standing is a budget's healthy pods: how many it wants, has before an outage, and has once the nodes have gone.
type standing struct {
	wants, before, least int
	weakened             bool
}

func baselineOf(p *plan.Plan) *baseline {
	b := &baseline{Plan: p, waiting: waitingAmong(p.Cluster.Pods), budgets: p.Scheduler.Budgets()}
	p.Cluster.Watch(b.follow)
	b.standings = make([]standing, len(b.budgets))
	for i, budget := range b.budgets {
		wants := budget.Healthy - budget.Allowed()
		if wants == budget.Healthy {
			wants = max(wants, budget.Desired())
		}
		b.standings[i] = standing{wants: wants, before: budget.Healthy}
	}
	return b
}

func (b *baseline) follow(pod *cluster.Pod, before cluster.State) {
	if !b.losing || !before.Ready {
		return
	}
	for _, budget := range b.Scheduler.BudgetsOf(pod) {
		if s := &b.standings[budget.Index]; !s.weakened {
			s.weakened, s.least, b.weakened = true, math.MaxInt, append(b.weakened, budget.Index)
		}
	}
}

func waitingAmong(pods []*cluster.Pod) (found []*cluster.Pod) {
	for _, pod := range pods {
		if waiting(pod) {
			found = append(found, pod)
		}
	}
	return found
}

// lose removes the nodes and settles the plan again.
func (b *baseline) lose(o Outage) *Loss {
	l, c := &Loss{Outage: o}, b.Cluster
	known := len(c.Pods)
	b.losing, b.weakened = true, b.weakened[:0]
	b.Scaler.Close(o.Zones, o.Pools)
	b.remove(l)
	b.failJobs(l)
	for _, i := range b.weakened {
		b.standings[i].least = b.budgets[i].Healthy
	}
	b.Settle()
	b.losing = false
	slices.Sort(b.weakened)
	b.weakened = slices.DeleteFunc(b.weakened, func(i int) bool {
		s := &b.standings[i]
		s.weakened, s.least = false, min(s.least, b.budgets[i].Healthy)
		return s.least >= min(s.wants, s.before)
	})
	l.Breaches = slices.Grow(l.Breaches, len(b.weakened))
	for _, i := range b.weakened {
		s, budget := &b.standings[i], b.budgets[i]
		l.Breaches = append(l.Breaches, Breach{Budget: budget.Ref, Pos: budget.Pos, Wants: s.wants, Before: s.before, Least: s.least, After: budget.Healthy})
	}
	b.tally(l, known)
	return l
}

// tally finds who is left waiting, and who gave way. known is how many pods the cluster had.
func (b *baseline) tally(l *Loss, known int) {
	c := b.Cluster
	// Stand-ins for refused pods are made anew, so compare each owner's count and not the pods.
	waited := map[diag.Ref]int{}
	for _, pod := range b.waiting {
		if pod.Pin == nil || !pod.Pin.Gone {
			waited[pod.Top()]++
		}
	}
	for _, pod := range slices.Concat(b.waiting, c.Pods[known:]) {
		if waiting(pod) {
			if waited[pod.Top()]--; waited[pod.Top()] < 0 {
				l.Stranded = append(l.Stranded, pod)
			}
		}
		for _, victim := range pod.Preempted {
			if l.Preempted = append(l.Preempted, victim); victim.Owner == nil {
				l.Gone = append(l.Gone, victim)
			}
		}
	}
}

// remove does what the pod garbage collector does once a Node object is deleted.
func (b *baseline) remove(l *Loss) {
	c := b.Cluster
	for _, n := range l.Nodes {
		state := n.NodeState
		state.Gone = true
		c.SetNode(n, state)
	}
	lost := podsOn(l.Nodes...)
	l.Displaced, l.down = slices.Grow(l.Displaced, len(lost)), map[diag.Ref]bool{}
	var hit []*cluster.Owner
	for _, pod := range lost {
		missed := !pod.BelongsToNode() && !pod.Terminating
		if missed {
			l.Displaced = append(l.Displaced, pod)
		}
		if missed && serves(&pod.State) && servesOthers(pod.Owner) && (len(hit) == 0 || hit[len(hit)-1] != pod.Owner) {
			hit = append(hit, pod.Owner)
		}
		if missed && pod.Owner == nil {
			l.fail(c, pod, "PodGC: node no longer exists")
		} else {
			c.Set(pod, cluster.State{Status: cluster.Absent, Node: pod.Node})
		}
	}
	for _, owner := range hit {
		if !l.down[owner.Ref] && !slices.ContainsFunc(owner.Pods, func(pod *cluster.Pod) bool { return serves(&pod.State) }) {
			l.down[owner.Ref] = true
		}
	}
	for _, pod := range b.waiting {
		if n := homeOf(c, pod); n != nil && n.Gone && pod.Status == cluster.Pending {
			c.Set(pod, cluster.State{Status: cluster.Absent})
		}
	}
}

// podsOn lists the pods of some nodes, oldest first.
func podsOn(nodes ...*cluster.Node) (pods []*cluster.Pod) {
	for _, n := range nodes {
		pods = append(pods, n.Pods...)
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return a.Seq - b.Seq })
	return pods
}

func (l *Loss) fail(c *cluster.Cluster, pod *cluster.Pod, message string) {
	c.Set(pod, cluster.State{Status: cluster.Failed, Node: pod.Node, Message: message})
	l.Gone = append(l.Gone, pod)
}

// failJobs ends each Job whose lost pods pass its backoff limit. A failure policy is taken to excuse them.
func (b *baseline) failJobs(l *Loss) {
	lost := map[*workload.Workload][]*cluster.Pod{}
	for _, pod := range l.Displaced {
		w := b.WorkloadOf(pod)
		if w == nil || w.Job == nil || w.Cron != nil || w.Job.PodFailurePolicy != nil || w.Job.BackoffLimitPerIndex != nil {
			continue
		}
		lost[w] = append(lost[w], pod)
		if len(lost[w]) != int(*w.Job.BackoffLimit)+1 {
			continue
		}
		for _, sibling := range w.Pods {
			if workload.IsLive(sibling) || slices.Contains(l.Displaced, sibling) {
				l.fail(b.Cluster, sibling, fmt.Sprintf("Job has reached the specified backoff limit of %d", *w.Job.BackoffLimit))
			}
		}
		b.Scale(w, 0)
	}
}

// homeOf returns the node that a DaemonSet's waiting pod is for, or nil.
func homeOf(c *cluster.Cluster, pod *cluster.Pod) *cluster.Node {
	if pod.Pin == nil && pod.BelongsToNode() {
		for name := range cluster.PinnedNodes(pod.Shape.Spec) {
			return c.Node(name)
		}
	}
	return pod.Pin
}
