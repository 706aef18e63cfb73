package change

import (
	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// Split parts the input into the cluster as it is and the names of what is applied to it.
func Split(set *object.Set) (baseline *object.Set, written map[diag.Ref]bool) {
	baseline, written = set.ClusterOnly(), set.Written()
	// Nodes given beside a dump that has none are the cluster's, not new ones.
	if len(baseline.Nodes) == 0 && set.Reading == nil {
		baseline.Nodes = set.Nodes
		for _, n := range set.Nodes {
			delete(written, n.Ref)
		}
	}
	return baseline, written
}
