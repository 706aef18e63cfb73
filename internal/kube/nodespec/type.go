// Package nodespec turns short descriptions of machines, as given to --nodes and
// --node-type, into the Node objects that a kubelet on them would register. For
// a cloud's machine types the result is an estimate that errs on the small
// side. It does no I/O.
package nodespec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// Help describes the syntax in a flag's one line.
const Help = "add `COUNT:TYPE` nodes, as 3:cpu=4,memory=16Gi or 3:eks/m6i.xlarge; also pods=, disk=, zones=, pool=, arch=, nvidia.com/gpu=, label=K=V, taint=K=V:EFFECT (repeatable)"

// Group is some alike nodes.
type Group struct {
	Count int
	Type
}

// Type describes one kind of node.
type Type struct {
	// Text is the description as it was typed, less any price.
	Text string
	// Price is the cost of one node, in any one unit, or nil.
	Price *float64

	provider *provider // nil for a plain kubelet
	machine  machine
	// size has the resources that were stated or that come with the machine type.
	size      corev1.ResourceList
	os, pool  string
	zones     []string
	zoneCount int
	labels    map[string]string
	taints    []corev1.Taint
	// lessSystem takes the provider's own pods out of allocatable.
	lessSystem bool
}

// Parse reads COUNT:TYPE, the value of --nodes.
func Parse(text string) (Group, error) {
	g, err := parseGroup(strings.TrimSpace(text))
	return g, inFlag("--nodes", text, err)
}

// ParseType reads a TYPE alone, the value of --node-type.
func ParseType(text string) (Type, error) {
	if count, rest, ok := strings.Cut(text, ":"); ok && isNumber(count) {
		return Type{}, inFlag("--node-type", text, bad("a node type has no count", "write "+rest))
	}
	t, err := parseType(text)
	return t, inFlag("--node-type", text, err)
}

func parseGroup(text string) (Group, error) {
	count, rest, _ := strings.Cut(text, ":")
	if !isNumber(count) {
		if _, err := parseType(text); err == nil {
			return Group{}, bad("the number of nodes is missing", "put it first, as in 3:"+text)
		}
		return Group{}, bad("it does not start with a number of nodes", "write COUNT:TYPE, as in 3:cpu=4,memory=16Gi")
	}
	n, err := strconv.Atoi(strings.TrimSpace(count))
	if err != nil || n > object.MaxNodes {
		return Group{}, tooManyNodes()
	}
	if n == 0 {
		return Group{}, bad("the number of nodes is 0", "ask for 1 or more")
	}
	if strings.TrimSpace(rest) == "" {
		return Group{}, bad("the size of the nodes is missing", fmt.Sprintf("write %d:cpu=4,memory=16Gi or %[1]d:eks/m6i.xlarge", n))
	}
	t, err := parseType(rest)
	return Group{n, t}, err
}

func isNumber(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && strings.Trim(text, "0123456789") == ""
}

func tooManyNodes() *diag.Error {
	return bad(fmt.Sprintf("more than %d nodes, which is podfit's limit", object.MaxNodes), "ask for fewer")
}

func bad(problem, fix string) *diag.Error { return &diag.Error{Problem: problem, Fix: fix} }

// inFlag names the flag in each of a value's errors.
func inFlag(flag, text string, err error) error {
	var all diag.Errors
	var one *diag.Error
	if !errors.As(err, &all) && errors.As(err, &one) {
		all = diag.Errors{one}
	}
	for _, e := range all {
		e.Object = fmt.Sprintf("%s %q", flag, text)
	}
	return all.Err()
}
