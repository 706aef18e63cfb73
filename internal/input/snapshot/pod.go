package snapshot

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/settings"
)

func cutPodSpec(s *corev1.PodSpec) corev1.PodSpec {
	cut := corev1.PodSpec{
		Resources: s.Resources, Overhead: s.Overhead, RuntimeClassName: s.RuntimeClassName, ResourceClaims: s.ResourceClaims,
		RestartPolicy: s.RestartPolicy, ActiveDeadlineSeconds: s.ActiveDeadlineSeconds,
		TerminationGracePeriodSeconds: s.TerminationGracePeriodSeconds, HostNetwork: s.HostNetwork, OS: s.OS,
		NodeName: s.NodeName, NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations,
		TopologySpreadConstraints: s.TopologySpreadConstraints, SchedulerName: s.SchedulerName, SchedulingGates: s.SchedulingGates,
		PriorityClassName: s.PriorityClassName, Priority: s.Priority, PreemptionPolicy: s.PreemptionPolicy,
	}
	for i := range s.Volumes {
		if source, ok := cutVolumeSource(&s.Volumes[i].VolumeSource); ok {
			cut.Volumes = append(cut.Volumes, corev1.Volume{Name: s.Volumes[i].Name, VolumeSource: source})
		}
	}
	cut.InitContainers, cut.Containers = cutContainers(s.InitContainers, &cut), cutContainers(s.Containers, &cut)
	return cut
}

// cutVolumeSource keeps the volumes that take room or decide placement.
func cutVolumeSource(v *corev1.VolumeSource) (cut corev1.VolumeSource, keep bool) {
	cut = corev1.VolumeSource{EmptyDir: v.EmptyDir, PersistentVolumeClaim: v.PersistentVolumeClaim, Image: v.Image}
	if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
		template := &corev1.PersistentVolumeClaimTemplate{Spec: cutClaimSpec(&v.Ephemeral.VolumeClaimTemplate.Spec)}
		cut.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}
	}
	return cut, cut != corev1.VolumeSource{}
}

func cutContainers(all []corev1.Container, pod *corev1.PodSpec) []corev1.Container {
	kept := slices.Grow([]corev1.Container(nil), len(all))
	for i := range all {
		c := &all[i]
		cut := corev1.Container{
			Name: c.Name, Image: c.Image, Resources: c.Resources, ResizePolicy: c.ResizePolicy,
			RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules, Env: settings.Cut(c),
			StartupProbe: cutProbe(c.StartupProbe), ReadinessProbe: cutProbe(c.ReadinessProbe),
		}
		if s := c.SecurityContext; s != nil && s.Privileged != nil && *s.Privileged {
			cut.SecurityContext = &corev1.SecurityContext{Privileged: s.Privileged} // it sees every GPU
		}
		for _, p := range c.Ports {
			if p.HostPort != 0 || pod.HostNetwork {
				cut.Ports = append(cut.Ports, corev1.ContainerPort{ContainerPort: p.ContainerPort, HostPort: p.HostPort, HostIP: p.HostIP, Protocol: p.Protocol})
			}
		}
		for _, m := range c.VolumeMounts {
			if slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name && v.EmptyDir != nil }) {
				cut.VolumeMounts = append(cut.VolumeMounts, corev1.VolumeMount{Name: m.Name, MountPath: m.MountPath, ReadOnly: m.ReadOnly})
			}
		}
		kept = append(kept, cut)
	}
	return kept
}

// cutProbe keeps only the delay, which sets the pace of a simulated rollout.
func cutProbe(p *corev1.Probe) *corev1.Probe {
	if p == nil || p.InitialDelaySeconds == 0 {
		return nil
	}
	return &corev1.Probe{InitialDelaySeconds: p.InitialDelaySeconds}
}

func cutPodStatus(s *corev1.PodStatus) corev1.PodStatus {
	cut := corev1.PodStatus{
		Phase: s.Phase, Reason: s.Reason, StartTime: s.StartTime, NominatedNodeName: s.NominatedNodeName, QOSClass: s.QOSClass,
		Resize: s.Resize, AllocatedResources: s.AllocatedResources, Resources: s.Resources,
		InitContainerStatuses: cutContainerStatuses(s.InitContainerStatuses), ContainerStatuses: cutContainerStatuses(s.ContainerStatuses),
	}
	// The kubelet's words about resources. Other messages can quote a command or a log.
	if s.Reason == "Evicted" || s.Reason == "Preempting" || strings.HasPrefix(s.Reason, "OutOf") {
		cut.Message = s.Message
	}
	for _, c := range s.Conditions {
		if kept, ok := cutCondition(c); ok {
			cut.Conditions = append(cut.Conditions, kept)
		}
	}
	return cut
}

func cutCondition(c corev1.PodCondition) (cut corev1.PodCondition, keep bool) {
	cut = corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason, LastTransitionTime: c.LastTransitionTime}
	switch c.Type {
	case corev1.PodReady:
		return corev1.PodCondition{Type: c.Type, Status: c.Status}, true
	case corev1.PodScheduled:
		if c.Reason == corev1.PodReasonUnschedulable || c.Reason == corev1.PodReasonSchedulingGated {
			cut.Message = c.Message
		}
		return cut, c.Status != corev1.ConditionTrue
	case corev1.DisruptionTarget, corev1.PodResizePending:
		cut.Message = c.Message
		return cut, true
	}
	return cut, c.Type == corev1.PodResizeInProgress
}

func cutContainerStatuses(all []corev1.ContainerStatus) []corev1.ContainerStatus {
	kept := slices.Grow([]corev1.ContainerStatus(nil), len(all))
	for i := range all {
		s := &all[i]
		kept = append(kept, corev1.ContainerStatus{
			Name: s.Name, Ready: s.Ready, RestartCount: s.RestartCount,
			State: cutState(s.State), LastTerminationState: cutState(s.LastTerminationState),
			AllocatedResources: s.AllocatedResources, Resources: s.Resources,
		})
	}
	return kept
}

// cutState drops the messages, which hold the end of a container's log.
func cutState(s corev1.ContainerState) corev1.ContainerState {
	cut := corev1.ContainerState{Running: s.Running}
	if s.Waiting != nil {
		cut.Waiting = &corev1.ContainerStateWaiting{Reason: s.Waiting.Reason}
	}
	if t := s.Terminated; t != nil {
		cut.Terminated = &corev1.ContainerStateTerminated{ExitCode: t.ExitCode, Reason: t.Reason, StartedAt: t.StartedAt, FinishedAt: t.FinishedAt}
	}
	return cut
}
