package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/answer/findings"
	"podfit/internal/kube/kubelet"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

func (v *NodeView) text(p *Printer) {
	if !v.Pod.Status.Active() {
		return
	}
	switch {
	case v.Pod.Host() != nil:
		p.Heading("On " + v.Node.Name)
	case v.Node != nil:
		p.Heading("If it ran on " + v.Node.Name)
	default:
		p.Heading("On a node")
	}
	v.writeCgroups(p)
	if v.Neighbours {
		p.Text(Plain, "  Eviction  ", v.eviction())
	}
	if v.Size != nil {
		p.Text(Plain, "  Inside    ", v.inside())
	}
	main := len(v.Pod.Shape.Spec.InitContainers)
	for i := range v.Containers {
		c := &v.Containers[i]
		if c.Once {
			continue
		}
		p.Heading("Container " + c.Spec.Name)
		p.Text(Plain, "  CPU       ", v.cpu(c))
		p.Text(Plain, "  Memory    ", v.memory(c))
		if len(c.Settings) > 0 {
			p.Text(Plain, "  Set now   ", strings.Join(v.container(i).Settings, ", "))
		}
		if i == main || len(c.Settings) > 0 || p.All {
			writeSizing(p, c)
		}
	}
}

func (v *NodeView) writeCgroups(p *Printer) {
	files := []string{"cpu.weight", "cpu.max", "memory.max"}
	if v.Config.CgroupVersion == kubelet.V1 {
		files = []string{"cpu.shares", "cpu.cfs_quota_us", "memory.limit_in_bytes"}
	}
	t := Table{Headings: []string{"CGROUP", ">" + files[0], ">" + files[1], ">" + files[2], ">oom_score_adj"}}
	add := func(name string, g kubelet.Cgroup, adj *int) {
		values, score := g.Files(v.Config.CgroupVersion), "-"
		if adj != nil {
			score = strconv.Itoa(*adj)
		}
		if g.Memory == 0 && v.Config.CgroupVersion == kubelet.V1 {
			values[files[2]] = "unlimited" // the file has a number of 19 digits
		}
		t.Add(name, values[files[0]], values[files[1]], values[files[2]], score)
	}
	add("(pod)", v.Cgroup, nil)
	for _, c := range v.Containers {
		add(c.Spec.Name, c.Cgroup, c.OOMScoreAdj)
	}
	p.Table(&t)
	p.Blank()
}

func (v *NodeView) eviction() string {
	e := v.Eviction
	if e.Place == 0 {
		return "Never: the kubelet does not evict critical pods."
	}
	if e.Of == 1 {
		return "First: no other pod here can go if memory runs short."
	}
	text := fmt.Sprintf("Number %d of %d to go", e.Place, e.Of)
	if e.After != nil {
		text += ", after " + e.After.Key()
	}
	text += ", if memory runs short with each pod at its limit."
	switch {
	case e.Unlimited:
		return text + " Lacking a limit, it can pass its request by any amount."
	case e.Excess == 0:
		return text + " It cannot pass its request, so any pod that does goes first."
	}
	return text + fmt.Sprintf(" It can pass its request by %s; lower priority goes first, then larger excess.", approximateMemory(e.Excess))
}

func (v *NodeView) inside() string {
	cpus, memory := phrase.Count(v.Size.Cores(), "CPU"), approximateMemory(v.Size.Memory)
	if !slices.ContainsFunc(v.Containers, func(c findings.ContainerView) bool { return c.Visible != v.Size.Cores() }) {
		return fmt.Sprintf("nproc and top show the node's %s, and free its %s, whatever the limits are.", cpus, memory)
	}
	var counts []string
	for _, c := range v.Containers {
		counts = append(counts, fmt.Sprintf("%d in %s", c.Visible, c.Spec.Name))
	}
	return fmt.Sprintf("top shows the node's %s, and free its %s. nproc shows %s.", cpus, memory, strings.Join(counts, ", "))
}

