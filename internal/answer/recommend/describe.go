package recommend

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/findings"
	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// Container is the advice for one container of a workload or a bare pod.
type Container struct {
	Owner object.Source
	Name  string
	// Init is set for one of initContainers, and Alone for a pod's only container.
	Init, Alone bool
	Replicas    int
	// Before and After are as admitted, with every resource. Old and New have their CPU and memory.
	Before, After corev1.ResourceRequirements
	Old, New      Values
	// Edit has what is to be written. It is empty if nothing changes.
	Edit    corev1.ResourceRequirements
	Reasons []string
	// Held is empty unless something was not lowered.
	Held Hold

	history *trace
}

// Changes reports whether the container gets new values.
func (c *Container) Changes() bool { return c.Old != c.New }

// Reason joins the Reasons.
func (c *Container) Reason() string { return strings.Join(c.Reasons, "; ") }

// Changed returns the containers that get new values, those whose requests move the most first.
func (r *Result) Changed() (changed []*Container) {
	for i := range r.Containers {
		if c := &r.Containers[i]; c.Changes() {
			changed = append(changed, c)
		}
	}
	moved := func(c *Container) float64 {
		// A general-purpose machine has 4Gi for each core.
		cores := math.Abs(float64(c.New.CPURequest-c.Old.CPURequest))/1000 + math.Abs(float64(c.New.MemoryRequest-c.Old.MemoryRequest))/(4<<30)
		return cores * float64(c.Replicas)
	}
	slices.SortStableFunc(changed, func(x, y *Container) int { return cmp.Compare(moved(y), moved(x)) })
	return changed
}

// Point is the most that any replica used in a part of the history.
type Point struct {
	CPU    quantity.MilliCPU
	Memory quantity.Bytes
}

// History returns at most so many points, evenly apart, or none if the container has no history.
func (c *Container) History(most int) []Point {
	if c.history == nil {
		return nil
	}
	points := make([]Point, min(most, len(c.history.cpu)))
	for i, cpu := range c.history.cpu {
		p := &points[i*len(points)/len(c.history.cpu)]
		p.CPU, p.Memory = max(p.CPU, quantity.MilliCPU(cpu+0.5)), max(p.Memory, quantity.Bytes(c.history.memory[i]*mebibyte))
	}
	return points
}

func (a *adviser) describe(p proposal) (all []Container) {
	for _, c := range a.containers {
		if !a.scope.Shows(c.of.Ref) {
			continue
		}
		own := p[c.index]
		out := Container{
			Owner: c.of.Source, Name: c.spec.Name, Init: c.init, Alone: len(c.of.containers) == 1, Replicas: c.of.replicas,
			Before: c.spec.Resources, After: own.over(c.spec.Resources), Old: c.today, New: own.Values,
			Reasons: own.reasons(), Held: own.held, history: c.busiest,
		}
		if out.Changes() {
			// Both requests are written, since one that is left out would follow its limit.
			edit := own.Values
			if edit.CPULimit == c.today.CPULimit {
				edit.CPULimit = 0
			}
			out.Edit = edit.over(corev1.ResourceRequirements{})
		}
		all = append(all, out)
	}
	return all
}

// caveats says what the history cannot show.
func (a *adviser) caveats(r *Result, p proposal) (all []diag.Finding) {
	note := func(severity diag.Severity, fix, format string, args ...any) {
		all = append(all, diag.Finding{ID: diag.Assumed, Severity: severity, Object: diag.Ref{Kind: "Cluster"}, Message: fmt.Sprintf(format, args...), Fix: fix})
	}
	const week = 7 * 24 * time.Hour
	if r.Length < week-2*a.grid.step {
		note(diag.Info, "read more, as with --since 14d", "%s of history cannot show a weekly peak", usage.Elapsed(r.Length))
	}
	without := len(slices.DeleteFunc(slices.Clone(a.containers), func(c *container) bool { return c.whole != nil || c.once }))
	if without > 0 {
		note(diag.Info, "", "the replay takes %s with no history to use what is requested, or measured now if that is more", phrase.Count(without, "container"))
	}
	if _, after := r.Nodes(); r.ByRequests < after {
		note(diag.Warning, "set the pools' minimum sizes to the new counts",
			"the new requests alone would fit on %s, where the replay runs short; a node autoscaler goes by requests", phrase.Count(r.ByRequests, "node"))
	}
	for _, c := range a.containers {
		if own := &p[c.index]; c.busiest != nil && a.scope.Shows(c.of.Ref) && a.isKilled(c, own.MemoryLimit, a.grid.whole()) {
			all = append(all, diag.Finding{
				ID: "limit-too-low", Severity: diag.Critical, Object: c.of.Ref, Pos: c.of.Pos,
				Message: fmt.Sprintf("container %s is still OOM-killed under its limit of %s (%s)", c.spec.Name, own.MemoryLimit, strings.Join(own.reasons(), "; ")),
				Fix:     "remove what holds its memory limit down",
			})
		}
	}
	return findings.Unsilenced(a.today, slices.Concat(r.Verdict.Unchecked, all, slices.DeleteFunc(a.today.Caveats(), func(f diag.Finding) bool {
		return f.ID == diag.Unchecked
	})))
}
