package schedule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"podfit/internal/kube/cluster"
	"podfit/internal/kubeversion"
	"podfit/internal/quantity"
)

// fit holds the rules that depend on one node's own pods: NodePorts,
// NodeResourcesFit and BalancedAllocation. Pods that ask for the same share one.
type fit struct {
	profile *profile
	ports   []cluster.HostPort
	// needs is the request less the resources that the profile ignores.
	needs quantity.Amounts
	// unmarked is tooLarge in the releases that do not tell it from any other shortage.
	unmarked verdict
	// scored and balanced are the resources that count toward each score.
	scored, balanced []scoredResource
	balanceChange    bool
	// usual is set if rateUsual can stand in for fitScore and balanceScore.
	usual bool
	// backed are the extended resources that a node with none of them may have as devices.
	backed []corev1.ResourceName

	// The rest is set in a copy for pods with claims.
	claiming, scoresStorage, scoresDevices bool
	plugins                                claimPlugins
	claims                                 Claims
}

type scoredResource struct {
	name    corev1.ResourceName
	weight  int64
	request int64
}

func (s *Scheduler) fitOf(p *profile, a *cluster.Admitted) *fit {
	requests := &a.Load.Requests
	key := fitKey{p, requests.CPU, a.ScoredIncoming.CPU, requests.Memory, a.ScoredIncoming.Memory, requests.Storage, ""}
	if len(requests.Other)+len(a.HostPorts) > 0 {
		key.rest = fmt.Sprint(requests.Other, a.HostPorts)
	}
	if f := s.index.fits[key]; f != nil {
		return f
	}
	f := &fit{profile: p, balanceChange: s.version.Has(kubeversion.BalanceScoresChange)}
	if !s.version.Has(kubeversion.TooLargeIsHopeless) {
		f.unmarked = tooLarge
	}
	if p.filters("NodePorts") {
		f.ports = a.HostPorts
	}
	if p.filters(Fit.String()) {
		f.needs = requests.Clone()
		f.needs.Other = slices.DeleteFunc(f.needs.Other, func(o quantity.Named) bool {
			group, _, _ := strings.Cut(string(o.Name), "/")
			return o.Value == 0 || quantity.IsExtended(o.Name) &&
				(slices.Contains(p.ignoredResources, string(o.Name)) || slices.Contains(p.ignoredGroups, group))
		})
	}
	for _, o := range f.needs.Other {
		if s.Devices.Backs(o.Name) {
			f.backed = append(f.backed, o.Name)
		}
	}
	standing := requests.Clone()
	standing.CPU, standing.Memory = a.ScoredIncoming.CPU, a.ScoredIncoming.Memory
	f.scored, f.balanced = scoredResources(p.strategy.Resources, &standing), scoredResources(p.balancedResources, requests)
	if s.version.Has(kubeversion.BalanceSkipsBestEffort) && !slices.ContainsFunc(f.balanced, func(r scoredResource) bool { return r.request > 0 }) {
		f.balanced = nil
	}
	f.usual = f.needs.Pods > 0 && p.strategy.Type != schedulerv1.RequestedToCapacityRatio &&
		slices.Equal(p.strategy.Resources, cpuAndMemory) && slices.Equal(p.balancedResources, cpuAndMemory)
	s.index.fits[key] = f
	return f
}

type fitKey struct {
	profile                       *profile
	cpu, scoredCPU                quantity.MilliCPU
	memory, scoredMemory, storage quantity.Bytes
	rest                          string
}

// scoredResources leaves out extended resources that the pod does not ask for.
func scoredResources(specs []schedulerv1.ResourceSpec, requests *quantity.Amounts) []scoredResource {
	out := make([]scoredResource, 0, len(specs))
	for _, spec := range specs {
		r := scoredResource{name: corev1.ResourceName(spec.Name), weight: spec.Weight}
		switch r.request = requests.Get(r.name); r.name {
		case corev1.ResourcePods:
		case corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
			out = append(out, r)
		default:
			if r.request > 0 {
				out = append(out, r)
			}
		}
	}
	if len(out) == 0 {
		return nil
	}
	return out
}

// filter checks the pod against a node that holds pods, whose requests sum to used.
func (f *fit) filter(n *cluster.Node, used *quantity.Amounts, pods []*cluster.Pod) verdict {
	if len(f.ports) > 0 && cluster.PortTaken(f.ports, pods) {
		return 1 << PortTaken
	}
	return f.room(&n.Allocatable, used)
}

