package manifest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"podfit/internal/diag"
)

const (
	maxListDepth = 8
	// maxHeldBytes bounds the items that wait for their list's kind.
	maxHeldBytes = 512 << 20
)

const (
	itemsTwiceProblem = "the List has items twice, and kubectl would keep only the last"
	itemsTwiceFix     = "make them two Lists, or join their items"
	appendedProblem   = "a --- is missing before this line, so one document has a List and more; kubectl would lose all but the last"
	appendedFix       = "put a line with --- between them, or get all kinds at once, as in kubectl get nodes,pods,deploy -A -o yaml"
)

// appended refuses a List that shares its document with another or with an object, as `>>` leaves them.
func (l *loader) appended(p *piece) bool {
	outer := slices.DeleteFunc(slices.Clone(p.duplicates), func(d duplicate) bool { return !d.outermost })
	if p.json.get("items") == nil || !slices.ContainsFunc(outer, func(d duplicate) bool { return d.key == "items" || d.key == "kind" }) {
		return false
	}
	l.fail(outer[0].line, appendedProblem, appendedFix)
	return true
}

// list is a List being read. The items of a typed list, such as PodList, may
// have no kind of their own, and sorted keys put the list's kind after them.
type list struct {
	line, depth      int
	open             bool
	apiVersion, kind string
	held             []piece
	heldBytes        int
}

// begin takes the list's members that are known so far.
func (items *list) begin(members raw) {
	items.open = true
	items.apiVersion, items.kind = string(members.get("apiVersion").text()), string(members.get("kind").text())
}

func (items *list) known() bool { return items.kind != "" && items.apiVersion != "" }

// wholeList reads a List that is all in memory.
func (l *loader) wholeList(p piece, outer *list) {
	items := &list{line: p.line}
	if outer != nil {
		items.depth = outer.depth + 1
	}
	if items.depth > maxListDepth {
		l.fail(p.line, fmt.Sprintf("Lists are nested more than %d deep, which is podfit's limit", maxListDepth), "put the objects in one List")
		return
	}
	defer l.b.BeginList()()
	l.listItems(p, items)
	l.closeList(items, p.json)
}

func (l *loader) listItems(p piece, items *list) {
	items.begin(p.json)
	var array member
	for m := range p.json.members() {
		if string(m.name) != "items" {
			continue
		}
		if array.value != nil {
			l.fail(p.line, itemsTwiceProblem, itemsTwiceFix)
		}
		array = m
	}
	if kind := array.value.kind(); kind != '[' && kind != 'n' {
		l.report(l.source(&p, diag.Ref{Kind: "List"}).Error("items", "must be a list", `start each item with "- "`))
	}
	line, counted := p.line, 0
	for i, element := range array.value.elements() {
		item := piece{json: element.value, line: p.line}
		if p.yaml != nil && p.text != nil {
			item.text, item.yaml = p.text, p.yaml
			item.path = strings.TrimPrefix(fmt.Sprintf("%s.items[%d]", p.path, i), ".")
			item.line = max(item.locator().Line(""), p.line)
		} else if p.text != nil {
			at := array.end - len(array.value) + element.start
			line, counted = line+countLines(p.text[counted:at]), at
			item.text, item.line = element.value, line
		}
		if l.object(item, items); l.done() {
			return
		}
	}
}

// hold keeps an item until the list's kind is known.
func (l *loader) hold(p piece, items *list) {
	held := piece{json: bytes.Clone(p.json), line: p.line}
	switch {
	case p.yaml == nil && p.text != nil:
		held.text = held.json
	case p.yaml != nil && p.text != nil && items.heldBytes < sourceShare:
		p.locator() // copies the text
		held.text, held.yaml, held.path = p.yaml.text, p.yaml, p.path
	}
	items.held = append(items.held, held)
	if items.heldBytes += len(p.json); items.heldBytes > maxHeldBytes {
		l.abandon(items.line, fmt.Sprintf("more than %d MiB of items have no kind, which is podfit's limit", maxHeldBytes>>20),
			"put the list's apiVersion and kind before its items")
	}
}

// closeList takes all of the list's members, with or without its items.
func (l *loader) closeList(items *list, members raw) {
	l.objects++
	if items.begin(members); !items.known() {
		// kubectl prints the kind last, so this is how a dump that was cut short looks.
		l.fail(items.line, "a list of items needs an apiVersion and a kind",
			"check that the file was written whole, or add apiVersion: v1 and kind: List")
		return
	}
	if !strings.HasSuffix(items.kind, "List") {
		l.fail(items.line, "kubectl takes whatever has items for a List, and would not apply this "+printable(items.kind),
			"write kind: List, or indent items under the field that it belongs to")
		return
	}
	for i := 0; i < len(items.held) && !l.done(); i++ {
		l.object(items.held[i], items)
		items.held[i] = piece{}
	}
	if len(members.get("metadata").get("continue").text()) > 0 {
		l.note(diag.Finding{
			ID: "not-read", Severity: diag.Warning, Pos: l.pos(items.line),
			Message: "the " + printable(items.kind) + " in " + l.file.name + " is one page of a longer list; the rest is not counted",
			Fix:     "fetch it with kubectl get, which reads every page",
		})
	}
}
