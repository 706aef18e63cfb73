package apply

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/admit"
)

// groundwork are the kinds that others need or answer to, in the order in which Helm, Argo CD and Flux put them first.
var groundwork = []string{
	"Namespace", "CustomResourceDefinition", "StorageClass", "ResourceQuota", "LimitRange", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// groundworkFirst sorts the files within each step.
func groundworkFirst(files []*object.Entry) []*object.Entry {
	rank := func(e *object.Entry) int {
		if e.Pod == nil {
			if at := slices.Index(groundwork, e.Ref.Kind); at >= 0 {
				return at
			}
		}
		return len(groundwork)
	}
	if slices.ContainsFunc(files, func(e *object.Entry) bool { return rank(e) < len(groundwork) }) {
		slices.SortStableFunc(files, func(x, y *object.Entry) int { return cmp.Or(cmp.Compare(x.Step, y.Step), rank(x)-rank(y)) })
	}
	return files
}

// admit puts an object before the gate, and lets that count it if it passes.
func (a *applier) admit(w admit.Write) *diag.Refusal {
	refusal, doubt := a.gate.Check(w)
	if doubt != "" && refusal == nil {
		a.unchecked(w.Source, doubt, "check it with kubectl apply --dry-run=server")
	}
	if refusal == nil && !w.MayExist {
		a.gate.Store(w.Entry, w.Old)
	}
	return refusal
}

// admitNew is admit for an object that the cluster is not known to have.
func (a *applier) admitNew(e *object.Entry) *diag.Refusal {
	if refusal := a.gate.CheckNamespace(e); refusal != nil || e.Pod != nil {
		return refusal
	}
	if a.mounted(e) {
		return a.admit(admit.Write{Entry: e, Old: e, Sent: e.Whole(), Was: e.Whole()})
	}
	return a.admit(admit.Write{Entry: e, Sent: e.Whole(), MayExist: a.mayExist(e)})
}

// mayExist reports whether the cluster could have an object without podfit's seeing it.
func (a *applier) mayExist(e *object.Entry) bool {
	if a.listed == nil {
		a.listed = map[schema.GroupKind]bool{}
		for _, stored := range a.in.Cluster {
			a.listed[stored.Kind.GroupKind()] = a.in.Reading == nil
		}
	}
	read := a.listed[e.Kind.GroupKind()] || a.in.Reading.Whole(e.Kind)
	return a.after.HoldsCluster && !read && e.Ref.Namespace != "" && (a.opts.HelmRelease == "" || a.upgrade())
}

// mounted reports whether a Secret or ConfigMap must exist, because one of the cluster's workloads uses it.
func (a *applier) mounted(e *object.Entry) bool {
	if !e.Kind.Is(kinds.Private) {
		return false
	}
	if a.inUse == nil {
		a.inUse = map[diag.Ref]bool{}
		for _, old := range a.stored {
			if old == nil || kinds.Template(old.Obj) == nil {
				continue
			}
			note := func(kind string) podutil.Visitor {
				return func(name string) bool {
					a.inUse[diag.Ref{Kind: kind, Namespace: old.Ref.Namespace, Name: name}] = true
					return true
				}
			}
			pod := &corev1.Pod{Spec: kinds.Template(old.Obj).Spec}
			podutil.VisitPodSecretNames(pod, note("Secret"))
			podutil.VisitPodConfigmapNames(pod, note("ConfigMap"))
		}
	}
	return a.inUse[e.Ref]
}

// recordRelease is the Secret in which Helm keeps each revision. Only a quota has anything to say about it.
func (a *applier) recordRelease() {
	if a.opts.HelmRelease == "" {
		return
	}
	ref := diag.Ref{Kind: "Secret", Namespace: a.opts.Namespace, Name: "sh.helm.release.v1." + a.opts.HelmRelease}
	e := &object.Entry{
		Source: &object.Source{Ref: ref}, Kind: kinds.Named("Secret"),
		Obj: &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}},
	}
	if e.Refusal = a.gate.CheckQuotas(e); e.Refusal != nil {
		e.Refusal.Cause = "Helm keeps each revision in a Secret, and removes one first only when it has --history-max of them"
		e.Outcome, a.failed, a.after.Applied = object.Refused, true, append(a.after.Applied, e.Source)
	}
}

// unchecked says that podfit cannot tell whether an object goes through.
func (a *applier) unchecked(src *object.Source, reason, fix string) {
	a.after.Findings = append(a.after.Findings, diag.Finding{ID: diag.Unchecked, Severity: diag.Critical, Object: src.Ref, Pos: src.Pos, Message: reason, Fix: fix})
}
