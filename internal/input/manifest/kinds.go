package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/input/pools"
	"podfit/internal/input/usage"
)

type typeMeta struct {
	apiVersion, kind string
}

func (t typeMeta) group() string {
	if group, _, ok := strings.Cut(t.apiVersion, "/"); ok {
		return group
	}
	return ""
}

func (t typeMeta) isKustomization() bool { return t.group() == "kustomize.config.k8s.io" }

var (
	podType        = typeMeta{"v1", "Pod"}
	usageType      = typeMeta{usage.APIVersion, usage.Kind}
	customKindType = typeMeta{usage.APIVersion, "CustomKind"}
	readingType    = typeMeta{usage.APIVersion, "Reading"}
	kubeletType    = typeMeta{"kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"}
	schedulerType  = typeMeta{"kubescheduler.config.k8s.io/v1", "KubeSchedulerConfiguration"}
)

// readKinds are the types that podfit decodes.
var readKinds = func() map[typeMeta]*kinds.Kind {
	read := map[typeMeta]*kinds.Kind{readingType: object.ReadingKind}
	for _, k := range kinds.All {
		read[typeMeta{k.APIVersion(), k.Kind}] = k
	}
	return read
}()

// versionsByKind has the apiVersion that podfit holds of each kind in readKinds.
var versionsByKind = func() map[string]string {
	versions := map[string]string{}
	for t, k := range readKinds {
		versions[t.kind] = k.Held().APIVersion()
	}
	return versions
}()

// otherKind handles a type that podfit does not decode. A slip in a type that it
// does decode must not pass for one of those.
func (l *loader) otherKind(p *piece, e *envelope) {
	field, problem, fix := typeProblem(e.typeMeta)
	// An old cluster's own Ingresses and the like are no reason to refuse its dump.
	if problem != "" && (versionsByKind[e.kind] != "" || !e.fromCluster()) {
		l.report(l.source(p, l.ref(e)).Error(field, problem, fix))
		return
	}
	l.keepOther(p, e)
}

// bearOnAdmission are the groups of webhooks, mutating policies and vertical autoscalers.
var bearOnAdmission = []string{"admissionregistration.k8s.io", "autoscaling.k8s.io"}

// keepOther adds an object of which only the metadata is decoded.
func (l *loader) keepOther(p *piece, e *envelope) {
	o := &object.Other{TypeMeta: metav1.TypeMeta{APIVersion: e.apiVersion, Kind: printable(e.kind)}, MakesPods: makesPods(e)}
	// What is wrong with the metadata of such a kind is the API server's to say.
	_ = json.Unmarshal(e.metadata, &o.ObjectMeta, likeKubectl)
	o.Name, o.GenerateName, o.Namespace = printable(o.Name), printable(o.GenerateName), printable(o.Namespace)
	if !e.fromCluster() {
		o.Namespace = cmp.Or(o.Namespace, l.opts.Namespace)
	}
	if !e.fromCluster() || o.MakesPods || !kinds.BuiltIn(e.group()) || slices.Contains(bearOnAdmission, e.group()) {
		o.JSON = bytes.Clone(p.json)
	}
	src := object.Source{Pos: l.pos(p.line)}
	if kind := o.GroupVersionKind().GroupKind(); pools.Reads(kind) {
		src.Fields, o.MakesPods = l.sources.locator(p, e.fromCluster()), false
		l.checkPool(p, e)
	} else if o.Kind == "ConfigMap" && o.Name == pools.StatusMap {
		l.b.Take(pools.ReadStatus(string(p.json.get("data").get("status").text())), src, nil)
	}
	l.b.Take(o, src, nil)
}

func (t typeMeta) noSuchType() string {
	return fmt.Sprintf("there is no %q in %s", printable(t.kind), printable(t.apiVersion))
}

func typeProblem(t typeMeta) (field, problem, fix string) {
	if t == (typeMeta{"v1", "Status"}) {
		return "", "this is the API server's reply to a request, not an object", "check that the request succeeded"
	}
	if t.apiVersion == "resource.k8s.io/v1alpha3" {
		return "", "", "" // a cluster has it only by choice, and its fields are not those of later versions
	}
	if gone, ok := removal(t); ok {
		return "apiVersion", fmt.Sprintf("%s %s was removed in Kubernetes %s", t.apiVersion, t.kind, gone.release), gone.fix()
	}
	// A custom resource's group has a dot. The built-in ones with a dot are known by name.
	couldBe := func(kind string) bool {
		return !strings.Contains(t.group(), ".") || t.group() == typeMeta{apiVersion: versionsByKind[kind]}.group()
	}
	if version := versionsByKind[t.kind]; version != "" && (couldBe(t.kind) || t.group() == "apps.k8s.io") {
		return "apiVersion", t.noSuchType(), "write apiVersion: " + version
	}
	if versionsByKind[t.kind] != "" || slices.Contains(lookAlikes, t.kind) || strings.HasSuffix(t.kind, "List") {
		return "", "", ""
	}
	for _, near := range diag.Near(t.kind, kindNames, 1) {
		if couldBe(near) {
			return "kind", t.noSuchType(), "write kind: " + near
		}
	}
	if !kindSyntax().MatchString(t.kind) || (t.group() == "apps" || t.group() == "batch") && t.kind != "ControllerRevision" {
		return "kind", t.noSuchType(), "kubectl api-resources lists the kinds"
	}
	return "", "", ""
}

var (
	kindSyntax = lazyRegexp(`^[A-Za-z][A-Za-z0-9-]*$`)
	kindNames  = slices.Sorted(maps.Keys(versionsByKind))
	// lookAlikes are kinds that are near one in readKinds, but no slips.
	lookAlikes = []string{"Config", "Role", "Binding"}
)
