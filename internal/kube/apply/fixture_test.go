package apply_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/managed"
	"podfit/internal/input/object"
	"podfit/internal/input/snapshot"
	"podfit/internal/kube/apply"
)

const secret = "hunter2"

// web is a Deployment with more fields of its spec, and of its container.
func web(spec, container string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default, labels: {part: shop}}, spec: {` + spec +
		` selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{` + container +
		` name: app, env: [{name: PASSWORD, value: ` + secret + `}]}]}}}}`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(file string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(must(yaml.YAMLToJSON([]byte(file)))); err != nil {
		panic(err)
	}
	return u
}

// stored is a cluster's object.
type stored struct{ kinds.APIObject }

// created is what `kubectl create` leaves.
func created(file string) stored {
	u := parse(file)
	obj := must(managed.Decode(kinds.Named(u.GetKind()), must(u.MarshalJSON())))
	kinds.Scheme.Default(obj)
	obj.SetUID(types.UID("uid-" + obj.GetName()))
	return stored{obj}
}

// clientSide is what `kubectl apply` leaves.
func clientSide(file string) stored {
	s, last := created(file), parse(file)
	last.SetAnnotations(labels.Merge(last.GetAnnotations(), nil))
	annotations := map[string]string{corev1.LastAppliedConfigAnnotation: string(must(last.MarshalJSON())), "deployment.kubernetes.io/revision": "1"}
	maps.Copy(annotations, s.GetAnnotations())
	s.SetAnnotations(annotations)
	return s
}

// serverSide is what a manager's server-side apply leaves.
func serverSide(manager, file string) stored {
	u := parse(file)
	empty := kinds.Named(u.GetKind()).New().(kinds.APIObject)
	empty.GetObjectKind().SetGroupVersionKind(u.GroupVersionKind())
	s := stored{empty}.then(manager, file)
	s.SetUID("uid")
	return s
}

// then has a manager apply some fields by force.
func (s stored) then(manager, file string) stored {
	obj := must(managed.Apply(kinds.Of(s.APIObject), parse(file), s.APIObject, manager, true))
	kinds.Scheme.Default(obj)
	return stored{obj}
}

// edit changes the object as `kubectl edit` would, with no record.
func (s stored) edit(patch string) stored {
	return stored{must(managed.Patch(kinds.Of(s.APIObject), must(json.Marshal(s.APIObject)), must(yaml.YAMLToJSON([]byte(patch)))))}
}

func (s stored) inRelease(name string) stored {
	annotations := map[string]string{object.HelmRelease: name, object.HelmNamespace: metav1.NamespaceDefault}
	maps.Copy(annotations, s.GetAnnotations())
	s.SetAnnotations(annotations)
	return s
}

// dumpOf is `kubectl get -o json`, with a pod so that it counts as a cluster.
func dumpOf(objects ...stored) string {
	items := []string{`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "other", "namespace": "other", "uid": "p"}}`}
	for _, s := range objects {
		s.GetObjectKind().SetGroupVersionKind(kinds.Of(s.APIObject).GroupVersionKind)
		items = append(items, string(must(json.Marshal(s.APIObject))))
	}
	return `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",") + `]}`
}

// snapshotOf is `podfit snapshot` of a cluster that has the namespace default.
func snapshotOf(objects ...stored) string {
	var list snapshot.List
	for _, s := range append(objects, created(`{apiVersion: v1, kind: Namespace, metadata: {name: default}}`)) {
		cut := must(snapshot.Keep(s.DeepCopyObject().(kinds.APIObject)))
		cut.GetObjectKind().SetGroupVersionKind(kinds.Of(cut).GroupVersionKind)
		list.Add(cut)
	}
	reading := &object.Reading{TypeMeta: metav1.TypeMeta{APIVersion: "podfit/v1", Kind: "Reading"}, Format: object.CurrentFormat}
	reading.Served = []object.Served{
		{APIVersion: "v1", Kind: "Secret", Resource: "secrets"}, {APIVersion: "example.com/v2", Kind: "Widget", Resource: "widgets"},
		{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Resource: "customresourcedefinitions", ClusterWide: true},
	}
	if err := list.Finish(reading); err != nil {
		panic(err)
	}
	return string(must(json.Marshal(list)))
}

// outcomes reads "web updated, old pruned", with the text of each refusal, and then each object that was not checked.
func outcomes(r *apply.Result) string {
	var all []string
	for _, src := range r.After.Applied {
		text := fmt.Sprint(src.Ref.Name, " ", src.Outcome)
		if src.Refusal != nil {
			text += ": " + src.Refusal.Text
		}
		all = append(all, text)
	}
	for _, f := range r.After.Findings {
		if f.ID == diag.Unchecked {
			all = append(all, f.Object.Name+" unchecked: "+f.Message)
		}
	}
	return strings.Join(all, ", ")
}

func expect(t *testing.T, r *apply.Result, want string) {
	t.Helper()
	got := outcomes(r)
	if !regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$").MatchString(got) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if strings.Contains(got, secret) {
		t.Errorf("a secret is shown: %s", got)
	}
}
