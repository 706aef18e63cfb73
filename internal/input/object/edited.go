package object

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// copies tells the objects of --live or a snapshot from those that were saved with
// `kubectl get` and given beside it. Both have a uid, but the latter are to be applied.
type copies struct {
	// files have a Reading. That of --live has no name.
	files map[string]bool
	// undecided are the objects that came before any Reading.
	undecided []func() *Source
}

func (c *copies) clusterIsIn(file string) {
	if c.files == nil {
		c.files = map[string]bool{}
	}
	c.files[file] = true
	for _, find := range c.undecided {
		if src := find(); c.isBeside(src) {
			src.FromCluster = false
		}
	}
	c.undecided = nil
}

func (c *copies) isBeside(src *Source) bool { return c.files != nil && !c.files[src.Pos.File] }

// markEdit makes a change of a workload that was saved with `kubectl get`, edited, and given after a dump of its cluster or in the same stream.
func markEdit[T any](earlier, later *Item[T]) {
	was, ok := rolloutOf(earlier.Obj)
	now, _ := rolloutOf(later.Obj)
	if !ok || !earlier.FromCluster || was.uid != now.uid ||
		was.replicas == now.replicas && Fingerprint(was.template) == Fingerprint(now.template) {
		return
	}
	switch {
	case isCut(now.template) && !isCut(was.template):
		earlier.FromCluster = false
	case isCut(was.template) && !isCut(now.template):
		later.FromCluster = false
	case was.generation > 0 && was.generation == now.generation:
		later.FromCluster = false // a cluster would have raised the generation
	}
}

// rollout is what of a workload decides its pods, and which version of it that is.
type rollout struct {
	uid        types.UID
	generation int64
	replicas   int32
	template   *corev1.PodTemplateSpec
}

func rolloutOf[T any](obj *T) (rollout, bool) {
	switch o := any(obj).(type) {
	case *appsv1.Deployment:
		return rollout{o.UID, o.Generation, ptr.Deref(o.Spec.Replicas, 1), &o.Spec.Template}, true
	case *appsv1.StatefulSet:
		return rollout{o.UID, o.Generation, ptr.Deref(o.Spec.Replicas, 1), &o.Spec.Template}, true
	case *appsv1.DaemonSet:
		return rollout{o.UID, o.Generation, 0, &o.Spec.Template}, true
	}
	return rollout{}, false
}

// isCut reports whether a template is from --live or a snapshot.
func isCut(t *corev1.PodTemplateSpec) bool { return t.Annotations[fingerprintAnnotation] != "" }
