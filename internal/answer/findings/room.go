package findings

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// seriousPercent is where overcommitted memory turns from usual into a warning.
const seriousPercent = 150

// overcommit folds the nodes of each severity into the worst of them.
func (a *adviser) overcommit() {
	if a.Blind() {
		return
	}
	type overfull struct {
		*cluster.Node
		limits  quantity.Bytes
		percent float64
	}
	var over []overfull
	for _, n := range a.Cluster.Nodes {
		if has, limits := n.Allocatable.Memory, min(n.Limits().Memory, quantity.Ceiling); has > 0 && limits > has {
			over = append(over, overfull{n, limits, 100 * float64(limits) / float64(has)})
		}
	}
	slices.SortStableFunc(over, func(x, y overfull) int { return cmp.Compare(y.percent, x.percent) })
	for _, n := range over {
		severity := diag.Info
		if n.percent > seriousPercent {
			severity = diag.Warning
		}
		a.add(note{id: MemoryOvercommit, severity: severity, object: n.Source.Ref, like: "node", word: func() advice {
			text := a.loosest(n.Node)
			text.message = fmt.Sprintf("memory limits add up to %s, %d%% of the allocatable %s%s",
				bytes(n.limits), int64(n.percent), bytes(n.Allocatable.Memory), a.firstToGo(n.Node))
			return text
		}})
	}
}

func memoryLimit(pod *cluster.Pod) quantity.Bytes {
	return pod.Shape.LimitAmounts.Memory
}

// memoryBound is the most that a started pod can use, or 0 if nothing bounds it.
// An init container with no limit lifts the pod's, but not those of the others.
func memoryBound(config kubelet.Config, s *cluster.Shape) quantity.Bytes {
	whole, sum := config.PodCgroup(s).Memory, quantity.BytesOf(s.Spec.Overhead[corev1.ResourceMemory])
	for _, c := range running(s.Spec) {
		limit := config.ContainerCgroup(s, c).Memory
		if limit == 0 {
			return whole
		}
		sum = min(sum+limit, quantity.Ceiling)
	}
	return min(sum, cmp.Or(whole, sum))
}

// evictionOrder ranks a node's pods as if each had grown to its memory limit, or without one to the whole node.
func evictionOrder(k *kubelet.Node, pods []*cluster.Pod) []kubelet.Candidate {
	grown := make([]kubelet.Candidate, len(pods))
	for i, pod := range pods {
		grown[i] = kubelet.Candidate{Pod: pod, Use: cmp.Or(memoryBound(k.Config, pod.Shape), k.AllocatableMemory)}
	}
	return kubelet.Rank(corev1.ResourceMemory, grown)
}

func (a *adviser) firstToGo(n *cluster.Node) string {
	k := a.Kubelet.On(n)
	order := evictionOrder(k, n.Pods)
	if len(order) == 0 {
		return ""
	}
	first := order[0]
	why := bytes(max(first.Use-first.Request, 0)) + " over its request"
	if memoryBound(k.Config, first.Pod.Shape) == 0 {
		why = "which has no limit"
	}
	return fmt.Sprintf("; if the pods grow that far, the first evicted is %s, %s", first.Pod.Key(), why)
}

