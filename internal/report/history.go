package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/phrase"
)

// History is what a cluster reports of a pod, beside what podfit works out.
type History struct {
	// Events are the pod's own, and the last OOM kill and eviction among its workload's other pods.
	Events []PastEvent `json:"events"`
}

// PastEvent is one thing that a pod's status records.
type PastEvent struct {
	// Pod is NAMESPACE/NAME.
	Pod       string `json:"pod"`
	Container string `json:"container,omitzero"`
	// Reason is Kubernetes' own, such as Unschedulable, OOMKilled, Evicted or CrashLoopBackOff.
	Reason  string    `json:"reason"`
	Time    time.Time `json:"time,omitzero"`
	Message string    `json:"message"`
}

// HistoryOf reads the status of a pod and of its siblings. It is nil if they record nothing of note.
func HistoryOf(pod *cluster.Pod) *History {
	events := eventsOf(pod)
	var others []PastEvent
	if pod.Owner != nil {
		for _, sibling := range pod.Owner.Pods {
			if sibling != pod {
				others = append(others, eventsOf(sibling)...)
			}
		}
	}
	slices.SortStableFunc(others, func(a, b PastEvent) int { return b.Time.Compare(a.Time) })
	for _, reason := range []string{"OOMKilled", "Evicted"} {
		if i := slices.IndexFunc(others, func(e PastEvent) bool { return e.Reason == reason }); i >= 0 {
			events = append(events, others[i])
		}
	}
	if len(events) == 0 {
		return nil
	}
	return &History{Events: events}
}

func eventsOf(pod *cluster.Pod) (events []PastEvent) {
	if pod.Input == nil || pod.Input.Status == nil {
		return nil
	}
	status := pod.Input.Status
	add := func(container, reason string, at time.Time, message string) {
		events = append(events, PastEvent{pod.Key(), container, reason, at.UTC(), strings.TrimSpace(message)})
	}
	if c := plan.Unschedulable(pod); c != nil {
		add("", cmp.Or(c.Reason, "Pending"), c.LastTransitionTime.Time, c.Message)
	}
	var disruption corev1.PodCondition
	for _, c := range status.Conditions {
		if c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
			disruption = c
		} else if c.Type == corev1.PodResizePending {
			add("", "Resize"+c.Reason, c.LastTransitionTime.Time, c.Message)
		}
	}
	if reason := cmp.Or(status.Reason, disruption.Reason); reason != "" {
		add("", reason, disruption.LastTransitionTime.Time, cmp.Or(status.Message, disruption.Message))
	}
	for _, s := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if end := lastFailure(&s); end != nil && (status.Reason == "" || end.Reason == "OOMKilled") {
			add(s.Name, cmp.Or(end.Reason, "Error"), end.FinishedAt.Time, describeEnd(pod.Shape.Spec, &s, end))
		}
		if waiting := s.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			add(s.Name, cmp.Or(waiting.Reason, "Waiting"), time.Time{}, "it is waiting to start")
		}
	}
	return events
}

func lastFailure(s *corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	for _, end := range []*corev1.ContainerStateTerminated{s.State.Terminated, s.LastTerminationState.Terminated} {
		if end != nil && (end.ExitCode != 0 || end.Reason == "OOMKilled") {
			return end
		}
	}
	return nil
}

func describeEnd(spec *corev1.PodSpec, s *corev1.ContainerStatus, end *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("exit code %d", end.ExitCode)
	if ran := end.FinishedAt.Sub(end.StartedAt.Time); !end.StartedAt.IsZero() && ran >= 0 {
		text += " after " + usage.Duration(ran).String()
	}
	text += ", " + phrase.Count(int(s.RestartCount), "restart") + " so far"
	if end.Reason != "OOMKilled" {
		return text
	}
	for _, c := range object.Containers(spec) {
		if limit := c.Resources.Limits.Memory(); c.Name == s.Name && !limit.IsZero() {
			return text + "; its memory limit is " + limit.String()
		}
	}
	if spec.Resources != nil && !spec.Resources.Limits.Memory().IsZero() {
		return text + "; the pod's memory limit is " + spec.Resources.Limits.Memory().String()
	}
	return text + "; it has no memory limit, so the node itself ran out"
}

func (h *History) text(p *Printer, pod *cluster.Pod) {
	p.Heading("What the cluster reports")
	for _, e := range h.Events {
		title := e.Reason
		if e.Container != "" {
			title += ": container " + e.Container
		}
		if e.Pod != pod.Key() {
			title += ", in its sibling " + e.Pod
		}
		if !e.Time.IsZero() {
			title += ", " + e.Time.Format("2006-01-02 15:04:05 MST")
		}
		p.Text(Caution, "  ", title)
		if e.Message != "" && e.Message == pod.Message && e.Pod == pod.Key() {
			p.Text(Plain, "    ", "The message is the one above.")
		} else if e.Message != "" {
			p.Text(Plain, "    ", e.Message)
		}
	}
}
