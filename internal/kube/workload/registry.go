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
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/mesh"
)

// Registry holds the workloads of one input, and finds each pod's owner among them.
type Registry struct {
	// All is in input order, with implied owners last.
	All []*Workload

	set     *object.Set
	byName  map[diag.Ref]*Workload
	byIndex []*Workload
	// folded maps a ReplicaSet to its Deployment, and a Job to its CronJob.
	folded      map[diag.Ref]*Workload
	replicaSets map[*Workload][]*appsv1.ReplicaSet
	// adopters take in orphaned pods, and deployments orphaned ReplicaSets.
	adopters, deployments adopters
	// operators take in whatever a controller has made, if it has their labels.
	operators adopters
	identity  identity
	meshes    *mesh.Meshes
}

// Read converts the workloads in set.
func Read(set *object.Set) *Registry {
	r := &Registry{
		set: set, byName: make(map[diag.Ref]*Workload, len(set.Deployments)+len(set.StatefulSets)), folded: make(map[diag.Ref]*Workload, len(set.ReplicaSets)),
		replicaSets: map[*Workload][]*appsv1.ReplicaSet{},
		meshes:      mesh.Read(set),
	}
	r.readOperated()
	readAll(r, set.Deployments, fromDeployment)
	readAll(r, set.CronJobs, fromCronJob)
	r.readReplicaSets()
	for _, item := range set.Jobs {
		if r.parent(item.Ref, item.Obj, CronJob) == nil && !r.isOperators(item.Obj) {
			r.add(read(r.set, item, fromJob))
		}
	}
	readAll(r, set.ReplicationControllers, fromReplicationController)
	readAll(r, set.StatefulSets, fromStatefulSet)
	readAll(r, set.DaemonSets, fromDaemonSet)
	slices.SortFunc(r.All, func(a, b *Workload) int { return a.Order - b.Order })
	for _, w := range r.All {
		// The pods of a Deployment or Job must carry a generated label, which only their ReplicaSet's selector has.
		if w.Kind != Deployment && !w.Operated() {
			r.adopters.enlist(w, w.selector)
		}
	}
	for i, item := range set.Autoscalers {
		target := item.Obj.Spec.ScaleTargetRef
		if w := r.byName[diag.Ref{Kind: target.Kind, Namespace: item.Ref.Namespace, Name: target.Name}]; w != nil && w.Job == nil && w.Scalable() && w.Outcome != object.Pruned {
			w.Autoscaler = &set.Autoscalers[i]
		}
	}
	return r
}

func readAll[T any](r *Registry, items []object.Item[T], convert func(*T) *Workload) {
	for _, item := range items {
		if !r.isOperators(any(item.Obj).(kinds.APIObject)) {
			r.add(read(r.set, item, convert))
		}
	}
}

func (r *Registry) add(w *Workload) {
	w.Index = len(r.byIndex)
	r.All, r.byIndex, r.byName[w.Ref] = append(r.All, w), append(r.byIndex, w), w
}

