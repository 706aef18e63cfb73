package object

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
)

// part is one source of objects: a List, or the other documents of a file. It is a cluster or it is files.
type part struct {
	// file is the part that has the rest of its file.
	file int32
	// reading is set on the part of a file that is a snapshot, or of a live cluster.
	reading *Reading
	// marks says which of the things that nobody writes by hand it holds.
	marks struct{ nodes, pods, controlled bool }
	// edited is set if it holds a copy of one of the cluster's objects that says something else.
	edited bool
}

// weight is higher for a part that looks more like a dump.
func (p *part) weight() (n int) {
	for _, mark := range []bool{p.marks.nodes, p.marks.pods, p.marks.controlled} {
		if mark {
			n++
		}
	}
	return n
}

// Input sorts what was added into the cluster and the files, or returns diag.Errors.
//
// An object without a uid is always a file's. With a live cluster or a snapshot, that is the cluster, and
// every other source is files. Otherwise objects with a uid are the cluster's, but for those of a source
// that holds an edited copy of what a fuller dump has. What a controller made is never applied.
func (b *Builder) Input() (*Input, error) {
	in := &Input{Reading: b.reading, builder: b, Cluster: make([]*Entry, 0, len(b.entries))}
	b.weighParts()
	stored := map[Key]*Entry{}
	var copies []*Entry
	for _, e := range namesakes(b.entries, func(e *Entry) bool { return e.hasUID && !e.Kind.Is(kinds.Describes) }) {
		if rival := stored[e.Key()]; rival == nil {
			stored[e.Key()] = e
		} else if b.outweighs(e, rival) {
			stored[e.Key()], copies = e, append(copies, rival)
		} else {
			copies = append(copies, e)
		}
	}
	for _, e := range copies {
		b.judgeCopy(e, stored[e.Key()])
	}
	if err := b.errs.Err(); err != nil {
		return nil, err
	}
	for _, e := range b.entries {
		switch isCopy := len(copies) > 0 && e.hasUID && cmp.Or(stored[e.Key()], e) != e; {
		case e.Kind.Is(kinds.Describes):
			in.Describing = append(in.Describing, e)
		case b.applies(e, isCopy):
			in.Files = append(in.Files, e)
		case !isCopy:
			e.Stored, e.Cut, in.Cluster = true, b.formatOf(e), append(in.Cluster, e)
		}
	}
	in.Files, in.Describing = b.latest(in.Files), b.latest(in.Describing)
	in.Findings = b.findings
	for i, e := range slices.Concat(in.Cluster, in.Files, in.Describing) {
		e.Order = i
	}
	return in, nil
}

// namesakes returns the entries that count and may share their Key with another. Most inputs have none, and hashes show that quickly.
func namesakes(entries []*Entry, counts func(*Entry) bool) (found []*Entry) {
	// Each slot has a hash, whose lowest bit is set once it has come again.
	seed, slots := maphash.MakeSeed(), make([]uint64, 1<<bits.Len(uint(len(entries)*4/3)))
	slotOf := func(e *Entry) (slot *uint64, hash uint64) {
		hash = maphash.Comparable(seed, e.Ref)&^1 | 2
		for at := int(hash >> 8); ; at++ {
			if slot = &slots[at&(len(slots)-1)]; *slot == 0 || *slot&^1 == hash {
				return slot, hash
			}
		}
	}
	some := false
	for _, e := range entries {
		if !counts(e) {
			continue
		}
		if slot, hash := slotOf(e); *slot == 0 {
			*slot = hash
		} else {
			*slot, some = hash|1, true
		}
	}
	for i := 0; some && i < len(entries); i++ {
		if slot, _ := slotOf(entries[i]); counts(entries[i]) && *slot&1 != 0 {
			found = append(found, entries[i])
		}
	}
	return found
}

func (b *Builder) weighParts() {
	for _, e := range b.entries {
		if marks := &b.parts[e.part].marks; e.hasUID {
			marks.pods, marks.controlled = marks.pods || e.Pod != nil, marks.controlled || e.Controlled()
			marks.nodes = marks.nodes || e.Ref.Kind == "Node"
		}
	}
}

// readingOf returns the Reading that came with an entry, or nil.
func (b *Builder) readingOf(e *Entry) *Reading { return b.parts[b.parts[e.part].file].reading }

