package kubelet

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// IsDevice reports whether a device plugin hands the resource out. A Node object
// does not say, so every extended resource counts but those known to be plain numbers.
func IsDevice(name corev1.ResourceName) bool {
	domain, _, _ := strings.Cut(string(name), "/")
	return quantity.IsExtended(name) && domain != "example.com" && name != "vpc.amazonaws.com/pod-eni"
}

func admitDevices(p *cluster.Pod, n *cluster.Node) Verdict {
	for _, want := range p.Shape.Load.Requests.Other {
		if !IsDevice(want.Name) || n.Allocatable.Get(want.Name) == 0 {
			continue
		}
		// Containers are served in order, and the message has the numbers of the first that goes short.
		free, reusable := max(n.Free(want.Name), 0), int64(0)
		for i, c := range object.Containers(p.Shape.Spec) {
			count := deviceCount(c, want.Name)
			fresh := max(count-reusable, 0)
			if fresh > free {
				return reject("UnexpectedAdmissionError", "Allocate failed due to requested number of devices unavailable for %s. "+
					"Requested: %d, Available: %d, which is unexpected", want.Name, fresh, free)
			}
			free, reusable = free-fresh, reusable+fresh
			if !object.RunsOnce(p.Shape.Spec, i) {
				reusable -= count
			}
		}
	}
	return Verdict{}
}

func deviceCount(c *corev1.Container, name corev1.ResourceName) int64 {
	return int64(quantity.BytesOf(c.Resources.Limits[name]))
}

// Grant is the units of one resource that a container has to itself, numbered
// from 0 on each node: devices, or CPUs under the static CPU manager.
type Grant struct {
	Resource corev1.ResourceName
	IDs      []int
}

func (g Grant) String() string {
	return fmt.Sprintf("%s %s", g.Resource, strings.ReplaceAll(strings.Trim(fmt.Sprint(g.IDs), "[]"), " ", ","))
}

// maxGrant is the most units that get numbers. A larger request counts
// something like megabytes of GPU memory, where a list would say nothing.
const maxGrant = 1024

// Assign gives each of a pod's containers, init ones first, the lowest free
// devices and exclusive CPUs. Held is what the node's other pods have.
// What an init container had goes to the containers after it.
func (n *Node) Assign(s *cluster.Shape, held []Grant) [][]Grant {
	containers := object.Containers(s.Spec)
	grants := make([][]Grant, len(containers))
	assign := func(name corev1.ResourceName, first int, count func(*corev1.Container) int64) {
		taken := map[int]bool{}
		for _, g := range held {
			if g.Resource == name {
				for _, id := range g.IDs {
					taken[id] = true
				}
			}
		}
		for i, c := range containers {
			want := count(c)
			if want == 0 || want > maxGrant {
				continue
			}
			var ids []int
			for id := first; int64(len(ids)) < want; id++ {
				if !taken[id] {
					ids, taken[id] = append(ids, id), !object.RunsOnce(s.Spec, i)
				}
			}
			grants[i] = append(grants[i], Grant{name, slices.Clip(ids)})
		}
	}
	if n.StaticCPUs {
		assign(corev1.ResourceCPU, n.ReservedCPUs(), func(c *corev1.Container) int64 { return n.ExclusiveCPUs(s, c) })
	}
	for _, want := range s.Load.Requests.Other {
		if IsDevice(want.Name) {
			assign(want.Name, 0, func(c *corev1.Container) int64 { return deviceCount(c, want.Name) })
		}
	}
	return grants
}

// ReservedCPUs returns how many CPUs are never handed out exclusively.
func (n *Node) ReservedCPUs() int { return int((n.CPU - n.AllocatableCPU + 999) / 1000) }

// ExclusiveCPUs returns how many CPUs the static CPU manager gives the container to itself.
func (c Config) ExclusiveCPUs(s *cluster.Shape, container *corev1.Container) int64 {
	request := quantity.CPUOf(*container.Resources.Requests.Cpu())
	if !c.StaticCPUs || s.QOS != corev1.PodQOSGuaranteed || request%1000 != 0 || hasPodResources(s.Spec) {
		return 0
	}
	return int64(request / 1000)
}

func hasPodResources(spec *corev1.PodSpec) bool {
	return spec.Resources != nil && len(spec.Resources.Requests)+len(spec.Resources.Limits) > 0
}
