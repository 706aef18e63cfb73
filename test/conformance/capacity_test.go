//go:build servers

package conformance

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podfit/test/answer"
)

// TestCapacity asks podfit how many replicas fit. The real scheduler, left to
// choose its own nodes, must then bind that many and not one more.
func TestCapacity(t *testing.T) {
	const questions, mostReplicas = 3, 30
	eachRound(t, func(r *round) {
		r.loadRuledCluster()
		r.useDump() // written pods would meet the policies below, which came too late for the real ones
		if limits := r.limitRange(); r.chance(0.3) && r.refusal(limits, nil) == "" {
			r.load(limits)
		}
		r.startScheduler(nil)
		for i := range questions {
			// A quota is slow to notice that pods have left, so it comes last.
			if i == questions-1 && r.chance(0.6) {
				r.load(r.quota())
			}
			pod := r.replica()
			deployment := &appsv1.Deployment{ObjectMeta: r.meta("grow"), Spec: appsv1.DeploymentSpec{
				Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
			}}
			ask(r, r.inputWith(deployment), []string{"capacity", "Deployment/grow"}, func(got capacityAnswer) error {
				if got.Additional > mostReplicas {
					r.seen["too many to try"]++
					return nil
				}
				r.seen["limited by "+got.LimitedBy]++
				return r.fill(pod, got)
			})
		}
	})
}

type capacityAnswer struct {
	Additional int
	LimitedBy  string
}

// replica is a pod whose count does not depend on how ties between nodes are
// broken: it has at most one hard rule about other pods, and no required affinity.
func (g *generator) replica() *corev1.Pod {
	pod := g.pod(8)
	g.nodeRules(&pod.Spec, 0.2)
	g.softPodRules(&pod.Spec, 0.2)
	switch {
	case g.chance(0.25):
		pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = g.podTerms()[:1]
	case g.chance(0.4):
		g.spread(&pod.Spec, func() string { return "{matchLabels: {app: " + pod.Labels["app"] + "}}" })
		pod.Spec.TopologySpreadConstraints = pod.Spec.TopologySpreadConstraints[:1]
	}
	return pod
}

// fill creates one copy more than podfit has room for, and then removes them all.
func (r *round) fill(model *corev1.Pod, room capacityAnswer) error {
	for i := range room.Additional + 1 {
		pod := model.DeepCopy()
		pod.Name = fmt.Sprint(model.Name, "-", i)
		defer r.forget(pod)
		verdict := r.schedule(pod)
		r.count(verdict)
		refused := room.LimitedBy == "quota" || room.LimitedBy == "admission"
		want := answer.Scheduled
		if i == room.Additional {
			if want = answer.Pending; refused {
				want = answer.Rejected
			}
		}
		if verdict.Status != want {
			return fmt.Errorf("podfit has room for %d, limited by %s, but replica %d is %s: %s", room.Additional, room.LimitedBy, i+1, verdict.Status, verdict.Message)
		}
	}
	return nil
}
