package schedule

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"podfit/internal/kube/cluster"
)

// naive is the default profile written straight from the rules: no index, no
// cache, every pod counted again for every node. It shares no logic with the scheduler.
type naive struct {
	nodes     []*cluster.Node
	on        map[*cluster.Node][]*cluster.Pod
	nominated []*cluster.Pod
	services  []*corev1.Service
	budgets   []*Budget
	rank      []uint32
	// stores is nil in a cluster with no devices and no volumes.
	stores *stores
}

func snapshot(s *Scheduler) *naive {
	x := &naive{on: map[*cluster.Node][]*cluster.Pod{}, rank: newView(s.cluster, s.seed).rank, budgets: s.Budgets()}
	for _, n := range s.cluster.Nodes {
		if !n.Gone {
			x.nodes, x.on[n] = append(x.nodes, n), slices.Clone(n.Pods)
		}
	}
	for _, p := range s.cluster.Pods {
		if p.Status == cluster.Pending && p.Nominated != nil {
			x.nominated = append(x.nominated, p)
		}
	}
	for _, item := range s.set.Services {
		x.services = append(x.services, item.Obj)
	}
	return x
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func selectorWith(s *metav1.LabelSelector, keys []string, own map[string]string) labels.Selector {
	selector := must(metav1.LabelSelectorAsSelector(s))
	for _, key := range keys {
		if value, ok := own[key]; ok {
			selector = selector.Add(*must(labels.NewRequirement(key, selection.In, []string{value})))
		}
	}
	return selector
}

func termMatches(t cluster.AffinityTerm, owner, other *cluster.Pod) bool {
	inside := slices.Contains(t.Namespaces, other.Shape.Namespace) ||
		selectorWith(t.NamespaceSelector, nil, nil).Matches(labels.Set{corev1.LabelMetadataName: other.Shape.Namespace}) ||
		len(t.Namespaces) == 0 && t.NamespaceSelector == nil && owner.Shape.Namespace == other.Shape.Namespace
	return inside && selectorWith(t.LabelSelector, t.MatchLabelKeys, owner.Shape.Labels).Matches(labels.Set(other.Shape.Labels))
}

func has(n *cluster.Node, key string) bool {
	_, ok := n.Object.Labels[key]
	return ok
}

func together(a, b *cluster.Node, key string) bool {
	return has(a, key) && has(b, key) && a.Object.Labels[key] == b.Object.Labels[key]
}

func selected(p *cluster.Pod, n *cluster.Node) bool {
	return must(nodeaffinity.NewRequiredNodeAffinity(p.Shape.Spec.NodeSelector, p.Shape.Spec.Affinity).Match(n.Object))
}

// filter returns the reasons that the node fails, with the nominated pods and then without.
func (x *naive) filter(p *cluster.Pod, n *cluster.Node) []string {
	real := x.on[n]
	for _, q := range x.nominated {
		if q != p && q.Nominated == n && q.Shape.Priority >= p.Shape.Priority {
			x.on[n] = append(slices.Clip(x.on[n]), q)
		}
	}
	reasons := x.filterOnce(p, n)
	if x.on[n] = real; reasons != nil {
		return reasons
	}
	return x.filterOnce(p, n)
}

func (x *naive) filterOnce(p *cluster.Pod, n *cluster.Node) (reasons []string) {
	spec := p.Shape.Spec
	switch {
	case p.Pin != nil && p.Pin != n:
		return []string{reasonText[Unpinned]}
	case n.Cordoned && !cluster.ToleratesCordon(spec):
		return []string{reasonText[Cordoned]}
	case cluster.Untolerated(spec.Tolerations, n.Taints) != nil:
		return []string{reasonText[Tainted]}
	case !selected(p, n):
		return []string{reasonText[Unselected]}
	case cluster.PortTaken(p.Shape.HostPorts, x.on[n]):
		return []string{reasonText[PortTaken]}
	}
	for _, name := range p.Shape.Load.Requests.Names() {
		sum := p.Shape.Load.Requests.Get(name)
		for _, q := range x.on[n] {
			sum += q.Shape.Load.Requests.Get(name)
		}
		if sum > n.Allocatable.Get(name) {
			reasons = append(reasons, strings.Replace("Insufficient "+string(name), "Insufficient pods", "Too many pods", 1))
		}
	}
	if reasons != nil {
		return reasons
	}
	devices, _ := x.stores.filterDevices(p, n)
	if reason := cmp.Or(x.stores.filterVolumes(p, n, x.on[n]), x.filterSpread(p, n), x.filterAffinity(p, n), devices); reason != "" {
		return []string{reason}
	}
	return nil
}

func (x *naive) constraints(p *cluster.Pod, when corev1.UnsatisfiableConstraintAction) []corev1.TopologySpreadConstraint {
	all := p.Shape.Spec.TopologySpreadConstraints
	if len(all) == 0 {
		picks := map[string]string{}
		for _, s := range x.services {
			if s.Namespace == p.Shape.Namespace && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(p.Shape.Labels)) {
				maps.Copy(picks, s.Spec.Selector)
			}
		}
		if p.Shape.Siblings != nil {
			maps.Copy(picks, p.Shape.Siblings.MatchLabels)
		}
		if s := (&metav1.LabelSelector{MatchLabels: picks}); len(picks) > 0 {
			all = []corev1.TopologySpreadConstraint{
				{TopologyKey: corev1.LabelHostname, MaxSkew: 3, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: s},
				{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: s},
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable != when })
}

func hasAll(n *cluster.Node, cs []corev1.TopologySpreadConstraint) bool {
	return !slices.ContainsFunc(cs, func(c corev1.TopologySpreadConstraint) bool { return !has(n, c.TopologyKey) })
}

func (x *naive) matching(p *cluster.Pod, c corev1.TopologySpreadConstraint, n *cluster.Node) (count int) {
	selector := selectorWith(c.LabelSelector, c.MatchLabelKeys, p.Shape.Labels)
	for _, q := range x.on[n] {
		if !selector.Empty() && !q.Terminating && q.Shape.Namespace == p.Shape.Namespace && selector.Matches(labels.Set(q.Shape.Labels)) {
			count++
		}
	}
	return count
}

func (x *naive) domains(p *cluster.Pod, c corev1.TopologySpreadConstraint, needed []corev1.TopologySpreadConstraint) map[string]int {
	counts := map[string]int{}
	for _, n := range x.nodes {
		ignoreAffinity := c.NodeAffinityPolicy != nil && *c.NodeAffinityPolicy == corev1.NodeInclusionPolicyIgnore
		honorTaints := c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
		if hasAll(n, needed) && (ignoreAffinity || selected(p, n)) && (!honorTaints || cluster.Untolerated(p.Shape.Spec.Tolerations, n.Taints) == nil) {
			counts[n.Object.Labels[c.TopologyKey]] += x.matching(p, c, n)
		}
	}
	return counts
}

func (x *naive) filterSpread(p *cluster.Pod, n *cluster.Node) string {
	hard := x.constraints(p, corev1.DoNotSchedule)
	for _, c := range hard {
		if !has(n, c.TopologyKey) {
			return reasonText[SpreadLabelMissing]
		}
		counts := x.domains(p, c, hard)
		skew := counts[n.Object.Labels[c.TopologyKey]]
		if len(counts) > 0 && (c.MinDomains == nil || len(counts) >= int(*c.MinDomains)) {
			skew -= slices.Min(slices.Collect(maps.Values(counts)))
		}
		if selectorWith(c.LabelSelector, c.MatchLabelKeys, p.Shape.Labels).Matches(labels.Set(p.Shape.Labels)) {
			skew++
		}
		if skew > int(c.MaxSkew) {
			return reasonText[SpreadSkewed]
		}
	}
	return ""
}

func (x *naive) anyPod(match func(q *cluster.Pod, at *cluster.Node) bool) bool {
	return slices.ContainsFunc(x.nodes, func(at *cluster.Node) bool {
		return slices.ContainsFunc(x.on[at], func(q *cluster.Pod) bool { return match(q, at) })
	})
}

func requiredTerms(p *cluster.Pod, anti bool) []cluster.AffinityTerm {
	return slices.DeleteFunc(cluster.AffinityTerms(p.Shape.Spec), func(t cluster.AffinityTerm) bool { return !t.Required || t.Anti != anti })
}

func (x *naive) filterAffinity(p *cluster.Pod, n *cluster.Node) string {
	terms := requiredTerms(p, false)
	matchesAll := func(q *cluster.Pod) bool {
		return !slices.ContainsFunc(terms, func(t cluster.AffinityTerm) bool { return !termMatches(t, p, q) })
	}
	first := len(terms) > 0 && matchesAll(p) && !x.anyPod(func(q *cluster.Pod, at *cluster.Node) bool {
		return matchesAll(q) && slices.ContainsFunc(terms, func(t cluster.AffinityTerm) bool { return has(at, t.TopologyKey) })
	})
	for _, t := range terms {
		if !has(n, t.TopologyKey) || !first && !x.anyPod(func(q *cluster.Pod, at *cluster.Node) bool { return together(n, at, t.TopologyKey) && matchesAll(q) }) {
			return reasonText[NoAffinePod]
		}
	}
	repels := func(owner, other *cluster.Pod, at *cluster.Node) bool {
		return slices.ContainsFunc(requiredTerms(owner, true), func(t cluster.AffinityTerm) bool {
			return together(n, at, t.TopologyKey) && termMatches(t, owner, other)
		})
	}
	if x.anyPod(func(q *cluster.Pod, at *cluster.Node) bool { return repels(p, q, at) }) {
		return reasonText[OwnAntiAffinity]
	}
	if x.anyPod(func(q *cluster.Pod, at *cluster.Node) bool { return repels(q, p, at) }) {
		return reasonText[TheirAntiAffinity]
	}
	return ""
}

func (x *naive) feasible(p *cluster.Pod) []*cluster.Node {
	return slices.DeleteFunc(slices.Clone(x.nodes), func(n *cluster.Node) bool { return x.filter(p, n) != nil })
}

func (x *naive) place(p *cluster.Pod) Decision {
	feasible := x.feasible(p)
	if slices.Contains(feasible, p.Nominated) {
		return Decision{Node: p.Nominated}
	}
	if len(feasible) == 0 {
		return x.preempt(p)
	}
	scores := x.scores(p, feasible)
	return Decision{Node: slices.MaxFunc(feasible, func(a, b *cluster.Node) int {
		return cmp.Or(cmp.Compare(scores[a].Total(), scores[b].Total()), cmp.Compare(x.rank[b.Index], x.rank[a.Index]))
	})}
}

func (x *naive) scores(p *cluster.Pod, feasible []*cluster.Node) map[*cluster.Node]*Scores {
	all := map[*cluster.Node]*Scores{}
	lowest, highest := Scores{}, Scores{}
	spread, spreads := x.rawSpread(p, feasible)
	for i, n := range feasible {
		s := &Scores{Spread: spread[n], PodAffinity: x.rawAffinity(p, n), Images: x.imageScore(p, n)}
		_, s[Devices] = x.stores.filterDevices(p, n)
		s[Fit], s[Balanced] = x.resourceScores(p, n)
		for _, t := range n.Taints {
			if t.Effect == corev1.TaintEffectPreferNoSchedule && !cluster.Tolerates(p.Shape.Spec.Tolerations, &t) {
				s[Taints]++
			}
		}
		if a := p.Shape.Spec.Affinity; a != nil && a.NodeAffinity != nil {
			s[NodeAffinity] = must(nodeaffinity.NewPreferredSchedulingTerms(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)).Score(n.Object)
		}
		if all[n] = s; i == 0 {
			lowest, highest = *s, *s
		}
		for plugin := range s {
			lowest[plugin], highest[plugin] = min(lowest[plugin], s[plugin]), max(highest[plugin], s[plugin])
		}
	}
	for n, s := range all {
		s[Taints] = 3 * (100 - 100*s[Taints]/max(highest[Taints], 1))
		s[Devices] = 2 * (100 * s[Devices] / max(highest[Devices], 1))
		s[NodeAffinity] = 2 * (100 * s[NodeAffinity] / max(highest[NodeAffinity], 1))
		s[PodAffinity] = 2 * int64(100*(float64(s[PodAffinity]-lowest[PodAffinity])/float64(max(highest[PodAffinity]-lowest[PodAffinity], 1))))
		if _, counted := spread[n]; !spreads || !counted {
			s[Spread] = 0
		} else if most := highest[Spread]; most == 0 {
			s[Spread] = 200
		} else {
			s[Spread] = 2 * (100 * (most + slices.Min(slices.Collect(maps.Values(spread))) - s[Spread]) / most)
		}
	}
	return all
}

func (x *naive) resourceScores(p *cluster.Pod, n *cluster.Node) (fit, balanced int64) {
	var fractions []float64
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		scored, requested, allocatable := p.Shape.ScoredIncoming.Get(name), p.Shape.Load.Requests.Get(name), n.Allocatable.Get(name)
		for _, q := range x.on[n] {
			scored, requested = scored+q.Shape.Load.Scored.Get(name), requested+q.Shape.Load.Requests.Get(name)
		}
		fit += max(allocatable-scored, 0) * 100 / allocatable
		fractions = append(fractions, min(float64(requested)/float64(allocatable), 1))
	}
	if p.Shape.Load.Requests.CPU > 0 || p.Shape.Load.Requests.Memory > 0 {
		balanced = int64((1 - math.Abs(float64((fractions[0]-fractions[1])/2))) * 100)
	}
	return fit / 2, balanced
}

