package manifest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/custom"
	"podfit/internal/input/kinds"
	"podfit/internal/input/kustomize"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
)

// envelope is an object's top level.
type envelope struct {
	knownType
	metadata, spec, status, items raw
	// unusual is set for any other member, and for one that is there twice.
	unusual bool
}

func (l *loader) open(p *piece) (e envelope) {
	var apiVersion, kind, other raw
	members := p.members
	if members == nil {
		l.members = slices.AppendSeq(l.members[:0], p.json.members())
		members = l.members
	}
	for _, m := range members {
		slot := &other
		switch string(m.name) {
		case "apiVersion":
			slot = &apiVersion
		case "kind":
			slot = &kind
		case "metadata":
			slot = &e.metadata
		case "spec":
			slot = &e.spec
		case "status":
			slot = &e.status
		case "items":
			slot = &e.items
		}
		e.unusual = e.unusual || *slot != nil
		*slot = m.value
	}
	e.unusual = e.unusual || other != nil || e.items != nil
	e.knownType = l.typeOf(apiVersion.text(), kind.text())
	return e
}

// knownType is a type, and the kind that podfit reads it as, or nil.
type knownType struct {
	typeMeta
	read *kinds.Kind
}

func known(t typeMeta) knownType { return knownType{t, readKinds[t]} }

// typeOf looks among the last few types first.
func (l *loader) typeOf(apiVersion, kind []byte) knownType {
	for _, t := range l.recent {
		if t.kind == string(kind) && t.apiVersion == string(apiVersion) {
			return t
		}
	}
	t := known(typeMeta{string(apiVersion), string(kind)})
	l.recent = slices.Insert(l.recent[:min(len(l.recent), 7)], 0, t)
	return t
}

func (e *envelope) fromCluster() bool { return len(e.metadata.get("uid").text()) > 0 }

// ref names an object that has not been decoded.
func (l *loader) ref(e *envelope) diag.Ref {
	name := cmp.Or(string(e.metadata.get("name").text()), string(e.metadata.get("generateName").text()))
	ref := diag.Ref{Kind: printable(e.kind), Name: printable(name)}
	if !kinds.Other(e.apiVersion, e.kind).Is(kinds.ClusterWide) {
		ref.Namespace = cmp.Or(printable(string(e.metadata.get("namespace").text())), l.opts.Namespace)
	}
	return ref
}

// source places problems in an object.
func (l *loader) source(p *piece, ref diag.Ref) object.Source {
	return object.Source{Ref: ref, Pos: l.pos(p.line), Fields: p.locator()}
}

// printable makes a name from the input safe to show on one line.
func printable(name string) string {
	const longest = 253
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest], "") + "..."
	}
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// object reads a document or, with items set, one of that list's items.
func (l *loader) object(p piece, items *list) {
	if l.file.template != "" {
		p.text = nil // no line of it is in a file
	}
	e := l.open(&p)
	if len(p.duplicates) > 0 {
		l.noteDuplicates(&p, &e)
	}
	bare := items != nil && e.kind == "" && e.apiVersion == "" && p.json.kind() == '{'
	// The items after one that is held wait too, and so keep their order.
	if items != nil && !items.known() && (bare || len(items.held) > 0) {
		l.hold(p, items)
		return
	}
	if bare {
		e.knownType = known(typeMeta{items.apiVersion, strings.TrimSuffix(items.kind, "List")})
	}
	switch {
	case e.unusual && encryptedWhole(p.json):
		l.encrypted(p.line)
	case e.kind == "List" || e.items.kind() == '[' || e.items != nil && (e.kind == "" || strings.HasSuffix(e.kind, "List")):
		l.wholeList(p, items)
	case e.isKustomization() || e.kind == "" && kustomize.IsFileName(filepath.Base(l.file.name)):
		l.kustomization(p.line)
	case e.kind == "" && p.json.get("kubeletconfig").kind() == '{': // a kubelet's /configz
		l.objects++
		l.add(&piece{json: p.json.get("kubeletconfig"), line: p.line}, &envelope{knownType: known(kubeletType)})
	case e.kind == "" || e.apiVersion == "":
		l.untyped(&p, &e, items != nil)
	default:
		if l.objects++; l.objects > maxObjects {
			l.stop(l.pos(p.line), fmt.Sprintf("the input has more than %d objects, which is podfit's limit", maxObjects),
				"dump only the kinds that podfit reads, or use podfit snapshot")
			return
		}
		l.typed(&p, &e)
	}
}

// untyped explains a value that lacks an apiVersion or a kind.
func (l *loader) untyped(p *piece, e *envelope, inList bool) {
	const needs = "a manifest has apiVersion, kind and metadata at its top level"
	switch kind := p.json.kind(); {
	case kind == '[' && holdsObjects(p.json):
		l.fail(p.line, "a bare list of objects is not a manifest", "separate them with ---, or put them under the items of a List")
	case kind != '{' && inList:
		l.fail(p.line, "the item is not an object", needs)
	case kind != '{':
		l.notManifest(p.line, "the document is not a Kubernetes object", needs)
	case e.kind == "" && filepath.Base(l.file.name) == "Chart.yaml":
		l.fail(p.line, "this describes a Helm chart, and is not a manifest", helmFix)
	case p.json.get("Pulled") != nil || p.json.get("NAME") != nil && p.json.get("REVISION") != nil:
		l.fail(p.line, "these lines are Helm's own report, and not a manifest", "use helm template, and remove what comes before the first ---")
	case e.kind == "" && e.apiVersion == "" && e.metadata == nil && e.spec == nil && !inList:
		l.notManifest(p.line, "the document has no apiVersion or kind", needs)
	default:
		src := l.source(p, l.ref(e))
		if e.kind == "" {
			src.Ref = diag.Ref{}
		}
		if e.apiVersion == "" {
			l.report(src.Error("apiVersion", "is missing", missingVersionFix(p.json, e.kind)))
		}
		if e.kind == "" {
			l.report(src.Error("kind", "is missing", cmp.Or(respell(p.json, "kind"), "say what the object is, such as kind: Deployment")))
		}
	}
}

