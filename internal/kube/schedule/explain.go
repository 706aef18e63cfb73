package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"podfit/internal/kube/cluster"
	"podfit/internal/kubeversion"
)

// Diagnosis is why a pod is Pending.
type Diagnosis struct {
	// Message is the FailedScheduling event's text.
	Message string
	// Counts has the filters' reasons, most common first. It is empty if no node was tried.
	Counts []Count
	// Hold says why not, in that case.
	Hold HoldKind
}

// Count is a number of nodes turned down for one cause.
type Count struct {
	Cause
	Nodes int
}

// histogram counts verdicts. There are few different ones, so a list beats a map.
type histogram []verdictCount

type verdictCount struct {
	verdict verdict
	nodes   int
}

func (h *histogram) add(v verdict, nodes int) {
	for i := range *h {
		if (*h)[i].verdict == v {
			(*h)[i].nodes += nodes
			return
		}
	}
	if nodes > 0 {
		*h = append(*h, verdictCount{v, nodes})
	}
}

func (h histogram) counts(f *fit) (counts []Count) {
	for _, row := range h {
		for _, cause := range f.causes(row.verdict) {
			if at := slices.IndexFunc(counts, func(c Count) bool { return c.Cause == cause }); at >= 0 {
				counts[at].Nodes += row.nodes
			} else {
				counts = append(counts, Count{cause, row.nodes})
			}
		}
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.Reason, b.Reason)) })
	return counts
}

// unavailable sorts the reasons as strings, so that "10 ..." comes before "2 ...", as kube-scheduler does.
func unavailable(nodes int, counts []Count) string {
	if len(counts) == 0 {
		return fmt.Sprintf("0/%d nodes are available:", nodes)
	}
	parts := make([]string, len(counts))
	for i, c := range counts {
		parts[i] = fmt.Sprintf("%d %s", c.Nodes, c.Text)
	}
	slices.Sort(parts)
	return fmt.Sprintf("0/%d nodes are available: %s.", nodes, strings.Join(parts, ", "))
}

// Diagnose says why Place finds no node for the pod in the cluster as it is now.
func (s *Scheduler) Diagnose(p *cluster.Pod) Diagnosis {
	if hold := s.held(p); hold.Holds() {
		return Diagnosis{Message: hold.Text, Hold: hold.Kind}
	}
	if failure := s.BindFailure(p); failure.Message != "" {
		return Diagnosis{Message: failure.Message}
	}
	ses := s.open(p)
	present := s.view.present
	switch {
	case present == 0:
		return Diagnosis{Message: "no nodes available to schedule pods", Hold: NoNodes}
	case ses.class.blocked.Holds():
		message := fmt.Sprintf("0/%d nodes are available: %s.", present, ses.class.blocked.Text)
		if ses.deallocates() && ses.class.blocked.Kind != NoDeviceClass {
			// DynamicResources has no state after an earlier plugin ends the cycle, and says so.
			return Diagnosis{Message: message + " not found", Hold: ses.class.blocked.Kind}
		}
		return Diagnosis{Message: message + ses.afterFilters(p, histogram{{1 << notHelpful, present}}), Hold: ses.class.blocked.Kind}
	}
	var filters, preemption histogram
	outranks := ses.outranksAny(p)
	count := func(n *cluster.Node, v verdict) {
		filters.add(v, 1)
		switch {
		case v&hopeless != 0:
			preemption.add(1<<notHelpful, 1)
		case outranks:
			preemption.add(ses.checkEmptied(p, n), 1)
		default:
			preemption.add(1<<noVictims, 1)
		}
	}
	if p.Pin != nil && !p.Pin.Gone {
		filters.add(1<<Unpinned, present-1)
		preemption.add(1<<notHelpful, present-1)
		count(p.Pin, ses.check(p, p.Pin))
	} else {
		ses.scan(p, count)
	}
	d := Diagnosis{Counts: filters.counts(ses.class.fit)}
	worded := d.Counts
	if !s.version.Has(kubeversion.UnpinnedNodesCount) {
		worded = slices.DeleteFunc(slices.Clone(worded), func(c Count) bool { return c.Reason == Unpinned })
	}
	d.Message = unavailable(present, worded) + ses.afterFilters(p, preemption)
	if n := ses.failedOn(p); n != nil {
		d.Message = ses.class.fit.claims.Devices.Error(p, n)
	}
	return d
}

// deallocates reports whether DynamicResources runs once no node fits. A cluster whose pods have claims has turned it on.
func (s *session) deallocates() bool {
	p := s.class.profile
	return (s.version.Has(kubeversion.DevicesByDefault) || s.class.fit.claims.Devices != nil) && p.enabled("DynamicResources", p.plugins.PostFilter)
}

