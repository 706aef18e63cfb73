package findings

import (
	"fmt"
	"strings"
	"testing"
)

// largeCluster has 5,000 nodes and 3,750 Deployments with 150,000 pods. Each node has so many cores.
func largeCluster(cores int, autoscaled bool) string {
	var text strings.Builder
	for i := range 5000 {
		text.WriteString(node(fmt.Sprint("n", i), fmt.Sprintf("cpu: %d, memory: 64Gi", cores)))
	}
	for i := range 3750 {
		name, replicas := fmt.Sprint("app", i), []int{1, 2, 3, 5, 10, 30, 59, 100, 150}[i%9]
		resources := fmt.Sprintf("resources: {requests: {cpu: %dm, memory: 1Gi}, limits: {memory: 3Gi}}", 250<<(i%4))
		text.WriteString(deployment(name, replicas, "", resources+", env: [{name: JAVA_OPTS, value: -Xmx2g}]"))
		if autoscaled && i%4 == 0 {
			text.WriteString(autoscaler("Deployment", name, 2*replicas))
		}
	}
	return text.String()
}

func BenchmarkFindings(b *testing.B) {
	for _, tc := range []struct {
		name       string
		cores      int
		autoscaled bool
	}{{"roomy", 48, false}, {"autoscaled", 48, true}, {"full", 24, false}} {
		b.Run(tc.name, func(b *testing.B) {
			p := planOf(b, largeCluster(tc.cores, tc.autoscaled))
			for b.Loop() {
				Findings(p, Options{})
			}
		})
	}
}