func (b *Builder) formatOf(e *Entry) Format {
	if e.Cut == uncut {
		return Whole
	}
	if r := b.readingOf(e); r != nil {
		return r.Cut()
	}
	if t := kinds.Template(e.Obj); t != nil {
		return formatOf(t.Annotations) // a piece of a snapshot
	}
	return Whole
}

// standing compares two sources' claims to be the cluster.
func (b *Builder) standing(e, rival *Entry) int {
	claim := func(e *Entry) int {
		const ofReading = 10
		if b.readingOf(e) != nil {
			return ofReading + b.parts[e.part].weight()
		}
		return b.parts[e.part].weight()
	}
	return claim(e) - claim(rival)
}

// outweighs reports whether e and not its rival is the cluster's object.
func (b *Builder) outweighs(e, rival *Entry) bool {
	return cmp.Or(b.standing(e, rival), newer(e, rival)) > 0
}

// newer compares two readings of one object by what the API server counts up.
func newer(e, rival *Entry) int {
	x, y := e.Whole(), rival.Whole()
	vx, vy := x.GetResourceVersion(), y.GetResourceVersion()
	return cmp.Or(x.GetCreationTimestamp().Compare(y.GetCreationTimestamp().Time),
		cmp.Compare(x.GetGeneration(), y.GetGeneration()), len(vx)-len(vy), cmp.Compare(vx, vy))
}

// judgeCopy decides what a second object with a uid says about its source.
func (b *Builder) judgeCopy(e, stored *Entry) {
	switch {
	case e.Controlled() || !e.Kind.Validates() || sameIntent(e, stored):
	case b.standing(e, stored) < 0:
		b.parts[e.part].edited = true
	case newer(e, stored) != 0:
		b.AddFinding(diag.Finding{
			ID: "duplicate-object", Severity: diag.Warning, Object: e.Ref, Pos: e.Pos,
			Message: fmt.Sprintf("it is an older reading of the cluster's object at %s, and is left out", cmp.Or(stored.Pos.String(), "--live")),
			Fix:     "to plan it as a change, remove metadata.uid",
		})
	default:
		b.errs = append(b.errs, e.Error("metadata.uid",
			fmt.Sprintf("it differs from the object at %s, and nothing says which of the two is the cluster's", stored.Pos),
			"remove metadata.uid from the one to apply"))
	}
}

// applies reports whether an entry is one of the files. isCopy says that the cluster's object is another entry.
func (b *Builder) applies(e *Entry, isCopy bool) bool {
	if !e.hasUID {
		return true
	}
	besideReading := b.reading != nil && b.readingOf(e) == nil
	return (besideReading || b.parts[e.part].edited) && !e.Controlled() && (e.Pod == nil || isCopy)
}

// sameIntent reports whether two objects ask for the same, whatever the cluster has noted on them.
func sameIntent(e, other *Entry) bool {
	intent := func(e *Entry) Object {
		if e.Pod != nil {
			return e.Pod.Object()
		}
		own := kinds.Shallow(e.Obj)
		if meta, ok := own.(metav1.ObjectMetaAccessor); ok {
			m := meta.GetObjectMeta().(*metav1.ObjectMeta)
			*m = metav1.ObjectMeta{Labels: m.Labels, Annotations: KeptAnnotations(m.Annotations)}
		}
		if e.hasUID && e.Kind.Decoded() {
			kinds.CopyStatus(own, e.Kind.New())
		}
		return own
	}
	return equality.Semantic.DeepEqual(intent(e), intent(other))
}

// latest keeps the last object of each name, in the place of the first, as applying them in turn would.
func (b *Builder) latest(entries []*Entry) []*Entry {
	last, later := map[Key]*Entry{}, map[*Entry]bool{}
	for _, e := range namesakes(entries, func(e *Entry) bool { return e.Ref.Name != "" || e.Kind.Decoded() }) {
		earlier := last[e.Key()]
		last[e.Key()], later[e] = e, earlier != nil
		if earlier != nil && e.Kind.Decoded() && !sameIntent(earlier, e) {
			b.AddFinding(diag.Finding{
				ID: "duplicate-object", Severity: diag.Warning, Object: e.Ref, Pos: e.Pos,
				Message: fmt.Sprintf("it is also defined, differently, at %s; only this later one counts", earlier.Pos),
				Fix:     "remove or rename one of the two",
			})
		}
	}
	if len(later) == 0 {
		return entries
	}
	entries = slices.DeleteFunc(entries, func(e *Entry) bool { return later[e] })
	for i, e := range entries {
		entries[i] = cmp.Or(last[e.Key()], e)
	}
	return entries
}
