package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/volumes"
	"podfit/internal/kubeversion"
)

// volumes mentions what the input does not show about a pod's claims.
func (c *caveats) volumes(pod *cluster.Pod) {
	source, path := pod.Source()
	for _, gap := range c.Scheduler.Volumes.Assumptions(pod) {
		if c.first(diag.Ref{Namespace: pod.Shape.Namespace, Name: gap}) {
			c.add(diag.Assumed, diag.Info, source, path+".volumes", "add the claim with its StorageClass or PersistentVolume, or use --live",
				"%s; assumed to be usable from any node", gap)
		}
	}
}

// devices does the like for its resource claims.
func (c *caveats) devices(pod *cluster.Pod) {
	source, path := pod.Source()
	ledger := c.Scheduler.Devices
	if !ledger.Uses(pod.Shape) {
		return
	}
	if ledger.Unread() {
		id, severity := diag.Assumed, diag.Warning
		if _, scaled := c.Options.Scale[source.Ref]; scaled || source.Outcome == object.Created || source.Outcome == object.Updated {
			id, severity = diag.Unchecked, diag.Critical
		}
		if c.first(diag.Ref{Kind: "claims of", Name: source.Ref.String()}) {
			c.add(id, severity, source, path+".resourceClaims", "use --live or a new snapshot, or add the DeviceClasses, ResourceSlices and ResourceClaims",
				"it claims devices, and the input lacks the cluster's; its pods are placed as if every node had them")
		}
		return
	}
	if claim := ledger.FallsBackToAll(pod); claim != "" && !c.Version.Has(kubeversion.AllAsFallback) && c.first(diag.Ref{Kind: "fallback of", Name: source.Ref.String()}) {
		c.add(diag.Unchecked, diag.Critical, source, path+".resourceClaims", "give that alternative a count, or put it first",
			"claim %s falls back to allocationMode: All, which the allocator of %s mixes up with its first alternative", claim, c.Version)
	}
	for _, ref := range ledger.Assumed(pod) {
		taken := "to be usable from any node"
		if ref.Kind == "DeviceClass" {
			taken = "to have the devices of the driver of that name"
		}
		if c.first(ref) {
			c.add(diag.Assumed, diag.Warning, source, path+".resourceClaims", "add it to the input; if it does not exist, the pods stay Pending",
				"%s is not in the input; assumed %s", ref, taken)
		}
	}
}

// manyVolumes is where attach limits start to matter on common machines. The smallest allow fewer.
const manyVolumes = 16

// attachments points out where the plan has put many volumes on a node whose limit is unknown.
func (c *caveats) attachments() {
	looked := map[*cluster.Node]bool{}
	for _, pod := range c.Cluster.Pods {
		n := pod.Host()
		if n == nil || pod.Input != nil && pod.Input.NodeName != "" || looked[n] || !volumes.Uses(pod.Shape) {
			continue
		}
		looked[n] = true
		if disks := c.Scheduler.Volumes.Unlimited(n); disks > manyVolumes && c.first(diag.Ref{Kind: "volumes of", Name: pod.Top().String()}) {
			source, path := pod.Source()
			c.add(diag.Assumed, diag.Warning, source, path+".volumes", "add the CSINodes: kubectl get csinodes -o yaml",
				"node %s gets %d volumes, and the input does not say how many it can attach; assumed to have no limit", n.Name, disks)
		}
	}
}

// inlineDisks mentions a disk that a template of the files names directly, if two of its pods want it at once.
func (c *caveats) inlineDisks(pod *cluster.Pod) {
	source, path := pod.Source()
	at := slices.IndexFunc(pod.Shape.Spec.Volumes, func(v corev1.Volume) bool {
		return v.AWSElasticBlockStore != nil || v.AzureDisk != nil || v.GCEPersistentDisk != nil && !v.GCEPersistentDisk.ReadOnly ||
			v.RBD != nil && !v.RBD.ReadOnly || v.ISCSI != nil && !v.ISCSI.ReadOnly
	})
	w := c.WorkloadOf(pod)
	if at < 0 || w == nil || !changes(&source) {
		return
	}
	if surge, _ := w.Bounds(); (w.Replicas > 1 || w.Changed && surge > 0 && !w.Strategy.Recreate) && c.first(diag.Ref{Kind: "disk of", Name: w.Ref.String()}) {
		c.add(diag.Unchecked, diag.Critical, source, path+".volumes", "give the disk a PersistentVolume and a claim",
			"two of its pods want the disk of volume %s at once, and the second may never start", pod.Shape.Spec.Volumes[at].Name)
	}
}

// deviceEvictions mentions a rule of the files that evicts the pods which have certain devices.
func (c *caveats) deviceEvictions() {
	inUse := slices.ContainsFunc(c.Set.DeviceClaims, func(claim object.Item[resourcev1.ResourceClaim]) bool { return claim.Obj.Status.Allocation != nil })
	for _, rule := range c.Set.DeviceTaintRules {
		if inUse && changes(&rule.Source) && rule.Obj.Spec.Taint.Effect == resourcev1.DeviceTaintEffectNoExecute {
			c.add(diag.Unchecked, diag.Critical, rule.Source, "spec.taint.effect", "try it with effect None first: its status then counts the pods",
				"it evicts the pods that have those devices, and their replacements were not planned")
		}
	}
}
