package capacity

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// mixed is Deployments of 1 to 60 replicas and many sizes, some with placement
// rules and a disruption budget, and three DaemonSets.
func mixed(pods int) []string {
	documents := []string{daemonSet("logs", "requests: {cpu: 100m, memory: 200Mi}"), daemonSet("network", cpu("50m")), daemonSet("metrics", cpu("20m"))}
	r := rand.New(rand.NewPCG(1, 1))
	for i := 0; pods > 0; i++ {
		name, replicas, rule := fmt.Sprint("app-", i), min(1+r.IntN(60), pods), ""
		switch i % 10 {
		case 0:
			rule = apart(name, hostname)
		case 1:
			rule = spread(name, zone)
			documents = append(documents, budget(name, "maxUnavailable: 1"))
		}
		resources := fmt.Sprintf("requests: {cpu: %dm, memory: %dMi}", 50<<r.IntN(5), 128<<r.IntN(5))
		documents, pods = append(documents, deployment(name, replicas, resources, rule)), pods-replicas
	}
	return documents
}

func BenchmarkFill5000Nodes(b *testing.B) {
	set := load("5000:cpu=16,memory=64Gi,zones=3", deployment("web", 0, "requests: {cpu: 100m, memory: 128Mi}"))
	// Allowing preemption rules division out, so that each pod goes through the scheduler.
	for i, name := range []string{"divided", "placed"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p := build(set)
				if r := More(p, targets(p)[0], i == 1); r.Additional != 550_000 {
					b.Fatalf("placed %d", r.Additional)
				}
			}
		})
	}
}

func BenchmarkSurvey1000Nodes(b *testing.B) {
	set := load("1000:cpu=16,memory=64Gi,zones=3", mixed(27_000)...)
	for b.Loop() {
		if rooms := Survey(build(set), "", false); rooms[0].Additional == 0 {
			b.Fatal("no room")
		}
	}
}

func BenchmarkSize10000Pods10Types(b *testing.B) {
	set := load("", mixed(10_000)...)
	var types []string
	for _, name := range []string{"m6i.xlarge", "m6i.2xlarge", "m6i.4xlarge", "m6i.8xlarge", "c6i.xlarge", "c6i.2xlarge", "c6i.4xlarge", "r6i.xlarge", "r6i.2xlarge", "r6i.4xlarge"} {
		types = append(types, name+",zones=3")
	}
	for b.Loop() {
		if s := size(set, Goal{}, types...); !s.Options[len(types)-1].Works() {
			b.Fatal("a type does not work")
		}
	}
}

func BenchmarkLoseAnyOf1000Nodes(b *testing.B) {
	set := load("1000:cpu=16,memory=64Gi,zones=3", mixed(30_000)...)
	for b.Loop() {
		if worst := must(Lose(build(set), []string{"any-node"}, LoseOptions{})); worst.Tried != 1000 || len(worst.Displaced) < 30 {
			b.Fatal(describe(worst))
		}
	}
}
