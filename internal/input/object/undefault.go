package object

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// clearSpecDefaults undoes the API server's defaulting of a template. Snapshots store digests of the
// result, so this is part of their format, and cannot follow Kubernetes' library from release to release.
// Upstream: pkg/apis/core/v1/defaults.go.
func clearSpecDefaults(s *corev1.PodSpec) {
	unset(&s.DNSPolicy, corev1.DNSClusterFirst)
	unset(&s.RestartPolicy, corev1.RestartPolicyAlways)
	unset(&s.SchedulerName, corev1.DefaultSchedulerName)
	unsetPointer(&s.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	if s.SecurityContext == nil {
		s.SecurityContext = &corev1.PodSecurityContext{}
	}
	if s.ServiceAccountName == "" {
		s.ServiceAccountName = s.DeprecatedServiceAccount
	}
	s.DeprecatedServiceAccount = ""
	if s.Resources != nil {
		respell(s.Resources.Requests, s.Resources.Limits)
	}
	respell(s.Overhead)
	for _, containers := range [][]corev1.Container{s.InitContainers, s.Containers} {
		for i := range containers {
			clearContainerDefaults(&containers[i])
		}
	}
	for i := range s.Volumes {
		clearVolumeDefaults(&s.Volumes[i].VolumeSource)
	}
}

func clearContainerDefaults(c *corev1.Container) {
	unset(&c.ImagePullPolicy, defaultPullPolicy(c.Image))
	unset(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	unset(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	respell(c.Resources.Requests, c.Resources.Limits)
	for i := range c.Ports {
		unset(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, env := range c.Env {
		if from := env.ValueFrom; from != nil {
			clearFieldDefaults(from.FieldRef)
			if from.FileKeyRef != nil {
				unsetPointer(&from.FileKeyRef.Optional, false)
			}
		}
	}
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			clearProbeDefaults(probe)
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				clearHTTPDefaults(hook.HTTPGet)
			}
		}
	}
}

func clearProbeDefaults(p *corev1.Probe) {
	unset(&p.TimeoutSeconds, 1)
	unset(&p.PeriodSeconds, 10)
	unset(&p.SuccessThreshold, 1)
	unset(&p.FailureThreshold, 3)
	clearHTTPDefaults(p.HTTPGet)
	if p.GRPC != nil {
		unsetPointer(&p.GRPC.Service, "")
	}
}

func clearHTTPDefaults(get *corev1.HTTPGetAction) {
	if get != nil {
		unset(&get.Path, "/")
		unset(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func clearFieldDefaults(field *corev1.ObjectFieldSelector) {
	if field != nil {
		unset(&field.APIVersion, "v1")
	}
}

func clearVolumeDefaults(v *corev1.VolumeSource) {
	const mode = 0o644
	switch {
	case v.EmptyDir != nil:
		if limit := v.EmptyDir.SizeLimit; limit != nil {
			if v.EmptyDir.SizeLimit = new(decimal(*limit)); limit.IsZero() {
				v.EmptyDir.SizeLimit = nil // a snapshot leaves zeros out
			}
		}
		unsetPointer(&v.EmptyDir, corev1.EmptyDirVolumeSource{})
	case v.Secret != nil:
		unsetPointer(&v.Secret.DefaultMode, mode)
	case v.ConfigMap != nil:
		unsetPointer(&v.ConfigMap.DefaultMode, mode)
	case v.HostPath != nil:
		unsetPointer(&v.HostPath.Type, corev1.HostPathUnset)
	case v.Image != nil:
		unset(&v.Image.PullPolicy, defaultPullPolicy(v.Image.Reference))
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		claim := &v.Ephemeral.VolumeClaimTemplate.Spec
		unsetPointer(&claim.VolumeMode, corev1.PersistentVolumeFilesystem)
		respell(claim.Resources.Requests, claim.Resources.Limits)
	case v.DownwardAPI != nil:
		unsetPointer(&v.DownwardAPI.DefaultMode, mode)
		for _, item := range v.DownwardAPI.Items {
			clearFieldDefaults(item.FieldRef)
		}
	case v.Projected != nil:
		unsetPointer(&v.Projected.DefaultMode, mode)
		for _, source := range v.Projected.Sources {
			if source.ServiceAccountToken != nil {
				unsetPointer(&source.ServiceAccountToken.ExpirationSeconds, 3600)
			}
			if source.DownwardAPI != nil {
				for _, item := range source.DownwardAPI.Items {
					clearFieldDefaults(item.FieldRef)
				}
			}
		}
	}
}

func defaultPullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, _ := strings.Cut(name, ":"); tag == "latest" || tag == "" && !pinned {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// respell writes equal amounts alike: controllers compare 1Gi and 1073741824 by value.
func respell(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, q := range list {
			list[name] = decimal(q)
		}
	}
}

func decimal(q resource.Quantity) resource.Quantity {
	var sum resource.Quantity
	sum.Add(q) // unlike q, the sum does not remember how it was written
	sum.RoundUp(resource.Milli)
	sum.Format = resource.DecimalSI
	return sum
}

func unset[T comparable](field *T, byDefault T) {
	if *field == byDefault {
		var zero T
		*field = zero
	}
}

func unsetPointer[T comparable](field **T, byDefault T) {
	if *field != nil && **field == byDefault {
		*field = nil
	}
}
