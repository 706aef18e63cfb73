package admit

import (
	"fmt"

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

// ClaimBreach says how a claim that is to be made for a pod breaks a LimitRange, or is empty.
func (s *Server) ClaimBreach(shape *cluster.Shape) string {
	for _, r := range s.limitRanges[shape.Namespace] {
		for _, item := range r.items {
			for i := range shape.Spec.Volumes {
				e := shape.Spec.Volumes[i].Ephemeral
				if item.Type != corev1.LimitTypePersistentVolumeClaim || e == nil || e.VolumeClaimTemplate == nil {
					continue
				}
				const breach = "%s storage usage per PersistentVolumeClaim is %s, but request is %s"
				size := e.VolumeClaimTemplate.Spec.Resources.Requests.Storage()
				if least := item.Min.Storage(); size.Cmp(*least) < 0 {
					return fmt.Sprintf(breach, "minimum", least, size)
				}
				if most := item.Max.Storage(); !most.IsZero() && size.Cmp(*most) > 0 {
					return fmt.Sprintf(breach, "maximum", most, size)
				}
			}
		}
	}
	return ""
}
