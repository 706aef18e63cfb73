//go:build servers

package conformance

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// TestAdmission covers defaulting, validation, LimitRange, classes and quota.
func TestAdmission(t *testing.T) {
	eachRound(t, func(r *round) {
		nodes := r.nodes(1)
		r.load(nodes[0], r.runtimeClass())
		r.load(r.priorityClasses()...)
		// Pods that predate the policy exist only in a dump.
		residents := r.residents(nodes, pick(r.generator, 0, 5), 6)
		for _, pod := range residents {
			r.scope(pod)
			if r.chance(0.2) {
				r.resize(pod)
			}
			r.load(pod)
		}
		if limits := r.limitRange(); r.chance(0.6) && r.refusal(limits, nil) == "" {
			r.load(limits)
		}
		// Of several quotas that refuse a pod, the API server names any one.
		if r.chance(0.7) {
			r.load(r.quota())
		}
		if len(residents) > 0 {
			r.useDump()
		}
		for range 3 * probesPerRound {
			pod := r.pod(9)
			r.scope(pod)
			if r.chance(0.15) {
				r.podLevel(pod)
			}
			if r.chance(0.2) {
				r.spoil(&pod.Spec)
			}
			if r.chance(0.1) {
				r.spoilRules(&pod.Spec)
			}
			r.probe(pod, r.admit(pod))
		}
	})
}

// scope varies what quota scopes look at.
func (g *generator) scope(pod *corev1.Pod) {
	if g.chance(0.4) {
		pod.Spec.PriorityClassName = pick(g, priorityNames...)
	}
	if g.chance(0.25) {
		pod.Spec.ActiveDeadlineSeconds = new(int64(900))
	}
	if g.chance(0.25) {
		g.nodeRules(&pod.Spec, 0)
		g.softPodRules(&pod.Spec, 0.6)
	}
}

// spoil makes one of the slips that people make, most of which are refused.
func (g *generator) spoil(spec *corev1.PodSpec) {
	if g.chance(0.3) {
		overlay(spec, pick(g, `priority: 7`, `{priorityClassName: service, priority: 500}`,
			`{priorityClassName: service, preemptionPolicy: Never}`, `priorityClassName: system-node-critical`,
			`overhead: {cpu: 10m}`, `{runtimeClassName: sandbox, overhead: {cpu: 10m}}`,
			`{runtimeClassName: sandbox, nodeSelector: {disk: slow}}`,
			`resources: {limits: {example.com/gpu: 1}}`, `resources: {requests: {ephemeral-storage: 1Gi}}`,
			`resources: {requests: {cpu: 9}, limits: {cpu: 8}}`, `resources: {limits: {hugepages-2Mi: 4Mi}}`,
			`resources: {limits: {hugepages-2Mi: 200Mi, memory: 20Gi}}`))
		return
	}
	containers := spec.Containers
	if len(spec.InitContainers) > 0 && g.chance(0.4) {
		containers = spec.InitContainers
	}
	containers[g.IntN(len(containers))].Resources = parse[corev1.ResourceRequirements]("%s", pick(g,
		`{requests: {cpu: 2}, limits: {cpu: 1}}`, `{requests: {memory: 1Gi}, limits: {memory: 1G}}`,
		`{requests: {ephemeral-storage: 2Gi}, limits: {ephemeral-storage: 1Gi}}`,
		`{requests: {cpu: "0.0011"}, limits: {cpu: "0.0019"}}`, `{limits: {memory: 0.1Gi}}`, `{limits: {memory: 700m}}`,
		`{limits: {memory: -1Mi}}`, `{requests: {cpu: -5m}, limits: {cpu: 1}}`, `{limits: {memory: 7Ei, cpu: 1P}}`,
		`{requests: {example.com/gpu: 1}}`, `{limits: {example.com/gpu: 1500m}}`,
		`{requests: {example.com/gpu: 1}, limits: {example.com/gpu: 3}}`,
		`{limits: {gpu: 1}}`, `{limits: {pods: 1}}`, `{requests: {storage: 1Gi}}`, `{limits: {requests.example.com/gpu: 1}}`,
		`{requests: {kubernetes.io/widget: 500m}}`, `{limits: {example.com/a/b: 1}}`,
		`{limits: {hugepages-2Mi: 4Mi}}`, `{limits: {hugepages-2Mi: 3Mi, cpu: 1}}`, `{requests: {hugepages-1Gi: 1Gi, memory: 1Gi}}`,
		`{requests: {hugepages-2Mi: 2Mi}, limits: {hugepages-2Mi: 4Mi, cpu: 1}}`, `{limits: {hugepages-big: 4Mi, cpu: 1}}`))
}

