package recommend

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/diag"
	"podfit/internal/input/kinds"
	"podfit/internal/input/object"
	"podfit/internal/kube/apply"
	"podfit/internal/quantity"
)

// Values are a container's requests and limits. Zero is none.
type Values struct {
	CPURequest, CPULimit       quantity.MilliCPU
	MemoryRequest, MemoryLimit quantity.Bytes
}

func valuesOf(r corev1.ResourceRequirements) Values {
	return Values{
		quantity.CPUOf(*r.Requests.Cpu()), quantity.CPUOf(*r.Limits.Cpu()),
		quantity.BytesOf(*r.Requests.Memory()), quantity.BytesOf(*r.Limits.Memory()),
	}
}

func (v *Values) raiseLimitsToRequests() {
	if v.CPULimit > 0 {
		v.CPULimit = max(v.CPULimit, v.CPURequest)
	}
	if v.MemoryLimit > 0 {
		v.MemoryLimit = max(v.MemoryLimit, v.MemoryRequest)
	}
}

// over returns requirements with these values in them. One that stays the same keeps its spelling.
func (v Values) over(old corev1.ResourceRequirements) corev1.ResourceRequirements {
	r := *old.DeepCopy()
	set := func(list *corev1.ResourceList, name corev1.ResourceName, q resource.Quantity) {
		if q.IsZero() || q.Cmp((*list)[name]) == 0 {
			return
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = q
	}
	set(&r.Requests, corev1.ResourceCPU, v.CPURequest.Quantity())
	set(&r.Requests, corev1.ResourceMemory, v.MemoryRequest.Quantity())
	set(&r.Limits, corev1.ResourceMemory, v.MemoryLimit.Quantity())
	if v.CPULimit == 0 {
		delete(r.Limits, corev1.ResourceCPU)
	}
	set(&r.Limits, corev1.ResourceCPU, v.CPULimit.Quantity())
	return r
}

// advice is the values for one container, and why.
type advice struct {
	Values
	// note is about the container as a whole, and why has the reason for each value.
	note string
	why  [len(valueNames)]string
	// held is the first cause for which a value was not lowered, and heldWhy that in words.
	held    Hold
	heldWhy string
}

func (a *advice) hold(cause Hold, why string) {
	if a.held == "" {
		a.held, a.heldWhy = cause, why
	}
}

// value is one of the fields of Values.
type value int

const (
	cpuRequest value = iota
	cpuLimit
	memoryRequest
	memoryLimit
)

var valueNames = [...]string{"cpu request", "cpu limit", "memory request", "memory limit"}

func (a *advice) say(of value, format string, args ...any) { a.why[of] = fmt.Sprintf(format, args...) }

// adjust makes a change, and gives its reason to each value that it alters. It reports whether there was one.
func (a *advice) adjust(why string, change func()) bool {
	was := a.Values
	change()
	for i, altered := range [...]bool{
		a.CPURequest != was.CPURequest, a.CPULimit != was.CPULimit, a.MemoryRequest != was.MemoryRequest, a.MemoryLimit != was.MemoryLimit,
	} {
		if altered {
			a.why[i] = why
		}
	}
	return a.Values != was
}

// reasons has a line for each value, or one for a request and a limit with the same reason.
func (a *advice) reasons() (lines []string) {
	if a.note != "" {
		lines = append(lines, a.note)
	}
	for i, why := range a.why {
		switch isLimit := i%2 == 1; {
		case why == "":
		case isLimit && why == a.why[i-1]:
			lines[len(lines)-1] = valueNames[i-1] + " and limit: " + why
		default:
			lines = append(lines, valueNames[i]+": "+why)
		}
	}
	return lines
}

// proposal has the advice for each container, at its index.
type proposal []advice

func (p proposal) values(c *container) Values { return p[c.index].Values }

func (a *adviser) unchanged() proposal {
	p := make(proposal, len(a.containers))
	for i, c := range a.containers {
		p[i].Values = c.today
	}
	return p
}

// editor gives each subject's object the proposed values.
func (a *adviser) editor(p proposal) apply.Editor {
	return func(src *object.Source, old kinds.APIObject) (kinds.APIObject, *diag.Refusal) {
		s := a.byRef[src.Ref]
		if s == nil || !p.changes(s) {
			return nil, nil
		}
		obj := old.DeepCopyObject().(kinds.APIObject)
		for _, spec := range object.Containers(kinds.PodSpec(obj)) {
			if c := s.container(spec.Name); c != nil && p.values(c) != c.today {
				spec.Resources = p.values(c).over(spec.Resources)
			}
		}
		return obj, nil
	}
}

func (p proposal) changes(s *subject) bool {
	for _, c := range s.containers {
		if p.values(c) != c.today {
			return true
		}
	}
	return false
}

func (s *subject) container(name string) *container {
	for _, c := range s.containers {
		if c.spec.Name == name {
			return c
		}
	}
	return nil
}
