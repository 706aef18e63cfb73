package schedule

import (
	"math"

	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// load copies the numbers that nearly every pod needs from a node into one cache line.
type load struct {
	cpu, memory resourceLoad
	freeStorage quantity.Bytes
	freeSlot    bool
	// usual is set if the node has both CPU and memory, and less than exactInFloat of each.
	usual bool
}

// resourceLoad has used and scored capped at has.
type resourceLoad struct{ has, used, scored int64 }

func loadOf(n *cluster.Node) load {
	has, used, scored := &n.Allocatable, &n.Used.Requests, &n.Used.Scored
	return load{
		cpu:         resourceLoad{int64(has.CPU), int64(min(used.CPU, has.CPU)), int64(min(scored.CPU, has.CPU))},
		memory:      resourceLoad{int64(has.Memory), int64(min(used.Memory, has.Memory)), int64(min(scored.Memory, has.Memory))},
		freeStorage: max(has.Storage-used.Storage, 0), freeSlot: used.Pods < has.Pods && !n.Gone,
		usual: has.CPU > 0 && has.Memory > 0 && has.CPU < exactInFloat && has.Memory < exactInFloat,
	}
}

// usualScore is filter, fitScore and balanceScore in one, for the default profile
// and a pod with no ports or devices. It is the innermost loop of a large plan.
// It returns the weighted sum, or -1 if the pod does not fit.
func (f *fit) usualScore(l *load) int64 {
	cpu, memory := l.cpu.used+int64(f.needs.CPU), l.memory.used+int64(f.needs.Memory)
	if cpu > l.cpu.has || memory > l.memory.has || f.needs.Storage > l.freeStorage || !l.freeSlot {
		return -1
	}
	freeCPU, freeMemory := max(l.cpu.has-l.cpu.scored-f.scored[0].request, 0), max(l.memory.has-l.memory.scored-f.scored[1].request, 0)
	score := f.profile.weights[Fit] * ((percent(freeCPU, l.cpu.has) + percent(freeMemory, l.memory.has)) / 2)
	if f.balanced != nil {
		deviation := math.Abs(float64((float64(cpu)/float64(l.cpu.has) - float64(memory)/float64(l.memory.has)) / 2))
		score += f.profile.weights[Balanced] * int64((1-deviation)*100)
	}
	return score
}

// Below exactInFloat, a quotient of at most 100 is never rounded up to a whole number.
const exactInFloat = 1 << 45

// percent is part*100/whole. Dividing floats takes a fraction of the time.
func percent(part, whole int64) int64 { return int64(float64(part*100) / float64(whole)) }
