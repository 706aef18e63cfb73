package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/kube/cluster"
	"podfit/internal/phrase"
	"podfit/internal/quantity"
)

// NodeSum is one node, or several added up.
type NodeSum struct {
	Name                          string
	Nodes                         int
	Allocatable, Requests, Limits quantity.Amounts
}

// SumOf adds up one node.
func SumOf(n *cluster.Node) *NodeSum {
	return &NodeSum{Name: n.Name, Nodes: 1, Allocatable: n.Allocatable.Clone(), Requests: n.Used.Requests.Clone(), Limits: n.Limits()}
}

// Add adds another sum to s.
func (s *NodeSum) Add(other *NodeSum) {
	s.Nodes += other.Nodes
	s.Allocatable.Add(&other.Allocatable)
	s.Requests.Add(&other.Requests)
	s.Limits.Add(&other.Limits)
}

// Resources are those worth a row: cpu, memory, devices, and any other that is requested.
func (s *NodeSum) Resources() []corev1.ResourceName {
	all := s.Allocatable.Clone()
	all.Add(&s.Requests)
	return slices.DeleteFunc(all.Names(), func(name corev1.ResourceName) bool {
		always := name == corev1.ResourceCPU || name == corev1.ResourceMemory || strings.HasSuffix(string(name), "/gpu")
		// A DeviceClass can provide a resource that no node lists.
		asDevices := strings.Contains(string(name), "/") && s.Allocatable.Get(name) == 0 && s.Requests.Get(name) > 0
		return name == corev1.ResourcePods || !always && s.Requests.Get(name) == 0 || asDevices
	})
}

// fullness is the highest percentage requested of any resource.
func (s *NodeSum) fullness() (most int64) {
	for _, name := range s.Requests.Names() {
		most = max(most, Percent(s.Requests.Get(name), s.Allocatable.Get(name)))
	}
	return most
}

// Nodes writes a section with each node's requests and limits, or for many nodes a summary.
func (p *Printer) Nodes(nodes []*cluster.Node) {
	var sums []*NodeSum
	for _, n := range nodes {
		if !n.Gone {
			sums = append(sums, SumOf(n))
			if n.Cordoned {
				sums[len(sums)-1].Name += " (cordoned)"
			}
		}
	}
	if len(sums) == 0 {
		return
	}
	p.Heading("Nodes (sums of requests and limits, not usage)")
	rows, hidden := sums, 0
	if p.Shown(len(sums), 8) < len(sums) {
		const fullest = 3
		rows, hidden = summarise(sums), len(sums)-fullest
		for _, s := range foremost(sums, fullest, func(a, b *NodeSum) int { return cmp.Compare(b.fullness(), a.fullness()) }) {
			s.Name += " (fullest)"
			rows = append(rows, s)
		}
	}
	t := Table{Headings: []string{"NODE", "RESOURCE", "REQUESTS", ">", ">LIMITS", ">FREE", ">OF"}}
	for _, s := range rows {
		s.addRows(&t)
	}
	p.Table(&t)
	p.More(hidden, "node")
}

// summarise adds up all the nodes, and those of each of the most common sizes.
func summarise(nodes []*NodeSum) []*NodeSum {
	all, sizes := &NodeSum{}, []*NodeSum{}
	bySize := map[string]*NodeSum{}
	for _, n := range nodes {
		// Nodes of one type differ by a few kilobytes.
		size := fmt.Sprintf("%d cpu, %dGi", (n.Allocatable.CPU+999)/1000, (n.Allocatable.Memory+1<<29)>>30)
		if bySize[size] == nil {
			bySize[size] = &NodeSum{Name: size}
			sizes = append(sizes, bySize[size])
		}
		all.Add(n)
		bySize[size].Add(n)
	}
	all.Name = "all " + phrase.Count(all.Nodes, "node")
	if len(sizes) == 1 {
		return []*NodeSum{all}
	}
	slices.SortStableFunc(sizes, func(a, b *NodeSum) int { return b.Nodes - a.Nodes })
	for _, s := range sizes {
		s.Name = phrase.Number(s.Nodes) + " x " + s.Name
	}
	return append([]*NodeSum{all}, sizes[:min(len(sizes), 4)]...)
}

func (s *NodeSum) addRows(t *Table) {
	names := s.Resources()
	if Percent(s.Requests.Pods, s.Allocatable.Pods) >= 80 {
		names = append(names, corev1.ResourcePods)
	}
	labels := []Cell{{Text: s.Name}, {fmt.Sprintf("  %s/%s pods", phrase.Number(int(s.Requests.Pods)), phrase.Number(int(s.Allocatable.Pods))), Faint}}
	for i, name := range names {
		has, requested := s.Allocatable.Get(name), s.Requests.Get(name)
		row := t.Add("", string(name), "", fmt.Sprintf("%d%%", Percent(requested, has)), fmt.Sprintf("%d%%", Percent(s.Limits.Get(name), has)),
			quantity.Approximate(name, has-requested), quantity.Approximate(name, has))
		if row[2] = Bar(requested, has, 12); i < len(labels) {
			row[0] = labels[i]
		}
		if name == corev1.ResourcePods {
			row[4].Text = ""
		} else if name == corev1.ResourceMemory && s.Limits.Get(name) > has {
			row[4].Tone = Caution
		}
	}
}
