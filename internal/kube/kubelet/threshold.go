package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"podfit/internal/quantity"

	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
)

// Eviction is when the kubelet evicts pods to save the node.
type Eviction struct {
	// Memory is the signal memory.available, Disk is nodefs.available, and ImageDisk is imagefs.available.
	Memory, Disk, ImageDisk Signal
	// Transition is how long a pressure condition outlasts its cause.
	Transition time.Duration
	// MaxPodGrace caps a pod's grace period in a soft eviction.
	MaxPodGrace time.Duration
}

// Signal is the thresholds on one resource. A zero threshold is never met.
type Signal struct {
	Hard, Soft Threshold
	// SoftGrace is how long Soft must stay met.
	SoftGrace time.Duration
	// MinReclaim is how far above a threshold an eviction must bring the node.
	MinReclaim Threshold
}

// Threshold is an amount, or a fraction of capacity.
type Threshold struct {
	Bytes quantity.Bytes
	// Fraction is a float32 as in the kubelet, which makes 10% of 100Gi 10737418400.
	Fraction float32
}

// Of returns the threshold on a node of the given capacity.
func (t Threshold) Of(capacity quantity.Bytes) quantity.Bytes {
	return t.Bytes + quantity.Bytes(float64(capacity)*float64(t.Fraction))
}

// oneDisk takes the thresholds that are met first on a node with one file system, which both disk signals then watch.
func (e *Eviction) oneDisk(capacity quantity.Bytes) Signal {
	s, images := e.Disk, e.ImageDisk
	if images.Hard.Of(capacity) > s.Hard.Of(capacity) {
		s.Hard, s.MinReclaim = images.Hard, images.MinReclaim
	}
	if images.Soft.Of(capacity) > s.Soft.Of(capacity) {
		s.Soft, s.SoftGrace = images.Soft, images.SoftGrace
	}
	return s
}

func defaultEviction() Eviction {
	return Eviction{
		Memory:     Signal{Hard: Threshold{Bytes: 100 << 20}},
		Disk:       Signal{Hard: Threshold{Fraction: float32(10) / 100}},
		ImageDisk:  Signal{Hard: Threshold{Fraction: float32(15) / 100}},
		Transition: 5 * time.Minute,
	}
}

// otherSignals are valid, and watch what podfit does not model.
var otherSignals = []string{
	"allocatableMemory.available", "nodefs.inodesFree", "imagefs.inodesFree",
	"containerfs.available", "containerfs.inodesFree", "pid.available",
}

func (r *reader) eviction(in *kubeletv1beta1.KubeletConfiguration) Eviction {
	e := defaultEviction()
	if merge := in.MergeDefaultEvictionSettings; in.EvictionHard != nil && (merge == nil || !*merge) {
		e.Memory, e.Disk, e.ImageDisk = Signal{}, Signal{}, Signal{}
	}
	e.Transition = cmp.Or(in.EvictionPressureTransitionPeriod.Duration, e.Transition)
	e.MaxPodGrace = time.Duration(in.EvictionMaxPodGracePeriod) * time.Second
	each := func(field string, values map[string]string, set func(s *Signal, field, name string)) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			switch field := field + "." + name; {
			case name == "memory.available":
				set(&e.Memory, field, name)
			case name == "nodefs.available":
				set(&e.Disk, field, name)
			case name == "imagefs.available":
				set(&e.ImageDisk, field, name)
			case slices.Contains(otherSignals, name):
				set(&Signal{}, field, name)
			default:
				r.fail(field, "is not an eviction signal", "write one such as memory.available or nodefs.available")
			}
		}
	}
	each("evictionHard", in.EvictionHard, func(s *Signal, field, name string) { s.Hard = r.threshold(field, in.EvictionHard[name]) })
	each("evictionMinimumReclaim", in.EvictionMinimumReclaim, func(s *Signal, field, name string) {
		s.MinReclaim = r.threshold(field, in.EvictionMinimumReclaim[name])
	})
	each("evictionSoft", in.EvictionSoft, func(s *Signal, field, name string) {
		s.Soft = r.threshold(field, in.EvictionSoft[name])
		grace, err := time.ParseDuration(in.EvictionSoftGracePeriod[name])
		if s.Soft != (Threshold{}) && (err != nil || grace < 0) {
			r.fail(field, "a soft threshold needs a grace period", fmt.Sprintf("set evictionSoftGracePeriod like {%s: 1m30s}", name))
		}
		s.SoftGrace = grace
	})
	return e
}

func (r *reader) threshold(field, text string) Threshold {
	number, isPercent := strings.CutSuffix(text, "%")
	if !isPercent {
		return Threshold{Bytes: quantity.BytesOf(r.quantity(field, text))}
	}
	percent, err := strconv.ParseFloat(number, 32)
	if inRange := percent >= 0 && percent <= 100; err != nil || !inRange {
		r.fail(field, fmt.Sprintf("%q is not a percentage", text), "write one from 0% to 100%")
	}
	if text == "100%" { // like 0%, it switches the signal off
		return Threshold{}
	}
	return Threshold{Fraction: float32(percent) / 100}
}
