// Package apply does to a cluster what kubectl, Helm or Argo CD would do with the user's files, as far as
// the API server: it merges, defaults, validates, prunes, and puts hooks in order. It is the only code that
// sees two versions of an object. Controllers and the admission of pods come after it. It does no I/O.
package apply

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/input/pools"
	"podfit/internal/kube/admit"
	"podfit/internal/kubeversion"
)

// Options say how the files are applied. With none, each object is applied as it last was.
type Options struct {
	// Version is 0 to follow the cluster or its nodes.
	Version kubeversion.Minor
	// Namespace is the release's, and one that --prune looks at.
	Namespace string
	// ServerSide, ForceConflicts, Prune and Selector are as in kubectl apply. Selector may be nil.
	ServerSide, ForceConflicts, Prune bool
	Selector                          labels.Selector
	// HelmRelease names the release that the files are, as for helm upgrade --install.
	HelmRelease string
	// CreateNamespace creates Namespace before anything else, unless it exists.
	CreateNamespace bool
}

// Result is a cluster before and after. After.Applied says what became of each object.
type Result struct {
	Before, After *object.Set
	// files counts the objects that were given to be applied.
	files int
}

// IsChange reports whether files were applied over a cluster, so that Before is worth comparing with.
func (r *Result) IsChange() bool { return r.After.HoldsCluster && r.files > 0 }

// AddNodes adds nodes that the user describes. Beside a dump that has none, they are the cluster's own.
func (r *Result) AddNodes(nodes []object.Item[corev1.Node]) {
	if r.After.Nodes = slices.Concat(r.After.Nodes, nodes); len(r.Before.Nodes) == 0 && r.Before.Reading == nil {
		r.Before.Nodes = r.After.Nodes
	} else {
		r.files += len(nodes)
	}
}

type applier struct {
	in   *object.Input
	opts Options
	// stored has the cluster's version of each object that a file names, or nil.
	stored map[object.Key]*object.Entry
	// next has what becomes of the cluster's objects that change. Nil is for one that is gone.
	next map[*object.Entry]*object.Entry
	// created has the new objects, and the refused pods and workloads, which an answer lists.
	created []*object.Entry
	after   *object.Set
	// failed is set once an object is refused. Helm and kubectl then prune nothing, and run no later hook.
	failed bool
	// autopilot is set for a cluster of GKE Autopilot.
	autopilot bool

	release kubeversion.Minor
	later   map[*corev1.PodSpec][]kinds.LaterField
	gate    *admit.Gate
	forms   kinds.Forms
	// blanks are scratch space: two objects of a kind, of which the first stays empty.
	blanks  map[*kinds.Kind]*[2]object.Object
	served  map[metav1.TypeMeta]object.Served
	upgrade func() bool
	// listed has the kinds that a dump holds, and inUse what the cluster's workloads mount. Each is nil until it is needed.
	listed map[schema.GroupKind]bool
	inUse  map[diag.Ref]bool
	// peopled has the namespaces in which a dump has pods.
	peopled map[string]bool
}

// Run applies the input's files to its cluster, which may be empty. It uses the input up.
func Run(in *object.Input, opts Options) *Result {
	opts.Namespace = cmp.Or(opts.Namespace, metav1.NamespaceDefault)
	before := object.Set{
		Reading: in.Reading, Release: in.Release(),
		HoldsCluster: in.Reading != nil || slices.ContainsFunc(in.Cluster, func(e *object.Entry) bool { return e.Pod != nil }),
	}
	after := before
	after.Findings, after.Skipped = in.Findings, map[string]int{}
	after.Superseded, after.NewTaints = map[diag.Ref]object.Revision{}, map[string][]corev1.Taint{}
	a := &applier{in: in, opts: opts, after: &after, next: map[*object.Entry]*object.Entry{}, blanks: map[*kinds.Kind]*[2]object.Object{}}
	a.release, a.later = cmp.Or(opts.Version, before.Release).Nearest(), map[*corev1.PodSpec][]kinds.LaterField{}

	defer kinds.Emulate(a.release)()
	files := a.selected()
	a.readServed(files)
	a.readCluster(files)
	a.gate, a.upgrade = admit.NewGate(in), sync.OnceValue(func() bool { return a.isUpgrade(files) })
	before.Counted = a.gate.Counted()
	a.createNamespace()
	a.recordRelease()
	a.applyAll(groundworkFirst(a.inSteps(files)))
	after.Counted = a.gate.Counted()

	r := &Result{Before: &before, After: &after, files: len(in.Files)}
	a.fill(r)
	a.operate(r)
	return r
}

// selected leaves out the files that -l does not match.
func (a *applier) selected() []*object.Entry {
	return slices.DeleteFunc(slices.Clone(a.in.Files), func(e *object.Entry) bool {
		return a.opts.Selector != nil && !a.opts.Selector.Matches(labels.Set(e.Whole().GetLabels()))
	})
}