// loosest points at the limit that does most to overcommit a node.
func (a *adviser) loosest(n *cluster.Node) advice {
	gaps := map[diag.Ref]quantity.Bytes{}
	for _, pod := range n.Pods {
		gaps[pod.Top()] = min(gaps[pod.Top()]+max(memoryLimit(pod)-pod.Shape.Load.Requests.Memory, 0), quantity.Ceiling)
	}
	pod := slices.MaxFunc(n.Pods, func(x, y *cluster.Pod) int { return cmp.Or(cmp.Compare(gaps[x.Top()], gaps[y.Top()]), y.Seq-x.Seq) })
	if gaps[pod.Top()] == 0 {
		return advice{pos: n.Source.Pos, fix: "move pods off the node; their requests alone pass its allocatable"}
	}
	spec, field, widest := pod.Shape.Spec, "", quantity.Bytes(0)
	for i, c := range object.Containers(spec) {
		if gap := quantity.BytesOf(*c.Resources.Limits.Memory()) - quantity.BytesOf(*c.Resources.Requests.Memory()); gap > widest {
			field, widest = object.ContainerField(spec, i), gap
		}
	}
	source, path := pod.Source()
	return advice{
		pos: source.At(path + field + ".resources.limits.memory"),
		fix: fmt.Sprintf("bring request and limit closer, first in %s (%s and %s)",
			pod.Top().Label(), bytes(pod.Shape.Load.Requests.Memory), bytes(memoryLimit(pod))),
	}
}

// fragments looks at a Pending pod for which the nodes that would take it have room only in sum.
func (a *adviser) fragments(s *subject) {
	if s.first(cluster.Pending) == nil || a.Blind() {
		return
	}
	waiting := &subject{Shape: s.Shape, workload: s.workload, pods: slices.DeleteFunc(slices.Clone(s.pods), func(p *cluster.Pod) bool {
		return p.Status != cluster.Pending || p.Unmade || p.Pin != nil || p.Direct != "" || !a.wanted(Fragmented, diag.Warning, p.Top())
	})}
	if len(waiting.pods) == 0 {
		return
	}
	pod := waiting.pods[0]
	if r, ok := fragmented(&pod.Shape.Load.Requests, a.Scheduler.ShortNodes(pod)); ok {
		r.field = largestRequest(pod.Shape, r.resource)
		a.say(waiting, r.remark)
	}
}

type shortage struct {
	remark
	resource corev1.ResourceName
}

// fragmented judges nodes that are each short of something.
func fragmented(needs *quantity.Amounts, nodes []*cluster.Node) (r shortage, ok bool) {
	var wants, scattered []string
	for _, name := range needs.Names() {
		need, total, most, holders, short := needs.Get(name), int64(0), int64(0), 0, false
		for _, n := range nodes {
			free := max(n.Free(name), 0)
			total, most, holders, short = min(total+free, quantity.Ceiling), max(most, free), holders+int(min(free, 1)), short || free < need
		}
		if total < need {
			return shortage{}, false
		}
		if most < need && r.message == "" {
			r.resource = name
			r.message = fmt.Sprintf("a pod needs %s %s on one node; there is %s free across %s, but no more than %s on any",
				name, exact(name, need), quantity.Approximate(name, total), phrase.Count(holders, "node"), quantity.Approximate(name, most))
		}
		if short {
			r.resource = cmp.Or(r.resource, name)
			wants, scattered = append(wants, fmt.Sprint(name, " ", exact(name, need))), append(scattered, quantity.Approximate(name, total))
		}
	}
	if r.message == "" {
		r.message = fmt.Sprintf("a pod needs %s on one node; %s are free across %s, but never together", phrase.List(wants), phrase.List(scattered), phrase.Count(len(nodes), "node"))
	}
	r.id, r.severity = Fragmented, diag.Warning
	r.fix = "use smaller pods or larger nodes; the scheduler does not move running pods to make room"
	return r, true
}

// largestRequest is the path of the field that asks for most of a resource.
func largestRequest(s *cluster.Shape, name corev1.ResourceName) string {
	field, most := ".resources.requests.", int64(0)
	for i, c := range object.Containers(s.Spec) {
		requests := quantity.AmountsOf(c.Resources.Requests)
		if value := requests.Get(name); value > most && !setAtPodLevel(s.Spec, name) {
			field, most = object.ContainerField(s.Spec, i)+".resources.requests.", value
			if s.Origin(c.Name, name, false) == cluster.FromLimit {
				field = object.ContainerField(s.Spec, i) + ".resources.limits."
			}
		}
	}
	return field + string(name)
}
