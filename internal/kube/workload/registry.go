package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
)

// Registry holds the workloads of one input, and finds each pod's owner among them.
type Registry struct {
	// All is in input order, with implied owners last.
	All []*Workload

	set    *object.Set
	byName map[diag.Ref]*Workload
	// folded maps a ReplicaSet to its Deployment, and a Job to its CronJob.
	folded      map[diag.Ref]*Workload
	replicaSets map[*Workload][]*appsv1.ReplicaSet
	// adopters are the workloads that take in orphans, by one label that their selector needs.
	adopters map[adopterKey][]*Workload
	identity identity
	// holdsCluster is set if the input has a cluster's own pods.
	holdsCluster bool
}

type adopterKey struct{ namespace, key, value string }

// Read converts and validates the workloads in set.
func Read(set *object.Set) *Registry {
	r := &Registry{
		set: set, holdsCluster: set.HoldsCluster(), byName: map[diag.Ref]*Workload{}, folded: map[diag.Ref]*Workload{},
		replicaSets: map[*Workload][]*appsv1.ReplicaSet{}, adopters: map[adopterKey][]*Workload{},
	}
	readAll(r, set.Deployments, fromDeployment)
	readAll(r, set.CronJobs, fromCronJob)
	for _, item := range set.ReplicaSets {
		if parent := r.parent(item.Ref, item.Obj, Deployment); parent != nil {
			r.replicaSets[parent] = append(r.replicaSets[parent], item.Obj)
		} else {
			r.add(read(item, fromReplicaSet))
		}
	}
	for _, item := range set.Jobs {
		if r.parent(item.Ref, item.Obj, CronJob) == nil {
			r.add(read(item, fromJob))
		}
	}
	readAll(r, set.ReplicationControllers, fromReplicationController)
	readAll(r, set.StatefulSets, fromStatefulSet)
	readAll(r, set.DaemonSets, fromDaemonSet)
	slices.SortFunc(r.All, func(a, b *Workload) int { return a.Order - b.Order })
	for _, w := range r.All {
		r.enlistAdopter(w)
	}
	for i, item := range set.Autoscalers {
		target := item.Obj.Spec.ScaleTargetRef
		if w := r.byName[diag.Ref{Kind: target.Kind, Namespace: item.Ref.Namespace, Name: target.Name}]; w != nil && w.Job == nil && w.Scalable() {
			w.Autoscaler = &set.Autoscalers[i]
		}
	}
	return r
}

func readAll[T any](r *Registry, items []object.Item[T], convert func(*T) *Workload) {
	for _, item := range items {
		r.add(read(item, convert))
	}
}

func (r *Registry) add(w *Workload) {
	r.All, r.byName[w.Ref] = append(r.All, w), w
}

// Find returns a workload by kind, namespace and name, or nil.
func (r *Registry) Find(ref diag.Ref) *Workload { return r.byName[ref] }

// parent folds an object into its controller, if that is in the input.
func (r *Registry) parent(ref diag.Ref, obj metav1.Object, kind string) *Workload {
	owner := metav1.GetControllerOfNoCopy(obj)
	if owner == nil || owner.Kind != kind {
		return nil
	}
	w := r.byName[diag.Ref{Kind: kind, Namespace: ref.Namespace, Name: owner.Name}]
	if w != nil {
		r.folded[ref] = w
	}
	return w
}

// enlistAdopter leaves out Deployments and Jobs, whose pods must carry a generated label that no orphan has.
func (r *Registry) enlistAdopter(w *Workload) {
	if w.Ref.Kind == Deployment || w.selector == nil || !w.Exists() {
		return
	}
	key := adopterKey{namespace: w.Ref.Namespace}
	for k, v := range w.selector.MatchLabels {
		other := adopterKey{w.Ref.Namespace, k, v}
		if key.key == "" || cmp.Or(len(r.adopters[other])-len(r.adopters[key]), cmp.Compare(k, key.key)) < 0 {
			key = other
		}
	}
	r.adopters[key] = append(r.adopters[key], w)
}

