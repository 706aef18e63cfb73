package nodespec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
)

const (
	defaultDisk = 100 * gi
	maxZones    = 26 // zone-a to zone-z
)

var flagPos = diag.Pos{File: "--nodes"}

// Nodes makes the groups' nodes. They take no name of the existing ones, and
// join the zones of the nodes before them unless they name their own. A larger
// count only adds to what a smaller one gives.
func Nodes(groups []Group, cfg kubelet.Config, existing []object.Item[corev1.Node]) ([]object.Item[corev1.Node], error) {
	total := 0
	for _, g := range groups {
		total += g.Count
	}
	if total+len(existing) > object.MaxNodes {
		err := tooManyNodes()
		err.Pos = flagPos
		return nil, err
	}
	names, known := survey(existing)
	nodes := make([]object.Item[corev1.Node], 0, total)
	for _, g := range groups {
		model, zones := g.model(cfg), g.zonesAmong(known)
		known = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, zones[:min(g.Count, len(zones))]))))
		for i := range g.Count {
			n := model
			n.Name = names.next(cmp.Or(g.pool, "node"))
			n.Labels = map[string]string{corev1.LabelHostname: n.Name}
			if len(zones) > 0 {
				n.Labels[corev1.LabelTopologyZone] = zones[i%len(zones)]
				n.Labels[corev1.LabelFailureDomainBetaZone] = zones[i%len(zones)]
				if g.provider != nil {
					n.Labels[g.provider.diskZoneLabel] = zones[i%len(zones)]
				}
			}
			maps.Copy(n.Labels, model.Labels)
			nodes = append(nodes, object.Item[corev1.Node]{
				Source: object.Source{Ref: diag.Ref{Kind: "Node", Name: n.Name}, Pos: flagPos}, Obj: &n,
			})
		}
	}
	return nodes, nil
}

// model is what the nodes of a type have in common.
func (t *Type) model(cfg kubelet.Config) corev1.Node {
	os, arch := cmp.Or(t.os, "linux"), cmp.Or(t.machine.arch, "amd64")
	labels := map[string]string{
		corev1.LabelOSStable: os, "beta.kubernetes.io/os": os,
		corev1.LabelArchStable: arch, "beta.kubernetes.io/arch": arch,
		corev1.LabelInstanceTypeStable: t.machine.name, corev1.LabelInstanceType: t.machine.name,
		"pool": t.pool,
	}
	status := corev1.NodeStatus{
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		NodeInfo:   corev1.NodeSystemInfo{OperatingSystem: os, Architecture: arch},
	}
	if p := t.provider; p != nil {
		status.Capacity, status.Allocatable = p.estimate(t.machine, t.size)
		if has := quantity.AmountsOf(status.Allocatable); t.lessSystem {
			status.Allocatable[corev1.ResourceCPU] = max(has.CPU-p.system.CPU, 0).Quantity()
			status.Allocatable[corev1.ResourceMemory] = max(has.Memory-p.system.Memory, 0).Quantity()
			status.Allocatable[corev1.ResourcePods] = quantity.QuantityOf(corev1.ResourcePods, max(has.Pods-p.system.Pods, 0))
		}
		maps.Copy(labels, p.labels(t.machine))
		for _, key := range p.poolLabels {
			labels[key] = cmp.Or(t.pool, "default")
		}
	} else {
		status.Capacity = corev1.ResourceList{
			corev1.ResourceEphemeralStorage: defaultDisk.Quantity(),
			corev1.ResourcePods:             quantity.QuantityOf(corev1.ResourcePods, cfg.PodCapacity(quantity.CPUOf(t.size[corev1.ResourceCPU]))),
		}
		maps.Copy(status.Capacity, t.size)
		status.Allocatable = cfg.Allocatable(status.Capacity)
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	maps.Copy(labels, t.labels)
	return corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.NodeSpec{Taints: t.taints},
		Status:     status,
	}
}

// Zones returns the zones that the type's nodes would take in turn, beside the existing nodes.
func (t *Type) Zones(existing []object.Item[corev1.Node]) []string {
	_, known := survey(existing)
	return t.zonesAmong(known)
}

func (t *Type) zonesAmong(known []string) []string {
	if zone, ok := t.labels[corev1.LabelTopologyZone]; ok {
		return []string{zone}
	}
	count := t.zoneCount
	switch {
	case t.zones != nil:
		return t.zones
	case count == 0 && (len(known) > 0 || t.provider == nil):
		return known
	case count == 0:
		count = 1 // a cloud's node is always in some zone
	}
	zones := slices.Clone(known[:min(count, len(known))])
	for letter := 'a'; len(zones) < count; letter++ {
		if zone := "zone-" + string(letter); !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	return zones
}

// namer hands out PREFIX-1, PREFIX-2 and so on, passing over names in use.
type namer struct {
	taken map[string]bool
	last  map[string]int
}

func (n namer) next(prefix string) string {
	for {
		n.last[prefix]++
		if name := prefix + "-" + strconv.Itoa(n.last[prefix]); !n.taken[name] {
			return name
		}
	}
}

// survey finds the names and zones in use.
func survey(existing []object.Item[corev1.Node]) (namer, []string) {
	names, zones := namer{map[string]bool{}, map[string]int{}}, map[string]bool{}
	for _, n := range existing {
		names.taken[n.Obj.Name], names.taken[n.Obj.Labels[corev1.LabelHostname]] = true, true
		if zone := n.Obj.Labels[corev1.LabelTopologyZone]; zone != "" {
			zones[zone] = true
		}
	}
	return names, slices.Sorted(maps.Keys(zones))
}

// Size returns the type's advertised resources.
func (t *Type) Size() quantity.Amounts { return quantity.AmountsOf(t.size) }

// Estimated reports whether the type's figures come from a provider's rule.
func (t *Type) Estimated() bool { return t.provider != nil }

// SystemPods is what the provider's own pods request on each node of an Estimated type.
func (t *Type) SystemPods() quantity.Amounts { return t.provider.system }

// LessSystemPods returns the type with SystemPods taken out of its allocatable.
func (t *Type) LessSystemPods() Type {
	less := *t
	less.lessSystem = true
	return less
}

// Findings says which of the groups' figures are estimates.
func Findings(groups []Group) []diag.Finding {
	var findings []diag.Finding
	for _, g := range groups {
		if !g.Estimated() {
			continue
		}
		_, allocatable := g.provider.estimate(g.machine, g.size)
		f := diag.Finding{
			ID: "node-estimate", Severity: diag.Info, Object: diag.Ref{Kind: "NodeType", Name: g.Text}, Pos: flagPos,
			Message: fmt.Sprintf("allocatable of cpu %s, memory %s and %s pods is an estimate from %s's rule, on the small side; the provider's own system pods are not counted",
				allocatable.Cpu(), allocatable.Memory(), allocatable.Pods(), g.provider.title),
			Fix: "for exact figures pass a real node: kubectl get node NAME -o yaml",
		}
		if !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	return findings
}
