package schedule

import (
	corev1 "k8s.io/api/core/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"podfit/internal/kube/cluster"
)

// load has what nearly every pod needs to know of a node, in one cache line.
type load struct {
	// The amounts are what is left, or 0. freeCPU is full or gone if the node takes no pod at all.
	freeCPU, freeMemory, freeStorage int64
	unscoredCPU, unscoredMemory      int64
	// perCPU and perMemory are the percent that one unit is of the node's, or 0 if that is not exact enough.
	perCPU, perMemory percent
	// balance is the node's balance score as it is.
	balance int32
	rank    uint32
}

const full, gone = -1, -2

// percent is a percentage in fixed point. Multiplying by a reciprocal takes a fraction of the time of dividing.
type percent int64

const (
	fractionBits = 56
	// Below mostExact units, a product is off by less than margin.
	mostExact         = 1 << 44
	margin    percent = 2 * mostExact
)

func percentPerUnit(has int64) percent {
	if has <= 0 || has >= mostExact {
		return 0
	}
	return 100 << fractionBits / percent(has)
}

func (p percent) floor() int64 { return int64(p >> fractionBits) }

// doubt is negative for a value so near a whole number that kube-scheduler's own arithmetic could fall on its other side.
func (p percent) doubt() percent { return (p+margin)&(1<<fractionBits-1) - 2*margin }

var usualBalance = fit{balanced: []scoredResource{{name: corev1.ResourceCPU}, {name: corev1.ResourceMemory}}}

func (v *view) noteLoad(n *cluster.Node) {
	has, used, scored := &n.Allocatable, &n.Used.Requests, &n.Used.Scored
	l := &v.loads[n.Index]
	l.freeCPU, l.freeMemory = int64(max(has.CPU-used.CPU, 0)), int64(max(has.Memory-used.Memory, 0))
	l.unscoredCPU, l.unscoredMemory = int64(max(has.CPU-scored.CPU, 0)), int64(max(has.Memory-scored.Memory, 0))
	l.perCPU, l.perMemory = percentPerUnit(int64(has.CPU)), percentPerUnit(int64(has.Memory))
	l.freeStorage, l.balance, l.rank = int64(max(has.Storage-used.Storage, 0)), int32(usualBalance.balance(n, 0)), v.rank[n.Index]
	if n.Gone {
		l.freeCPU = gone
	} else if used.Pods >= has.Pods {
		l.freeCPU = full
	}
}

// rateUsual is exactEntry for many nodes, under a profile that scores CPU and memory alike.
// It leaves the doubtful cases to exactEntry.
func (s *session) rateUsual(nodes []int32, entries []entry) {
	f, loads := s.class.fit, s.view.loads
	cpu, memory, storage := int64(f.needs.CPU), int64(f.needs.Memory), int64(f.needs.Storage)
	scoredCPU, scoredMemory := f.scored[0].request, f.scored[1].request
	fitWeight, balanceWeight := f.profile.weights[Fit], f.profile.weights[Balanced]
	if f.balanced == nil {
		balanceWeight = 0
	}
	variant := f.balanceChange || f.profile.strategy.Type == schedulerv1.MostAllocated
	for i, node := range nodes {
		l := &loads[node]
		leftCPU, leftMemory := l.freeCPU-cpu, l.freeMemory-memory
		if leftCPU|leftMemory|(l.freeStorage-storage) < 0 {
			entries[i] = 0
			continue
		}
		spareCPU := percent(max(l.unscoredCPU-scoredCPU, 0)) * l.perCPU
		spareMemory := percent(max(l.unscoredMemory-scoredMemory, 0)) * l.perMemory
		gap := percent(leftCPU)*l.perCPU - percent(leftMemory)*l.perMemory
		balanced := 100<<fractionBits - max(gap, -gap)>>1
		if spareCPU.doubt()|spareMemory.doubt()|balanced.doubt() < 0 {
			entries[i] = s.exactEntry(node)
			continue
		}
		sum, balance := spareCPU.floor()+spareMemory.floor(), balanced.floor()
		if variant {
			sum, balance = f.vary(sum, balance, l)
		}
		entries[i] = newEntry(fitWeight*(sum>>1)+balanceWeight*balance, l.rank)
	}
}

// vary turns the default scores into those of MostAllocated, and of the releases that score the change in balance.
func (f *fit) vary(sum, balance int64, l *load) (int64, int64) {
	if f.profile.strategy.Type == schedulerv1.MostAllocated {
		sum = 2*99 - sum // neither percentage is whole
	}
	if f.balanceChange {
		balance = 50 + (50+balance-int64(l.balance))>>1
	}
	return sum, balance
}
