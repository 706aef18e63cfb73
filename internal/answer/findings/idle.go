package findings

import (
	"podfit/internal/diag"
	"podfit/internal/kube/workload"
)

// idle looks at a workload of the files that has no pod now, and asks whether it could ever have one.
func (a *adviser) idle(s *subject) {
	w := s.workload
	if w.Replicas > 0 || !w.Written() || !w.Exists() || w.Finished || w.Kind == workload.DaemonSet || !a.wanted(NeverRuns, diag.Warning, w.Ref) {
		return
	}
	a.try(func(t *trial) {
		if t.Create(w, w.NextSlot()); t.pending != nil || t.refusal != nil && t.refusal.Exceeds {
			for _, pod := range a.Cluster.Pods {
				if pod.Status.Active() && (pod.Owner == nil || pod.Owner.Ref.Kind != workload.DaemonSet) {
					t.Delete(pod)
				}
			}
			t.obstacle = obstacle{}
			t.Create(w, w.NextSlot())
		}
		if t.met() {
			outcome, remedy := a.explain(t.obstacle)
			a.say(s, remark{id: NeverRuns, severity: diag.Warning, message: "it has no pod now, and even alone on the nodes its first " + outcome, fix: remedy})
		}
	})
}