func holdsObjects(array raw) bool {
	for _, element := range array.elements() {
		if element.value.get("kind") != nil {
			return true
		}
	}
	return false
}

func missingVersionFix(object raw, kind string) string {
	if fix := respell(object, "apiVersion"); fix != "" {
		return fix
	}
	if version := versionsByKind[kind]; version != "" {
		return "add apiVersion: " + version
	}
	return "add the kind's group and version, such as apiVersion: apps/v1"
}

// respell returns a fix if the object has a slip for a missing key.
func respell(object raw, key string) string {
	for m := range object.members() {
		if name := string(m.name); name != key && len(diag.Near(name, []string{key}, 1)) > 0 {
			return fmt.Sprintf("write %s, not %s", key, printable(name))
		}
	}
	return ""
}

func (l *loader) typed(p *piece, e *envelope) {
	if wrapsKubeletConfiguration(e) {
		l.note(diag.Finding{
			ID: "not-read", Severity: diag.Warning, Object: l.ref(e), Pos: l.pos(p.line),
			Message: "the kubelet's settings inside it are not applied to the nodes", Fix: "pass them as a KubeletConfiguration of its own",
		})
	}
	switch {
	case e.typeMeta == podType && l.fastPod(p, e):
	case l.opts.SkipMetrics && e.kind == "PodMetrics" && l.decodes(e.read):
	case l.decodes(e.read):
		l.add(p, e)
	case e.read != nil:
		l.keepOther(p, e)
	default:
		l.otherKind(p, e)
	}
}

func (l *loader) decodes(k *kinds.Kind) bool {
	return k != nil && (l.opts.KeepConfig || !k.Is(kinds.Private))
}

func (l *loader) add(p *piece, e *envelope) {
	errs := len(l.errs)
	obj, text := l.decode(p, e, e.read)
	if meta, ok := obj.(metav1.Object); ok && e.typeMeta != readingType {
		l.checkName(p, e, meta)
		meta.SetNamespace(cmp.Or(meta.GetNamespace(), l.opts.Namespace))
	}
	if u, ok := obj.(*usage.Usage); ok && len(l.errs) == errs {
		for _, problem := range u.Validate() {
			l.report(l.source(p, l.ref(e)).Error(problem.Field, problem.Problem, problem.Fix))
		}
	}
	if k, ok := obj.(*custom.CustomKind); ok && len(l.errs) == errs {
		if field, problem := k.Spec.Check(); problem != "" {
			l.report(l.source(p, l.ref(e)).Error(field, problem, "see the examples in podfit's docs/custom.md"))
		}
	}
	if len(l.errs) == errs {
		meta, named := obj.(metav1.Object)
		dumped := named && meta.GetUID() != "" || e.kind == "Node" || e.kind == "PodMetrics"
		l.b.Take(obj, object.Source{Pos: l.pos(p.line), Fields: l.sources.locator(p, dumped)}, text)
	}
}

func (l *loader) checkName(p *piece, e *envelope, meta metav1.Object) {
	switch {
	case strings.Contains(meta.GetName(), "{{"):
		l.report(l.source(p, l.ref(e)).Error("metadata.name", helmProblem, helmFix))
	case meta.GetName() != "" || meta.GetGenerateName() != "":
	case e.metadata.kind() != '{' && !e.metadata.isNull():
	case e.metadata.get("name").kind() == '"' || e.metadata.get("name").isNull():
		// A name or metadata of the wrong type has been reported already.
		fix := cmp.Or(respell(p.json, "metadata"), respell(e.metadata, "name"), "give the object a name, indented under metadata")
		l.report(l.source(p, l.ref(e)).Error("metadata.name", "is missing", fix))
	}
}

// noteDuplicates reports the keys of which kubectl silently keeps the last.
func (l *loader) noteDuplicates(p *piece, e *envelope) {
	joined := slices.ContainsFunc(p.duplicates, func(d duplicate) bool { return d.key == "kind" }) &&
		slices.ContainsFunc(p.duplicates, func(d duplicate) bool { return d.key == "metadata" })
	if !joined && !l.decodes(e.read) && e.items == nil {
		return
	}
	for _, d := range p.duplicates {
		f := duplicateFinding(l.ref(e), l.pos(d.line), printable(d.key))
		if joined {
			f.Message = "two objects are in one document, and the keys of the later one overwrite the earlier"
			f.Fix = "put a line with --- between them"
		}
		if l.note(f); joined {
			return
		}
	}
}

func duplicateFinding(ref diag.Ref, pos diag.Pos, key string) diag.Finding {
	return diag.Finding{
		ID: "duplicate-key", Severity: diag.Warning, Object: ref, Pos: pos,
		Message: key + " is set twice; as with kubectl, the earlier value is dropped whole",
		Fix:     "merge the two",
	}
}