// limitRange is not always valid.
func (g *generator) limitRange() *corev1.LimitRange {
	item := parse[corev1.LimitRangeItem](`{type: Container, min: {}, defaultRequest: {}, default: {}, max: {}}`)
	draw := func(name corev1.ResourceName, ladder []string) {
		step := 0
		for _, bound := range []corev1.ResourceList{item.Min, item.DefaultRequest, item.Default, item.Max} {
			if step += g.between(1, 4); g.chance(0.45) {
				bound[name] = resource.MustParse(ladder[min(step, len(ladder)-1)])
			}
		}
	}
	draw(corev1.ResourceCPU, cpus)
	draw(corev1.ResourceMemory, memories)
	overlay(&item, pick(g, `{}`, `{}`, `{}`, `maxLimitRequestRatio: {cpu: 2500m}`, `maxLimitRequestRatio: {memory: 3}`,
		`max: {ephemeral-storage: 8Gi}`, `max: {example.com/gpu: 1}`))
	limits := &corev1.LimitRange{ObjectMeta: g.meta("limits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}
	if g.chance(0.3) {
		limits.Spec.Limits = append(limits.Spec.Limits, parse[corev1.LimitRangeItem](`{type: Pod, %s}`,
			pick(g, `max: {cpu: 3, memory: 4Gi}`, `min: {cpu: 300m}`, `maxLimitRequestRatio: {memory: 2}`)))
	}
	return limits
}

func (g *generator) quota() *corev1.ResourceQuota {
	// A quota with scopes may name only the first few.
	const scopable = 6
	limits := []string{`pods: 4`, `cpu: 2500m`, `requests.cpu: 4`, `limits.cpu: 6`, `requests.memory: 3Gi`, `limits.memory: 4G`,
		`count/pods: 5`, `requests.example.com/gpu: 1`, `ephemeral-storage: 8Gi`, `limits.ephemeral-storage: 10Gi`,
		`hugepages-2Mi: 50Mi`, `requests.hugepages-2Mi: 150Mi`}
	selector := func(expression string) string {
		return `scopeSelector: {matchExpressions: [{scopeName: ` + expression + `}]}`
	}
	scope := pick(g, ``, ``, ``, ``, ``, `scopes: [BestEffort]`, `scopes: [NotBestEffort]`, `scopes: [Terminating]`,
		`scopes: [NotTerminating, NotBestEffort]`, `scopes: [CrossNamespacePodAffinity]`, `scopes: [PriorityClass]`,
		selector(`PriorityClass, operator: In, values: [batch, service]`), selector(`PriorityClass, operator: NotIn, values: [batch]`),
		selector(`PriorityClass, operator: Exists`), selector(`PriorityClass, operator: DoesNotExist`),
		`scopes: [NotBestEffort], `+selector(`NotTerminating, operator: Exists`))
	switch scope {
	case ``:
	case `scopes: [BestEffort]`:
		limits = []string{fmt.Sprint(`pods: `, g.IntN(2))}
	default:
		limits = limits[:scopable]
	}
	g.Shuffle(len(limits), func(i, j int) { limits[i], limits[j] = limits[j], limits[i] })
	hard := strings.Join(limits[:g.between(1, min(3, len(limits)))], ", ")
	return &corev1.ResourceQuota{ObjectMeta: g.meta("quota"), Spec: parse[corev1.ResourceQuotaSpec](`{hard: {%s}, %s}`, hard, scope)}
}