// Of returns the workload that an owner stands for, or nil. The owner may be another plan's.
func (r *Registry) Of(o *cluster.Owner) *Workload {
	if o.Index < len(r.byIndex) && &r.byIndex[o.Index].Owner == o {
		return r.byIndex[o.Index]
	}
	return r.Find(o.Ref)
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

// OwnerOf returns a pod's top owner, or nil for a bare pod.
func (r *Registry) OwnerOf(p *object.Pod) *Workload {
	if p.Controller == nil {
		return r.adopter(p)
	}
	if w := r.operators.find(p.Ref.Namespace, p.Template.Labels, anyOne); w != nil {
		return w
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
		w := &Workload{Kind: ref.Kind, Stem: ref.Name, Implied: true, Strategy: Strategy{Hold: true}}
		w.Source = object.Source{Ref: ref, Pos: p.Pos, Order: p.Order, Stored: p.Stored}
		r.add(w)
	}
	return r.byName[ref]
}

// adopter finds the workload that takes in a pod with no owner, or nil.
func (r *Registry) adopter(p *object.Pod) *Workload {
	name, _, _ := cutOrdinal(p.Ref.Name)
	return r.adopters.find(p.Ref.Namespace, p.Template.Labels, func(w *Workload) bool { return w.Kind != StatefulSet || name == w.Ref.Name })
}

// readReplicaSets folds each ReplicaSet into the Deployment that owns it, or that adopts it by its selector.
// Upstream: getReplicaSetsForDeployment.
func (r *Registry) readReplicaSets() {
	for _, item := range r.set.ReplicaSets {
		if r.isOperators(item.Obj) {
			continue
		}
		parent := r.parent(item.Ref, item.Obj, Deployment)
		if metav1.GetControllerOfNoCopy(item.Obj) == nil && item.Refusal == nil && item.Outcome != object.Pruned {
			parent = r.adoptReplicaSet(item)
		}
		if parent == nil {
			r.add(read(r.set, item, fromReplicaSet))
			continue
		}
		r.replicaSets[parent] = append(r.replicaSets[parent], item.Obj)
		if ptr.Deref(item.Obj.Spec.Replicas, 0) > 0 {
			r.adopters.enlist(parent, item.Obj.Spec.Selector)
		}
	}
	for _, sets := range r.replicaSets {
		slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int {
			return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(ptr.Deref(a.Spec.Replicas, 0), ptr.Deref(b.Spec.Replicas, 0)))
		})
	}
}

func (r *Registry) adoptReplicaSet(item object.Item[appsv1.ReplicaSet]) *Workload {
	if r.deployments.empty() {
		for _, w := range r.All {
			if w.Ref.Kind == Deployment {
				r.deployments.enlist(w, w.selector)
			}
		}
	}
	w := r.deployments.find(item.Ref.Namespace, item.Obj.Labels, anyOne)
	if w != nil {
		r.folded[item.Ref] = w
	}
	return w
}

// runsAsReported reports whether a CronJob is as its cluster has it, and the
// cluster's pods are known. Whether a run is in progress then need not be assumed.
func (r *Registry) runsAsReported(w *Workload) bool {
	return w.Cron != nil && w.Stored && r.set.HoldsCluster && w.superseded == nil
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
			r.chooseRevision(w)
			if field = r.size(w, c); !cronJobsRun && r.runsAsReported(w) {
				w.Replicas = min(w.Replicas, count(w.Pods, IsLive))
			}
		}
		if replicas, ok := scale[w.Ref]; ok && w.Exists() && w.Outcome != object.Pruned {
			if w.Replicas = replicas; w.Job != nil {
				w.scaleJob(replicas)
			}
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
	case !w.Exists() || w.Outcome == object.Pruned:
		w.Replicas = 0
		return ""
	case w.Job != nil:
		if w.Cron == nil {
			w.Succeeded = max(w.Succeeded, count(w.Pods, func(p *cluster.Pod) bool { return p.Status == cluster.Succeeded }))
		}
		w.Replicas = w.jobSize()
		return strings.TrimSuffix(w.SpecPath, "template.spec") + "parallelism"
	case w.Kind == DaemonSet:
		w.Replicas = len(w.daemonNodes(c))
		return ""
	case w.Kind == StatefulSet:
		w.stateful.identity = r.identityFor()
		w.rankPods()
	}
	// An autoscaler enforces its bounds even with no metrics. A count of 0 switches it off, unless it is an operator's.
	if a := w.Autoscaler; a != nil && (w.Replicas > 0 || a.Ref.Kind != "HorizontalPodAutoscaler") {
		w.Replicas = max(min(w.Replicas, int(a.Obj.Spec.MaxReplicas)), int(ptr.Deref(a.Obj.Spec.MinReplicas, 1)), 0)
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
