package change

import "podfit/internal/kube/cluster"

// PoolOf names a node's pool, as the totals of a change do.
func PoolOf(n *cluster.Node) string { return poolOf(n) }
