package plan

import (
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
)

// Conclude does for a cluster that was run through time what Settle does last:
// it lists the pods that workloads want and could not create, and says why each
// Pending pod waits. Refusals has the last refusal of each workload that is still held up.
func (p *Plan) Conclude(refusals map[*workload.Workload]*cluster.Refusal) {
	for _, w := range p.Workloads.All {
		p.queue.blocked[w] = refused{refusal: refusals[w]}
		p.listUnmade(w)
	}
	p.explainPending()
}
