package cluster

import (
	"cmp"
	"slices"

	"podfit/internal/input/object"

	corev1 "k8s.io/api/core/v1"
)

// HostPort is a port that a pod takes on its node.
type HostPort struct {
	IP       string
	Protocol corev1.Protocol
	Port     int32
}

const everyIP = "0.0.0.0"

// HostPortsOf lists the host ports of a defaulted pod's containers and sidecars.
func HostPortsOf(spec *corev1.PodSpec) (ports []HostPort) {
	for i, c := range object.Containers(spec) {
		if object.RunsOnce(spec, i) {
			continue
		}
		for _, p := range c.Ports {
			if p.HostPort > 0 {
				ports = append(ports, HostPort{cmp.Or(p.HostIP, everyIP), cmp.Or(p.Protocol, corev1.ProtocolTCP), p.HostPort})
			}
		}
	}
	return ports
}

// PortTaken reports whether one of the pods holds one of the wanted ports.
func PortTaken(wanted []HostPort, pods []*Pod) bool {
	for _, want := range wanted {
		for _, p := range pods {
			if slices.ContainsFunc(p.Shape.HostPorts, func(held HostPort) bool {
				return held.Port == want.Port && held.Protocol == want.Protocol &&
					(held.IP == want.IP || held.IP == everyIP || want.IP == everyIP)
			}) {
				return true
			}
		}
	}
	return false
}