// afterFilters is what the plugins that run once no node fits add to the message.
func (s *session) afterFilters(p *cluster.Pod, preemption histogram) string {
	var parts []string
	switch {
	case !s.deallocates() || s.version.Has(kubeversion.QuietDevices):
	case s.class.fit.claims.Devices != nil && !s.class.blocked.Holds():
		parts = append(parts, stillUnschedulable)
	default:
		parts = append(parts, nothingToDeallocate)
	}
	// The zero verdict means that preemption would work, had the caller allowed it.
	wouldWork := s.ineligible(p) == "" && slices.ContainsFunc(preemption, func(c verdictCount) bool { return c.verdict == 0 })
	if s.class.profile.preempts() && !wouldWork {
		parts = append(parts, " preemption: "+cmp.Or(s.ineligible(p), unavailable(s.view.present, preemption.counts(s.class.fit))))
	}
	return strings.Join(parts, ",")
}

// Assessment is what the filters and scores make of one node.
type Assessment struct {
	Node *cluster.Node
	// Causes is empty for a feasible node. Nodes that fail alike share it.
	Causes []Cause
	// Free has, for each cause that is a shortage, what the node had left.
	Free []int64
	// Scores are weighted, and zero for a node that is not feasible.
	Scores Scores
}

// Assess judges every node for a pod, in the cluster as it is now. It returns
// nil if the scheduler would not look at any.
func (s *Scheduler) Assess(p *cluster.Pod) []Assessment {
	if s.held(p).Holds() {
		return nil
	}
	ses := s.open(p)
	if ses.class.blocked.Holds() {
		return nil
	}
	all, causes := make([]Assessment, 0, s.view.present), causeMemo{}
	frees := make([]int64, 0, 2*s.view.present)
	var cs []candidate
	var feasible []int
	for _, n := range s.view.nodes {
		if n.Gone {
			continue
		}
		a := Assessment{Node: n, Causes: causes.of(ses.class.fit, ses.check(p, n))}
		for _, cause := range a.Causes {
			frees = append(frees, ses.free(p, n, cause))
		}
		a.Free = slices.Clip(frees[len(frees)-len(a.Causes):])
		if len(a.Causes) == 0 {
			cs, feasible = append(cs, ses.candidateAt(int32(n.Index))), append(feasible, len(all))
		}
		all = append(all, a)
	}
	ses.normalise(cs)
	for i, c := range cs {
		c.scores[Fit], c.scores[Balanced], c.scores[Images] = ses.localScores(c.node)
		c.scores[Storage] = ses.class.fit.storageScore(s.view.nodes[c.node])
		all[feasible[i]].Scores = c.scores
	}
	return all
}

// causeMemo words each verdict of one scan once.
type causeMemo map[verdict][]Cause

func (m causeMemo) of(f *fit, v verdict) []Cause {
	causes, ok := m[v]
	if !ok {
		causes = slices.Clip(f.causes(v))
		m[v] = causes
	}
	return causes
}

// ShortNodes lists the nodes that turn a pod down for want of resources, pod slots aside.
func (s *Scheduler) ShortNodes(p *cluster.Pod) (nodes []*cluster.Node) {
	if s.held(p).Holds() {
		return nil
	}
	ses := s.open(p)
	if ses.class.blocked.Holds() {
		return nil
	}
	const shortages = 1<<ShortOfCPU | 1<<ShortOfMemory | 1<<ShortOfStorage | ^verdict(1<<shortOfOther-1)
	nodes = make([]*cluster.Node, 0, len(s.view.nodes))
	ses.scan(p, func(n *cluster.Node, v verdict) {
		if v != 0 && v&^shortages == 0 {
			nodes = append(nodes, n)
		}
	})
	return nodes
}

// free leaves out the room that is promised to nominated pods.
func (s *session) free(p *cluster.Pod, n *cluster.Node, cause Cause) int64 {
	free := n.Free(cause.Resource)
	for _, q := range s.nominated[n] {
		if q != p && q.Shape.Priority >= p.Shape.Priority {
			free -= q.Shape.Load.Requests.Get(cause.Resource)
		}
	}
	return max(free, 0)
}

const nothingToDeallocate, stillUnschedulable = " no new claims to deallocate", " still not schedulable"

// Gist cuts from a FailedScheduling message what follows the filters' reasons.
func Gist(message string) string {
	gist, _, _ := strings.Cut(message, nothingToDeallocate)
	gist, _, _ = strings.Cut(gist, stillUnschedulable)
	gist, _, _ = strings.Cut(gist, " preemption: ")
	return gist
}
