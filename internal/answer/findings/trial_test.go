package findings

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"podfit/internal/diag"
	"podfit/internal/kube/plan"
)

const spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, " +
	"whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}],"

func randomCluster(r *rand.Rand) string {
	var text strings.Builder
	for i := range 1 + r.IntN(4) {
		text.WriteString(node(fmt.Sprint("n", i), fmt.Sprintf("cpu: %d, memory: 8Gi", 2+r.IntN(3))))
	}
	if r.IntN(3) == 0 {
		text.WriteString(quota(fmt.Sprint("requests.cpu: ", 2+r.IntN(6))))
	}
	for i := range 1 + r.IntN(3) {
		name, replicas := fmt.Sprint("app", i), 1+r.IntN(4)
		strategy := []string{"", "strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 3}},", "strategy: {rollingUpdate: {maxUnavailable: 1}},"}[r.IntN(3)]
		placement := []string{"", "", fmt.Sprintf(apart, ""), fmt.Sprintf(apart, ", matchLabelKeys: [pod-template-hash]"), spread}[r.IntN(5)]
		text.WriteString(workloadOf("Deployment", name, fmt.Sprintf("replicas: %d, %s", replicas, strategy),
			strings.ReplaceAll(placement, "web", name), fmt.Sprintf("resources: {requests: {cpu: %dm}}", 500*(1+r.IntN(3)))))
		text.WriteString(autoscaler("Deployment", name, replicas+r.IntN(3)))
	}
	return text.String()
}

func ledger(p *plan.Plan) string {
	var text strings.Builder
	for _, pod := range p.Cluster.Pods {
		fmt.Fprintln(&text, pod.Name, pod.Status, pod.NodeName(), pod.Message)
	}
	for _, w := range p.Workloads.All {
		fmt.Fprintln(&text, w.Replicas, w.Current.Name, w.Strategy)
	}
	return text.String()
}

// The short cuts must give the answers of a whole restart, or scale-up, that is left to settle.
func TestTrialsAgreeWithSettle(t *testing.T) {
	seen := map[string]int{}
	// In the first three, surge pods wait for room or quota that old pods then free.
	seeds := []uint64{1556, 1656, 2349}
	for seed := range uint64(300) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		input := randomCluster(rand.New(rand.NewPCG(seed, 0)))
		p := planOf(t, input)
		before, found := ledger(p), map[[2]string]bool{}
		for _, f := range Findings(p, Options{All: true}) {
			found[[2]string{f.ID, f.Object.Name}] = f.Severity == diag.Warning
		}
		if after := ledger(p); after != before {
			t.Fatalf("seed %d: the plan was\n%sand is now\n%s", seed, before, after)
		}
		if p.Failed() {
			continue
		}
		for _, w := range p.Workloads.All {
			for id, change := range map[string]func(){
				RolloutBlocked: func() { p.Restart(w) },
				AutoscalerMax:  func() { p.Scale(w, int(w.Autoscaler.Obj.Spec.MaxReplicas)) },
			} {
				undo := p.Cluster.Checkpoint()
				change()
				p.Settle()
				if want := p.Failed(); found[[2]string{id, w.Ref.Name}] != want {
					t.Errorf("seed %d: %s of %s should be %t in\n%s", seed, id, w.Ref.Name, want, input)
				}
				seen[fmt.Sprint(id, p.Failed())]++
				undo()
			}
		}
	}
	if len(seen) != 4 {
		t.Errorf("some outcome never came up: %v", seen)
	}
}
