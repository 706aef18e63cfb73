//go:build servers

package conformance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// TestProfiles covers KubeSchedulerConfiguration.
func TestProfiles(t *testing.T) {
	eachRound(t, func(r *round) {
		r.loadRuledCluster()
		r.startScheduler(r.schedulerConfig())
		for range probesPerRound {
			pod := r.pod(8)
			r.constrain(pod, 0.2)
			pod.Spec.SchedulerName = pick(r.generator, "", "packer")
			r.probe(pod, r.try(pod))
		}
	})
}

func (g *generator) schedulerConfig() json.RawMessage {
	return parse[json.RawMessage](
		`{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [%s, %s]}`,
		g.profile("default-scheduler"), g.profile("packer"))
}

func (g *generator) profile(name string) string {
	var configs []string
	configure := func(p float64, plugin, args string) {
		if g.chance(p) {
			configs = append(configs, fmt.Sprintf(`{name: %s, args: %s}`, plugin, args))
		}
	}
	configure(0.8, "NodeResourcesFit", fmt.Sprintf(`{scoringStrategy: %s, %s}`, g.scoringStrategy(),
		pick(g, ``, ``, ``, `ignoredResources: [example.com/gpu]`, `ignoredResourceGroups: [example.com]`)))
	configure(0.3, "NodeResourcesBalancedAllocation", `{resources: [{name: cpu}, {name: memory}, {name: `+pick(g, gpu, "ephemeral-storage")+`}]}`)
	configure(0.4, "PodTopologySpread", fmt.Sprintf(`{defaultingType: List, defaultConstraints: [%s]}`, pick(g, ``,
		`{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}`,
		`{maxSkew: 1, topologyKey: disk, whenUnsatisfiable: DoNotSchedule}, {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}`)))
	configure(0.3, "InterPodAffinity", pick(g, `{hardPodAffinityWeight: 0}`, `{hardPodAffinityWeight: 70}`, `{ignorePreferredTermsOfExistingPods: true}`))
	configure(0.25, "NodeAffinity", `{addedAffinity: {`+pick(g,
		`requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: Gt, values: ["1"]}]}]}`,
		`preferredDuringSchedulingIgnoredDuringExecution: [{weight: 30, preference: {matchExpressions: [{key: disk, operator: In, values: [slow]}]}}]`)+`}}`)
	return fmt.Sprintf(`{schedulerName: %s, plugins: %s, pluginConfig: [%s]}`, name, g.plugins(), strings.Join(configs, ", "))
}

func (g *generator) scoringStrategy() string {
	resources := pick(g, `[]`, `[{name: cpu, weight: 3}, {name: memory}]`, `[{name: memory, weight: 1}]`,
		`[{name: cpu, weight: 1}, {name: memory, weight: 2}, {name: example.com/gpu, weight: 5}]`,
		`[{name: ephemeral-storage, weight: 2}, {name: cpu, weight: 1}, {name: hugepages-2Mi, weight: 1}]`)
	shape := pick(g, `{utilization: 0, score: 0}, {utilization: 100, score: 10}`, `{utilization: 0, score: 10}, {utilization: 100, score: 0}`,
		`{utilization: 10, score: 2}, {utilization: 45, score: 9}, {utilization: 80, score: 0}`)
	return fmt.Sprintf(`{resources: %s, type: %s}`, resources, pick(g, `LeastAllocated`, `MostAllocated`,
		`RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [`+shape+`]}`))
}

func (g *generator) plugins() string {
	scorers := []string{"NodeResourcesFit", "NodeResourcesBalancedAllocation", "TaintToleration",
		"NodeAffinity", "PodTopologySpread", "InterPodAffinity", "ImageLocality"}
	order := g.Perm(len(scorers))
	one, other, weight := scorers[order[0]], scorers[order[1]], g.between(0, 9)
	return pick(g, `{}`, `{postFilter: {disabled: [{name: DefaultPreemption}]}}`, `{postFilter: {disabled: [{name: "*"}]}}`,
		`{multiPoint: {disabled: [{name: DynamicResources}]}}`,
		fmt.Sprintf(`{score: {enabled: [{name: %s, weight: %d}]}}`, one, weight),
		fmt.Sprintf(`{multiPoint: {enabled: [{name: %s, weight: %d}]}}`, one, weight),
		fmt.Sprintf(`{score: {disabled: [{name: %s}], enabled: [{name: %s}]}}`, one, other),
		fmt.Sprintf(`{score: {disabled: [{name: "*"}], enabled: [{name: %s, weight: %d}, {name: %s}]}}`, one, weight, other),
		fmt.Sprintf(`{multiPoint: {disabled: [{name: %s}]}}`, one),
		fmt.Sprintf(`{filter: {disabled: [{name: %s}]}}`, pick(g, "TaintToleration", "NodePorts", "NodeUnschedulable", "InterPodAffinity")))
}
