package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
)

// manyVolumes is where attach limits start to matter on common machines. The smallest allow fewer.
const manyVolumes = 16

// attachments points out where the plan has put volumes that may fail to attach.
func (c *caveats) attachments() {
	exclusive := map[diag.Ref]bool{}
	for _, item := range c.Set.Claims {
		modes := item.Obj.Spec.AccessModes
		exclusive[item.Ref] = !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
	}
	type load struct {
		volumes int
		// newcomer is the last pod with a volume that the plan has put on the node.
		newcomer *cluster.Pod
	}
	loads, homes := make([]load, len(c.Cluster.Nodes)), map[diag.Ref]*cluster.Node{}
	for _, pod := range c.Cluster.Pods {
		n := pod.Host()
		if n == nil {
			continue
		}
		isNew := pod.Input == nil || pod.Input.NodeName == ""
		for i := range pod.Shape.Spec.Volumes {
			v := &pod.Shape.Spec.Volumes[i]
			if v.PersistentVolumeClaim != nil {
				claim := diag.Ref{Kind: "PersistentVolumeClaim", Namespace: pod.Shape.Namespace, Name: v.PersistentVolumeClaim.ClaimName}
				if home := homes[claim]; home != nil && home != n && isNew {
					c.sharedClaim(pod, claim, home)
				}
				if !exclusive[claim] || homes[claim] != nil {
					continue
				}
				homes[claim] = n
			} else if v.Ephemeral == nil {
				continue
			}
			if loads[n.Index].volumes++; isNew {
				loads[n.Index].newcomer = pod
			}
		}
	}
	for i, l := range loads {
		if l.newcomer != nil && l.volumes > manyVolumes && c.first(diag.Ref{Kind: "volumes of", Name: l.newcomer.Top().String()}) {
			source, path := l.newcomer.Source()
			c.add(diag.NotModelled, diag.Warning, source, path+".volumes", "compare with the driver's count in: kubectl get csinode -o yaml",
				"node %s gets %d volumes; limits on attached volumes are not modelled, and can keep a pod Pending", c.Cluster.Nodes[i].Name, l.volumes)
		}
	}
}

func (c *caveats) sharedClaim(pod *cluster.Pod, claim diag.Ref, home *cluster.Node) {
	if source, path := pod.Source(); c.first(claim) {
		c.add(diag.NotModelled, diag.Warning, source, path+".volumes", "give each pod its own claim, as a StatefulSet does, or use a ReadWriteMany volume",
			"claim %s is ReadWriteOnce, and its pods are placed on %s and %s; one node attaches it, and pods elsewhere do not start",
			claim.Name, home.Name, pod.Node.Name)
	}
}
