//nolint:unused // The linter does not see calls made through the type parameter of merge.
package object

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"

	"podfit/internal/diag"
)

// version is an *Item or a *Pod: one reading of a named object.
type version[V any] interface {
	source() *Source
	replaces() *V
	equal(V) bool
}

func (s *Source) source() *Source         { return s }
func (it *Item[T]) replaces() **Item[T]   { return &it.Replaces }
func (it *Item[T]) equal(o *Item[T]) bool { return equality.Semantic.DeepEqual(it.Obj, o.Obj) }

func (p *Pod) replaces() **Pod { return &p.Replaces }

func (p *Pod) equal(q *Pod) bool {
	return p.Template == q.Template && p.NodeName == q.NodeName && p.Controller == q.Controller &&
		p.Phase == q.Phase && equality.Semantic.DeepEqual(p.Status, q.Status)
}

// merge decides between two objects of one name. A file's object replaces the
// cluster's, whichever came first. Otherwise the later wins, as with kubectl apply.
func merge[V version[V]](b *Builder, earlier, later V) V {
	was, now := earlier.source(), later.source()
	switch {
	case was.FromCluster && !now.FromCluster:
		*later.replaces() = earlier
		return later
	case !was.FromCluster && now.FromCluster:
		*earlier.replaces() = later
		return earlier
	case now.FromCluster && b.copies.isBeside(now) && !b.copies.isBeside(was):
		return earlier // a saved copy of what a controller makes says less than the cluster does
	case now.FromCluster && b.copies.isBeside(was) && !b.copies.isBeside(now):
		return later
	}
	if !earlier.equal(later) {
		f := diag.Finding{
			ID: "duplicate-object", Severity: diag.Warning, Object: now.Ref, Pos: now.Pos,
			Message: fmt.Sprintf("it is also defined, differently, at %s; only this later one counts", was.Pos),
			Fix:     "remove or rename one of the two",
		}
		if now.FromCluster {
			f.Message = fmt.Sprintf("it has a uid, so it is taken for the cluster's own, in place of the one from %s, and is no change", cmp.Or(was.Pos.String(), "--live"))
			f.Fix = "to plan it as a change, remove metadata.uid"
		}
		b.AddFinding(f)
	}
	now.Order = was.Order
	*later.replaces() = *earlier.replaces()
	return later
}
