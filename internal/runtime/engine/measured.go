package engine

import (
	"cmp"

	"podfit/internal/diag"
	"podfit/internal/input/usage"
	"podfit/internal/kube/plan"
	"podfit/internal/quantity"
)

func measuredDemands(p *plan.Plan) map[containerRef]*usage.Spec {
	set := p.Set
	if len(set.PodMetrics) == 0 {
		return nil
	}
	owners := map[diag.Ref]diag.Ref{}
	for _, pod := range p.Cluster.Pods {
		owners[refsOf(pod)[0]] = pod.Top()
	}
	type sum struct{ cpu, memory, count int64 }
	sums := map[containerRef]sum{}
	for _, m := range set.PodMetrics {
		pod := diag.Ref{Kind: "Pod", Namespace: m.Ref.Namespace, Name: m.Ref.Name}
		for _, c := range m.Obj.Containers {
			one := sum{int64(quantity.CPUOf(*c.Usage.Cpu())), int64(quantity.BytesOf(*c.Usage.Memory())), 1}
			if owner, ok := owners[pod]; ok && owner != pod {
				all := sums[containerRef{owner, c.Name}]
				sums[containerRef{owner, c.Name}] = sum{all.cpu + one.cpu, all.memory + one.memory, all.count + 1}
			}
			sums[containerRef{pod, c.Name}] = one
		}
	}
	measured := make(map[containerRef]*usage.Spec, len(sums))
	for key, s := range sums {
		measured[key] = steady(quantity.MilliCPU(s.cpu/s.count), quantity.Bytes(s.memory/s.count))
		// What was measured is the whole load, which an autoscaler's new pods share.
		owner := cmp.Or(owners[key.Ref], key.Ref)
		if w := p.Workloads.Find(owner); w != nil && w.Autoscaler != nil {
			measured[key].SpreadOver = int(sums[containerRef{owner, key.container}].count)
			measured[key].Threads = threadsFor(quantity.MilliCPU(sums[containerRef{owner, key.container}].cpu))
		}
	}
	return measured
}
