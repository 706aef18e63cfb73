package capacity

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/nodespec"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/schedule"
)

// DrainOptions are kubectl's flags, and an upgrade's.
type DrainOptions struct {
	Force, DeleteEmptyDirData bool
	// Surge, if not nil, makes it an upgrade: each node is replaced by a new one, and so many of those come ahead of their turn.
	Surge *int
}

// Drain is what comes of draining some nodes, one after another.
type Drain struct {
	// Loss has the evicted pods as Displaced.
	*Loss
	Course *Course
	// Drained counts the nodes that were emptied. If that is not all, Blockers are the pods that stay on the next.
	Drained  int
	Blockers []Blocked
}

// Finishes reports whether every node is emptied.
func (d *Drain) Finishes() bool { return len(d.Blockers) == 0 }

// Blocked is a pod that a drain cannot remove.
type Blocked struct {
	Pod *cluster.Pod
	// Budget is the one that holds it, or nil.
	Budget *schedule.Budget
	// Message is in the words of kubectl or of the API server.
	Message, Cause, Fix string
}

// DrainNodes drains the nodes that the values of --drain name, on a plan fresh from plan.Build, and leaves it as the drain does.
func DrainNodes(p *plan.Plan, texts []string, opts DrainOptions) (*Drain, error) {
	var all Outage
	var errs diag.Errors
	for _, text := range texts {
		found, isAny, err := findOutages(p.Cluster, text)
		if isAny || err != nil && !strings.Contains(text, "/") {
			err = &diag.Error{Problem: "not something to drain", Fix: "write node/NAME or pool/NAME"}
		}
		if err != nil {
			err.Object, errs = fmt.Sprintf("--drain %q", text), append(errs, err)
		} else {
			all = all.with(found[0])
		}
	}
	if len(errs) > 0 {
		return nil, errs
	}
	if opts.Surge != nil {
		opts.Force, opts.DeleteEmptyDirData = true, true // as the clouds' upgrades do
	}
	b, d := baselineOf(p), &Drain{Loss: &Loss{Outage: all}}
	known, added := len(p.Cluster.Pods), 0
	addAhead := func(ahead int) {
		for ; added < min(d.Drained+ahead, len(all.Nodes)); added++ {
			b.addLike(all.Nodes[added])
		}
		b.Settle()
	}
	tracer := trace(p.Cluster)
	for _, n := range all.Nodes {
		tracer.next()
		if opts.Surge != nil {
			addAhead(*opts.Surge)
		}
		if d.Blockers = b.drain(d.Loss, n, opts); !d.Finishes() {
			break
		}
		if d.Drained++; opts.Surge != nil {
			b.remove(&Loss{Outage: Outage{Nodes: []*cluster.Node{n}}})
			addAhead(0)
		}
	}
	b.tally(d.Loss, known)
	d.Course = tracer.end(d.Loss)
	return d, nil
}

// addLike adds the empty node that takes another's place.
func (b *baseline) addLike(old *cluster.Node) {
	source := old.Source
	for source.Ref.Name = old.Name + "-new"; b.Cluster.Node(source.Ref.Name) != nil; {
		source.Ref.Name += "er"
	}
	b.Cluster.AddNode(source, nodespec.Like(old.Object, source.Ref.Name, ""))
}

// drain cordons a node and evicts its pods as their budgets allow. It returns those that stay.
// Upstream: Helper.GetPodsForDeletion and evictPods in kubectl drain.
func (b *baseline) drain(l *Loss, n *cluster.Node, opts DrainOptions) (blocked []Blocked) {
	b.Cluster.Cordon(n, true)
	pods := slices.DeleteFunc(podsOn(n), (*cluster.Pod).BelongsToNode)
	for _, pod := range pods {
		if refused := kubectlRefuses(pod, opts); refused != nil {
			blocked = append(blocked, *refused)
		}
	}
	if len(blocked) > 0 {
		return blocked
	}
	for evicted := true; evicted; {
		round := &Loss{}
		blocked, evicted = nil, false
		for _, pod := range pods {
			if !pod.Status.Placed() {
				continue
			}
			if held := b.holds(pod); held != nil {
				blocked = append(blocked, *held)
				continue
			}
			if evicted = true; !pod.Terminating {
				round.Displaced = append(round.Displaced, pod)
			}
			if pod.Owner == nil && !pod.Terminating {
				round.fail(b.Cluster, pod, "Eviction API: evicting")
			} else {
				b.Cluster.Set(pod, cluster.State{Status: cluster.Absent, Node: n})
			}
		}
		b.failJobs(round)
		l.Displaced, l.Gone = append(l.Displaced, round.Displaced...), append(l.Gone, round.Gone...)
		b.Settle()
	}
	return blocked
}

// kubectlRefuses finds what makes kubectl stop before it evicts any pod.
func kubectlRefuses(pod *cluster.Pod, opts DrainOptions) *Blocked {
	switch {
	case pod.Owner == nil && !opts.Force:
		return &Blocked{
			Pod: pod, Message: "cannot delete Pods that declare no controller (use --force to override)",
			Fix: "run it under a Deployment, or pass --force and lose it",
		}
	case !opts.DeleteEmptyDirData && slices.ContainsFunc(pod.Shape.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }):
		return &Blocked{
			Pod: pod, Message: "cannot delete Pods with local storage (use --delete-emptydir-data to override)",
			Fix: "pass --delete-emptydir-data, if what is in its emptyDir may go",
		}
	}
	return nil
}

// holds returns why the API server refuses to evict a pod now, or nil.
// Upstream: EvictionREST.Create.
func (b *baseline) holds(pod *cluster.Pod) *Blocked {
	if pod.Terminating || pod.Stored() && pod.Input.Phase == corev1.PodPending {
		return nil
	}
	covering := slices.DeleteFunc(slices.Clone(b.budgets), func(budget *schedule.Budget) bool { return !budget.Covers(pod) })
	switch {
	case len(covering) > 1:
		return &Blocked{
			Pod: pod, Budget: covering[1], Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
			Cause: fmt.Sprintf("%s and %s both select it", covering[0].Ref.Label(), covering[1].Ref.Label()), Fix: "keep one of them",
		}
	case len(covering) == 0 || covering[0].LetsGo(pod):
		return nil
	}
	budget := covering[0]
	held := &Blocked{
		Pod: pod, Budget: budget, Message: "Cannot evict pod as it would violate the pod's disruption budget.",
		Cause: fmt.Sprintf("%s wants %d healthy, and has %d", budget.Ref.Label(), budget.Desired(), budget.Healthy),
		Fix:   "make room for the pods that do not run, or loosen the budget",
	}
	switch {
	case !pod.Ready:
		held.Fix = "get it Ready, or set unhealthyPodEvictionPolicy: AlwaysAllow"
	case budget.Frozen():
		held.Fix = "add a replica, or set maxUnavailable: 1"
	}
	return held
}
