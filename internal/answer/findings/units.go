package findings

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

const (
	// No program runs in less memory than this, and nobody bounds a disk at less than that.
	leastMemory, leastStorage = 1_000_000, 100_000
	// Whole cores from this many up may be millicores without their m.
	manyCores = 50
	// No quota is as large.
	absurdCores = 1_000_000
)

// slip is a quantity that cannot be what its author meant.
type slip struct {
	// is says what Kubernetes reads, and fix what to write.
	is, fix string
	huge    bool
}

// slipIn judges a quantity. Whole cores above largest are suspect.
func slipIn(name corev1.ResourceName, q resource.Quantity, largest quantity.MilliCPU) (slip, bool) {
	switch value := q.AsApproximateFloat64(); {
	case value <= 0:
	case name == corev1.ResourceMemory && value < leastMemory, name == corev1.ResourceEphemeralStorage && value < leastStorage:
		return tooFewBytes(q), true
	case name != corev1.ResourceCPU:
	case value < 0.00099:
		return slip{is: "is rounded up to 1m, a thousandth of a core", fix: fmt.Sprintf("write %dm", q.ScaledValue(resource.Micro))}, true
	case value >= absurdCores || value >= manyCores && quantity.CPUOf(q) > largest && q.MilliValue()%1000 == 0:
		return tooManyCores(q), true
	}
	return slip{}, false
}

func tooFewBytes(q resource.Quantity) slip {
	milli := q.MilliValue()
	s := slip{is: fmt.Sprintf("is %g bytes", float64(milli)/1000)}
	switch number, unit := split(q); {
	case milli < 1000 && unit != "m":
		s.is, s.fix = "is less than a byte", "write an amount with its unit, such as 256Mi"
	case unit == "m" && milli > 1000 && milli < 64_000 && milli%250 == 0:
		// Once parsed, 1500m and 1.5 are the same.
		s.fix = fmt.Sprintf("write %gGi or %sMi; a bare number is bytes, and m means thousandths", float64(milli)/1000, number)
	case unit == "m":
		s.fix = "write " + number + "Mi; m means thousandths"
	case unit == "Ki":
		s.fix = "write " + number + "Mi"
	case milli < 64_000:
		// Once parsed, 2000m and 2 are the same.
		s.fix = fmt.Sprintf("write %sGi or %dMi; a bare number is bytes, and m means thousandths", number, milli)
	default:
		s.fix = fmt.Sprintf("write %dMi; a bare number is bytes", q.Value())
	}
	if milli == 1000 {
		s.is = "is 1 byte"
	}
	return s
}

const usualCores = "write whole cores, such as 2, or thousandths, such as 500m"

func tooManyCores(q resource.Quantity) slip {
	s := slip{is: fmt.Sprintf("is %.0f cores", q.AsApproximateFloat64()), huge: true}
	switch number, unit := split(q); {
	case q.AsApproximateFloat64() >= 1e12:
		s.is, s.fix = "is a trillion cores or more", usualCores
	case (unit == "" || unit == "k") && q.Value() < absurdCores:
		s.fix = fmt.Sprintf("a bare number is whole cores; for thousandths write %dm", q.Value())
	case unit == "M" || unit == "Mi":
		s.fix = "write " + number + "m, in lower case"
	default:
		s.fix = usualCores
	}
	return s
}

func split(q resource.Quantity) (number, unit string) {
	text := q.String()
	number = strings.TrimRight(text, "numkKMGTPEi")
	return number, text[len(number):]
}

// effect says what a slip does to a container.
func (s slip) effect(name corev1.ResourceName, limit bool) (diag.Severity, string) {
	switch {
	case s.huge && limit:
		return diag.Warning, "which limits nothing"
	case s.huge:
		return diag.Critical, "more than any node has"
	case !limit:
		return diag.Warning, "so next to nothing is reserved"
	case name == corev1.ResourceMemory:
		return diag.Critical, "too little for the container to start"
	case name == corev1.ResourceCPU:
		return diag.Critical, "so the container is throttled nearly all the time"
	}
	return diag.Critical, "so the first lines of log get the pod evicted"
}

