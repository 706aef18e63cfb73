package cli

import (
	"podfit/internal/advise"
	"podfit/internal/change"
	"podfit/internal/diag"
	"podfit/internal/plan"
	"podfit/internal/report"
)

// compareWithCluster fills in the result's Findings, Change and Namespace, and
// decides the exit status. With files over a cluster, all are about the change alone.
func (c *planCommand) compareWithCluster(r *report.PlanResult) (failed bool, err error) {
	set := r.Plan.Set
	if !change.HoldsCluster(set) {
		r.Findings = advise.Findings(r.Plan, c.findings.options())
		return r.Plan.Failed(), nil
	}
	baseline, written := change.Split(set)
	r.Namespace = c.in.namespace
	inScope := func(f diag.Finding) bool {
		return r.Namespace == "" || f.Object.Namespace == "" || f.Object.Namespace == r.Namespace || written[f.Object]
	}
	// Files that hold only ConfigMaps and the like are a change too, and one that cannot fail.
	applied := c.in.live.enabled && len(c.in.files) > 0 || set.Reading != nil && len(set.Skipped) > 0
	if !applied && len(written)+len(r.Plan.Options.Scale) == 0 {
		r.Findings = c.findings.find(r.Plan, inScope)
		return r.Failed(), nil
	}
	before, err := plan.Build(baseline, plan.Options{Seed: r.Plan.Options.Seed, Version: r.Plan.Options.Version})
	if err != nil {
		return false, err
	}
	old := advise.Topics(before, c.findings.options())
	r.Findings = c.findings.find(r.Plan, func(f diag.Finding) bool {
		return inScope(f) && (!old[f] || written[f.Object] || f.Object.Kind == "Cluster" || f.Object == diag.Ref{})
	})
	difference := change.Compare(before, r.Plan)
	r.Change = report.ChangeOf(difference, written, r.Namespace)
	return difference.Fails(), nil
}
