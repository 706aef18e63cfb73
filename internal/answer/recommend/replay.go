package recommend

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
)

// Outcome is what became of some values in a replay.
type Outcome struct {
	Nodes int
	// Killed counts the containers that pass their memory limit, or were OOM-killed under one as high.
	Killed int
	// Throttled counts the containers that pass their CPU limit, or were throttled under one as high.
	Throttled int
	// Evicted counts the pods that a kubelet picks when its node is out of memory.
	Evicted int
	// Unserved is the part of the CPU demand, from 0 to 1, that is above a limit or a node's CPUs.
	Unserved float64

	// short is the part of Unserved that the nodes lack, and worst that part on the node where it is largest.
	short, worst float64
}

// So much CPU demand may wait on a busy node: of the cluster's, and of any one node's.
const mostShort, mostShortOnANode = 0.0005, 0.01

// runsOut reports whether nodes run short by more than they would anyway.
func (o Outcome) runsOut(anyway Outcome) bool {
	return o.Evicted > anyway.Evicted || o.short > anyway.short+mostShort || o.worst > anyway.worst+mostShortOnANode
}

// growth multiplies the demand of history.
type growth struct{ cpu, memory float32 }

// Next week is not last week. Memory gets more room, since running out of it kills.
var asItWas, withGrowth = growth{1, 1}, growth{1.05, 1.1}

// load is one container of one pod in a replay.
type load struct {
	*trace
	growth
	// mostCPU and mostMemory are its limits, in the trace's units.
	mostCPU, mostMemory float32
}

func (l *load) memoryAt(i int) float32 { return min(l.trace.memory[i]*l.growth.memory, l.mostMemory) }

// replay adds to what the nodes lack what the containers' own limits do to them.
func (a *adviser) replay(placed *plan.Plan, p proposal, within span) Outcome {
	o := a.onNodes(placed, p, within, asItWas)
	for _, c := range a.containers {
		if c.busiest == nil || !a.scope.Shows(c.of.Ref) {
			continue
		}
		if a.isKilled(c, p.values(c).MemoryLimit, within) {
			o.Killed++
		}
		if a.isThrottled(c, p.values(c).CPULimit, within) {
			o.Throttled++
		}
	}
	return o
}

// onNodes adds up the demand of each node's pods at each point. Unlike a simulation it restarts
// and moves nothing, and so can be run hundreds of times in a search.
func (a *adviser) onNodes(placed *plan.Plan, p proposal, within span, g growth) Outcome {
	o, loads := Outcome{Nodes: len(placed.Cluster.Nodes)}, a.loadsOf(placed, p, g)
	cpu, memory := make([]float32, within.to), make([]float32, within.to)
	var wanted, served, short float64
	for _, n := range placed.Cluster.Nodes {
		clear(cpu)
		clear(memory)
		for _, pod := range n.Pods {
			for _, l := range loads[pod] {
				wanted += l.addTo(cpu, memory, within)
			}
		}
		var nodeWanted, nodeShort float64
		evicted := map[*cluster.Pod]bool{}
		for i := within.from; i < within.to; i++ {
			nodeWanted += float64(cpu[i])
			nodeShort += max(float64(cpu[i])-float64(n.Allocatable.CPU), 0)
			if over := float64(memory[i]) - float64(n.Allocatable.Memory)/mebibyte; over > 1 {
				evict(n, loads, i, quantity.Bytes(over*mebibyte), evicted)
			}
		}
		served, short = served+nodeWanted-nodeShort, short+nodeShort
		o.Evicted, o.worst = o.Evicted+len(evicted), max(o.worst, nodeShort/max(nodeWanted, 1))
	}
	o.short = short / max(wanted, 1)
	o.Unserved = math.Round(max(wanted-served, 0)/max(wanted, 1)*1e5) / 1e5
	return o
}

// addTo adds what the limits let through, and returns the CPU that was wanted.
func (l *load) addTo(cpu, memory []float32, within span) (wanted float64) {
	for i := within.from; i < within.to; i++ {
		want, held := l.trace.cpu[i]*l.growth.cpu, l.trace.memory[i]*l.growth.memory
		wanted += float64(want)
		// Unlike min, these need not look out for NaN.
		if want > l.mostCPU {
			want = l.mostCPU
		}
		if held > l.mostMemory {
			held = l.mostMemory
		}
		cpu[i] += want
		memory[i] += held
	}
	return wanted
}

// loadsOf gives each placed pod the history of its namesake, or else of the next of its workload's pods.
func (a *adviser) loadsOf(placed *plan.Plan, p proposal, g growth) map[*cluster.Pod][]load {
	loads, dealt := map[*cluster.Pod][]load{}, map[diag.Ref]int{}
	for _, pod := range placed.Cluster.Pods {
		s := a.byRef[pod.Top()]
		if s == nil || !pod.Status.Placed() {
			continue
		}
		replica := dealt[s.Ref] % len(s.pods)
		dealt[s.Ref]++
		if pod.Input != nil {
			replica = max(slices.IndexFunc(s.pods, func(own *cluster.Pod) bool { return own.Name == pod.Name }), 0)
		}
		for _, c := range s.containers {
			if !c.once {
				loads[pod] = append(loads[pod], newLoad(c.traces[replica], p.values(c), g))
			}
		}
	}
	return loads
}

func newLoad(t *trace, v Values, g growth) load {
	l := load{t, g, math.MaxFloat32, math.MaxFloat32}
	if t.assumed {
		l.growth = asItWas
	}
	if v.CPULimit > 0 {
		l.mostCPU = float32(v.CPULimit)
	}
	if v.MemoryLimit > 0 {
		l.mostMemory = float32(v.MemoryLimit) / mebibyte
	}
	return l
}

// evict marks pods in the kubelet's order until the node has enough. Those that it marked before go first.
func evict(n *cluster.Node, loads map[*cluster.Pod][]load, point int, over quantity.Bytes, evicted map[*cluster.Pod]bool) {
	var candidates []kubelet.Candidate
	for _, pod := range n.Pods {
		var use quantity.Bytes
		for _, l := range loads[pod] {
			use += quantity.Bytes(l.memoryAt(point) * mebibyte)
		}
		if evicted[pod] {
			over -= use
		} else {
			candidates = append(candidates, kubelet.Candidate{Pod: pod, Use: use})
		}
	}
	if over <= 0 {
		return
	}
	for _, victim := range kubelet.Rank(corev1.ResourceMemory, candidates) {
		evicted[victim.Pod] = true
		if over -= victim.Use; over <= 0 {
			return
		}
	}
}

func (a *adviser) isThrottled(c *container, limit quantity.MilliCPU, within span) bool {
	return limit > 0 && (slices.Max(c.busiest.cpu[within.from:within.to]) > float32(limit) ||
		slices.ContainsFunc(c.usages, func(u *usage.Spec) bool { return a.throttles(c, u, limit, within) }))
}

func (a *adviser) isKilled(c *container, limit quantity.Bytes, within span) bool {
	if limit == 0 {
		return false
	}
	return slices.Max(c.busiest.memory[within.from:within.to]) > float32(limit)/mebibyte ||
		slices.ContainsFunc(c.usages, func(u *usage.Spec) bool {
			from, to := a.grid.times(u, within)
			kills := u.Past(usage.OOMKilled, from, to, int64(limit))
			return kills.MemoryLimit > 0 || kills.Unrecorded && limit <= c.today.MemoryLimit
		})
}