// unitSlips reads the spec as written, so that a default is not reported beside its origin.
func (a *adviser) unitSlips(s *subject) {
	spec := s.Written.Spec
	for i, c := range object.Containers(spec) {
		a.resourceSlips(s, &c.Resources, func() (string, string) { return "container " + c.Name, object.ContainerField(spec, i) })
	}
	if spec.Resources != nil {
		a.resourceSlips(s, spec.Resources, func() (string, string) { return "the pod", "" })
	}
	for i, v := range spec.Volumes {
		if v.EmptyDir == nil || v.EmptyDir.SizeLimit == nil {
			continue
		}
		size := *v.EmptyDir.SizeLimit
		if slip, ok := slipIn(corev1.ResourceEphemeralStorage, size, 0); ok {
			a.say(s, remark{
				UnitSlip, diag.Critical, fmt.Sprintf(".volumes[%d].emptyDir.sizeLimit", i),
				fmt.Sprintf("the sizeLimit %s of emptyDir %s %s, so next to nothing can be written", &size, v.Name, slip.is), slip.fix,
			})
		}
	}
}

var sized = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func (a *adviser) resourceSlips(s *subject, r *corev1.ResourceRequirements, owner func() (who, field string)) {
	for _, name := range sized {
		_, requested := r.Requests[name]
		for i, list := range [2]corev1.ResourceList{r.Requests, r.Limits} {
			slip, ok := slipIn(name, list[name], a.largestCPU)
			// A large node may be all that is missing, unless the number is as round as millicores are.
			if q := list[name]; !ok || slip.huge && q.Value() < 1000 && q.Value()%50 != 0 {
				continue
			}
			q, kind := list[name], [2]string{"request", "limit"}[i]
			// A limit with no request is the request too.
			severity, effect := slip.effect(name, kind == "limit" && (requested || !slip.huge))
			who, field := owner()
			a.say(s, remark{
				UnitSlip, severity, fmt.Sprintf("%s.resources.%ss.%s", field, kind, name),
				fmt.Sprintf("the %s %s %s of %s %s, %s", name, kind, &q, who, slip.is, effect), slip.fix,
			})
		}
	}
}

// policySlips looks at LimitRanges, quotas and reservations, where one slip reaches many pods.
func (a *adviser) policySlips() {
	for i := range a.Set.LimitRanges {
		item := &a.Set.LimitRanges[i]
		for j, l := range item.Obj.Spec.Limits {
			field := fmt.Sprintf("spec.limits[%d].", j)
			a.listSlips(&item.Source, field+"default", notCopied(l.Default, l.Max), "the whole namespace")
			a.listSlips(&item.Source, field+"defaultRequest", notCopied(l.DefaultRequest, l.Default), "the whole namespace")
			a.listSlips(&item.Source, field+"max", l.Max, "the whole namespace")
		}
	}
	for i := range a.Set.Quotas {
		a.listSlips(&a.Set.Quotas[i].Source, "spec.hard", a.Set.Quotas[i].Obj.Spec.Hard, "the whole namespace")
	}
	if k := a.Set.Kubelet; k != nil {
		a.listSlips(&k.Source, "kubeReserved", a.Kubelet.KubeReserved, "every node")
		a.listSlips(&k.Source, "systemReserved", a.Kubelet.SystemReserved, "every node")
	}
}

func (a *adviser) listSlips(source *object.Source, field string, list corev1.ResourceList, reach string) {
	for _, key := range quantity.SortedNames(list) {
		name := strings.TrimPrefix(strings.TrimPrefix(string(key), "requests."), "limits.")
		q := list[key]
		slip, ok := slipIn(corev1.ResourceName(name), q, quantity.Ceiling)
		if !ok {
			continue
		}
		a.add(note{id: UnitSlip, severity: diag.Critical, object: source.Ref, written: source.Written(), word: func() advice {
			message := fmt.Sprintf("%s %s in %s %s, and applies to %s", key, &q, field, slip.is, reach)
			return advice{source.At(field + "." + string(key)), message, slip.fix}
		}})
	}
}

// notCopied leaves out the amounts that defaulting may have taken from another list, where the slip is reported.
func notCopied(list, from corev1.ResourceList) corev1.ResourceList {
	own := maps.Clone(list)
	maps.DeleteFunc(own, func(name corev1.ResourceName, q resource.Quantity) bool { return q.Equal(from[name]) })
	return own
}
