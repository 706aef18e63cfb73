package admit

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// namespaces has those of the input, by name.
type namespaces map[string]object.Item[corev1.Namespace]

// find returns a namespace. One that the input lacks has only the label that they all have.
func (all namespaces) find(name string) *corev1.Namespace {
	if item, ok := all[name]; ok {
		return item.Obj
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
}

func (s *Server) readNamespaces() {
	s.namespaces, s.accounts = namespaces{}, map[diag.Ref]*object.Source{}
	for _, item := range s.set.Namespaces {
		s.namespaces[item.Ref.Name] = item
	}
	for i, item := range s.set.Accounts {
		s.accounts[item.Ref] = &s.set.Accounts[i].Source
	}
}

// accountOf names the ServiceAccount that a template's pods need, unless it is the one that every namespace has.
func accountOf(t *object.Template) (ref diag.Ref, needed bool) {
	name := cmp.Or(t.Spec.ServiceAccountName, t.Spec.DeprecatedServiceAccount)
	return diag.Ref{Kind: "ServiceAccount", Namespace: t.Namespace, Name: name}, name != "" && name != "default" && t.ShowsSecurity()
}

// Upstream: Plugin.Admit in plugin/pkg/admission/serviceaccount.
func (s *Server) checkAccount(t *object.Template, step object.Step) *diag.Refusal {
	ref, needed := accountOf(t)
	account := s.accounts[ref]
	if !needed || account != nil && (account.Stored || account.Step <= step) || !s.set.Whole("ServiceAccount") {
		return nil
	}
	r := forbidden("spec.serviceAccountName", "add the ServiceAccount to the files, or correct its name",
		"error looking up service account %s/%s: serviceaccount %[2]q not found", ref.Namespace, ref.Name)
	if account != nil {
		r.Cause, r.Fix = "the ServiceAccount is applied only after this hook", "make the ServiceAccount a hook too, of a lower weight"
	}
	return r
}

// applyNodeSelector adds a namespace's selector to the pod's. The annotation shows that the plugin is on,
// unless the cluster has made pods in that namespace without it.
// Upstream: Plugin.Admit in plugin/pkg/admission/podnodeselector.
func (s *Server) applyNodeSelector(d *draft, namespace string) *diag.Refusal {
	item, ok := s.namespaces[namespace]
	if !ok {
		return nil
	}
	selector, err := labels.ConvertSelectorToLabelsMap(item.Obj.Annotations[object.NodeSelectorAnnotation])
	if err != nil || len(selector) == 0 {
		return nil
	}
	if last := s.newestPod(namespace); last != nil && item.Outcome != object.Updated && !selector.AsSelector().Matches(labels.Set(last.Template.Spec.NodeSelector)) {
		return nil
	}
	if labels.Conflicts(selector, d.spec.NodeSelector) {
		r := forbidden("spec.nodeSelector", "remove that key from the pod's nodeSelector", "pod node label selector conflicts with its namespace node label selector")
		r.Rule, r.Cause = item.Ref, fmt.Sprintf("%s selects %s", item.Ref, selector)
		return r
	}
	d.spec.NodeSelector = labels.Merge(selector, d.spec.NodeSelector)
	return nil
}
