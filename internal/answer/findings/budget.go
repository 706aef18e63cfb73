package findings

import (
	"fmt"

	"podfit/internal/diag"
	"podfit/internal/phrase"
)

// budgets points out those under which no pod can ever be evicted.
func (a *adviser) budgets() {
	if len(a.Set.Budgets) == 0 {
		return
	}
	for _, b := range a.Scheduler.Budgets() {
		if !b.Frozen() {
			continue
		}
		message := fmt.Sprintf("it wants %s, and there are no more, so a drain of their nodes never finishes", phrase.Count(b.Desired(), "healthy pod"))
		a.add(note{id: BudgetFrozen, severity: diag.Warning, object: b.Ref, written: b.Written(), like: message, word: func() advice {
			return advice{b.At("spec"), message, "add a replica, or set maxUnavailable: 1"}
		}})
	}
}
