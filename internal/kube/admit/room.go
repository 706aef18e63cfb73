package admit

import (
	"sort"

	"podfit/internal/kube/cluster"
)

// QuotaRoom returns how many more pods of this shape the quotas allow, up to most.
func (s *Server) QuotaRoom(shape *cluster.Shape, most int) int {
	for _, c := range s.chargesFor(shape) {
		if c.amount.IsZero() {
			continue
		}
		most = sort.Search(most, func(admitted int) bool {
			total := c.amount.DeepCopy()
			total.Mul(int64(admitted) + 1)
			total.Add(c.meter.Used)
			return total.Cmp(c.meter.Hard) > 0
		})
	}
	return most
}
