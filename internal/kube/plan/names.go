package plan

import (
	"cmp"
	"strconv"
	"strings"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// names numbers generated pods, web-1, web-2, where Kubernetes would add random letters.
type names struct {
	next map[podName]*int
	// given has the names in the input, and is built only once a name must be generated.
	given map[podName]bool
}

type podName struct{ namespace, name string }

func (p *Plan) nameFor(w *workload.Workload, slot workload.Slot) string {
	if slot.Name != "" {
		return slot.Name
	}
	n := &p.names
	if n.next == nil {
		n.next, n.given = map[podName]*int{}, make(map[podName]bool, len(p.Set.Pods))
		for _, in := range p.Set.Pods {
			n.given[podName{in.Ref.Namespace, in.Ref.Name}] = true
		}
	}
	stem := podName{w.Ref.Namespace, cmp.Or(slot.Prefix, w.Stem)}
	if n.next[stem] == nil {
		// A StatefulSet of the same name has first call on the numbers.
		if p.Workloads.Find(diag.Ref{Kind: workload.StatefulSet, Namespace: stem.namespace, Name: stem.name}) != nil {
			stem.name += "-" + strings.ToLower(w.Ref.Kind)
		}
		n.next[stem] = cmp.Or(n.next[stem], new(0))
	}
	for next := n.next[stem]; ; {
		cluster.Assign(p.Cluster, next, *next+1)
		if name := stem.name + "-" + strconv.Itoa(*next); !n.given[podName{stem.namespace, name}] {
			return name
		}
	}
}
