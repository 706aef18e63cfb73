//go:build servers

package conformance

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"podfit/test/controlplane"
)

// taint marks some of the nodes, and cordons a few.
func (g *generator) taint(nodes []*corev1.Node) {
	for _, node := range nodes {
		if g.chance(0.35) {
			overlay(&node.Spec, pick(g,
				`taints: [{key: dedicated, value: ml, effect: NoSchedule}]`,
				`taints: [{key: dedicated, value: db, effect: NoExecute}]`,
				`taints: [{key: node.kubernetes.io/not-ready, effect: NoExecute}]`,
				`taints: [{key: node.kubernetes.io/memory-pressure, effect: NoSchedule}]`,
				`taints: [{key: spot, effect: PreferNoSchedule}]`,
				`taints: [{key: spot, effect: PreferNoSchedule}, {key: dedicated, value: ml, effect: PreferNoSchedule}]`,
				`unschedulable: true`,
				`{unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}`))
		}
	}
}

// services bring default spreading to the pods they select.
func (g *generator) services() (services []controlplane.Object) {
	for i := range g.between(0, 3) {
		services = append(services, parse[*corev1.Service](
			`{metadata: {name: service-%d, namespace: %s}, spec: {clusterIP: None, selector: %s}}`,
			i, pick(g, g.home, g.home, g.away), pick(g, "{app: "+pick(g, apps...)+"}", "{app: api}", "{track: stable}", "{}")))
	}
	return services
}

// constrain gives a pod each kind of placement rule with a chance near p.
func (g *generator) constrain(pod *corev1.Pod, p float64) {
	g.nodeRules(&pod.Spec, p)
	g.softPodRules(&pod.Spec, p)
	if g.chance(p / 2) {
		pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = g.podTerms()
	}
	if g.chance(p / 2) {
		pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = g.podTerms()
	}
	if g.chance(p * 1.5) {
		g.spread(&pod.Spec, func() string { return pick(g, "{matchLabels: {app: "+pod.Labels["app"]+"}}", g.selector()) })
	}
}

// nodeRules are those that look at the node and its ports only.
func (g *generator) nodeRules(spec *corev1.PodSpec, p float64) {
	if g.chance(p * 1.5) {
		spec.Tolerations = parse[[]corev1.Toleration]("[%s]", pick(g, `{operator: Exists}`,
			`{key: dedicated, operator: Exists}`, `{key: dedicated, value: ml}`, `{key: dedicated, value: db, effect: NoSchedule}`,
			`{key: spot, operator: Exists, effect: NoSchedule}`, `{operator: Exists, effect: PreferNoSchedule}`,
			`{key: node.kubernetes.io/unschedulable, operator: Exists}`,
			`{key: node.kubernetes.io/not-ready, value: other, effect: NoExecute}`))
	}
	if g.chance(p / 2) {
		spec.NodeSelector = map[string]string{"disk": "fast"}
	}
	if g.chance(p) {
		g.hostPort(spec)
	}
	spec.Affinity = parse[*corev1.Affinity](`{nodeAffinity: {}, podAffinity: {}, podAntiAffinity: {}}`)
	if g.chance(p / 2) {
		spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = parse[*corev1.NodeSelector](
			`nodeSelectorTerms: [%s]`, pick(g, g.nodeTerm(), g.nodeTerm()+", "+g.nodeTerm()))
	}
	if g.chance(p) {
		spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = parse[[]corev1.PreferredSchedulingTerm](
			`[{weight: %d, preference: %s}, {weight: %d, preference: %s}]`, g.between(1, 100), g.nodeTerm(), g.between(1, 100), g.nodeTerm())
	}
}

func (g *generator) hostPort(spec *corev1.PodSpec) {
	containers := spec.Containers
	if len(spec.InitContainers) > 0 && g.chance(0.5) {
		containers = spec.InitContainers
	}
	port := pick(g, `hostPort: 9000`, `hostPort: 9000, protocol: UDP`, `hostPort: 9000, hostIP: 0.0.0.0`,
		`hostPort: 9000, hostIP: 192.0.2.1`, `hostPort: 9000, hostIP: 192.0.2.2`, `name: no-host-port`)
	containers[0].Ports = parse[[]corev1.ContainerPort](`[{containerPort: 9000, %s}]`, port)
	spec.HostNetwork = g.chance(0.3)
}

