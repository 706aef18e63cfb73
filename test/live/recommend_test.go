package live

import (
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"podfit/test/controlplane"
	"podfit/test/livetest"
)

const webExtras = `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 4
  maxReplicas: 8
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]
`

func TestRecommendedPatchesRollOut(t *testing.T) {
	now := time.Now().Truncate(time.Minute)
	var series []livetest.Series
	for _, pod := range []string{"bbbbb", "ccccc", "ddddd", "fffff"} {
		series = append(series, livetest.Container(`namespace="shop",container="app",pod="web-7d9f8c6b5-`+pod+`"`, now.Add(-72*time.Hour), now, 0.2,
			func(at time.Time) float64 { return float64(150+at.Hour()*2) * (1 << 20) })...)
	}
	prometheus := livetest.Prometheus(t, series)
	c := startCluster(t)
	c.apply(t, writeFile(t, webExtras))
	ci, command := c.KubeconfigFor("ci"), "recommend --live -n shop --since 3d --prometheus "+prometheus

	podfit(t, ci, command).expect(t, 0, "New values for 1 of 2 containers", "cpu 500m -> 200m", "memory 512Mi -> 196Mi", "60% -> 150%", "!lab/Deployment")
	podfit(t, ci, command+" --until 2d").expect(t, 0, "No values need to change", "which is under 2d")
	patch := writeFile(t, podfit(t, ci, command+" -o patch").expect(t, 0).stdout)
	podfit(t, ci, "plan --live --patch", patch).expect(t, 0, "rollout finishes")

	// This is the command of docs/recommend.md.
	_, err := c.Kubectl(t.Context(), "apply", "--server-side", "--field-manager=podfit", "--force-conflicts", "-f", patch)
	must(t, err)
	c.runKubelets(t, "the rollout to finish", func(pods []*corev1.Pod) bool {
		d := c.deployment(t)
		return d.Status.ObservedGeneration == d.Generation && d.Status.UpdatedReplicas == 4 && d.Status.Replicas == 4 && d.Status.AvailableReplicas == 4 &&
			!slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
				return p.Labels["app"] == "web" && p.Spec.Containers[0].Resources.Requests.Cpu().MilliValue() != 200
			})
	})
	autoscalers, err := controlplane.List[autoscalingv2.HorizontalPodAutoscaler](t.Context(), c.Client)
	must(t, err)
	if spec := autoscalers[0].Spec; *spec.Metrics[0].Resource.Target.AverageUtilization != 150 || spec.MaxReplicas != 8 {
		t.Errorf("the autoscaler is now %v", &spec)
	}
	if app := c.deployment(t).Spec.Template.Spec.Containers[0]; app.Image != "web:1" || len(app.Env) != 3 {
		t.Errorf("the patch changed more than resources: image %s, %d variables", app.Image, len(app.Env))
	}
	podfit(t, ci, command).expect(t, 0, "No values need to change")
}
