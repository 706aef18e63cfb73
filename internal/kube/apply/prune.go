package apply

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/managed"
	"podfit/internal/input/object"
)

// prune removes what the release or the selector has in the cluster and the files lack.
func (a *applier) prune() {
	var goes func(*object.Entry) bool
	switch {
	case a.opts.HelmRelease == "" && !a.opts.Prune:
		return
	case !a.showsReleases():
		a.assume(&object.Source{Ref: diag.Ref{Kind: "Cluster"}}, diag.Warning,
			"the snapshot does not say how its objects were applied, so nothing is pruned", "take a new snapshot")
		return
	case a.opts.Prune:
		goes = a.bySelector()
	default:
		goes = a.byRelease
	}
	emptied := map[string]bool{}
	for _, e := range a.in.Cluster {
		if _, named := a.stored[e.Key()]; !named && !e.Controlled() && goes(e) {
			if a.remove(e); e.Ref.Kind == "Namespace" {
				emptied[e.Ref.Name] = true
			}
		}
	}
	for _, e := range a.in.Cluster {
		if _, decided := a.next[e]; !decided && emptied[e.Ref.Namespace] && !e.Controlled() {
			a.remove(e)
		}
	}
}

// Upstream: Client.update in Helm.
func (a *applier) byRelease(e *object.Entry) bool {
	obj := e.Whole()
	return a.inRelease(obj) && obj.GetAnnotations()[object.HelmPolicy] != "keep"
}

// bySelector looks only at some kinds, at the namespaces of the files, and at what was applied client-side.
// Upstream: pruner.pruneAll in kubectl apply.
func (a *applier) bySelector() func(*object.Entry) bool {
	visited := map[string]bool{"": true}
	for key := range a.stored {
		visited[key.Namespace] = true
	}
	return func(e *object.Entry) bool {
		obj := e.Whole()
		if !e.Kind.Is(kinds.Prunable) || !visited[e.Ref.Namespace] || !a.opts.Selector.Matches(labels.Set(obj.GetLabels())) {
			return false
		}
		if managed.LastApplied(obj) == "" && e.Kind.PodSpec != "" {
			a.assume(e.Source, diag.Info, "the selector matches it, but it stays: kubectl prunes only what was applied client-side", "delete it by hand")
		}
		return managed.LastApplied(obj) != ""
	}
}

// remove prunes one object. A pod or workload stays in the set until the control loop has stopped
// its pods. So does a claim, which its finalizer keeps while a pod mounts it.
func (a *applier) remove(e *object.Entry) {
	src := *e.Source
	src.Outcome = object.Pruned
	going := e.As(src)
	a.gate.Store(nil, e)
	a.after.Applied, a.next[e] = append(a.after.Applied, going.Source), nil
	if claim, ok := e.Obj.(*corev1.PersistentVolumeClaim); ok {
		claim = kinds.Shallow(claim)
		claim.DeletionTimestamp = &metav1.Time{}
		going.Obj, a.next[e] = claim, going
	} else if e.Kind.PodSpec != "" {
		a.next[e] = going
	}
}
