package object

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/input/kinds"
)

// AddPod is Add for a reader that decodes each distinct spec only once: spec
// must come from TrimSpec or ShareSpec. It returns nil if the pod was not taken.
func (b *Builder) AddPod(meta *metav1.ObjectMeta, spec *corev1.PodSpec, nodeName string, status *corev1.PodStatus, src Source) *Entry {
	p := &Pod{
		Source:        src,
		NodeName:      b.shared.text(nodeName),
		Created:       meta.CreationTimestamp.UTC(),
		Phase:         b.shared.phase(status.Phase),
		Ready:         slices.ContainsFunc(status.Conditions, isReady),
		Deleted:       meta.DeletionTimestamp != nil,
		NominatedNode: status.NominatedNodeName,
		Status:        notableStatus(status, spec),
	}
	e := &Entry{Source: &p.Source, Kind: kinds.Pod, Pod: p, part: b.part}
	if b.full || !b.identify(e, meta) {
		return nil
	}
	p.Template = b.template(meta, p.Ref.Namespace, spec, e.hasUID)
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		p.Controller = b.shared.controller(Controller{Kind: owner.Kind, Name: owner.Name})
	}
	if status.StartTime != nil {
		p.Started = status.StartTime.UTC()
	}
	b.keep(e)
	b.pods++
	b.limit(b.pods, MaxPods, "pods", src)
	return e
}

// template leaves a new pod all its annotations, for admission to judge. A cluster's pods differ in theirs.
func (b *Builder) template(meta *metav1.ObjectMeta, namespace string, spec *corev1.PodSpec, stored bool) *Template {
	annotations := meta.Annotations
	if stored {
		annotations = KeptAnnotations(annotations)
	}
	return b.shared.template(namespace, meta.Labels, annotations, spec)
}

func isReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

// notableStatus returns the part of a status that tells more than Pod's own
// fields do, or nil for a pod that simply runs as its spec says.
func notableStatus(s *corev1.PodStatus, spec *corev1.PodSpec) *corev1.PodStatus {
	if s.Reason == "" && s.Resize == "" &&
		!slices.ContainsFunc(s.Conditions, notableCondition) &&
		!notableContainers(s.ContainerStatuses, spec.Containers) &&
		!notableContainers(s.InitContainerStatuses, spec.InitContainers) &&
		(spec.Resources == nil || !resizing(spec.Resources, s.Resources, s.AllocatedResources)) {
		return nil
	}
	kept := &corev1.PodStatus{
		Phase: s.Phase, Reason: s.Reason, Message: s.Message, Resize: s.Resize, QOSClass: s.QOSClass,
		StartTime: s.StartTime, NominatedNodeName: s.NominatedNodeName,
		Resources: s.Resources, AllocatedResources: s.AllocatedResources,
		ContainerStatuses:     trimContainerStatuses(s.ContainerStatuses),
		InitContainerStatuses: trimContainerStatuses(s.InitContainerStatuses),
	}
	for _, c := range s.Conditions {
		if notableCondition(c) || c.Type == corev1.PodReady {
			kept.Conditions = append(kept.Conditions, c)
		}
	}
	return kept
}

func notableCondition(c corev1.PodCondition) bool {
	switch c.Type {
	case corev1.PodScheduled:
		return c.Status == corev1.ConditionFalse
	case corev1.PodResizePending, corev1.PodResizeInProgress, corev1.DisruptionTarget:
		return true
	}
	return false
}

func notableContainers(statuses []corev1.ContainerStatus, containers []corev1.Container) bool {
	for i := range statuses {
		s := &statuses[i]
		if s.RestartCount > 0 || s.State.Waiting != nil || s.LastTerminationState.Terminated != nil ||
			s.State.Terminated != nil && s.State.Terminated.ExitCode != 0 {
			return true
		}
		for j := range containers {
			if c := &containers[j]; c.Name == s.Name && resizing(&c.Resources, s.Resources, s.AllocatedResources) {
				return true
			}
		}
	}
	return false
}

// resizing reports whether the kubelet holds other resources than the spec asks for.
func resizing(wanted, actual *corev1.ResourceRequirements, allocated corev1.ResourceList) bool {
	if allocated != nil && !SameAmounts(allocated, wanted.Requests) {
		return true
	}
	return actual != nil && (!SameAmounts(actual.Requests, wanted.Requests) || !SameAmounts(actual.Limits, wanted.Limits))
}

// SameAmounts compares two lists by value.
func SameAmounts(a, b corev1.ResourceList) bool {
	return maps.EqualFunc(a, b, resource.Quantity.Equal)
}

func trimContainerStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	var kept []corev1.ContainerStatus
	for _, s := range statuses {
		kept = append(kept, corev1.ContainerStatus{
			Name: s.Name, Ready: s.Ready, Started: s.Started, RestartCount: s.RestartCount,
			State: trimState(s.State), LastTerminationState: trimState(s.LastTerminationState),
			Resources: s.Resources, AllocatedResources: s.AllocatedResources,
		})
	}
	return kept
}

// trimState drops messages: a termination message is the program's own output.
func trimState(s corev1.ContainerState) corev1.ContainerState {
	if s.Waiting != nil {
		s.Waiting = &corev1.ContainerStateWaiting{Reason: s.Waiting.Reason}
	}
	if s.Terminated != nil {
		t := *s.Terminated
		t.Message, t.ContainerID = "", ""
		s.Terminated = &t
	}
	return s
}
