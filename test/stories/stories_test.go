//go:build servers

package stories

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"podfit/test/answer"
	"podfit/test/controlplane"
)

// TestStories plays all stories at once, each in its own namespace.
func TestStories(t *testing.T) {
	s, stories, ctx := newStage(t), readStories(t), t.Context()
	s.install(stories)

	snapshot := filepath.Join(t.TempDir(), "snapshot.yaml")
	_, err := answer.Text(ctx, nil, "snapshot", "--kubeconfig", s.Kubeconfig, "--output-file", snapshot)
	must(t, err)
	sources := map[string][]string{"live": {"--live", "--kubeconfig", s.Kubeconfig}, "snapshot": {"-f", snapshot}}
	said := map[*story]map[string]prediction{}
	for _, story := range stories {
		change, err := story.render(ctx, s.Plane)
		must(t, err)
		said[story] = map[string]prediction{}
		for source, flags := range sources {
			var p prediction
			args := slices.Concat([]string{"plan", "-o", "json", "-n", story.name}, flags, story.toolFlags(), story.Flags)
			p.text, p.status, p.err = answer.Run(ctx, []byte(change), args...)
			said[story][source] = p
		}
	}

	before := s.look()
	refusals := s.together(stories, func(story *story) error { return story.deploy(ctx, s.Plane, story.change, story.Flags) })
	after := s.look()
	for i, story := range stories {
		for source, p := range said[story] {
			t.Run(story.name+"/"+source, func(t *testing.T) {
				if err := p.compare(before.in(story.name), after.in(story.name), refusals[i]); err != nil {
					t.Errorf("%s\n%v", story.Situation, err)
				}
			})
		}
	}
}

// install brings the cluster to where the stories start.
func (s stage) install(stories []*story) {
	ctx, steps := s.t.Context(), 0
	for _, story := range stories {
		must(s.t, s.CreateManifest(ctx, strings.Join(story.setting, "\n---\n")))
		steps = max(steps, len(story.ByHand))
	}
	must(s.t, controlplane.WaitFor(ctx, "the quotas' status", time.Minute, func() (bool, error) {
		return !slices.ContainsFunc(list[corev1.ResourceQuota](s), func(q *corev1.ResourceQuota) bool { return len(q.Status.Used) < len(q.Spec.Hard) }), nil
	}))
	s.all(stories, func(story *story) error { return story.deploy(ctx, s.Plane, story.installed, nil) })
	for step := range steps {
		s.all(stories, func(story *story) (err error) {
			if step < len(story.ByHand) {
				_, err = s.Kubectl(ctx, append(strings.Fields(story.ByHand[step]), "-n", story.name)...)
			}
			return err
		})
	}
}

// state is what a namespace holds.
type state struct {
	// pods counts those that keep running, by their top owner.
	pods map[string]int
	uids sets.Set[types.UID]
	// objects are KIND/NAME, and unfinished the workloads among them that lack some pod of their present template.
	objects    sets.Set[string]
	unfinished []string
}

// states are by namespace.
type states map[string]*state

func (all states) in(namespace string) *state {
	if all[namespace] == nil {
		all[namespace] = &state{pods: map[string]int{}, uids: sets.New[types.UID](), objects: sets.New[string]()}
	}
	return all[namespace]
}

func (all states) add(object controlplane.Object, finished bool) {
	own, name := all.in(object.GetNamespace()), controlplane.KindOf(object).Kind+"/"+object.GetName()
	if own.objects.Insert(name); !finished {
		own.unfinished = append(own.unfinished, name)
	}
}

func (s stage) look() states {
	all := states{}
	each := func(want int32, counts ...int32) bool {
		return slices.Min(counts) == want && slices.Max(counts) == want
	}
	for _, o := range list[appsv1.Deployment](s) {
		all.add(o, o.Spec.Paused || o.Status.ObservedGeneration == o.Generation && each(*o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas, o.Status.UpdatedReplicas))
	}
	for _, o := range list[appsv1.StatefulSet](s) {
		all.add(o, o.Status.ObservedGeneration == o.Generation && each(*o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas, o.Status.UpdatedReplicas))
	}
	for _, o := range list[appsv1.DaemonSet](s) {
		all.add(o, o.Status.ObservedGeneration == o.Generation && each(o.Status.DesiredNumberScheduled, o.Status.NumberReady, o.Status.UpdatedNumberScheduled))
	}
	for _, o := range list[corev1.Service](s) {
		all.add(o, true)
	}
	for _, o := range list[corev1.PersistentVolumeClaim](s) {
		all.add(o, true)
	}
	for _, pod := range list[corev1.Pod](s) {
		if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
			own := all.in(pod.Namespace)
			own.pods[topOwner(pod)]++
			own.uids.Insert(pod.UID)
		}
	}
	return all
}

func topOwner(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return "Pod/" + pod.Name
	}
	if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok {
		return "Deployment/" + name
	}
	return owner.Kind + "/" + owner.Name
}

// prediction is podfit's answer about a change.
type prediction struct {
	text   string
	status int
	err    error
}

// compare returns how the prediction differs from what came of the change, or nil. refusal is the tool's.
func (p prediction) compare(before, after *state, refusal error) error {
	goesThrough := refusal == nil && len(after.unfinished) == 0
	switch {
	case p.err != nil:
		return p.err
	case goesThrough != (p.status == 0):
		return fmt.Errorf("podfit exits with %d; the tool's error is %v, and unfinished are %v", p.status, refusal, after.unfinished) //nolint:errorlint // it may be nil
	case !goesThrough:
		return nil
	}
	var plan answer.Plan
	if err := json.Unmarshal([]byte(p.text), &plan); err != nil {
		return err
	}
	pods, pruned := map[string]int{}, sets.New[string]()
	for _, pod := range plan.Pods {
		if pod.Status == answer.Scheduled && !strings.HasPrefix(pod.Owner, "Job/") {
			pods[pod.Owner]++
		}
	}
	for _, o := range plan.Change.Objects {
		if o.Outcome == "pruned" && before.objects.Has(o.Object) {
			pruned.Insert(o.Object)
		}
	}
	// Pods that go with no fall in their number were replaced.
	lost, gone := len(before.uids.Difference(after.uids)), before.objects.Difference(after.objects)
	for owner, had := range before.pods {
		lost -= max(had-after.pods[owner], 0)
	}
	switch {
	case !maps.Equal(pods, after.pods):
		return fmt.Errorf("podfit ends with the pods %v, and the cluster with %v", pods, after.pods)
	case !pruned.Equal(gone):
		return fmt.Errorf("podfit prunes %v, and the tool %v", sets.List(pruned), sets.List(gone))
	case (plan.Change.Replaced > 0) != (lost > 0):
		return fmt.Errorf("podfit replaces %d pods, and the cluster %d", plan.Change.Replaced, lost)
	}
	return nil
}
