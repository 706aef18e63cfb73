package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/plan"
	"podfit/internal/kube/volumes"
)

// Domain is what fails as one.
type Domain string

// The domains.
const (
	Node Domain = "node"
	Zone Domain = "zone"
	Pool Domain = "pool"
)

// Outage is some nodes that fail together.
type Outage struct {
	// Name reads "node/n1" or "zone/a".
	Name  string
	Nodes []*cluster.Node
	// Zones and Pools are those that are down whole, so that no autoscaler adds a node there.
	Zones, Pools []string
}

// outages lists the loss of each node, zone or pool.
func outages(c *cluster.Cluster, d Domain) (all []Outage) {
	groups := map[string][]*cluster.Node{}
	for _, n := range c.Nodes {
		switch {
		case d == Node:
			all = append(all, Outage{Name: "node/" + n.Name, Nodes: []*cluster.Node{n}})
		case d == Zone && zoneOf(n) != "":
			groups[zoneOf(n)] = append(groups[zoneOf(n)], n)
		case d == Pool && n.Pool() != cluster.NoPool:
			groups[n.Pool()] = append(groups[n.Pool()], n)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		o := Outage{Name: string(d) + "/" + name, Nodes: groups[name], Zones: []string{name}}
		if d == Pool {
			o.Zones, o.Pools = nil, o.Zones
		}
		all = append(all, o)
	}
	return all
}

func zoneOf(n *cluster.Node) string {
	return cmp.Or(n.Object.Labels[corev1.LabelTopologyZone], n.Object.Labels[corev1.LabelFailureDomainBetaZone])
}

// scenarios reads the values of --lose. The named ones fail together, and with each node or zone in turn if one is an "any".
func scenarios(c *cluster.Cluster, texts []string) ([]Outage, error) {
	var named Outage
	each := []Outage{{}}
	var errs diag.Errors
	anys := 0
	for _, text := range texts {
		found, isAny, err := findOutages(c, text)
		if isAny {
			if anys++; anys > 1 {
				err = &diag.Error{Problem: "only one --lose can be an any", Fix: "name the other node or zone"}
			}
		}
		switch {
		case err != nil:
			err.Object = fmt.Sprintf("--lose %q", text)
			errs = append(errs, err)
		case isAny:
			each = found
		default:
			named = named.with(found[0])
		}
	}
	for i := range each {
		each[i] = named.with(each[i])
	}
	return each, errs.Err()
}

func (o Outage) with(other Outage) Outage {
	nodes := slices.Concat(o.Nodes, other.Nodes)
	slices.SortFunc(nodes, func(a, b *cluster.Node) int { return a.Index - b.Index })
	o.Zones, o.Pools = slices.Concat(o.Zones, other.Zones), slices.Concat(o.Pools, other.Pools)
	if nodes = slices.Compact(nodes); len(nodes) > len(o.Nodes) {
		o.Name, o.Nodes = strings.TrimPrefix(o.Name+" and "+other.Name, " and "), nodes
	}
	return o
}

func findOutages(c *cluster.Cluster, text string) (found []Outage, isAny bool, err *diag.Error) {
	kind, name, named := strings.Cut(strings.TrimSpace(text), "/")
	kind, isAny = strings.CutPrefix(strings.ToLower(kind), "any-")
	d := Domain(strings.TrimSuffix(kind, "s"))
	if d != Node && d != Zone && d != Pool || named == isAny {
		return nil, false, &diag.Error{Problem: "not something to lose", Fix: "write node/NAME, zone/NAME, pool/NAME, any-node or any-zone"}
	}
	all := outages(c, d)
	if len(all) == 0 && d == Pool {
		return nil, isAny, &diag.Error{Problem: "no node is in a pool", Fix: "add pool=NAME to --nodes, or label the nodes with pool"}
	} else if len(all) == 0 {
		return nil, isAny, &diag.Error{Problem: "no node is in a zone", Fix: "add zones=3 to --nodes, or label the nodes with " + corev1.LabelTopologyZone}
	}
	if isAny {
		return all, true, nil
	}
	names := make([]string, len(all))
	for i, o := range all {
		if _, names[i], _ = strings.Cut(o.Name, "/"); names[i] == name {
			return all[i : i+1], false, nil
		}
	}
	if near := diag.Near(name, names, 3); len(near) > 0 {
		names = near
	}
	return nil, false, &diag.Error{
		Problem: fmt.Sprintf("there is no such %s", d), Fix: "try " + strings.Join(names[:min(len(names), 3)], " or "),
	}
}

// Worst is the most harmful of the outages that were tried.
type Worst struct {
	*Loss
	Course *Course
	// Tried counts the outages, and Harmed names those that stop some pod for good.
	Tried  int
	Harmed []string
	// UnseenVolumes are the owners of displaced pods whose volumes are not in the input.
	UnseenVolumes []diag.Ref
}

// LoseOptions may have nil functions.
type LoseOptions struct {
	// Counts picks the workloads and budgets whose harm is weighed and reported.
	Counts   func(diag.Ref) bool
	Progress func(done, total int)
}

// Lose tries the outages that the values of --lose stand for on a plan fresh
// from plan.Build, and leaves it as the worst of them does.
func Lose(p *plan.Plan, texts []string, opts LoseOptions) (*Worst, error) {
	all, err := scenarios(p.Cluster, texts)
	if err != nil {
		return nil, err
	}
	b, harms, likeliest := baselineOf(p), make([][]int, len(all)), likeliestWorst(all)
	p.NoMessages = true
	for i, o := range all {
		if i != likeliest {
			undo := p.Checkpoint()
			harms[i] = b.lose(o).narrow(opts.Counts).harm()
			undo()
		}
		if opts.Progress != nil {
			opts.Progress(i, len(all))
		}
	}
	p.NoMessages = false

	w := &Worst{Tried: len(all)}
	follow := func(o Outage) {
		tracer := traceOutage(p.Cluster)
		w.Loss = b.lose(o).narrow(opts.Counts)
		w.Course = tracer.end(w.Loss)
	}
	// It goes last, so that it need not be tried again if it is the worst.
	undo, worst := p.Checkpoint(), 0
	follow(all[likeliest])
	harms[likeliest] = w.harm()
	for i, harm := range harms {
		if slices.Compare(harm, harms[worst]) > 0 {
			worst = i
		}
		if len(all) > 1 && harm[0] > 0 {
			w.Harmed = append(w.Harmed, all[i].Name)
		}
	}
	if worst == likeliest {
		p.Cluster.Keep()
	} else {
		undo()
		follow(all[worst])
	}
	w.UnseenVolumes = unseenVolumes(p, w.Displaced)
	return w, nil
}

// likeliestWorst is the outage with the most pods that volumes may tie down, and then with the most pods.
func likeliestWorst(all []Outage) (likeliest int) {
	var most [2]int
	for i, o := range all {
		var pods [2]int
		for _, n := range o.Nodes {
			for _, pod := range n.Pods {
				if pods[1]++; volumes.Uses(pod.Shape) {
					pods[0]++
				}
			}
		}
		if slices.Compare(pods[:], most[:]) > 0 {
			likeliest, most = i, pods
		}
	}
	return likeliest
}
