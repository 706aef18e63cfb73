package engine

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/cluster"
	"podfit/internal/kubelet"
)

// oomEvent says which limit was hit, why the kernel chose this container, and what to change.
func (e *engine) oomEvent(c *Container, oom *OOM) Event {
	p := c.Pod
	event := c.event(ReasonOOMKilled, fmt.Sprintf("Container %s was OOM-killed (exit code %d)", c.Spec.Name, kubelet.OOMExitCode))
	switch oom.Scope {
	case ContainerScope:
		event.Why = fmt.Sprintf("it reached its own memory limit of %s%s%s", c.Cgroup.Memory, c.limitOrigin(), c.filesInMemory())
		event.Fix = "raise the memory limit of " + c.Spec.Name + toFit(c.wants(corev1.ResourceMemory), c.Cgroup.Memory)
		if c.Spec.Resources.Limits.Memory().IsZero() {
			event.Fix = "raise the pod's memory limit" + toFit(p.wants(corev1.ResourceMemory), c.Cgroup.Memory)
		}
	case PodScope:
		event.Why = fmt.Sprintf("the pod's containers and files in memory together reached its limit of %s%s", p.Cgroup.Memory, whyVictim(c, oom))
		event.Fix = "raise the pod's memory limit" + toFit(p.wants(corev1.ResourceMemory), p.Cgroup.Memory)
	case NodeScope:
		event.Why = fmt.Sprintf("the pods on %s reached %s before the kubelet could evict one%s", p.Node.Name, p.Node.Kubelet.PodsMemory.Beside(c.requests.Memory), whyVictim(c, oom))
		event.Fix = fixShortage(p, corev1.ResourceMemory)
	}
	return event
}

// limitOrigin says where a memory limit that nobody wrote on the container is from.
func (c *Container) limitOrigin() string {
	if origin := c.Pod.Shape.Origin(c.Spec.Name, corev1.ResourceMemory, true); origin != "" {
		return " (" + origin + ")"
	}
	if c.Spec.Resources.Limits.Memory().IsZero() {
		return " (the pod's)"
	}
	return ""
}

// filesInMemory names a volume whose files count against the container, if there is one.
func (c *Container) filesInMemory() string {
	for _, v := range c.Usage.Volumes {
		if c.Pod.hasEmptyDir(v.Name, true) {
			return fmt.Sprintf(", counting its files in the memory-backed emptyDir %s, which outlive a restart", v.Name)
		}
	}
	return ""
}

func (p *Pod) hasEmptyDir(name string, inMemory bool) bool {
	return slices.ContainsFunc(p.Storage.EmptyDirs, func(d kubelet.EmptyDir) bool { return d.Name == name && d.InMemory == inMemory })
}

func toFit(wanted, limit cluster.Bytes) string {
	if wanted <= limit { // a real program's demand is not known past its limit
		return " above " + limit.String()
	}
	return " to at least " + roundUp(wanted).String()
}

func whyVictim(c *Container, oom *OOM) string {
	text := fmt.Sprintf("; the kernel ranks by memory and oom_score_adj, and this had %s and %d", oom.Memory.Beside(c.requests.Memory), c.OOMScoreAdj)
	if next := oom.RunnerUp; next != nil && next.OOMScoreAdj == c.OOMScoreAdj && oom.RunnerUpMemory == oom.Memory {
		text += fmt.Sprintf(", tied with %s/%s", next.Pod.Name, next.Spec.Name)
	} else if next != nil {
		text += fmt.Sprintf(", ahead of %s/%s with %s and %d", next.Pod.Name, next.Spec.Name, oom.RunnerUpMemory.Beside(c.requests.Memory), next.OOMScoreAdj)
	}
	return text
}

// whyEvicted names the key of the ranking that put the first pod ahead of the second.
func whyEvicted(ranked []kubelet.Candidate) string {
	first := ranked[0]
	text := fmt.Sprintf("it used %s against a request of %s", first.Use.Beside(first.Request), first.Request)
	if len(ranked) == 1 {
		return text + ", and was the only pod that could be evicted"
	}
	if !first.Over() {
		text += "; no pod was over its request"
	}
	switch next := ranked[1]; {
	case first.Over() && !next.Over():
		return text + ", and was the only pod over its request"
	case first.Pod.Shape.Priority < next.Pod.Shape.Priority:
		return text + fmt.Sprintf(", and its priority of %d is below the %d of %s, next in line", first.Pod.Shape.Priority, next.Pod.Shape.Priority, next.Pod.Name)
	case first.Use-first.Request == next.Use-next.Request:
		return text + fmt.Sprintf(", and tied with %s, so a real kubelet may take either", next.Pod.Name)
	case first.Over():
		return text + fmt.Sprintf(", further over it than %s, next in line at %s over", next.Pod.Name, (next.Use-next.Request).Beside(first.Request))
	default:
		return text + fmt.Sprintf(", and it was nearer to its own than %s, next in line", next.Pod.Name)
	}
}

