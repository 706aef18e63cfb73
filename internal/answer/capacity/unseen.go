package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// unseenVolumes lists the owners of displaced pods whose volumes are not in the
// input. Their replacements were free to go anywhere, which a zonal or local disk would not allow.
func unseenVolumes(set *object.Set, displaced []*cluster.Pod) (owners []diag.Ref) {
	volumes, bound, templates := map[string]bool{}, map[diag.Ref]bool{}, map[diag.Ref][]corev1.PersistentVolumeClaim{}
	claim := func(namespace, name string) diag.Ref { return diag.Ref{Namespace: namespace, Name: name} }
	for _, item := range set.Volumes {
		if volumes[item.Ref.Name] = true; item.Obj.Spec.ClaimRef != nil {
			bound[claim(item.Obj.Spec.ClaimRef.Namespace, item.Obj.Spec.ClaimRef.Name)] = true
		}
	}
	for _, item := range set.Claims {
		if volumes[item.Obj.Spec.VolumeName] {
			bound[claim(item.Ref.Namespace, item.Ref.Name)] = true
		}
	}
	for _, item := range set.StatefulSets {
		templates[item.Ref] = item.Obj.Spec.VolumeClaimTemplates
	}
	listed := map[diag.Ref]bool{}
	for _, pod := range displaced {
		unseen := slices.ContainsFunc(pod.Shape.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && !bound[claim(pod.Shape.Namespace, v.PersistentVolumeClaim.ClaimName)]
		}) || slices.ContainsFunc(templates[pod.Top()], func(t corev1.PersistentVolumeClaim) bool {
			return !bound[claim(pod.Shape.Namespace, t.Name+"-"+pod.Name)]
		})
		if unseen && pod.Owner != nil && !listed[pod.Top()] {
			owners, listed[pod.Top()] = append(owners, pod.Top()), true
		}
	}
	return owners
}

// unknownDaemonSets reports each DaemonSet of which the input has only pods, since it would take room on every new node.
func unknownDaemonSets(set *object.Set) (findings []diag.Finding) {
	known := map[diag.Ref]bool{}
	for _, item := range set.DaemonSets {
		known[item.Ref] = true
	}
	for _, pod := range set.Pods {
		if pod.Controller == nil || pod.Controller.Kind != workload.DaemonSet {
			continue
		}
		if ref := (diag.Ref{Kind: workload.DaemonSet, Namespace: pod.Ref.Namespace, Name: pod.Controller.Name}); !known[ref] {
			known[ref] = true
			findings = append(findings, diag.Finding{
				ID: diag.NotModelled, Severity: diag.Warning, Object: ref, Pos: pod.Pos,
				Message: "only its pods are in the input, so the new nodes keep no room for it",
				Fix:     "add the DaemonSets: kubectl get daemonsets -A -o yaml",
			})
		}
	}
	return findings
}
