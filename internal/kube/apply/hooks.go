package apply

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"podfit/internal/input/object"
)

const (
	helmHook   = "helm.sh/hook"
	helmWeight = "helm.sh/hook-weight"
	helmDelete = "helm.sh/hook-delete-policy"
	argoHook   = "argocd.argoproj.io/hook"
	argoWave   = "argocd.argoproj.io/sync-wave"
)

// phase is when a hook runs, beside the rest of its release.
type phase uint8

const (
	beforeRelease phase = iota
	// withRelease is Argo CD's Sync phase, in which the rest is wave 0.
	withRelease
	afterRelease
)

// turn is one run of a hook.
type turn struct {
	*object.Entry
	phase  phase
	weight int
}

func words(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

// turnsOf lists a hook's runs. One for tests, deletions, rollbacks or failures has none.
func turnsOf(e *object.Entry, marks map[string]string, upgrade bool) (turns []turn) {
	events, weight := words(marks[argoHook]), cmp.Or(marks[argoWave], marks[helmWeight])
	names := [...]string{beforeRelease: "presync", withRelease: "sync", afterRelease: "postsync"}
	if len(events) == 0 {
		events, weight = words(marks[helmHook]), marks[helmWeight]
		if names = [...]string{beforeRelease: "pre-install", afterRelease: "post-install"}; upgrade {
			names = [...]string{beforeRelease: "pre-upgrade", afterRelease: "post-upgrade"}
		}
	}
	n, _ := strconv.Atoi(strings.TrimSpace(weight)) // both tools take anything else for 0
	for p, name := range names {
		if slices.Contains(events, name) {
			turns = append(turns, turn{e, phase(p), n})
		}
	}
	return turns
}

// inSteps gives each hook its step, drops those that do not run, and returns the files in the order of their steps.
// Upstream: execHook in Helm, which sorts by weight and then by name.
func (a *applier) inSteps(files []*object.Entry) (ordered []*object.Entry) {
	var turns []turn
	for _, e := range files {
		marks := e.Annotations()
		if e.Hook = marks[helmHook]+marks[argoHook] != ""; !e.Hook {
			ordered = append(ordered, e)
		} else if own := turnsOf(e, marks, a.upgrade()); len(own) > 0 {
			ordered, turns = append(ordered, e), append(turns, own...)
		} else {
			a.after.Skipped["idle hook"]++
		}
	}
	// Helm breaks a tie by its order of kinds, which has what a pod needs before the pod.
	makesPods := func(t turn) int { return min(len(t.Kind.PodSpec), 1) }
	slices.SortStableFunc(turns, func(x, y turn) int {
		return cmp.Or(cmp.Compare(x.phase, y.phase), cmp.Compare(x.weight, y.weight), cmp.Compare(x.Ref.Name, y.Ref.Name), makesPods(x)-makesPods(y))
	})
	turns = slices.DeleteFunc(turns, func(t turn) bool { return t.phase == withRelease && t.weight == 0 })
	early, _ := slices.BinarySearchFunc(turns, withRelease, func(t turn, p phase) int { return cmp.Or(cmp.Compare(t.phase, p), cmp.Compare(t.weight, 0)) })
	for i, t := range turns {
		step := object.Step(i - early)
		if step >= object.MainStep {
			step++
		}
		if t.Step == object.MainStep {
			t.Step = step
		} else {
			t.Again = step
		}
	}
	slices.SortStableFunc(ordered, func(x, y *object.Entry) int { return cmp.Compare(x.Step, y.Step) })
	return ordered
}

// runsAnew reports whether a hook that the cluster has is deleted first, and so runs again.
func runsAnew(e *object.Entry) bool {
	policies := words(e.Annotations()[helmDelete])
	return (e.Pod != nil || e.Ref.Kind == "Job") && (len(policies) == 0 || slices.Contains(policies, "before-hook-creation"))
}

// removeHook deletes the last run of a hook. Its pods stay in the set, marked, since a quota's usage still counts them.
func (a *applier) removeHook(old *object.Entry) {
	a.next[old] = nil
	a.gate.Store(nil, old)
	for _, e := range a.in.Cluster {
		if p := e.Pod; p != nil && (e == old || p.Ref.Namespace == old.Ref.Namespace && p.Controller != nil &&
			*p.Controller == object.Controller{Kind: old.Ref.Kind, Name: old.Ref.Name}) {
			src := *e.Source
			src.Outcome, src.Hook = object.Pruned, true
			a.next[e] = e.As(src)
		}
	}
}
