package recommend

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/workload"
	"podfit/internal/quantity"
	"podfit/internal/runtime/engine"
)

// subject is a workload or a bare pod: what one patch changes, and one rollout replaces.
type subject struct {
	object.Source
	// workload is nil for a bare pod.
	workload *workload.Workload
	shape    *cluster.Shape
	// pods are today's. There is a stand-in if it has none.
	pods       []*cluster.Pod
	containers []*container
	// replicas is the most pods that the history called for.
	replicas int
	// fixed says why its values cannot be changed, or is empty.
	fixed string
}

// container is one container of a subject, with its history.
type container struct {
	index int
	of    *subject
	// spec is as admitted, and so has a LimitRange's defaults.
	spec  *corev1.Container
	today Values
	// init is set for one of initContainers, and once if it is no sidecar. A webhook adds those that are injected.
	init, once, injected bool

	// demands has an entry for each of the subject's pods, which is nil if nothing is known. usages has those that are history, each once.
	demands, usages []*usage.Spec
	// traces has an entry for each of the subject's pods, and busiest the most of them at each point.
	traces  []*trace
	busiest *trace
	// missing marks the points at which nothing was measured, and covers is the longest that a Usage tells of.
	missing []bool
	covers  time.Duration
	// whole and earlier are nil without history.
	whole, earlier *stats
}

func (a *adviser) readSubjects(demands *engine.Demands) error {
	a.findSubjects()
	var start time.Time
	var length time.Duration
	series := 0
	for _, s := range a.subjects {
		for i, spec := range object.Containers(s.shape.Spec) {
			c := &container{
				index: len(a.containers), of: s, spec: spec, today: valuesOf(spec.Resources),
				init: i < len(s.shape.Spec.InitContainers), once: object.RunsOnce(s.shape.Spec, i),
				injected: s.isInjected(spec.Name),
			}
			c.readDemands(demands)
			for _, u := range c.usages {
				start, length, series = cmp.Or(start, u.Start), max(length, u.End()), series+1
			}
			s.containers, a.containers = append(s.containers, c), append(a.containers, c)
		}
	}
	if !slices.ContainsFunc(a.containers, func(c *container) bool { return len(c.usages) > 0 && a.scope.Shows(c.of.Ref) }) {
		return ErrNoHistory
	}
	a.grid = gridFor(start, length, series+len(a.containers))
	for _, s := range a.subjects {
		for _, c := range s.containers {
			a.readTraces(c)
		}
		a.shareLoad(s)
		for _, c := range s.containers {
			a.summarise(c)
		}
	}
	return nil
}

func (a *adviser) findSubjects() {
	a.byRef = map[diag.Ref]*subject{}
	add := func(s *subject) {
		a.subjects, a.byRef[s.Ref] = append(a.subjects, s), s
	}
	for _, w := range a.today.Workloads.All {
		if w.Current.Template == nil || !w.Exists() || w.Outcome == object.Pruned || w.Finished {
			continue
		}
		shape, _ := a.today.ShapeOf(w)
		s := &subject{Source: w.Source, workload: w, shape: shape, replicas: w.Replicas}
		s.pods = slices.DeleteFunc(slices.Clone(w.Pods), func(p *cluster.Pod) bool { return !p.Status.Active() })
		if len(s.pods) == 0 {
			s.pods = []*cluster.Pod{{Shape: shape, Owner: &w.Owner}}
		}
		add(s)
	}
	for _, pod := range a.today.Cluster.Pods {
		if pod.Owner == nil && (pod.Status.Active() || pod.Status == cluster.Rejected) && a.byRef[pod.Top()] == nil {
			add(&subject{Source: pod.Input.Source, shape: pod.Shape, pods: []*cluster.Pod{pod}, replicas: 1})
		}
	}
	slices.SortStableFunc(a.subjects, func(x, y *subject) int { return x.Order - y.Order })
	controllers := map[diag.Ref]*metav1.OwnerReference{}
	a.today.Set.EachWorkload(func(ref diag.Ref, meta metav1.Object, _ *corev1.PodSpec) {
		controllers[ref] = metav1.GetControllerOfNoCopy(meta)
	})
	for _, s := range a.subjects {
		s.fixed = s.whyFixed(controllers[s.Ref])
	}
}

