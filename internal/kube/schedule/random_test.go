package schedule

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"podfit/internal/input/object"
)

// random draws nodes and pod templates from few enough values that they meet often.
type random struct{ *rand.Rand }

const imageSize = 900 << 20

func pick[T any](r random, values ...T) T { return values[r.IntN(len(values))] }

func (r random) chance(p float64) bool { return r.Float64() < p }
func (r random) app() string           { return pick(r, "web", "db", "cache") }
func (r random) namespace() string     { return pick(r, "a", "a", "a", "b") }

func (r random) key() string {
	return pick(r, corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyZone, "rack", "serial")
}

func (r random) selector() *metav1.LabelSelector {
	if r.chance(0.7) {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": r.app()}}
	}
	return pick(r, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "app", Operator: pick(r, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: []string{r.app(), r.app()}},
	}})
}

func (r random) policies() *object.Set {
	set := &object.Set{}
	for range r.IntN(3) {
		service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": r.app()}}}
		budget := &policyv1.PodDisruptionBudget{Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt(r.IntN(8))), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": r.app()}},
		}}
		service.Namespace, budget.Namespace = r.namespace(), r.namespace()
		set.Services = append(set.Services, object.Item[corev1.Service]{Obj: service})
		set.Budgets = append(set.Budgets, object.Item[policyv1.PodDisruptionBudget]{Obj: budget})
	}
	return set
}

func (r random) node(i int) *corev1.Node {
	n := &corev1.Node{}
	n.Name = fmt.Sprint("n", i)
	n.Labels = map[string]string{"disk": pick(r, "ssd", "hdd")}
	for _, label := range [][2]string{
		{corev1.LabelHostname, n.Name}, {corev1.LabelTopologyZone, pick(r, "x", "y", "z")}, {"rack", fmt.Sprint(i / 2)}, {"serial", n.Name},
	} {
		if r.chance(0.95) {
			n.Labels[label[0]] = label[1]
		}
	}
	n.Status.Allocatable = corev1.ResourceList{
		"cpu": resource.MustParse(pick(r, "2", "3900m", "4")), "memory": resource.MustParse(pick(r, "4Gi", "8Gi")),
		"pods": resource.MustParse(pick(r, "3", "110", "110")), "example.com/gpu": resource.MustParse(pick(r, "0", "2")),
		"ephemeral-storage": resource.MustParse("10Gi"),
	}
	n.Spec.Taints, n.Spec.Unschedulable = r.taints(), r.chance(0.03)
	if r.chance(0.3) {
		n.Status.Images = []corev1.ContainerImage{{Names: []string{r.app() + ":1"}, SizeBytes: imageSize}}
	}
	return n
}

func (r random) taints() []corev1.Taint {
	if r.chance(0.8) {
		return nil
	}
	return []corev1.Taint{{Key: "team", Effect: pick(r, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)}}
}

func (r random) template() *object.Template {
	c := corev1.Container{Name: "c", Image: r.app() + ":1"}
	if r.chance(0.9) {
		c.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse(pick(r, "250m", "1")), "memory": resource.MustParse(pick(r, "256Mi", "2Gi"))}
		if r.chance(0.15) {
			c.Resources.Requests[pick[corev1.ResourceName](r, "example.com/gpu", "ephemeral-storage")] = resource.MustParse(pick(r, "1", "6Gi"))
		}
	}
	if r.chance(0.1) {
		c.Ports = []corev1.ContainerPort{{HostPort: 80}}
	}
	spec := &corev1.PodSpec{Containers: []corev1.Container{c}, Priority: new(pick[int32](r, 0, 0, 10, 100)), Affinity: r.affinity()}
	if r.chance(0.3) {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if r.chance(0.15) {
		spec.NodeSelector = map[string]string{"disk": "ssd"}
	}
	for r.chance(0.3) {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			MaxSkew: pick[int32](r, 1, 2), TopologyKey: r.key(), LabelSelector: r.selector(), MatchLabelKeys: pick(r, nil, nil, []string{"rev"}),
			WhenUnsatisfiable: pick(r, corev1.DoNotSchedule, corev1.ScheduleAnyway), MinDomains: pick(r, nil, nil, new(int32(4))),
			NodeAffinityPolicy: pick(r, nil, new(corev1.NodeInclusionPolicyIgnore)), NodeTaintsPolicy: pick(r, nil, new(corev1.NodeInclusionPolicyHonor)),
		})
	}
	return &object.Template{Namespace: r.namespace(), Labels: map[string]string{"app": r.app(), "rev": pick(r, "1", "2")}, Spec: spec}
}

func (r random) affinity() *corev1.Affinity {
	terms := func() (required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		term := func() corev1.PodAffinityTerm {
			return corev1.PodAffinityTerm{
				TopologyKey: r.key(), LabelSelector: r.selector(), MatchLabelKeys: pick(r, nil, nil, []string{"rev"}),
				Namespaces: pick(r, nil, nil, nil, []string{"b"}), NamespaceSelector: pick(r, nil, nil, nil, &metav1.LabelSelector{}),
			}
		}
		for r.chance(0.12) {
			required = append(required, term())
		}
		for r.chance(0.2) {
			preferred = append(preferred, corev1.WeightedPodAffinityTerm{Weight: 1 + r.Int32N(100), PodAffinityTerm: term()})
		}
		return required, preferred
	}
	near, apart := &corev1.PodAffinity{}, &corev1.PodAntiAffinity{}
	near.RequiredDuringSchedulingIgnoredDuringExecution, near.PreferredDuringSchedulingIgnoredDuringExecution = terms()
	apart.RequiredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution = terms()
	a := &corev1.Affinity{PodAffinity: near, PodAntiAffinity: apart}
	if r.chance(0.2) {
		a.NodeAffinity = &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight: 1 + r.Int32N(100), Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: "disk", Operator: corev1.NodeSelectorOpIn, Values: []string{"ssd"}},
			}},
		}}}
	}
	return a
}
