package admit

import (
	"sort"

	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/kube/cluster"
)

// QuotaRoom returns how many more pods of this shape the quotas allow, up to most.
func (s *Server) QuotaRoom(shape *cluster.Shape, most int) int {
	charges := s.billFor(shape).charges
	for _, c := range charges {
		// Several claims of one pod can count toward one meter.
		var each resource.Quantity
		for _, other := range charges {
			if other.meter == c.meter {
				each.Add(other.amount)
			}
		}
		if each.IsZero() {
			continue
		}
		most = sort.Search(most, func(admitted int) bool {
			total := each.DeepCopy()
			total.Mul(int64(admitted) + 1)
			total.Add(c.meter.Used)
			return total.Cmp(c.meter.Hard) > 0
		})
	}
	return most
}
