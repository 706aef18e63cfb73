package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"podfit/internal/quantity"

	corev1 "k8s.io/api/core/v1"
)

// Order sorts rows by one figure, largest first. The zero value sorts by name.
type Order struct {
	resource corev1.ResourceName
	// figure is "used", "requests" or "limits". Empty is use if there are metrics, and otherwise requests.
	figure string
	// share compares the figure with a node's allocatable, or a pod's request.
	share bool
}

// ParseOrder reads "name", or RESOURCE[.used|.requests|.limits][%].
func ParseOrder(text string) (Order, error) {
	if text == "name" {
		return Order{}, nil
	}
	var o Order
	name, share := strings.CutSuffix(text, "%")
	for _, figure := range []string{"used", "requests", "limits"} {
		if rest, ok := strings.CutSuffix(name, "."+figure); ok {
			name, o.figure = rest, figure
			break
		}
	}
	o.resource, o.share = corev1.ResourceName(name), share
	if o.resource != corev1.ResourceCPU && o.resource != corev1.ResourcePods && !quantity.InBytes(o.resource) && !quantity.IsExtended(o.resource) {
		return o, fmt.Errorf("cannot sort by %q; write name, cpu, memory, or a figure like memory.requests or cpu.limits%%", text)
	}
	return o, nil
}

func (o Order) sort(rows []Row) []Row {
	if o.figure == "" {
		o.figure = "requests"
		if slices.Contains(Measured, o.resource) && slices.ContainsFunc(rows, func(r Row) bool { return r.Measured > 0 }) {
			o.figure = "used"
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(o.value(&b), o.value(&a)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

func (o Order) value(r *Row) float64 {
	amounts := &r.Requests
	switch o.figure {
	case "used":
		amounts = &r.Used
	case "limits":
		amounts = &r.Limits
	}
	value := float64(amounts.Get(o.resource))
	if o.share {
		// Use with no request at all is infinitely over it, and 0 of 0 is NaN, which sorts last.
		return value / float64(cmp.Or(r.Allocatable.Get(o.resource), r.Requests.Get(o.resource)))
	}
	return value
}