func (x *naive) imageScore(p *cluster.Pod, n *cluster.Node) int64 {
	holds := func(n *cluster.Node, name string) bool {
		return slices.ContainsFunc(n.Object.Status.Images, func(im corev1.ContainerImage) bool { return slices.Contains(im.Names, name) })
	}
	var sum int64
	for _, c := range p.Shape.Spec.Containers {
		if holds(n, c.Image) {
			holders := slices.DeleteFunc(slices.Clone(x.nodes), func(o *cluster.Node) bool { return !holds(o, c.Image) })
			sum += int64(imageSize * (float64(len(holders)) / float64(len(x.nodes))))
		}
	}
	least, most := int64(23<<20), int64(1000<<20*len(p.Shape.Spec.Containers))
	return 100 * (min(max(sum, least), most) - least) / (most - least)
}

func (x *naive) rawSpread(p *cluster.Pod, feasible []*cluster.Node) (raw map[*cluster.Node]int64, spreads bool) {
	soft := x.constraints(p, corev1.ScheduleAnyway)
	needed := soft
	if len(p.Shape.Spec.TopologySpreadConstraints) == 0 {
		needed = nil
	}
	feasible = slices.DeleteFunc(slices.Clone(feasible), func(n *cluster.Node) bool { return !hasAll(n, needed) })
	sums := map[*cluster.Node]float64{}
	for _, c := range soft {
		values, counts := map[string]bool{}, x.domains(p, c, needed)
		for _, n := range feasible {
			values[n.Object.Labels[c.TopologyKey]] = true
		}
		for _, n := range feasible {
			size, count := len(values), counts[n.Object.Labels[c.TopologyKey]]
			if c.TopologyKey == corev1.LabelHostname {
				size, count = len(feasible), x.matching(p, c, n)
			}
			if has(n, c.TopologyKey) {
				sums[n] += float64(float64(count)*math.Log(float64(size+2))) + float64(c.MaxSkew-1)
			}
		}
	}
	raw = map[*cluster.Node]int64{}
	for _, n := range feasible {
		raw[n] = int64(math.Round(sums[n]))
	}
	return raw, len(soft) > 0
}

