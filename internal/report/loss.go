package report

import (
	"fmt"
	"slices"
	"strings"

	"podfit/internal/answer/capacity"
	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/phrase"
)

// Loss is what happens when nodes are taken away. The plan around it shows the cluster afterwards.
type Loss struct {
	// Lost reads node/NAME, zone/NAME or pool/NAME. For any-node and any-zone it is the worst of those tried.
	Lost  string   `json:"lost"`
	Nodes []string `json:"nodes"`
	// Tried counts the outages, and Harmful names those that stop some pod, if there were several.
	Tried   int      `json:"tried"`
	Harmful []string `json:"harmful,omitzero"`
	// Displaced are the pods that were on the nodes, less DaemonSet and static pods.
	Displaced []string `json:"displaced"`
	// Pending are the replacements that do not run, and Gone the pods that nothing recreates.
	Pending []string `json:"pending"`
	Gone    []string `json:"gone"`
	// Preempted are the pods that gave way to replacements.
	Preempted []string `json:"preempted"`
	Budgets   []Breach `json:"budgets"`
	// UnseenVolumes are the workloads that were free to move only because their volumes are not in the input.
	UnseenVolumes []string `json:"unseenVolumes,omitzero"`

	Course `json:",inline"`

	worst *capacity.Worst
}

// Breach is a PodDisruptionBudget that an outage leaves with too few healthy pods.
type Breach struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Wants is how many healthy pods it asks for. It has Before the outage, Least during it, and After rescheduling.
	Wants  int `json:"wants"`
	Before int `json:"before"`
	Least  int `json:"least"`
	After  int `json:"after"`
	// Recovers is false if it is still short after rescheduling.
	Recovers bool `json:"recovers"`
}

// AfterLoss brings the result up to date once nodes have been taken from its plan.
func (r *PlanResult) AfterLoss(w *capacity.Worst) {
	r.Lose(w)
	r.Loss = lossOf(w)
	r.reviseChange()
}

func lossOf(w *capacity.Worst) *Loss {
	l := &Loss{
		Lost: w.Name, Tried: w.Tried, Harmful: w.Harmed, worst: w, Course: courseOf(w.Course),
		Displaced: keys(w.Displaced), Pending: keys(w.Stranded), Gone: keys(w.Gone), Preempted: keys(w.Preempted),
	}
	for _, n := range w.Nodes {
		l.Nodes = append(l.Nodes, n.Name)
	}
	for _, b := range w.Breaches {
		l.Budgets = append(l.Budgets, Breach{b.Budget.Namespace, b.Budget.Name, b.Wants, b.Before, b.Least, b.After, !b.Lasting()})
	}
	for _, owner := range w.UnseenVolumes {
		l.UnseenVolumes = append(l.UnseenVolumes, owner.Label())
	}
	return l
}

func keys(pods []*cluster.Pod) (names []string) {
	names = slices.Grow(names, len(pods))
	for _, pod := range pods {
		names = append(names, pod.Key())
	}
	return names
}

// qualify turns the verdict on the cluster that is left into one on the outage.
func (l *Loss) qualify(headline string, tone Tone) (string, Tone) {
	return l.withDowntime(withGone("Without "+l.Lost+", "+continued(headline), tone, l.Gone))
}

// continued is a sentence as it reads after the start of another.
func continued(sentence string) string { return strings.ToLower(sentence[:1]) + sentence[1:] }

// withGone adds to a headline the pods that nothing recreates, if there are any.
func withGone(headline string, tone Tone, gone []string) (string, Tone) {
	if len(gone) > 0 {
		return headline + " Gone for good: " + phrase.Count(len(gone), "pod") + ".", Bad
	}
	return headline, tone
}

func (l *Loss) text(p *Printer) {
	p.Heading("Loss of " + l.Lost)
	switch {
	case l.Tried > 1 && len(l.Harmful) == 0:
		p.Textf(Plain, "  ", "This is the worst of the %s tried. None leaves a pod without a place.", phrase.Count(l.Tried, "outage"))
	case l.Tried > 1:
		p.Textf(Plain, "  ", "This is the worst of the %s tried. Some pod stops for good in %s of them: %s.", phrase.Count(l.Tried, "outage"), phrase.Number(len(l.Harmful)), p.some(l.Harmful))
	}
	p.Textf(Plain, "  ", "It takes away %s and displaces %s.", phrase.Count(len(l.Nodes), "node"), phrase.Count(len(l.Displaced), "pod"))
	p.fates(l.worst.Loss)
	l.writeDowntime(p)
	shown := p.Shown(len(l.Budgets), 6)
	for _, b := range l.worst.Breaches[:shown] {
		tone, then := Caution, "until the replacements are Ready"
		if b.Lasting() {
			tone, then = Bad, "and ends at "+phrase.Number(b.After)
		}
		p.Textf(tone, "  Budget broken: ", "%s wants %s, but falls from %s to %s %s",
			b.Budget.Label(), phrase.Count(b.Wants, "healthy pod"), phrase.Number(b.Before), phrase.Number(b.Least), then)
	}
	p.More(len(l.Budgets)-shown, "budget")
	if len(l.UnseenVolumes) > 0 {
		p.Textf(Caution, "  Assumed:       ", "the volumes of %s can move. They are not in the input; a zonal or local disk would keep its pod Pending", p.some(l.UnseenVolumes))
	}
	l.writeMoves(p)
}

// fates names the pods that had to leave, and those of them that stop.
func (p *Printer) fates(l *capacity.Loss) {
	if len(l.Displaced) > 0 {
		p.Text(Plain, "  Displaced:     ", p.some(byOwner(l.Displaced)))
	}
	if len(l.Stranded) > 0 {
		p.Text(Bad, "  No place:      ", p.some(byOwner(l.Stranded)))
	}
	if len(l.Gone) > 0 {
		p.Text(Bad, "  Gone for good: ", p.some(byOwner(l.Gone))+", which nothing recreates")
	}
}

// byOwner reads "2 pods of Deployment/web" for each owner, or "Pod/NAME".
func byOwner(pods []*cluster.Pod) (texts []string) {
	counts := map[*cluster.Owner]int{}
	for _, pod := range pods {
		counts[pod.Owner]++
	}
	for _, pod := range pods {
		if n := counts[pod.Owner]; n > 0 || pod.Owner == nil {
			texts, counts[pod.Owner] = append(texts, podsOf(n, pod.Top())), 0
		}
	}
	return texts
}

func podsOf(n int, owner diag.Ref) string {
	if owner.Kind == "Pod" {
		return owner.Label()
	}
	return phrase.Count(n, "pod") + " of " + owner.Label()
}

// some joins the start of a list.
func (p *Printer) some(items []string) string {
	shown := p.Shown(len(items), 5)
	text := strings.Join(items[:shown], ", ")
	if shown < len(items) {
		text += fmt.Sprintf(" and %s more", phrase.Number(len(items)-shown))
	}
	return text
}