func (v *NodeView) cpu(c *findings.ContainerView) string {
	if c.Exclusive {
		return fmt.Sprintf("It has %s to itself, and is never throttled.", phrase.Count(c.Visible, "CPU"))
	}
	var text []string
	if v.Neighbours {
		sure := "Sure of " + coresText(c.Sure) + " when all here are busy"
		if request := c.Spec.Resources.Requests.Cpu(); !request.IsZero() && c.Sure > 1.1*request.AsApproximateFloat64() {
			sure += ", falling to about " + request.String() + " as the node fills"
		}
		text = append(text, sure+".")
	}
	g := c.Cgroup
	if v.Cgroup.Cores() < g.Cores() {
		g = v.Cgroup
	}
	switch {
	case g.Quota == 0 && c.Visible == 0:
		return "No limit: it may use every idle core."
	case g.Quota == 0:
		text = append(text, "No limit: it may use up to "+coresText(c.Most)+" when idle.")
	case g.Cores() >= float64(c.Visible) && c.Visible > 0:
		text = append(text, "At most "+coresText(c.Most)+": the node runs out before the limit does.")
	default:
		text = append(text, fmt.Sprintf("At most %s: %s in each %s, on any cores.", coresText(c.Most), findings.Millis(g.Quota), findings.Millis(g.Period)), stall(g, c.Visible))
	}
	return strings.Join(text, " ")
}

// stall gives a typical number of busy threads that a quota throttles, and for how long.
func stall(g kubelet.Cgroup, cpus int) string {
	threads, subject := 1, "One busy thread runs for %s, then stalls for %s."
	if g.Cores() >= 1 {
		if threads = 2 * int(math.Ceil(g.Cores())); cpus > 0 {
			threads = min(threads, cpus)
		}
		subject = strconv.Itoa(threads) + " busy threads run for %s, then stall for %s."
	}
	runs := g.Burn(float64(threads))
	return fmt.Sprintf(subject, findings.Millis(runs), findings.Millis(g.Period-runs))
}

func (v *NodeView) memory(c *findings.ContainerView) string {
	switch limit := c.Cgroup.Memory; {
	case limit == 0:
		return "No limit: it may grow until the node runs short."
	case c.Spec.Resources.Limits.Memory().IsZero():
		return fmt.Sprintf("The pod's containers share %s; past that one is OOM-killed.", limit)
	case v.Size != nil && limit > v.Size.AllocatableMemory:
		return fmt.Sprintf("The node runs short at %s, before the limit of %s.", approximateMemory(v.Size.AllocatableMemory), limit)
	}
	return fmt.Sprintf("OOM-killed past %s.", c.Cgroup.Memory)
}

func writeSizing(p *Printer, c *findings.ContainerView) {
	if len(c.Sizing) == 0 {
		return
	}
	p.Blank()
	t := Table{Headings: []string{"PROGRAM", "A SIZE THAT SUITS", "WHY"}}
	for _, s := range c.Sizing {
		t.Add(s.Program, s.Setting, s.Why)
	}
	for i := len(t.Rows) - 1; i > 0; i-- {
		if t.Rows[i][0] == t.Rows[i-1][0] {
			t.Rows[i][0].Text = ""
		}
	}
	p.Table(&t)
	if c.Cgroup.Quota == 0 && !c.Exclusive || c.Cgroup.Memory == 0 {
		p.Text(Faint, "  ", "Where there is no limit, the sizes follow the request.")
	}
}

// coresText reads 200m, 1 core or 3.8 cores.
func coresText(cores float64) string {
	switch {
	case cores < 0.9995:
		return fmt.Sprintf("%.0fm", cores*1000)
	case cores < 1.005:
		return "1 core"
	}
	return strconv.FormatFloat(math.Round(cores*100)/100, 'f', -1, 64) + " cores"
}

func approximateMemory(b quantity.Bytes) string {
	return quantity.Approximate(corev1.ResourceMemory, int64(b))
}
