package admit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	resourcehelper "k8s.io/component-helpers/resource"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/quantity"
)

// limitRange is a LimitRange with its own defaults filled in.
type limitRange struct {
	ref   diag.Ref
	items []corev1.LimitRangeItem
}

func (s *Server) readLimitRanges() {
	s.limitRanges = map[string][]limitRange{}
	for _, item := range s.set.LimitRanges {
		s.limitRanges[item.Ref.Namespace] = append(s.limitRanges[item.Ref.Namespace], limitRange{item.Ref, item.Obj.Spec.Limits})
	}
}

func (d *draft) applyLimitRanges(ranges []limitRange) {
	for _, r := range ranges {
		from := "LimitRange " + r.ref.Name
		for _, item := range r.items {
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			d.maxima = append(d.maxima, item.Max)
			for _, c := range object.Containers(d.spec) {
				d.fill(&c.Resources.Limits, rounded(item.Default), cluster.Default{Container: c.Name, Limit: true, From: from})
				d.fill(&c.Resources.Requests, rounded(item.DefaultRequest), cluster.Default{Container: c.Name, From: from})
			}
		}
	}
}

// breach is one bound of a LimitRange that a container or pod does not meet.
type breach struct {
	text, fix string
	resource  corev1.ResourceName
}

func (b *breach) Error() string { return b.text }

func (d *draft) checkLimitRanges(ranges []limitRange) *diag.Refusal {
	for _, r := range ranges {
		var all []error
		refusal := diag.Refusal{By: diag.ByPolicy, Rule: r.ref}
		check := func(item corev1.LimitRangeItem, field, container string, have corev1.ResourceRequirements) {
			for _, b := range breaches(item, have) {
				if all = append(all, b); len(all) > 1 {
					continue
				}
				refusal.Field, refusal.Cause = field, d.blame(container, b.resource)
				if refusal.Fix = b.fix + " for the pod as a whole"; container != "" {
					refusal.Fix = b.fix + " in container " + container
				}
				refusal.Fix += ", or change " + r.ref.String()
			}
		}
		for _, item := range r.items {
			if len(item.Min)+len(item.Max)+len(item.MaxLimitRequestRatio) == 0 {
				continue
			}
			switch item.Type {
			case corev1.LimitTypeContainer:
				for i, c := range d.spec.Containers {
					check(item, fmt.Sprintf("spec.containers[%d].resources", i), c.Name, c.Resources)
				}
				for i, c := range d.spec.InitContainers {
					check(item, fmt.Sprintf("spec.initContainers[%d].resources", i), c.Name, c.Resources)
				}
			case corev1.LimitTypePod:
				check(item, "spec.containers", "", d.totals())
			}
		}
		if len(all) > 0 {
			refusal.Text = utilerrors.NewAggregate(all).Error()
			return new(refusal)
		}
	}
	return nil
}

// totals is the pod as LimitRanger sums it: no overhead, and of pod-level values only cpu and memory.
func (d *draft) totals() corev1.ResourceRequirements {
	pod, opts := &corev1.Pod{Spec: *d.spec}, resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
	if r := pod.Spec.Resources; r != nil {
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: only(r.Requests, isCompute), Limits: only(r.Limits, isCompute)}
	}
	return corev1.ResourceRequirements{Requests: resourcehelper.PodRequests(pod, opts), Limits: resourcehelper.PodLimits(pod, opts)}
}

func breaches(item corev1.LimitRangeItem, have corev1.ResourceRequirements) (found []*breach) {
	for _, bound := range []struct {
		list  corev1.ResourceList
		check func(corev1.LimitType, corev1.ResourceName, resource.Quantity, corev1.ResourceRequirements) *breach
	}{{item.Min, belowMin}, {item.Max, aboveMax}, {item.MaxLimitRequestRatio, aboveRatio}} {
		for _, name := range quantity.SortedNames(bound.list) {
			if b := bound.check(item.Type, name, bound.list[name], have); b != nil {
				b.resource = name
				found = append(found, b)
			}
		}
	}
	return found
}

