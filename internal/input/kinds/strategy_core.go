package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	volumeutil "k8s.io/kubernetes/pkg/api/persistentvolume"
	claimutil "k8s.io/kubernetes/pkg/api/persistentvolumeclaim"
	serviceutil "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/features"
	volumevalidation "k8s.io/kubernetes/pkg/volume/validation"
	"k8s.io/utils/ptr"
)

// Upstream: pkg/registry/core/namespace.
var namespaces = stepsOf(clusterWide, func(ns, old *core.Namespace) {
	if old != nil {
		ns.Spec.Finalizers = old.Spec.Finalizers
	}
}, func(ns, old *core.Namespace) field.ErrorList {
	errs := validation.ValidateNamespace(ns)
	if old != nil {
		errs = append(errs, validation.ValidateNamespaceUpdate(ns, old)...)
	}
	return errs
})

// Upstream: pkg/registry/core/node.
var nodes = stepsOf(clusterWide, nil, func(node, old *core.Node) field.ErrorList {
	errs := validation.ValidateNode(node)
	if old != nil {
		errs = append(errs, validation.ValidateNodeUpdate(node, old)...)
	}
	return errs
}, features.InPlacePodVerticalScalingSchedulerPreemption)

// Upstream: pkg/registry/core/persistentvolume.
var volumes = stepsOf(clusterWide, func(pv, old *core.PersistentVolume) {
	if old == nil {
		volumeutil.DropDisabledSpecFields(&pv.Spec, nil)
	} else {
		volumeutil.DropDisabledSpecFields(&pv.Spec, &old.Spec)
	}
}, func(pv, old *core.PersistentVolume) field.ErrorList {
	opts := validation.ValidationOptionsForPersistentVolume(pv, old)
	errs := append(validation.ValidatePersistentVolume(pv, opts), volumevalidation.ValidatePersistentVolume(pv)...)
	if old != nil {
		errs = append(errs, validation.ValidatePersistentVolumeUpdate(pv, old, opts)...)
	}
	return errs
})

// Upstream: pkg/registry/core/persistentvolumeclaim.
var claims = stepsOf(namespaced, func(claim, old *core.PersistentVolumeClaim) {
	var before *core.PersistentVolumeClaimSpec
	if old != nil {
		before = &old.Spec
		defer claimutil.NormalizeDataSources(before)
	}
	claimutil.DropDisabledFields(&claim.Spec, before)
	claimutil.EnforceDataSourceBackwardsCompatibility(&claim.Spec, before)
	claimutil.NormalizeDataSources(&claim.Spec)
}, func(claim, old *core.PersistentVolumeClaim) field.ErrorList {
	opts := validation.ValidationOptionsForPersistentVolumeClaim(claim, old)
	if old == nil {
		return validation.ValidatePersistentVolumeClaim(claim, opts)
	}
	return validation.ValidatePersistentVolumeClaimUpdate(claim, old, opts)
})

const firstNodePort = 30000

// Upstream: pkg/registry/core/service. Addresses and node ports are not allocated.
var services = stepsOf(namespaced, func(svc, old *core.Service) {
	spec := &svc.Spec
	if old != nil {
		keepAllocated(svc, old)
	}
	if serviceutil.NeedsHealthCheck(svc) && spec.HealthCheckNodePort == 0 {
		spec.HealthCheckNodePort = firstNodePort // validation wants the one that the server would have picked
	}
	// Upstream: normalizeClusterIPs.
	if spec.ClusterIP != "" && (len(spec.ClusterIPs) == 0 || old != nil && spec.ClusterIP != old.Spec.ClusterIP) {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
}, func(svc, old *core.Service) field.ErrorList {
	if old == nil {
		return validation.ValidateServiceCreate(svc)
	}
	return validation.ValidateServiceUpdate(svc, old)
})

// keepAllocated leaves a Service what the server gave it, less what its new type has no use for.
// Upstream: patchAllocatedValues and dropTypeDependentFields.
func keepAllocated(svc, old *core.Service) {
	spec, was := &svc.Spec, &old.Spec
	if len(was.ClusterIPs) == 0 && was.ClusterIP != "" {
		was.ClusterIPs = []string{was.ClusterIP}
	}
	switch {
	case spec.Type != core.ServiceTypeExternalName && spec.ClusterIP == "":
		spec.ClusterIP, spec.ClusterIPs = was.ClusterIP, was.ClusterIPs
	case spec.Type == core.ServiceTypeExternalName && spec.ClusterIP == was.ClusterIP:
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy = "", nil, nil, nil
	}
	if serviceutil.NeedsHealthCheck(svc) && spec.HealthCheckNodePort == 0 {
		spec.HealthCheckNodePort = was.HealthCheckNodePort
	}
	if !serviceutil.NeedsHealthCheck(svc) && spec.HealthCheckNodePort == was.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if !serviceutil.ExternallyAccessible(svc) && spec.ExternalTrafficPolicy == was.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if spec.Type == core.ServiceTypeLoadBalancer {
		return
	}
	svc.Status = core.ServiceStatus{}
	if ptr.Equal(spec.AllocateLoadBalancerNodePorts, was.AllocateLoadBalancerNodePorts) {
		spec.AllocateLoadBalancerNodePorts = nil
	}
	if ptr.Equal(spec.LoadBalancerClass, was.LoadBalancerClass) {
		spec.LoadBalancerClass = nil
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		if spec.Type != core.ServiceTypeNodePort && slices.ContainsFunc(was.Ports, func(p core.ServicePort) bool { return p.NodePort == port.NodePort }) {
			port.NodePort = 0
		}
	}
}

// Upstream: pkg/registry/core/serviceaccount.
var accounts = stepsOf(namespaced, nil, func(account, _ *core.ServiceAccount) field.ErrorList {
	return validation.ValidateServiceAccount(account)
})
