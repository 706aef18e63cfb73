package cli

import (
	"slices"

	"podfit/internal/change"
	"podfit/internal/diag"
	"podfit/internal/plan"
	"podfit/internal/report"
)

// compareWithCluster fills in the result's Change and Namespace, and decides
// the exit status. With files over a cluster, that is about the change alone.
func (c *planCommand) compareWithCluster(r *report.PlanResult) (failed bool, err error) {
	set := r.Plan.Set
	if !change.HoldsCluster(set) {
		return r.Plan.Failed(), nil
	}
	baseline, written := change.Split(set)
	r.Namespace = c.in.namespace
	keepFindings(r, func(f diag.Finding) bool {
		return r.Namespace == "" || f.Object.Namespace == "" || f.Object.Namespace == r.Namespace || written[f.Object]
	})
	// Files that hold only ConfigMaps and the like are a change too, and one that cannot fail.
	applied := c.in.live.enabled && len(c.in.files) > 0 || set.Reading != nil && len(set.Skipped) > 0
	if !applied && len(written)+len(r.Plan.Options.Scale) == 0 {
		return r.Failed(), nil
	}
	before, err := plan.Build(baseline, plan.Options{Seed: r.Plan.Options.Seed, Version: r.Plan.Options.Version})
	if err != nil {
		return false, err
	}
	type topic struct {
		id     string
		object diag.Ref
	}
	old := map[topic]bool{}
	for _, f := range c.findings.find(before) {
		old[topic{f.ID, f.Object}] = true
	}
	keepFindings(r, func(f diag.Finding) bool {
		return !old[topic{f.ID, f.Object}] || written[f.Object] || f.Object.Kind == "Cluster" || f.Object == diag.Ref{}
	})
	difference := change.Compare(before, r.Plan)
	r.Change = report.ChangeOf(difference, written, r.Namespace)
	return difference.Fails(), nil
}

// keepFindings drops the findings that are beside the point, but never one that says the answer is incomplete.
func keepFindings(r *report.PlanResult, keep func(diag.Finding) bool) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f diag.Finding) bool { return !keep(f) && !qualifies(f) })
}