func belowMin(per corev1.LimitType, name corev1.ResourceName, least resource.Quantity, have corev1.ResourceRequirements) *breach {
	request, hasRequest := have.Requests[name]
	limit, hasLimit := have.Limits[name]
	var tail string
	switch {
	case !hasRequest:
		tail = ".  No request is specified"
	case request.Cmp(least) < 0:
		tail = ", but request is " + request.String()
	case hasLimit && limit.Cmp(least) < 0:
		tail = ", but limit is " + limit.String()
	default:
		return nil
	}
	b := &breach{text: fmt.Sprintf("minimum %s usage per %s is %s%s", name, per, &least, tail), fix: fmt.Sprintf("request at least %s %s", &least, name)}
	if hasLimit && limit.Cmp(least) < 0 {
		b.fix = fmt.Sprintf("set a %s request and limit of at least %s", name, &least)
	}
	return b
}

func aboveMax(per corev1.LimitType, name corev1.ResourceName, most resource.Quantity, have corev1.ResourceRequirements) *breach {
	request := have.Requests[name]
	limit, hasLimit := have.Limits[name]
	var tail string
	switch {
	case !hasLimit:
		tail = ".  No limit is specified"
	case limit.Cmp(most) > 0:
		tail = ", but limit is " + limit.String()
	case request.Cmp(most) > 0:
		tail = ", but request is " + request.String()
	default:
		return nil
	}
	b := &breach{text: fmt.Sprintf("maximum %s usage per %s is %s%s", name, per, &most, tail), fix: fmt.Sprintf("set a %s limit of at most %s", name, &most)}
	if request.Cmp(most) > 0 {
		b.fix = fmt.Sprintf("set a %s request and limit of at most %s", name, &most)
	}
	return b
}

func aboveRatio(per corev1.LimitType, name corev1.ResourceName, most resource.Quantity, have corev1.ResourceRequirements) *breach {
	request, limit := have.Requests[name], have.Limits[name]
	var tail string
	switch {
	case request.IsZero():
		tail = "no request is specified or request is 0"
	case limit.IsZero():
		tail = "no limit is specified or limit is 0"
	default:
		ratio := thousandths(limit) / thousandths(request)
		if ratio*1000 <= thousandths(most) {
			return nil
		}
		tail = fmt.Sprintf("provided ratio is %f", ratio)
	}
	return &breach{
		text: fmt.Sprintf("%s max limit to request ratio per %s is %s, but %s", name, per, &most, tail),
		fix:  fmt.Sprintf("set a %s request, and a limit of at most %s times it", name, &most),
	}
}

// thousandths is exact wherever LimitRanger's own arithmetic is.
func thousandths(q resource.Quantity) float64 {
	if f := q.AsApproximateFloat64(); f > float64(resource.MaxMilliValue) {
		return f * 1000
	}
	return float64(q.MilliValue())
}

// blame points out a value of the container's that its author never wrote.
func (d *draft) blame(container string, name corev1.ResourceName) string {
	for _, def := range d.defaults {
		if container != "" && def.Container == container && def.Resource == name && def.From != cluster.FromLimit {
			side := "request"
			if def.Limit {
				side = "limit"
			}
			return fmt.Sprintf("container %s sets no %s %s, so %s gave it one", container, name, side, def.From)
		}
	}
	return ""
}

// LargestMemoryLimit returns the most that a namespace's LimitRanges allow a container, and which one says so. Zero is no bound.
func (s *Server) LargestMemoryLimit(namespace string) (most quantity.Bytes, rule string) {
	for _, r := range s.limitRanges[namespace] {
		for _, item := range r.items {
			if bound := quantity.BytesOf(*item.Max.Memory()); bound > 0 && (most == 0 || bound < most) {
				most, rule = bound, r.ref.Name
			}
		}
	}
	return most, rule
}