func (x *naive) rawAffinity(p *cluster.Pod, n *cluster.Node) (sum int64) {
	for at, pods := range x.on {
		for _, q := range pods {
			for _, pair := range [][2]*cluster.Pod{{p, q}, {q, p}} {
				for _, t := range cluster.AffinityTerms(pair[0].Shape.Spec) {
					switch {
					case !together(n, at, t.TopologyKey) || !termMatches(t, pair[0], pair[1]):
					case t.Required && !t.Anti && pair[0] == q:
						sum++
					case t.Anti:
						sum -= int64(t.Weight)
					default:
						sum += int64(t.Weight)
					}
				}
			}
		}
	}
	return sum
}

func (x *naive) preempt(p *cluster.Pod) (best Decision) {
	unresolvable := func(n *cluster.Node) bool {
		reason := slices.Index(reasonText[:], x.filter(p, n)[0])
		return reason >= 0 && hopeless&(1<<reason) != 0 || slices.ContainsFunc(p.Shape.Load.Requests.Names(), func(name corev1.ResourceName) bool {
			return reason != int(PortTaken) && p.Shape.Load.Requests.Get(name) > n.Allocatable.Get(name)
		})
	}
	if n := p.Nominated; n != nil && !n.Gone && !unresolvable(n) &&
		slices.ContainsFunc(x.on[n], func(q *cluster.Pod) bool {
			return q.Terminating && q.PreemptedBy != nil && q.Shape.Priority < p.Shape.Priority
		}) {
		return Decision{}
	}
	var least []int64
	for _, n := range x.nodes {
		if unresolvable(n) {
			continue
		}
		victims, violations := x.victims(p, n)
		if len(victims) == 0 {
			continue
		}
		harm := []int64{violations, int64(victims[0].Shape.Priority), 0, int64(len(victims)), -started(victims[0]), int64(x.rank[n.Index])}
		for _, q := range victims {
			harm[2] += int64(q.Shape.Priority) + 1<<31
		}
		if least == nil || slices.Compare(harm, least) < 0 {
			best, least = Decision{n, victims}, harm
		}
	}
	return best
}