func (s *subject) whyFixed(controller *metav1.OwnerReference) string {
	switch level := s.shape.Spec.Resources; {
	case s.workload != nil && s.workload.Implied:
		return "its pod template is not in the input"
	case s.workload != nil && s.workload.Operated():
		return "an operator makes its pods"
	case controller != nil:
		return fmt.Sprintf("%s %s controls it, and would undo a change", controller.Kind, controller.Name)
	case s.Stored && (s.workload == nil || s.Ref.Kind == workload.Job):
		return fmt.Sprintf("a %s that exists cannot be given a new spec", s.Ref.Kind)
	case level != nil && len(level.Requests)+len(level.Limits) > 0:
		return "its pod has requests or limits of its own, in spec.resources"
	}
	return ""
}

func (s *subject) isInjected(name string) bool {
	written := slices.ContainsFunc(object.Containers(s.shape.Written.Spec), func(c *corev1.Container) bool { return c.Name == name })
	return !written || s.workload != nil && slices.Contains(s.workload.Injected, name)
}

func (c *container) readDemands(demands *engine.Demands) {
	for _, pod := range c.of.pods {
		u, source := demands.Of(pod, c.spec.Name)
		c.demands = append(c.demands, u)
		if source == engine.Written && !slices.Contains(c.usages, u) {
			c.usages = append(c.usages, u)
		}
	}
}

// readTraces puts each pod's demand on the grid. Without history that is the larger of its request and its current use.
func (a *adviser) readTraces(c *container) {
	cpu, memory := c.today.CPURequest, c.today.MemoryRequest
	known := map[*usage.Spec]*trace{}
	for _, u := range c.demands {
		if !slices.Contains(c.usages, u) && u != nil {
			cpu, memory = max(cpu, quantity.MilliCPU(u.CPU.Peak())), max(memory, quantity.Bytes(u.Memory.Peak()))
		} else if u != nil && known[u] == nil {
			known[u] = a.grid.traceOf(u, c.inVolumes(u))
		}
	}
	var assumed *trace
	for _, u := range c.demands {
		if known[u] == nil && assumed == nil {
			assumed = a.grid.steady(cpu, memory)
		}
		c.traces = append(c.traces, cmp.Or(known[u], assumed))
	}
}

// inVolumes returns the most that a Usage writes to volumes that count as memory.
func (c *container) inVolumes(u *usage.Spec) (sum quantity.Bytes) {
	for _, written := range u.Volumes {
		if slices.ContainsFunc(c.of.shape.Spec.Volumes, func(v corev1.Volume) bool {
			return v.Name == written.Name && v.EmptyDir != nil && v.EmptyDir.Medium == corev1.StorageMediumMemory
		}) {
			sum += quantity.Bytes(written.Size.Peak())
		}
	}
	return sum
}

// measured returns the traces that are history, each once.
func (c *container) measured() (traces []*trace) {
	for _, t := range c.traces {
		if !t.assumed && !slices.Contains(traces, t) {
			traces = append(traces, t)
		}
	}
	return traces
}

// summarise works out what the rule needs to know of a container's history.
func (a *adviser) summarise(c *container) {
	if len(c.usages) == 0 {
		return
	}
	g := a.grid
	c.busiest = a.busiestOf(c)
	c.missing = make([]bool, g.points)
	for _, u := range c.usages {
		// History that never changes, or is of a Job's runs, does not show how long it is.
		if !u.Start.IsZero() && (!u.OnRunClock() || u.End() == 0) {
			c.covers = g.length()
		}
		c.covers = max(c.covers, u.End())
		for _, h := range u.Hidden {
			if h.Cause != usage.NoData || !u.OnRunClock() {
				continue
			}
			for i := int((time.Duration(h.From) + g.step - 1) / g.step); i < g.points && g.at(i) <= time.Duration(h.To); i++ {
				c.missing[i] = true
			}
		}
	}
	c.whole, c.earlier = g.statsOf(c, g.whole()), g.statsOf(c, g.earlier())
}

func (a *adviser) busiestOf(c *container) *trace {
	traces := c.measured()
	if c.busiest != nil || len(traces) == 1 {
		return cmp.Or(c.busiest, traces[0])
	}
	top := a.grid.steady(0, 0)
	for _, t := range traces {
		for i := range top.cpu {
			top.cpu[i], top.memory[i] = max(top.cpu[i], t.cpu[i]), max(top.memory[i], t.memory[i])
		}
	}
	return top
}
