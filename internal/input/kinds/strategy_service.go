package kinds

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	serviceutil "k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/utils/ptr"
)

// Upstream: pkg/registry/core/service. Addresses and node ports are not allocated, since their ranges are the server's flags.
var services = stepsOf(namespaced, prepareService, validateService)

const firstNodePort = 30000

func prepareService(svc, old *core.Service) {
	if old != nil {
		pluralIP(&old.Spec)
		standInForHealthPort(old) // a snapshot does not keep it
		keepAllocated(svc, old)
		pluralIP(&svc.Spec)
		dropTypeDependent(svc, old)
	}
	pluralIP(&svc.Spec)
	standInForHealthPort(svc)
}

// standInForHealthPort sets the port that the server would have picked, which validation wants.
func standInForHealthPort(svc *core.Service) {
	if serviceutil.NeedsHealthCheck(svc) && svc.Spec.HealthCheckNodePort == 0 {
		svc.Spec.HealthCheckNodePort = firstNodePort
	}
}

func pluralIP(spec *core.ServiceSpec) {
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
}

func validateService(svc, old *core.Service) field.ErrorList {
	// Upstream: initIPFamilyFields, which never makes a Service dual-stack unasked.
	policy := svc.Spec.IPFamilyPolicy
	if old != nil {
		policy = cmp.Or(policy, old.Spec.IPFamilyPolicy)
	}
	if headlessWithoutSelector := svc.Spec.ClusterIP == core.ClusterIPNone && len(svc.Spec.Selector) == 0; policy == nil && headlessWithoutSelector {
		policy = new(core.IPFamilyPolicyRequireDualStack)
	}
	var errs field.ErrorList
	twoFamilies := len(svc.Spec.ClusterIPs) == 2 || len(svc.Spec.IPFamilies) == 2
	if single := core.IPFamilyPolicySingleStack; hasClusterIP(svc) && ptr.Deref(policy, single) == single && twoFamilies {
		errs = append(errs, field.Invalid(field.NewPath("spec", "ipFamilyPolicy"), single,
			"must be 'RequireDualStack' or 'PreferDualStack' when multiple IP families are specified"))
	}
	// Upstream: allocNodePorts. No server's range has such a port.
	for i, port := range svc.Spec.Ports {
		if hasNodePorts(svc) && (port.NodePort < 0 || port.NodePort > math.MaxUint16) {
			errs = append(errs, field.Invalid(field.NewPath("spec", "ports").Index(i).Child("nodePort"), port.NodePort, "provided port is not in the valid range"))
		}
	}
	if old == nil {
		return append(errs, validation.ValidateServiceCreate(svc)...)
	}
	return append(errs, validation.ValidateServiceUpdate(svc, old)...)
}

func hasClusterIP(svc *core.Service) bool { return svc.Spec.Type != core.ServiceTypeExternalName }

func hasNodePorts(svc *core.Service) bool {
	return svc.Spec.Type == core.ServiceTypeNodePort || svc.Spec.Type == core.ServiceTypeLoadBalancer
}

// keepAllocated leaves a Service what the server gave it.
// Upstream: patchAllocatedValues, normalizeClusterIPs and initIPFamilyFields.
func keepAllocated(svc, old *core.Service) {
	spec, was := &svc.Spec, &old.Spec
	if hasClusterIP(old) && hasClusterIP(svc) {
		spec.ClusterIP = cmp.Or(spec.ClusterIP, was.ClusterIP)
		if len(spec.ClusterIPs) == 0 {
			spec.ClusterIPs = was.ClusterIPs
		}
	}
	sameIPs := slices.Equal(spec.ClusterIPs, was.ClusterIPs)
	if sameIPs && spec.ClusterIP != was.ClusterIP {
		spec.ClusterIPs = nil // pluralIP fills it in
	}
	// To ask for a single stack gives up the second address.
	if ptr.Deref(spec.IPFamilyPolicy, "") == core.IPFamilyPolicySingleStack {
		if sameIPs && len(spec.ClusterIPs) > 1 {
			spec.ClusterIPs = spec.ClusterIPs[:1]
		}
		if slices.Equal(spec.IPFamilies, was.IPFamilies) && len(spec.IPFamilies) > 1 {
			spec.IPFamilies = spec.IPFamilies[:1]
		}
	}
	if serviceutil.NeedsHealthCheck(old) && serviceutil.NeedsHealthCheck(svc) {
		spec.HealthCheckNodePort = cmp.Or(spec.HealthCheckNodePort, was.HealthCheckNodePort)
	}
}

// dropTypeDependent clears what a Service's new type has no use for, unless the update sets it anew.
// Upstream: dropTypeDependentFields.
func dropTypeDependent(svc, old *core.Service) {
	spec, was := &svc.Spec, &old.Spec
	loses := func(has func(*core.Service) bool) bool { return has(old) && !has(svc) }
	if loses(hasClusterIP) {
		if slices.Equal(spec.ClusterIPs, was.ClusterIPs) {
			spec.ClusterIP, spec.ClusterIPs = "", nil
		}
		if slices.Equal(spec.IPFamilies, was.IPFamilies) {
			spec.IPFamilies = nil
		}
		if ptr.Equal(spec.IPFamilyPolicy, was.IPFamilyPolicy) {
			spec.IPFamilyPolicy = nil
		}
	}
	newNodePort := func(port core.ServicePort) bool {
		return port.NodePort != 0 && !slices.ContainsFunc(was.Ports, func(had core.ServicePort) bool { return had.NodePort == port.NodePort })
	}
	if loses(hasNodePorts) && !slices.ContainsFunc(spec.Ports, newNodePort) {
		for i := range spec.Ports {
			spec.Ports[i].NodePort = 0
		}
	}
	if loses(serviceutil.NeedsHealthCheck) && spec.HealthCheckNodePort == was.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if loses(serviceutil.ExternallyAccessible) && spec.ExternalTrafficPolicy == was.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if was.Type == core.ServiceTypeLoadBalancer && spec.Type != was.Type {
		svc.Status = core.ServiceStatus{}
		if ptr.Equal(spec.AllocateLoadBalancerNodePorts, was.AllocateLoadBalancerNodePorts) {
			spec.AllocateLoadBalancerNodePorts = nil
		}
		if ptr.Equal(spec.LoadBalancerClass, was.LoadBalancerClass) {
			spec.LoadBalancerClass = nil
		}
	}
}