// readCluster gives the cluster's objects their defaults, and finds those that the files name.
func (a *applier) readCluster(files []*object.Entry) {
	if len(a.in.Cluster) == 0 {
		return
	}
	a.stored = make(map[object.Key]*object.Entry, len(files))
	for _, e := range files {
		a.stored[e.Key()] = nil
	}
	for _, e := range a.in.Cluster {
		if e.Pod == nil && e.Kind.Validates() {
			defaultStored(e)
		}
		a.autopilot = a.autopilot || e.Ref.Kind == "Node" && object.IsAutopilotNode(e.Ref.Name)
		if len(files) == 0 {
			continue
		}
		key := e.Key()
		if !e.Kind.Decoded() && key.Namespace == "" {
			key = a.withoutNamespace(files, key)
		}
		if _, named := a.stored[key]; named {
			a.stored[key] = e
		}
	}
}

// withoutNamespace corrects the files of a custom kind that the cluster shows to have no namespace.
func (a *applier) withoutNamespace(files []*object.Entry, key object.Key) object.Key {
	guessed := key
	guessed.Namespace = a.opts.Namespace
	if _, named := a.stored[guessed]; named {
		e := files[slices.IndexFunc(files, func(e *object.Entry) bool { return e.Key() == guessed })]
		e.Ref.Namespace, a.stored[key] = "", nil
	}
	return key
}

// applyAll takes the files step by step.
func (a *applier) applyAll(files []*object.Entry) {
	split, _ := slices.BinarySearchFunc(files, object.MainStep+1, func(e *object.Entry, step object.Step) int { return cmp.Compare(e.Step, step) })
	for _, e := range files[:split] {
		a.apply(e)
	}
	if a.failed {
		return
	}
	a.prune()
	for _, e := range files[split:] {
		a.apply(e)
	}
}

// apply creates or updates one object, and notes the outcome.
func (a *applier) apply(e *object.Entry) {
	old := a.stored[e.Key()]
	if old != nil && e.Hook && runsAnew(e) {
		a.removeHook(old)
		old = nil
	}
	var result *object.Entry
	if old == nil {
		if result = a.create(e); result.Exists() || e.Kind.PodSpec != "" {
			a.created = append(a.created, result)
		}
	} else {
		result = a.update(e, old)
		a.next[old] = result
	}
	a.after.Applied = append(a.after.Applied, result.Source)
	if result.Outcome == object.Refused {
		a.failed, result.Listed = true, e.Kind.PodSpec != ""
	}
}

// fill puts the objects into the two sets. An updated one keeps its place, so that nodes tie as they did.
func (a *applier) fill(r *Result) {
	put := func(e *object.Entry) {
		if r.After.Put(e); !e.Kind.Decoded() && !pools.Reads(e.Kind.GroupKind()) && (e.Written() || a.in.Reading == nil) {
			r.After.Skipped[e.Ref.Kind]++
		}
	}
	shared := a.untouchedKinds()
	r.Before.Reserve(slices.DeleteFunc(slices.Clone(a.in.Cluster), func(e *object.Entry) bool { return e.Pod == nil && shared[e.Kind] }), a.in.Describing)
	r.After.Reserve(a.in.Cluster, a.created, a.in.Describing)
	for _, e := range a.in.Cluster {
		if e.Pod == nil && shared[e.Kind] {
			put(e)
			continue
		}
		next, changes := a.next[e]
		if changes && e.Pod == nil {
			e.Outcome = object.Unchanged // so that both states have their findings about the same objects
		}
		if r.Before.Put(e); !changes {
			put(e)
		} else if next != nil {
			put(next)
		}
	}
	for k := range shared {
		r.Before.Share(k, r.After)
	}
	slices.SortFunc(a.created, func(x, y *object.Entry) int { return x.Order - y.Order })
	for _, e := range a.created {
		put(e)
	}
	for _, e := range a.in.Describing {
		r.Before.Put(e)
		r.After.Put(e)
	}
	slices.SortStableFunc(r.After.Applied, func(x, y *object.Source) int { return x.Order - y.Order })
	if len(r.Before.Nodes) == 0 && r.Before.Reading == nil {
		r.Before.Nodes, r.files = r.After.Nodes, r.files-len(r.After.Nodes)
	}
}

// untouchedKinds are those of the numerous ones that are the same before and after.
func (a *applier) untouchedKinds() map[*kinds.Kind]bool {
	same := map[*kinds.Kind]bool{}
	for _, k := range kinds.All {
		if k.Is(kinds.Numerous) && k == k.Held() && k != kinds.Pod {
			same[k] = true
		}
	}
	for _, e := range slices.AppendSeq(slices.Clone(a.created), maps.Keys(a.next)) {
		delete(same, e.Kind.Held())
	}
	return same
}

// assume says what podfit could not know about how an object is applied.
func (a *applier) assume(src *object.Source, severity diag.Severity, message, fix string) {
	a.after.Findings = append(a.after.Findings, diag.Finding{ID: diag.Assumed, Severity: severity, Object: src.Ref, Pos: src.Pos, Message: message, Fix: fix})
}
