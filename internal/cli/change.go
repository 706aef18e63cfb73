package cli

import (
	"slices"

	"podfit/internal/answer/change"
	"podfit/internal/answer/findings"
	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/report"
)

// scope is the part of the input that a question is about. With no cluster in the input, that is all of it.
type scope struct {
	// namespace is the only one of the cluster's to show, or empty.
	namespace string
	written   map[diag.Ref]bool
	// baseline is the cluster without the change, or nil if nothing is applied to a cluster.
	baseline *object.Set
}

func (in *input) scope(p *plan.Plan) (s scope) {
	set := p.Set
	if !set.HoldsCluster() {
		return s
	}
	s.namespace = in.namespace
	s.baseline, s.written = change.Split(set)
	// Files that hold only ConfigMaps and the like are a change too, and one that cannot fail.
	applied := in.live.enabled && len(in.files) > 0 || set.Reading != nil && len(set.Skipped) > 0
	if !applied && len(s.written)+len(p.Options.Scale) == 0 {
		s.baseline = nil
	}
	return s
}

// shows reports whether -n lets an object through. What the files hold is always shown.
func (s scope) shows(ref diag.Ref) bool {
	return s.namespace == "" || ref.Namespace == "" || ref.Namespace == s.namespace || s.written[ref]
}

// before plans the cluster without the change.
func (s scope) before(after *plan.Plan) (*plan.Plan, error) {
	return plan.Build(s.baseline, plan.Options{Seed: after.Options.Seed, Version: after.Options.Version})
}

// exit gives a plan's exit status: about the change if there is one, and else about the pods that are shown.
func (s scope) exit(p *plan.Plan) error {
	if s.baseline == nil {
		return failIf(slices.ContainsFunc(p.Cluster.Pods, func(pod *cluster.Pod) bool { return pod.Status.Fails() && s.shows(pod.Top()) }))
	}
	before, err := s.before(p)
	if err != nil {
		return err
	}
	return failIf(change.Compare(before, p).Fails())
}

// compareWithCluster fills in the result's Findings, Change and Namespace, and
// decides the exit status. With files over a cluster, all are about the change alone.
func (c *planCommand) compareWithCluster(r *report.PlanResult, s scope) (failed bool, err error) {
	if r.Namespace = s.namespace; s.baseline == nil {
		r.Findings = c.findings.find(r.Plan, func(f diag.Finding) bool { return s.shows(f.Object) })
		return r.Failed(), nil
	}
	before, err := s.before(r.Plan)
	if err != nil {
		return false, err
	}
	old := findings.Topics(before, c.findings.options())
	r.Findings = c.findings.find(r.Plan, func(f diag.Finding) bool {
		return s.shows(f.Object) && (!old[f] || s.written[f.Object] || f.Object.Kind == "Cluster" || f.Object == diag.Ref{})
	})
	difference := change.Compare(before, r.Plan)
	r.Change = report.ChangeOf(difference, s.written, r.Namespace)
	return difference.Fails(), nil
}