// fixShortage says how a node could have been kept from running out: by a true
// request on the victim or, if its request was true, on the pod furthest over its own.
func fixShortage(victim *Pod, name corev1.ResourceName) string {
	excess := func(p *Pod) cluster.Bytes { return p.wants(name) - cluster.Bytes(p.Shape.Load.Requests.Get(name)) }
	p, who := victim, "its"
	if excess(victim) <= 0 {
		for _, other := range victim.Node.Hosted {
			if excess(other) > excess(p) {
				p, who = other, other.Top().Kind+" "+other.Top().Name+"'s"
			}
		}
	}
	switch wants := p.wants(name); {
	case name == corev1.ResourceMemory && slices.ContainsFunc(p.Containers, func(c *Container) bool { return c.unbounded }):
		return fmt.Sprintf("set %s memory limit, and a request to match", who)
	case excess(p) <= 0:
		return "no pod wants more than it requests: move some off this node, or lower its eviction thresholds"
	case int64(wants) > p.Node.Allocatable.Get(name):
		limit := "limit"
		if name == corev1.ResourceMemory && p.Cgroup.Memory > 0 || name != corev1.ResourceMemory && p.Storage.Pod > 0 {
			limit = "lower limit"
		}
		return fmt.Sprintf("cut %s use, or move it to a larger node: it wants %s, more than this one has for pods. A %s would spare its neighbours", who, roundUp(wants), limit)
	default:
		return fmt.Sprintf("raise %s %s request to %s, the most it uses, so that the scheduler leaves it room", who, name, roundUp(wants))
	}
}

// fixOverrun says how high a storage limit would have had to be, where the Usages tell.
func fixOverrun(p *Pod, over *kubelet.Overrun) string {
	containers, dirs := make([]cluster.Bytes, len(p.Containers)), make([]cluster.Bytes, len(p.Storage.EmptyDirs))
	for i, c := range p.Containers {
		containers[i] = cluster.Bytes(c.Usage.EphemeralStorage.Peak())
		for _, v := range c.Usage.Volumes {
			if dir := slices.IndexFunc(p.Storage.EmptyDirs, func(d kubelet.EmptyDir) bool { return d.Name == v.Name }); dir >= 0 {
				dirs[dir] += cluster.Bytes(v.Size.Peak())
			}
		}
	}
	if most := p.Storage.Check(p.Shape.Spec, containers, dirs); most != nil && most.Limit == over.Limit && most.Use >= over.Use {
		return fmt.Sprintf("raise %s to at least %s, or write less", over.Limit, roundUp(most.Use))
	}
	return fmt.Sprintf("raise %s, or write less", over.Limit)
}

// wants returns the most memory or ephemeral storage that a container is known to want.
func (c *Container) wants(name corev1.ResourceName) cluster.Bytes {
	inMemory := name == corev1.ResourceMemory
	peak, seen := c.Usage.EphemeralStorage.Peak(), c.Now.Storage
	if inMemory {
		peak, seen = c.Usage.Memory.Peak(), c.Total.PeakMemory
	}
	for _, v := range c.Usage.Volumes {
		if c.Pod.hasEmptyDir(v.Name, inMemory) {
			peak += v.Size.Peak()
		}
	}
	return max(cluster.Bytes(peak), seen)
}

// wants sums the containers that run side by side.
func (p *Pod) wants(name corev1.ResourceName) cluster.Bytes {
	var together, init cluster.Bytes
	for _, c := range p.Containers {
		if c.Role == Init {
			init = max(init, c.wants(name))
		} else {
			together += c.wants(name)
		}
	}
	return max(together, init)
}

// roundUp returns an amount that someone would write: whole Mi, or M if it is already.
func roundUp(b cluster.Bytes) cluster.Bytes {
	const mi = 1 << 20
	if b%1e6 == 0 {
		return b
	}
	return (b + mi - 1) / mi * mi
}
