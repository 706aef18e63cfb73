// Package kubeversion is the one table of what changes between Kubernetes releases.
package kubeversion

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// Minor is the 34 of Kubernetes 1.34. The zero value behaves as Default.
type Minor int

// The releases whose rules podfit knows, and the one that it follows if nothing names any.
const (
	Oldest  Minor = 31
	Default Minor = 34
	Newest  Minor = 37
)

// Change is a behaviour that starts with some release.
type Change int

// The changes that alter an answer. Those in what the API server accepts are in package kinds, beside its libraries.
const (
	PlacedSidecarsScore       Change = iota // NodeResourcesFit scores a placed pod's sidecars beside its containers, not like init containers
	UnpinnedNodesCount                      // a Pending message counts the nodes that a pod's affinity for one name rules out
	SidecarOOMScore                         // a sidecar's oom_score_adj is no higher than that of the containers that it serves
	SingleProcessOOMKill                    // the kubelet has singleProcessOOMKill
	BalanceSkipsBestEffort                  // BalancedAllocation gives 0 to a pod that requests nothing
	ResizeCounts                            // a resize in flight counts on the node and in quotas
	ExclusiveCPUsUnthrottled                // a container with CPUs of its own gets no quota, nor does its pod
	SidecarPortsCount                       // NodePorts counts the host ports of sidecars
	TooLargeIsHopeless                      // preemption passes over a node whose whole allocatable is too small
	DevicesByDefault                        // the scheduler runs DynamicResources, which adds to each Pending message
	RefusesCgroupV1                         // the kubelet will not start on cgroup v1
	BackOffMaximum                          // the kubelet takes crashLoopBackOff.maxContainerRestartPeriod
	DevicesScore                            // DynamicResources prefers the nodes that have a request's earlier alternatives
	BalanceScoresChange                     // BalancedAllocation scores the change in balance, not the balance
	ImageVolumesScore                       // ImageLocality counts image volumes
	ClassesBackResources                    // a DeviceClass can provide an extended resource
	AllAsFallback                           // the allocator can give all devices for an alternative after the first
	CustomCFSPeriod                         // the kubelet takes cpuCFSQuotaPeriod
	EmptyPodResourcesIgnored                // `spec.resources: {}` leaves the QoS class to the containers
	ResizeSumsFirst                         // a resize counts as the largest of the pod's sums, not the sum of each container's largest
	QuietDevices                            // DynamicResources adds nothing to a Pending message
	StorageScores                           // VolumeBinding prefers the nodes with the most storage to spare
	SidecarStorageLimits                    // ephemeral-storage limits apply to sidecars
	HugePagesAreNotAvailable                // eviction leaves huge pages out of a node's available memory
	StatefulSetMaxUnavailable               // a StatefulSet replaces up to maxUnavailable pods at once
)

var since = [...]Minor{
	PlacedSidecarsScore:       32,
	UnpinnedNodesCount:        32,
	SidecarOOMScore:           32,
	SingleProcessOOMKill:      32,
	BalanceSkipsBestEffort:    33,
	ResizeCounts:              33,
	ExclusiveCPUsUnthrottled:  33,
	SidecarPortsCount:         34,
	TooLargeIsHopeless:        34,
	DevicesByDefault:          34,
	RefusesCgroupV1:           35,
	BackOffMaximum:            35,
	DevicesScore:              35,
	BalanceScoresChange:       36,
	ImageVolumesScore:         36,
	ClassesBackResources:      36,
	AllAsFallback:             36,
	CustomCFSPeriod:           36,
	EmptyPodResourcesIgnored:  37,
	ResizeSumsFirst:           37,
	QuietDevices:              37,
	StorageScores:             37,
	SidecarStorageLimits:      37,
	HugePagesAreNotAvailable:  37,
	StatefulSetMaxUnavailable: 37,
}

// Since returns the first release that has the change.
func (c Change) Since() Minor { return since[c] }

// Has reports whether the release has the change.
func (m Minor) Has(c Change) bool { return cmp.Or(m, Default) >= since[c] }

// Nearest returns the closest release whose rules podfit knows.
func (m Minor) Nearest() Minor { return min(max(cmp.Or(m, Default), Oldest), Newest) }

func (m Minor) String() string { return fmt.Sprintf("1.%d", int(m)) }

// Parse reads "1.34", "v1.34.3" or "v1.33.5-eks-113cf36".
func Parse(text string) (Minor, error) {
	v, err := version.ParseGeneric(text)
	if err != nil || v.Major() != 1 || v.Minor() > 999 {
		return 0, fmt.Errorf("%q is not a Kubernetes version; write it like %s", text, Default)
	}
	return Minor(v.Minor()), nil
}