// OwnerOf returns a pod's top owner, or nil for a bare pod.
func (r *Registry) OwnerOf(p *object.Pod) *Workload {
	if p.Controller == nil {
		return r.adopter(p)
	}
	ref := diag.Ref{Kind: p.Controller.Kind, Namespace: p.Ref.Namespace, Name: p.Controller.Name}
	if w := cmp.Or(r.folded[ref], r.byName[ref]); w != nil || p.Static() {
		return w // a static pod's mirror names its node, which will not replace it
	}
	// The ReplicaSet or Job is missing, but its name gives its parent's away.
	if hash := p.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; ref.Kind == ReplicaSet && strings.HasSuffix(ref.Name, "-"+hash) {
		ref.Kind, ref.Name = Deployment, strings.TrimSuffix(ref.Name, "-"+hash)
	} else if name, _, ok := cutOrdinal(ref.Name); ok && ref.Kind == Job && r.byName[diag.Ref{Kind: CronJob, Namespace: ref.Namespace, Name: name}] != nil {
		ref.Kind, ref.Name = CronJob, name
	}
	if r.byName[ref] == nil {
		w := &Workload{Implied: true, Strategy: Strategy{Hold: true}}
		w.Source = object.Source{Ref: ref, Pos: p.Pos, Order: p.Order, FromCluster: p.FromCluster}
		r.add(w)
	}
	return r.byName[ref]
}

func (r *Registry) adopter(p *object.Pod) (first *Workload) {
	if len(r.adopters) == 0 {
		return nil
	}
	try := func(key adopterKey) {
		for _, w := range r.adopters[key] {
			name, _, _ := cutOrdinal(p.Ref.Name)
			if (first == nil || w.Order < first.Order) && (w.Ref.Kind != StatefulSet || name == w.Ref.Name) && selects(w.selector, p.Template.Labels) {
				first = w
			}
		}
	}
	try(adopterKey{namespace: p.Ref.Namespace})
	for k, v := range p.Template.Labels {
		try(adopterKey{p.Ref.Namespace, k, v})
	}
	return first
}

// Prepare works out each workload's current revision and size, which scale can
// override. Call it once the input's pods are in the cluster.
func (r *Registry) Prepare(c *cluster.Cluster, scale map[diag.Ref]int, cronJobsRun bool) error {
	total := len(r.set.Pods)
	for _, w := range r.All {
		field := ""
		if w.Implied {
			w.imply()
		} else {
			reported := !cronJobsRun && r.runsAsReported(w) // before injected containers join the template
			r.chooseRevision(w)
			if field = r.size(w, c); reported {
				w.Replicas = min(w.Replicas, count(w.Pods, IsLive))
			}
		}
		if replicas, ok := scale[w.Ref]; ok && w.Exists() {
			w.Replicas = replicas
		}
		if total += min(max(w.Replicas-len(w.Pods), 0), object.MaxPods+1); total > object.MaxPods {
			return diag.Errors{w.Error(field, fmt.Sprintf("its %d pods take the total past podfit's limit of %d", w.Replicas, object.MaxPods),
				"lower the count, or plan fewer workloads at once")}
		}
	}
	return nil
}

// size sets how many pods the workload wants, and returns the field that says so.
func (r *Registry) size(w *Workload, c *cluster.Cluster) (field string) {
	switch {
	case !w.Exists():
		return ""
	case w.Job != nil:
		if w.Cron == nil {
			w.Succeeded = max(w.Succeeded, count(w.Pods, func(p *cluster.Pod) bool { return p.Status == cluster.Succeeded }))
		}
		w.Replicas = w.jobSize()
		return strings.TrimSuffix(w.SpecPath, "template.spec") + "parallelism"
	case w.Ref.Kind == DaemonSet:
		w.Replicas = len(w.daemonNodes(c))
		return ""
	case w.Ref.Kind == StatefulSet:
		w.stateful.identity = r.identityFor()
	}
	if w.Autoscaler != nil && w.Replicas > 0 {
		// An autoscaler enforces its bounds even with no metrics. Only a count of 0 switches it off.
		spec := &w.Autoscaler.Obj.Spec
		w.Replicas = max(min(w.Replicas, int(max(spec.MaxReplicas, 1))), int(ptr.Deref(spec.MinReplicas, 1)))
	}
	return "spec.replicas"
}

func count(pods []*cluster.Pod, match func(*cluster.Pod) bool) (n int) {
	for _, p := range pods {
		if match(p) {
			n++
		}
	}
	return n
}
