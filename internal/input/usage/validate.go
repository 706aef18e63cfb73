package usage

import (
	"fmt"
	"slices"
	"strings"
)

// MaxThreads is the most threads that a Usage may have.
const MaxThreads = 4096

// Problem is one mistake in a Usage.
type Problem struct {
	Field   string // "spec.memory[1].at"
	Problem string
	Fix     string
}

type problems []Problem

func (ps *problems) add(field, problem, fix string) {
	*ps = append(*ps, Problem{"spec." + field, problem, fix})
}

// Validate returns the mistakes that show without looking at the target.
func (u *Usage) Validate() []Problem {
	var ps problems
	s := &u.Spec
	if kind, name := s.TargetRef(); kind == "" || name == "" || strings.Contains(name, "/") {
		ps.add("target", fmt.Sprintf("%q is not KIND/NAME", s.Target), "write it like Deployment/web or Pod/db")
	}
	if s.Clock != "" && s.Clock != ContainerClock && s.Clock != RunClock {
		ps.add("clock", fmt.Sprintf("%q is not a clock", s.Clock), "write container or run")
	}
	if s.Threads < 0 || s.Threads > MaxThreads {
		ps.add("threads", fmt.Sprintf("%d is out of range", s.Threads), fmt.Sprintf("write a number from 1 to %d", MaxThreads))
	}
	if s.SpreadOver < 0 {
		ps.add("spreadOver", fmt.Sprintf("%d is negative", s.SpreadOver), "write the number of pods at which cpu was measured")
	}
	ps.checkBurst(s)
	checkOrder(&ps, "cpu", s.CPU)
	checkOrder(&ps, "memory", s.Memory)
	checkOrder(&ps, "ephemeralStorage", s.EphemeralStorage)
	ps.checkVolumes(s.Volumes)
	if s.Exit != nil && (s.Exit.Code < 0 || s.Exit.Code > 255) {
		ps.add("exit.code", fmt.Sprintf("%d is not an exit code", s.Exit.Code), "write a number from 0 to 255")
	}
	ps.checkHidden(s.Hidden)
	ps.checkReplicas(s)
	ps.checkThrottling(s.Throttling)
	return ps
}

func (ps *problems) checkBurst(s *Spec) {
	if s.Burst == nil {
		return
	}
	if len(s.CPU) > 0 {
		ps.add("burst", "both cpu and burst are set", "keep one of them")
	}
	if s.Burst.Work <= 0 {
		ps.add("burst.work", "must be above zero", "write the CPU time that each thread needs, like 60ms")
	}
	if s.Burst.Every <= 0 {
		ps.add("burst.every", "must be above zero", "write the time from one burst to the next, like 1s")
	}
}

func (ps *problems) checkVolumes(volumes []Volume) {
	seen := map[string]bool{}
	for i, v := range volumes {
		field := fmt.Sprintf("volumes[%d]", i)
		switch {
		case v.Name == "":
			ps.add(field+".name", "is missing", "name one of the pod's emptyDir volumes")
		case seen[v.Name]:
			ps.add(field+".name", fmt.Sprintf("%q is listed twice", v.Name), "keep one entry")
		}
		seen[v.Name] = true
		if len(v.Size) == 0 {
			ps.add(field+".size", "is missing", "write a quantity or a list of points")
		}
		checkOrder(ps, field+".size", v.Size)
	}
}

func (ps *problems) checkHidden(spans []Hidden) {
	for i, h := range spans {
		field := fmt.Sprintf("hidden[%d]", i)
		if !slices.Contains([]Cause{Throttled, MemoryLimit, OOMKilled, NoData}, h.Cause) {
			ps.add(field+".cause", fmt.Sprintf("%q is not a cause", h.Cause), "write Throttled, MemoryLimit, OOMKilled or NoData")
		}
		ps.checkShare(field+".share", h.Share)
		if h.Kills < 0 || h.Kills > maxCount {
			ps.add(field+".kills", fmt.Sprintf("%d is out of range", h.Kills), "write how many OOM kills there were")
		}
		if h.To < h.From {
			ps.add(field+".to", fmt.Sprintf("%s is before from, %s", h.To, h.From), "swap them")
		}
	}
}

// maxCount keeps sums of counts from overflowing.
const maxCount = 1_000_000

func (ps *problems) checkShare(field string, share float64) {
	if share < 0 || share > 1 {
		ps.add(field, fmt.Sprintf("%g is out of range", share), "write a part of 1, such as 0.4 for 40%")
	}
}

func (ps *problems) checkReplicas(s *Spec) {
	for i, r := range s.Replicas {
		field := fmt.Sprintf("replicas[%d]", i)
		if r.Count < 1 || r.Count > maxCount {
			ps.add(field+".count", fmt.Sprintf("%d is out of range", r.Count), "write how many pods use this much")
		}
		if len(r.CPU) > 0 && s.Burst != nil {
			ps.add(field+".cpu", "both cpu and burst are set", "keep one of them")
		}
		checkOrder(ps, field+".cpu", r.CPU)
		checkOrder(ps, field+".memory", r.Memory)
	}
}

func (ps *problems) checkThrottling(points []Throttling) {
	for i, p := range points {
		field := fmt.Sprintf("throttling[%d]", i)
		ps.checkShare(field+".share", p.Share)
		if i > 0 && p.Limit <= points[i-1].Limit {
			ps.add(field+".limit", fmt.Sprintf("limits are out of order: %s comes after %s", p.Limit, points[i-1].Limit), "list them from lowest to highest")
		}
	}
}

func checkOrder[T Amount](ps *problems, field string, s Series[T]) {
	for i := 1; i < len(s); i++ {
		if s[i].At < s[i-1].At {
			ps.add(fmt.Sprintf("%s[%d].at", field, i),
				fmt.Sprintf("points are out of order: %s comes after %s", s[i].At, s[i-1].At), "list them from earliest to latest")
			return
		}
	}
}
