package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"podfit/internal/answer/change"
	"podfit/internal/answer/findings"
	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/phrase"
)

// outcome is a kind of problem, as a rule beside those of the findings.
func outcome(id string, severity diag.Severity, title, help string) findings.Rule {
	return findings.Rule{ID: id, Severity: severity, Title: title, Help: help}
}

// outcomes is keyed by the Kind of a RunProblem, or by a word for what only a plan has.
var outcomes = map[string]findings.Rule{
	"Pending": outcome("pod-pending", diag.Critical, "A pod fits no node",
		"The scheduler finds no node for the pod, so it stays Pending. Add room, lower its requests, or loosen its placement rules."),
	"Rejected": outcome("pod-rejected", diag.Critical, "A pod or workload is refused",
		"Validation, a LimitRange, a ResourceQuota or the kubelet refuses it, so it never runs. The message names the rule."),
	"Unknown": outcome("room-unknown", diag.Critical, "Whether a pod fits is unknown",
		"The pod is admitted, but the cluster's nodes or pods could not all be listed. Use a context that may list them."),
	"Preempted": outcome("pod-preempted", diag.Warning, "A pod is displaced",
		"A pod of higher priority takes its place. Add room, or review the priorities."),
	"Stuck": outcome("rollout-stuck", diag.Critical, "A rollout does not finish",
		"The change leaves old pods running, because their replacements cannot start."),
	"Lost": outcome("pod-lost", diag.Critical, "An outage ends a pod for good",
		"The pod has no controller, so nothing recreates it when its node goes. Run it under a Deployment or a StatefulSet."),
	"Breach": outcome("budget-broken", diag.Warning, "An outage breaks a PodDisruptionBudget",
		"Fewer pods are healthy than the budget asks for. Add replicas, or spread them over more nodes or zones."),
	"OOMKilled": outcome("oom-killed", diag.Critical, "A container is OOM-killed",
		"It passes its memory limit, or its node runs out of memory. Raise the limit and the request, or use less."),
	"Evicted": outcome("pod-evicted", diag.Critical, "A pod is evicted",
		"Its node runs short of memory or disk, or it passes a storage limit. Request what it really uses."),
	"JobFailed": outcome("job-failed", diag.Warning, "A Job fails",
		"Its pods fail more often, or take longer, than the Job allows."),
	"Failed": outcome("pod-failed", diag.Warning, "A pod with no controller fails",
		"A container exits with an error, or the pod passes its deadline, and nothing replaces it."),
	"CrashLoop": outcome("crash-loop", diag.Warning, "A container keeps exiting",
		"Its restart policy starts it again after ever longer waits. Keep it running, or make it a Job."),
	"Throttled": outcome("cpu-throttled", diag.Warning, "A container is throttled",
		"It uses up its CPU limit within a period and waits for the next. Raise or remove the limit, or use fewer threads."),
	"Starved": outcome("cpu-starved", diag.Warning, "A container gets less CPU than it wants",
		"A busy node divides CPU by requests. Raise the request, or run less on the node."),
}

// AlertRules describes every id that Alerts can have: the problems by id, then the findings.
func AlertRules() (rules []findings.Rule) {
	for _, rule := range outcomes {
		rules = append(rules, rule)
	}
	slices.SortFunc(rules, func(a, b findings.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return append(rules, findings.Catalogue()...)
}

func alert(kind string, ref diag.Ref, pos diag.Pos, fix string, sentences ...string) diag.Finding {
	sentences = slices.DeleteFunc(sentences, func(s string) bool { return s == "" })
	for i := range sentences {
		sentences[i] = strings.TrimSuffix(sentences[i], ".")
	}
	rule := outcomes[kind]
	return diag.Finding{ID: rule.ID, Severity: rule.Severity, Object: ref, Pos: pos, Message: strings.Join(sentences, ". "), Fix: fix}
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// Remedies returns a function that looks into problems until it has checked so many nodes
// that going on would be slow. After that it gives the pod's position and how to learn more.
func Remedies(p *plan.Plan) func(*cluster.Pod) plan.Remedy {
	nodes := 500_000
	return func(pod *cluster.Pod) plan.Remedy {
		if pod.Status == cluster.Pending {
			if nodes -= len(p.Cluster.Nodes); nodes < 0 {
				source, _ := pod.Source()
				return plan.Remedy{Pos: source.Pos, Fix: "for the cause and the fix, run explain on this pod"}
			}
		}
		return p.Remedy(pod)
	}
}

// Alerts has everything that is wrong, problems and findings alike, each with its line.
func (r *PlanResult) Alerts() (alerts []diag.Finding) {
	remedyOf := Remedies(r.Plan)
	for _, problem := range r.Problems() {
		first := problem.Pods[0]
		remedy := remedyOf(first)
		alerts = append(alerts, alert(first.Status.String(), first.Top(), remedy.Pos, remedy.Fix,
			ProblemTitle(problem), Gist(first.Message), labelled("Why: ", strings.Join(remedy.Causes, "; "))))
	}
	return slices.Concat(alerts, r.workloadAlerts(), r.lossAlerts(), r.Findings)
}

// workloadAlerts has what befalls workloads besides Pending and Rejected pods.
func (r *PlanResult) workloadAlerts() (alerts []diag.Finding) {
	stuck := map[diag.Ref]string{}
	if r.Change != nil {
		for _, w := range r.Change.Workloads {
			if w.Rollout == change.Stuck {
				stuck[w.ref] = w.outcome()
			}
		}
	}
	for _, row := range r.Workloads() {
		source, _ := row.Pods[0].Source()
		if text, ok := stuck[row.Ref]; ok {
			alerts = append(alerts, alert("Stuck", row.Ref, source.Pos, "", text))
		}
		if i := slices.IndexFunc(row.Pods, func(p *cluster.Pod) bool { return p.PreemptedBy != nil }); i >= 0 {
			alerts = append(alerts, alert("Preempted", row.Ref, source.Pos, "", row.Pods[i].PreemptedBy.Top().Label()+" displaces pods of "+row.Name()))
		}
		if slices.ContainsFunc(row.Pods, func(p *cluster.Pod) bool { return p.Status == cluster.Unknown }) {
			alerts = append(alerts, alert("Unknown", row.Ref, source.Pos, "", "it is admitted, but whether it fits is unknown"))
		}
	}
	return alerts
}

func (r *PlanResult) lossAlerts() (alerts []diag.Finding) {
	l := r.Loss
	if l == nil {
		return nil
	}
	for _, pod := range l.worst.Gone {
		source, _ := pod.Source()
		alerts = append(alerts, alert("Lost", pod.Top(), source.Pos, "", "it goes with "+l.Lost+", and no controller will replace it"))
	}
	budgets := map[diag.Ref]diag.Pos{}
	for _, b := range r.Plan.Set.Budgets {
		budgets[b.Ref] = b.Pos
	}
	for _, b := range l.worst.Breaches {
		alerts = append(alerts, alert("Breach", b.Budget, budgets[b.Budget], "",
			fmt.Sprintf("it wants %s, but falls to %s without %s", phrase.Count(b.Wants, "healthy pod"), phrase.Number(b.Least), l.Lost)))
	}
	return alerts
}

// Alerts has everything that went wrong, problems and findings alike, each with its line.
func (r *SimulationResult) Alerts() (alerts []diag.Finding) {
	for _, p := range r.Problems() {
		alerts = append(alerts, alert(p.Kind, diag.Ref{}, diag.Pos{File: p.File, Line: p.Line}, p.Fix, p.Title, p.Message, labelled("Why: ", p.Why)))
	}
	return append(alerts, r.Findings...)
}