func (g *generator) nodeTerm() string {
	byName := func(operator string) string {
		return fmt.Sprintf(`{key: metadata.name, operator: %s, values: [node-%d]}`, operator, g.IntN(7))
	}
	return pick(g,
		`{matchExpressions: [{key: disk, operator: In, values: [fast]}]}`,
		`{matchExpressions: [{key: generation, operator: Gt, values: ["1"]}, {key: generation, operator: Lt, values: ["4"]}]}`,
		`{matchExpressions: [{key: topology.kubernetes.io/zone, operator: NotIn, values: [east]}]}`,
		`{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east, west]}]}`,
		`{matchExpressions: [{key: topology.kubernetes.io/zone, operator: DoesNotExist}]}`,
		`{}`,
		`{matchFields: [`+byName("In")+`]}`,
		`{matchFields: [`+byName("NotIn")+`]}`,
		`{matchFields: [`+byName("In")+`, `+byName("In")+`]}`,
		`{matchFields: [`+byName("In")+`], matchExpressions: [{key: disk, operator: In, values: [slow]}]}`)
}

// softPodRules needs the empty affinities that nodeRules leaves.
func (g *generator) softPodRules(spec *corev1.PodSpec, p float64) {
	weighted := func() (terms []corev1.WeightedPodAffinityTerm) {
		if g.chance(p) {
			for _, term := range g.podTerms() {
				terms = append(terms, corev1.WeightedPodAffinityTerm{Weight: int32(g.between(1, 100)), PodAffinityTerm: term})
			}
		}
		return terms
	}
	spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution = weighted()
	spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution = weighted()
}

func (g *generator) selector() string {
	app := pick(g, apps...)
	return pick(g, `{matchLabels: {app: `+app+`}}`, `{matchLabels: {app: `+app+`}}`, `{matchLabels: {app: `+app+`}}`,
		`{matchExpressions: [{key: app, operator: NotIn, values: [`+app+`]}]}`,
		`{matchExpressions: [{key: app, operator: Exists}]}`, `{}`, `null`)
}

var topologyKeys = []string{corev1.LabelHostname, corev1.LabelTopologyZone, "disk"}

func (g *generator) podTerms() (terms []corev1.PodAffinityTerm) {
	for range pick(g, 1, 1, 2) {
		term := parse[corev1.PodAffinityTerm](`{topologyKey: %s, labelSelector: %s}`, pick(g, topologyKeys...), g.selector())
		overlay(&term, pick(g, `{}`, `{}`, `{}`, `namespaces: [`+g.away+`]`, `namespaceSelector: {}`,
			`namespaceSelector: {matchLabels: {stage: prod}}`,
			`{namespaceSelector: {matchLabels: {stage: test}}, namespaces: [`+g.home+`]}`,
			`namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `+g.away+`}}`))
		if term.LabelSelector != nil {
			overlay(&term, pick(g, `{}`, `{}`, `{}`, `matchLabelKeys: [track]`, `mismatchLabelKeys: [track]`, `matchLabelKeys: [absent]`))
		}
		terms = append(terms, term)
	}
	return terms
}

// spread adds one or two topology spread constraints.
func (g *generator) spread(spec *corev1.PodSpec, selector func() string) {
	for _, i := range g.Perm(len(topologyKeys))[:g.between(1, 2)] {
		c := parse[corev1.TopologySpreadConstraint](`{maxSkew: %d, topologyKey: %s, whenUnsatisfiable: %s, labelSelector: %s}`,
			pick(g, 1, 1, 2, 3), topologyKeys[i], pick(g, corev1.DoNotSchedule, corev1.ScheduleAnyway), selector())
		overlay(&c, pick(g, `{}`, `{}`, `nodeTaintsPolicy: Honor`, `nodeAffinityPolicy: Ignore`))
		if c.LabelSelector != nil && g.chance(0.25) {
			c.MatchLabelKeys = []string{pick(g, "track", "pod-template-hash")}
		}
		if c.WhenUnsatisfiable == corev1.DoNotSchedule && g.chance(0.25) {
			c.MinDomains = new(int32(g.between(2, 5)))
		}
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
	}
}
