package schedule

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
)

// Plugin is one of the plugins that score.
type Plugin int

// The scoring plugins, in the order that they are shown.
const (
	Fit Plugin = iota
	Balanced
	Taints
	NodeAffinity
	Spread
	PodAffinity
	Images
	Storage
	Devices
	numPlugins
)

var pluginNames = [numPlugins]string{
	"NodeResourcesFit", "NodeResourcesBalancedAllocation", "TaintToleration", "NodeAffinity",
	"PodTopologySpread", "InterPodAffinity", "ImageLocality", "VolumeBinding", "DynamicResources",
}

func (p Plugin) String() string { return pluginNames[p] }

// Scores holds a number for each Plugin.
type Scores [numPlugins]int64

// Total sums the scores.
func (s *Scores) Total() (total int64) {
	for _, score := range s {
		total += score
	}
	return total
}

// unscoredPlugins are the default profile's other plugins.
var unscoredPlugins = []string{
	"SchedulingGates", "PrioritySort", "NodeUnschedulable", "NodeName", "NodePorts", "VolumeRestrictions", "NodeVolumeLimits",
	"VolumeZone", "DefaultPreemption", "DefaultBinder", "NodeDeclaredFeatures",
}

// maxWeight keeps a node's weighted scores within a heap entry's 32 bits.
const maxWeight = 1_000_000

// profile is one scheduler of a KubeSchedulerConfiguration.
type profile struct {
	name    string
	weights Scores
	plugins schedulerv1.Plugins

	strategy           schedulerv1.ScoringStrategy
	ignoredResources   []string
	ignoredGroups      []string
	balancedResources  []schedulerv1.ResourceSpec
	addedAffinity      *corev1.NodeAffinity
	defaultSpread      []corev1.TopologySpreadConstraint
	systemSpread       bool
	hardAffinityWeight int64
	ignorePreferred    bool
	storageShape       []schedulerv1.UtilizationShapePoint
}

func schedulerName(spec *corev1.PodSpec) string {
	return cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
}

var cpuAndMemory = []schedulerv1.ResourceSpec{{Name: "cpu", Weight: 1}, {Name: "memory", Weight: 1}}

func defaultProfile(name string) *profile {
	return &profile{
		name:              name,
		weights:           Scores{Fit: 1, Balanced: 1, Taints: 3, NodeAffinity: 2, Spread: 2, PodAffinity: 2, Images: 1, Storage: 1, Devices: 2},
		strategy:          schedulerv1.ScoringStrategy{Type: schedulerv1.LeastAllocated, Resources: cpuAndMemory},
		balancedResources: cpuAndMemory,
		defaultSpread: []corev1.TopologySpreadConstraint{
			{TopologyKey: corev1.LabelHostname, MaxSkew: 3, WhenUnsatisfiable: corev1.ScheduleAnyway},
			{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5, WhenUnsatisfiable: corev1.ScheduleAnyway},
		},
		systemSpread: true, hardAffinityWeight: 1,
		storageShape: []schedulerv1.UtilizationShapePoint{{Utilization: 0, Score: 10}, {Utilization: 100, Score: 0}},
	}
}

func readProfiles(config *object.Item[schedulerv1.KubeSchedulerConfiguration]) (map[string]*profile, error) {
	if config == nil || len(config.Obj.Profiles) == 0 {
		return map[string]*profile{corev1.DefaultSchedulerName: defaultProfile(corev1.DefaultSchedulerName)}, nil
	}
	var errs diag.Errors
	profiles := map[string]*profile{}
	for i, written := range config.Obj.Profiles {
		fail := func(field, problem, fix string) {
			errs = append(errs, config.Error(fmt.Sprintf("profiles[%d].%s", i, field), problem, fix))
		}
		p := defaultProfile(corev1.DefaultSchedulerName)
		if written.SchedulerName != nil {
			p.name = *written.SchedulerName
		}
		if profiles[p.name] != nil {
			fail("schedulerName", fmt.Sprintf("Duplicate value: %q", p.name), "give each profile its own name")
		}
		profiles[p.name] = p
		if written.Plugins != nil {
			p.plugins = *written.Plugins
			p.readWeights(fail)
		}
		for j, c := range written.PluginConfig {
			if problem, fix := p.readArgs(c); problem != "" {
				fail(fmt.Sprintf("pluginConfig[%d].args", j), problem, fix)
			}
		}
	}
	return profiles, errs.Err()
}

// enabled reports whether a default plugin runs at an extension point.
func (p *profile) enabled(name string, point schedulerv1.PluginSet) bool {
	on := true
	for _, set := range []schedulerv1.PluginSet{p.plugins.MultiPoint, point} {
		off := slices.ContainsFunc(set.Disabled, func(e schedulerv1.Plugin) bool { return e.Name == name || e.Name == "*" })
		on = on && !off || slices.ContainsFunc(set.Enabled, func(e schedulerv1.Plugin) bool { return e.Name == name })
	}
	return on
}

func (p *profile) filters(name string) bool { return p.enabled(name, p.plugins.Filter) }

func (p *profile) readWeights(fail func(field, problem, fix string)) {
	for plugin, name := range pluginNames {
		// The score point's entry wins over multiPoint's, and an entry with no weight means 1.
		for _, e := range slices.Concat(p.plugins.MultiPoint.Enabled, p.plugins.Score.Enabled) {
			if e.Name != name {
				continue
			}
			if p.weights[plugin] = 1; e.Weight != nil && *e.Weight != 0 {
				p.weights[plugin] = int64(*e.Weight)
			}
		}
		if w := p.weights[plugin]; w < 0 || w > maxWeight {
			fail("plugins", fmt.Sprintf("%s has weight %d", name, w), fmt.Sprintf("use a weight from 1 to %d", maxWeight))
		}
		if !p.enabled(name, p.plugins.Score) {
			p.weights[plugin] = 0
		}
	}
}
