package schedule

import (
	"cmp"
	"slices"

	schedulerv1 "k8s.io/kube-scheduler/config/v1"
)

// Most sizes of pod have a few replicas, so only the best few nodes matter. Where the CPU has vector instructions, a new
// ranking starts as a sketch: for each block of seats, how many have room and the most that one can score.
// A block is rated once its turn comes or one of its nodes changes.

const lanes = 8

// lanesOf is one value for each of some nodes. The types below are read by sketchBlocks.
type lanesOf[T any] = [lanes]T

// group has the loads of some neighbouring seats. Those of a seat with no node are zero, but for a negative freeCPU.
type group struct {
	freeCPU, freeMemory, freeStorage, unscoredCPU, unscoredMemory lanesOf[float32]
	// perCPU and perMemory are the percent that one unit is of the node's.
	perCPU, perMemory lanesOf[float32]
	// unbalance is 150 less the node's balance score, in the releases that score the change in that.
	unbalance lanesOf[int32]
}

// probe has a size of pod and the rules of its profile, alike in every lane.
type probe struct {
	cpu, memory, storage, scoredCPU, scoredMemory lanesOf[float32]
	// A resource scores base + slope × its spare percent, and the balance score is even + tilt × the gap between two.
	base, slope, even, tilt                lanesOf[float32]
	fitWeight, balanceWeight, balanceShift lanesOf[int32]
}

// outline is what a sketch knows of a block. If rounding leaves it in doubt whether some node has room, most is huge.
type outline struct{ most, filled int32 }

// rated is the filled of a block whose seats hold their entries.
const rated = -1

// groups is the loads of a partition's nodes, cell by cell, in whole blocks.
type groups struct {
	cells [][]group
	// open counts each cell's nodes that take any pod. A zone that is down has none.
	open []int
	seen int
	// unfit is set for a node that float32 cannot stand for.
	unfit bool
}

// groupsOf brings a partition's groups up to date.
func (s *session) groupsOf(p *partition) *groups {
	v, g := s.view, &p.groups
	note := func(node int32) {
		if p.cell[node] < 0 {
			return
		}
		l, to, lane := &v.loads[node], &g.cells[p.cell[node]][p.seat[node]/lanes], p.seat[node]%lanes
		if to.freeCPU[lane] >= 0 {
			g.open[p.cell[node]]--
		}
		if l.freeCPU >= 0 {
			g.open[p.cell[node]]++
		}
		to.freeCPU[lane], to.freeMemory[lane], to.freeStorage[lane] = float32(l.freeCPU), float32(l.freeMemory), float32(l.freeStorage)
		to.unscoredCPU[lane], to.unscoredMemory[lane] = float32(l.unscoredCPU), float32(l.unscoredMemory)
		to.perCPU[lane], to.perMemory[lane] = float32(l.perCPU)/(1<<fractionBits), float32(l.perMemory)/(1<<fractionBits)
		if s.class.fit.balanceChange {
			to.unbalance[lane] = 150 - l.balance
		}
		g.unfit = g.unfit || l.freeCPU >= 0 && (l.freeCPU >= 1<<24 || min(l.perCPU, l.perMemory) < 1<<20)
	}
	if g.cells != nil {
		v.log.since(g.seen, note)
	}
	for _, nodes := range p.members[len(g.cells):] {
		empty := group{freeCPU: inEachLane[float32](-1)}
		g.cells, g.open = append(g.cells, slices.Repeat([]group{empty}, blocksFor(len(nodes))*blockSize/lanes)), append(g.open, 0)
		for _, node := range nodes {
			note(node)
		}
	}
	g.seen = v.log.count
	return g
}

func inEachLane[T any](value T) lanesOf[T] {
	return lanesOf[T]{value, value, value, value, value, value, value, value}
}

// sketchable reports whether a probe can stand for the fit.
func (f *fit) sketchable() bool {
	return hasVectors && f.usual && len(f.ports)+len(f.needs.Other) == 0 && !f.scoresStorage && max(f.profile.weights[Fit], f.profile.weights[Balanced]) <= 1<<16
}

// set makes the probe one for a fit.
func (p *probe) set(f *fit) {
	// Each percentage is raised by far more than float32 and perMemory lose of it, so none is rounded down too far.
	const slack = 1.0 / 1024
	amount := func(units int64) lanesOf[float32] { return inEachLane(float32(units)) }
	p.cpu, p.memory, p.storage = amount(int64(f.needs.CPU)), amount(int64(f.needs.Memory)), amount(cmp.Or(int64(f.needs.Storage), -1))
	p.scoredCPU, p.scoredMemory = amount(f.scored[0].request), amount(f.scored[1].request)
	p.base, p.slope, p.even, p.tilt = inEachLane[float32](slack), amount(1), inEachLane[float32](100+slack), inEachLane[float32](-0.5)
	if f.profile.strategy.Type == schedulerv1.MostAllocated {
		p.base, p.slope = p.even, amount(-1)
	}
	p.fitWeight, p.balanceWeight, p.balanceShift = inEachLane(int32(f.profile.weights[Fit])), lanesOf[int32]{}, lanesOf[int32]{}
	if f.balanced != nil {
		p.balanceWeight = inEachLane(int32(f.profile.weights[Balanced]))
	}
	if f.balanceChange {
		p.balanceShift = inEachLane[int32](1)
	}
}

// sketch fills the ranking's boards as far as it can, and has the others rated.
func (s *session) sketch(g *groups) {
	v, r, f := s.view, s.ranking, s.class.fit
	v.probe.set(f)
	var bonus int64
	if r.images != nil {
		bonus = f.profile.weights[Images] * int64(r.images.most)
	}
	for cell, nodes := range r.members {
		b := &r.boards[cell]
		switch served := s.served(cell); {
		case served == 0 || g.open[cell] == 0:
			clear(b.outlines)
		case served == len(nodes):
			sketchBlocks(g.cells[cell], &v.probe, b.outlines)
		default:
			s.rateCell(cell)
			continue
		}
		b.filled = 0
		for i, o := range b.outlines {
			if b.blocks[i] = 0; o.filled > 0 {
				b.blocks[i], b.filled = newEntry(int64(o.most)+bonus, v.rank[nodes[i*blockSize]]), b.filled+int(o.filled)
			}
		}
	}
}

// served counts the nodes of a cell that the session's claims allow.
func (s *session) served(cell int) int {
	p := s.ranking.partition
	if !s.class.fit.claiming {
		return len(p.members[cell])
	}
	scores, c := s.claimScores(), s.claimed
	if c.counted != p {
		c.counted, c.served = p, append(c.served[:0], make([]int, len(p.members))...)
		for node, cell := range p.cell {
			if cell >= 0 && scores[node] >= 0 {
				c.served[cell]++
			}
		}
	}
	return c.served[cell]
}
