package apply

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// inRelease reports whether Helm has marked an object as the release's.
func (a *applier) inRelease(obj metav1.Object) bool {
	marks := obj.GetAnnotations()
	return marks[object.HelmRelease] == a.opts.HelmRelease && marks[object.HelmNamespace] == a.opts.Namespace
}

// showsReleases is false for a snapshot that did not keep Helm's marks.
func (a *applier) showsReleases() bool {
	return a.in.Reading == nil || a.in.Reading.Cut() != object.FirstFormat
}

// markAsHelmDoes adds what Helm adds to each object of a release, which `helm template` does not print.
// Upstream: setMetadataVisitor in Helm.
func (a *applier) markAsHelmDoes(file *unstructured.Unstructured, live metav1.Object) {
	release, namespace := live.GetAnnotations()[object.HelmRelease], live.GetAnnotations()[object.HelmNamespace]
	if release == "" {
		return
	}
	// These fail only if the metadata is null, and there is then nothing to keep.
	ownLabels, _, _ := unstructured.NestedNullCoercingStringMap(file.Object, "metadata", "labels")
	annotations, _, _ := unstructured.NestedNullCoercingStringMap(file.Object, "metadata", "annotations")
	file.SetLabels(labels.Merge(ownLabels, labels.Set{managedByLabel: "Helm"}))
	file.SetAnnotations(labels.Merge(annotations, labels.Set{object.HelmRelease: release, object.HelmNamespace: namespace}))
}

// foreignToRelease refuses to take over an object that the release did not make.
// Upstream: checkOwnership in Helm.
func (a *applier) foreignToRelease(e, old *object.Entry) *diag.Refusal {
	live := old.Whole()
	// Helm installs a chart's crds/ folder apart from the release.
	if a.opts.HelmRelease == "" || e.Hook || a.inRelease(live) || !a.showsReleases() || old.Ref.Kind == "CustomResourceDefinition" {
		return nil
	}
	r := &diag.Refusal{
		By: diag.ByApply, Field: "metadata.name", Cause: "the cluster has it, and no Helm release made it",
		Text: fmt.Sprintf("%s %q in namespace %q exists and cannot be imported into the current release: invalid ownership metadata",
			old.Ref.Kind, old.Ref.Name, old.Ref.Namespace),
		Fix: "check --helm-release and -n; or rename it, or let Helm adopt it with --take-ownership",
	}
	if marks := live.GetAnnotations(); marks[object.HelmRelease] != "" {
		r.Cause = fmt.Sprintf("it belongs to release %s in namespace %s", marks[object.HelmRelease], marks[object.HelmNamespace])
	}
	return r
}

// isUpgrade reports whether the cluster has the release already.
func (a *applier) isUpgrade(files []*object.Entry) bool {
	if a.opts.HelmRelease != "" && a.showsReleases() {
		return slices.ContainsFunc(a.in.Cluster, func(e *object.Entry) bool { return !e.Controlled() && a.inRelease(e.Whole()) })
	}
	own := slices.DeleteFunc(slices.Clone(files), func(e *object.Entry) bool { return e.Ref.Namespace == "" || e.Annotations()[helmHook] != "" })
	if len(own) == 0 {
		return a.after.HoldsCluster // hooks alone can only be part of a release
	}
	return slices.ContainsFunc(own, func(e *object.Entry) bool { return a.stored[e.Key()] != nil })
}

// createNamespace is `helm install --create-namespace`. The namespace is no part of the release.
func (a *applier) createNamespace() {
	k, name := kinds.Named("Namespace"), a.opts.Namespace
	isIt := func(e *object.Entry) bool { return e.Kind == k && e.Ref.Name == name }
	if !a.opts.CreateNamespace || slices.ContainsFunc(a.in.Cluster, isIt) || slices.ContainsFunc(a.in.Files, isIt) {
		return
	}
	a.apply(&object.Entry{
		Source: &object.Source{Ref: diag.Ref{Kind: k.Kind, Name: name}, Step: math.MinInt32}, Kind: k,
		Obj: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}},
	})
}
