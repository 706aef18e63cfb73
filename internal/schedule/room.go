package schedule

import (
	"math"

	"podfit/internal/cluster"
)

// Room works out, without placing any, how many pods like p the nodes would
// take, and the filters' reasons once they had. It declines when one copy bears
// on the next in any way but by its requests.
func (s *Scheduler) Room(p *cluster.Pod) (copies int64, full []Count, ok bool) {
	if s.held(p) != "" {
		return 0, nil, false
	}
	ses := s.open(p)
	f := ses.class.fit
	if ses.class.blocked != "" || ses.hard > len(ses.theirAnti) || len(f.ports) > 0 || len(s.nominated) > 0 || f.needs.Pods == 0 {
		return 0, nil, false
	}
	names := f.needs.Names()
	var verdicts histogram
	for _, n := range s.view.nodes {
		if n.Gone {
			continue
		}
		v := ses.check(p, n)
		if v == 0 {
			here := int64(math.MaxInt64)
			for _, name := range names {
				here = min(here, n.Free(name)/f.needs.Get(name))
			}
			used := n.Used.Requests.Clone()
			used.Add(times(&f.needs, here))
			copies, v = min(copies+here, cluster.Ceiling), f.room(&n.Allocatable, &used)
		}
		verdicts.add(v, 1)
	}
	return copies, verdicts.counts(f), true
}

func times(a *cluster.Amounts, n int64) *cluster.Amounts {
	b := a.Clone()
	b.CPU, b.Memory, b.Storage, b.Pods = b.CPU*cluster.MilliCPU(n), b.Memory*cluster.Bytes(n), b.Storage*cluster.Bytes(n), b.Pods*n
	for i := range b.Other {
		b.Other[i].Value *= n
	}
	return &b
}