func (f *fit) room(has, used *quantity.Amounts) verdict {
	v := short(f.needs.Pods, has.Pods, used.Pods, TooManyPods) &^ tooLarge
	v |= short(f.needs.CPU, has.CPU, used.CPU, ShortOfCPU)
	v |= short(f.needs.Memory, has.Memory, used.Memory, ShortOfMemory)
	v |= short(f.needs.Storage, has.Storage, used.Storage, ShortOfStorage)
	for i, o := range f.needs.Other {
		if len(f.backed) > 0 && has.Get(o.Name) == 0 && slices.Contains(f.backed, o.Name) {
			continue
		}
		v |= short(o.Value, has.Get(o.Name), used.Get(o.Name), Reason(min(int(shortOfOther)+i, int(lastReason))))
	}
	return v &^ f.unmarked
}

func short[T ~int64](need, has, used T, reason Reason) verdict {
	switch {
	case need <= has-used || need == 0:
		return 0
	case need > has:
		return 1<<reason | tooLarge
	}
	return 1 << reason
}

// amounts returns what the node has of a resource and what is requested of it.
func (r *scoredResource) amounts(n *cluster.Node, compute *quantity.Amounts) (has, used int64) {
	switch r.name {
	case corev1.ResourceCPU:
		has, used = int64(n.Allocatable.CPU), int64(compute.CPU)
	case corev1.ResourceMemory:
		has, used = int64(n.Allocatable.Memory), int64(compute.Memory)
	default:
		has, used = n.Allocatable.Get(r.name), n.Used.Requests.Get(r.name)
	}
	return has, min(used, has) // every score treats overfull as full
}

// fitScore is NodeResourcesFit's score, 0 to 100.
func (f *fit) fitScore(n *cluster.Node) int64 {
	var sum, weights int64
	strategy := &f.profile.strategy
	for i := range f.scored {
		r := &f.scored[i]
		has, used := r.amounts(n, &n.Used.Scored)
		if has == 0 {
			continue
		}
		var score int64
		switch used = min(used+r.request, has); strategy.Type {
		case schedulerv1.LeastAllocated:
			score = (has - used) * 100 / has
		case schedulerv1.MostAllocated:
			score = used * 100 / has
		default:
			// This strategy leaves a resource that scores 0 out of the mean.
			if score = onShape(strategy.RequestedToCapacityRatio.Shape, used*100/has); score == 0 {
				continue
			}
		}
		sum, weights = sum+score*r.weight, weights+r.weight
	}
	switch {
	case weights == 0:
		return 0
	case strategy.Type == schedulerv1.RequestedToCapacityRatio:
		return int64(math.Round(float64(sum) / float64(weights)))
	}
	return int64(uint32(sum) / uint32(weights))
}

// onShape reads a utilization off the broken line, whose scores run from 0 to 10.
func onShape(shape []schedulerv1.UtilizationShapePoint, utilization int64) int64 {
	for i, point := range shape {
		x, y := int64(point.Utilization), int64(point.Score)*10
		if utilization > x {
			continue
		}
		if i == 0 {
			return y
		}
		x0, y0 := int64(shape[i-1].Utilization), int64(shape[i-1].Score)*10
		return y0 + (y-y0)*(utilization-x0)/(x-x0)
	}
	return int64(shape[len(shape)-1].Score) * 10
}

// balanceScore is NodeResourcesBalancedAllocation's score, 0 to 100.
func (f *fit) balanceScore(n *cluster.Node) int64 {
	switch {
	case f.balanced == nil:
		return 0
	case f.balanceChange:
		return 50 + (50+f.balance(n, 1)-f.balance(n, 0))/2
	}
	return f.balance(n, 1)
}

// balance is 100 less the standard deviation of the requested fractions, with
// copies more of the pod. The float64 conversions forbid fused multiply-add,
// which would round differently on arm64.
func (f *fit) balance(n *cluster.Node, copies int64) int64 {
	fractions, total := make([]float64, 0, 4), 0.0
	for i := range f.balanced {
		r := &f.balanced[i]
		if has, used := r.amounts(n, &n.Used.Requests); has > 0 {
			fraction := float64(min(used+copies*r.request, has)) / float64(has)
			fractions, total = append(fractions, fraction), total+fraction
		}
	}
	deviation := 0.0
	if len(fractions) == 2 {
		deviation = math.Abs(float64((fractions[0] - fractions[1]) / 2))
	} else if len(fractions) > 2 {
		mean, squares := total/float64(len(fractions)), 0.0
		for _, fraction := range fractions {
			squares += float64((fraction - mean) * (fraction - mean))
		}
		deviation = math.Sqrt(squares / float64(len(fractions)))
	}
	return int64((1 - deviation) * 100)
}
