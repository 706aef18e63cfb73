package bundle

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// Refusals lists what in a pod would give it a way into this machine. Fields are paths within the spec.
func Refusals(spec *corev1.PodSpec) (errs diag.Errors) {
	refuse := func(when bool, field, reach string) {
		if when {
			errs = append(errs, &diag.Error{Field: field, Problem: "podfit run refuses this, as it would " + reach,
				Fix: "remove it for this run, or use podfit simulate"})
		}
	}
	refuse(spec.HostPID, "hostPID", "let the pod see and signal this machine's processes")
	refuse(spec.HostIPC, "hostIPC", "open this machine's shared memory to the pod")
	for i, v := range spec.Volumes {
		refuse(v.HostPath != nil, fmt.Sprintf("volumes[%d].hostPath", i), "open this machine's files to the pod")
	}
	for i, c := range object.Containers(spec) {
		field, context := Field(spec, i), ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
		refuse(ptr.Deref(context.Privileged, false), field+".securityContext.privileged", "give the container control of this machine")
		refuse(context.Capabilities != nil && len(context.Capabilities.Add) > 0,
			field+".securityContext.capabilities.add", "give the container more of root's powers")
		refuse(ptr.Deref(context.ProcMount, "") == corev1.UnmaskedProcMount,
			field+".securityContext.procMount", "open this machine's kernel settings to the container")
		refuse(len(c.VolumeDevices) > 0, field+".volumeDevices", "open a block device to the container")
	}
	return errs
}

// Ignored lists what a container's image is run without, as paths within the spec.
func Ignored(spec *corev1.PodSpec, index int) (fields []string) {
	c, field := container(spec, index)
	note := func(when bool, path string) {
		if when {
			fields = append(fields, path)
		}
	}
	note(c.LivenessProbe != nil, field+".livenessProbe")
	note(c.ReadinessProbe != nil, field+".readinessProbe")
	note(c.StartupProbe != nil, field+".startupProbe")
	note(c.Lifecycle != nil && c.Lifecycle.PostStart != nil, field+".lifecycle.postStart")
	note(c.Lifecycle != nil && c.Lifecycle.PreStop != nil, field+".lifecycle.preStop")
	note(ptr.Deref(spec.ShareProcessNamespace, false), "shareProcessNamespace")
	note(spec.SecurityContext != nil && len(spec.SecurityContext.Sysctls) > 0, "securityContext.sysctls")
	for i, v := range spec.Volumes {
		mounted := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
		local := v.EmptyDir != nil || projections(&v, "") != nil || v.VolumeSource == corev1.VolumeSource{}
		note(mounted && !local, fmt.Sprintf("volumes[%d] (an empty folder stands in)", i))
	}
	return fields
}
