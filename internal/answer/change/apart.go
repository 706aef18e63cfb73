package change

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// Apart is for a cluster that could be read only in part. It moves the pods that
// could be listed off the cluster's nodes, whose room is unknown, and leaves only
// the nodes that the user described. It returns nil if there are none.
func Apart(set *object.Set) *object.Set {
	apart := *set
	apart.Nodes = slices.DeleteFunc(slices.Clone(set.Nodes), func(n object.Item[corev1.Node]) bool { return n.Stored })
	if len(apart.Nodes) == 0 {
		return nil
	}
	apart.Pods = nil
	for _, p := range set.Pods {
		if !p.Stored || p.Ended() {
			apart.Pods = append(apart.Pods, p)
		} else if !p.BelongsToNode() && !p.Deleted {
			apart.Pods = append(apart.Pods, &object.Pod{Source: p.Source, Template: p.Template, Controller: p.Controller, Created: p.Created})
		}
	}
	reading := *set.Reading
	reading.Unread = slices.DeleteFunc(slices.Clone(reading.Unread), object.Gap.HidesRoom)
	apart.Reading, apart.Findings = &reading, append(slices.Clip(set.Findings), diag.Finding{
		ID: object.PartialRead, Severity: diag.Warning, Object: diag.Ref{Kind: "Cluster"},
		Message: "not every node and pod could be listed, so this answer is about the pods that could, alone on the nodes that you described",
	})
	return &apart
}
