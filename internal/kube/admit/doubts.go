package admit

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/kube/cluster"
)

// RivalDefaults names two LimitRanges that would give one of a pod's containers
// different values, or is empty. The API server applies them in no fixed order.
func (s *Server) RivalDefaults(shape *cluster.Shape) (rivals []string) {
	for _, def := range shape.Defaults {
		var first *resource.Quantity
		for _, r := range s.limitRanges[shape.Namespace] {
			q, ok := r.defaultFor(def)
			switch {
			case !ok || def.From == cluster.FromLimit || def.Container == "":
			case first == nil:
				first, rivals = &q, []string{r.ref.Name}
			case q.Cmp(*first) != 0:
				return append(rivals, r.ref.Name)
			}
		}
	}
	return nil
}

func (r *limitRange) defaultFor(def cluster.Default) (q resource.Quantity, ok bool) {
	for _, item := range r.items {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		if q, ok = item.DefaultRequest[def.Resource]; def.Limit {
			q, ok = item.Default[def.Resource]
		}
	}
	return q, ok
}
