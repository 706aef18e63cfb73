package capacity

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/cause"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// Usage is what becomes of one resource on the new nodes.
type Usage struct {
	Resource corev1.ResourceName
	// Allocatable is Daemons + Pods + Free. Daemons counts the provider's own pods too.
	Allocatable, Daemons, Pods, Free int64
	// Stranded is the part of Free on nodes that have no room for any of the input's pods.
	Stranded int64
}

// ZoneCount is the new nodes in one zone.
type ZoneCount struct {
	Zone  string
	Nodes int
}

func sum(pods []*cluster.Pod, counts func(*cluster.Pod) bool) (total quantity.Amounts) {
	for _, pod := range pods {
		if counts(pod) {
			total.Add(&pod.Shape.Load.Requests)
		}
	}
	return total
}

func roams(pod *cluster.Pod) bool { return !pod.BelongsToNode() }

// idle reports whether each zone, a lost one aside, has a new node that holds only its own pods.
func (j *judge) idle() bool {
	covered := map[string]bool{}
	for _, n := range j.added {
		if n.Gone && j.goal.Survive == Zone || !n.Gone && !slices.ContainsFunc(n.Pods, roams) {
			covered[zoneOf(n)] = true
		}
	}
	return len(covered) == j.zoneCount
}

// bound limits the count by sums alone.
func (j *judge) bound(unplaceable map[*cluster.Pod]bool) {
	c := j.plan.Cluster
	existing := c.Nodes[:len(c.Nodes)-len(j.added)]
	wanted := sum(c.Pods, func(pod *cluster.Pod) bool {
		return !stays(pod) && (pod.Status.Placed() || waiting(pod) && !unplaceable[pod])
	})
	for _, name := range wanted.Names() {
		need, each := float64(wanted.Get(name)), 0.0
		usable := 1.0
		if slices.Contains(keptFree, name) {
			usable -= j.goal.Headroom
		}
		for _, n := range existing {
			if open(n) {
				need -= spare(n, name, usable)
			} else {
				need -= spare(n, name, 1)
			}
		}
		for _, n := range j.added {
			each = max(each, spare(n, name, usable))
		}
		if need > 0 && each > 0 {
			j.floor = max(j.floor, int(min(math.Ceil(need/each-rounding), object.MaxNodes)))
		}
	}
	j.most = object.MaxNodes
	for _, n := range j.added {
		if daemons := int(sum(n.Pods, (*cluster.Pod).BelongsToNode).Pods); daemons > 0 {
			j.most = min(j.most, len(j.added)+max(object.MaxPods-j.pods, 0)/daemons)
		}
	}
}

// keptFree are the resources that headroom applies to.
var keptFree = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// rounding keeps a float's last digit from deciding an exact fit.
const rounding = 1e-9

// spare is what a share of the node leaves for pods that can move.
func spare(n *cluster.Node, name corev1.ResourceName, share float64) float64 {
	held := sum(n.Pods, stays)
	held.Add(new(n.System()))
	return max(share*float64(n.Allocatable.Get(name))-float64(held.Get(name)), 0)
}

func (j *judge) checkHeadroom() {
	existing := slices.Clone(j.plan.Cluster.Nodes[:len(j.set.Nodes)])
	nodes := slices.Concat(slices.DeleteFunc(existing, func(n *cluster.Node) bool { return !open(n) }), j.added)
	usable := 1 - j.goal.Headroom
	for _, name := range keptFree {
		var has, used float64
		for _, n := range nodes {
			has, used = has+float64(n.Allocatable.Get(name)), used+float64(n.Used.Requests.Get(name))
		}
		if used <= has*usable*(1+rounding) {
			continue
		}
		b := Blocker{Test: Headroom, Limit: cause.Limit{By: string(name)}}
		if len(j.added) < j.variety() || slices.ContainsFunc(j.added, func(n *cluster.Node) bool { return spare(n, name, usable) > 0 }) {
			b.curable = 1
		}
		j.blockers = append(j.blockers, b)
	}
}

func countZones(nodes []*cluster.Node) (zones []ZoneCount) {
	counts := map[string]int{}
	for _, n := range nodes {
		counts[zoneOf(n)]++
	}
	delete(counts, "")
	for _, zone := range slices.Sorted(maps.Keys(counts)) {
		zones = append(zones, ZoneCount{zone, counts[zone]})
	}
	return zones
}

// usageOf lists CPU, memory, pods, devices and whatever else is requested.
func usageOf(c *cluster.Cluster, nodes []*cluster.Node) (usage []Usage) {
	var shapes []*quantity.Amounts
	seen := map[*cluster.Admitted]bool{}
	for _, pod := range c.Pods {
		if pod.Status.Placed() && roams(pod) && !seen[pod.Shape.Admitted] {
			shapes, seen[pod.Shape.Admitted] = append(shapes, &pod.Shape.Load.Requests), true
		}
	}
	var allocatable, daemons, used, stranded quantity.Amounts
	for _, n := range nodes {
		own := sum(n.Pods, (*cluster.Pod).BelongsToNode)
		allocatable.Add(&n.Allocatable)
		daemons.Add(&own)
		daemons.Add(new(n.System()))
		used.Add(&n.Used.Requests)
		var free quantity.Amounts
		free.RaiseToFree(&n.Allocatable, &n.Used.Requests)
		if len(shapes) > 0 && !slices.ContainsFunc(shapes, func(requests *quantity.Amounts) bool { return requests.Within(&free) }) {
			stranded.Add(&n.Allocatable)
			stranded.Sub(&n.Used.Requests)
		}
	}
	for _, name := range allocatable.Names() {
		if has, taken := allocatable.Get(name), used.Get(name); sized(name) || taken > 0 {
			usage = append(usage, Usage{name, has, daemons.Get(name), taken - daemons.Get(name), has - taken, stranded.Get(name)})
		}
	}
	return usage
}