func (x *naive) victims(p *cluster.Pod, n *cluster.Node) (victims []*cluster.Pod, violations int64) {
	real := x.on[n]
	defer func() { x.on[n] = real }()
	lower := slices.DeleteFunc(slices.Clone(real), func(q *cluster.Pod) bool { return q.Shape.Priority >= p.Shape.Priority })
	x.on[n] = slices.DeleteFunc(slices.Clone(real), func(q *cluster.Pod) bool { return q.Shape.Priority < p.Shape.Priority })
	if x.filter(p, n) != nil {
		return nil, 0
	}
	slices.SortFunc(lower, byImportance)
	protected := map[*cluster.Pod]bool{}
	for _, b := range x.budgets {
		left := b.Allowed()
		for _, q := range lower {
			if q.Shape.Namespace == b.Obj.Namespace && selectorWith(b.Obj.Spec.Selector, nil, nil).Matches(labels.Set(q.Shape.Labels)) {
				left--
				protected[q] = protected[q] || left < 0
			}
		}
	}
	for _, wanted := range []bool{true, false} {
		for _, q := range lower {
			if protected[q] != wanted {
				continue
			}
			if x.on[n] = append(x.on[n], q); x.filter(p, n) != nil {
				if x.on[n], victims = x.on[n][:len(x.on[n])-1], append(victims, q); wanted {
					violations++
				}
			}
		}
	}
	slices.SortFunc(victims, byImportance)
	return victims, violations
}
