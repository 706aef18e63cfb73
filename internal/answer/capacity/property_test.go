package capacity

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/nodespec"
)

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1")) // the command line overrides it
	os.Exit(m.Run())
}

func drawInput(t *rapid.T) (documents []string) {
	for i := range rapid.IntRange(1, 5).Draw(t, "workloads") {
		name := fmt.Sprint("w", i)
		resources := fmt.Sprintf("requests: {cpu: %dm, memory: %dMi}", 100*rapid.IntRange(0, 30).Draw(t, "cpu"), 512*rapid.IntRange(0, 12).Draw(t, "memory"))
		rule := rapid.SampledFrom([]string{
			"", "", "", "", apart(name, hostname), apart("w0", hostname), apart(name, zone), spread(name, zone), spread(name, hostname), spread("w0", zone),
			strings.Replace(spread(name, zone), "maxSkew: 1", "maxSkew: 3, minDomains: 3", 1), spread(name, hostname) + ", nodeSelector: {" + zone + ": a}",
			"nodeSelector: {" + zone + ": b}", "priorityClassName: system-cluster-critical",
		}).Draw(t, "rule")
		kind := rapid.SampledFrom([]string{"Deployment", "Deployment", "StatefulSet"}).Draw(t, "kind")
		replicas := fmt.Sprint("replicas: ", rapid.IntRange(0, 7).Draw(t, "replicas"))
		documents = append(documents, workloadOf(kind, name, replicas, podSpec(resources, rule)))
	}
	for _, extra := range []string{daemonSet("logs", cpu("300m")), barePod("one", cpu("1")), quota("cpu: 40, pods: 45"), budget("w0", "maxUnavailable: 1")} {
		if rapid.IntRange(0, 2).Draw(t, "extra") == 0 {
			documents = append(documents, extra)
		}
	}
	return documents
}

func drawType(t *rapid.T) string {
	return fmt.Sprintf("cpu=%d,memory=%dGi,pods=%d,zones=a+b+c", rapid.IntRange(2, 9).Draw(t, "cores"), rapid.IntRange(6, 24).Draw(t, "Gi"), rapid.IntRange(3, 20).Draw(t, "pods"))
}

func drawCluster(t *rapid.T) *object.Set {
	return load(fmt.Sprintf("%d:%s 1:%s", rapid.IntRange(2, 6).Draw(t, "nodes"), drawType(t), drawType(t)), drawInput(t)...)
}

// holds judges a count with a fresh plan, and another for each outage.
func holds(set *object.Set, g nodespec.Group, survive Domain) bool {
	set = withNodes(set, g)
	p := build(set)
	if len(set.Nodes) == 0 || p.Failed() || slices.ContainsFunc(p.Cluster.Pods, func(pod *cluster.Pod) bool { return pod.Owner == nil && pod.Status == cluster.Preempted }) {
		return false
	}
	return survive == "" || !slices.ContainsFunc(outages(p.Cluster, survive), func(o Outage) bool {
		after := build(set)
		must(Lose(after, []string{o.Name}, LoseOptions{}))
		return after.Failed()
	})
}

func TestSizeFitsAndFewerDoNot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := load(rapid.SampledFrom([]string{"", "", "2:" + zoned}).Draw(t, "existing"), drawInput(t)...)
		goal := Goal{Survive: rapid.SampledFrom([]Domain{"", "", Node, Zone}).Draw(t, "survive")}
		o := size(set, goal, drawType(t)).Options[0]
		last := o.Count
		if !o.Works() {
			last += 24
		}
		for count := 0; count <= last; count++ {
			want := o.Works() && count == o.Count
			if got := holds(set, nodespec.Group{Count: count, Type: o.Type}, goal.Survive); got != want {
				t.Fatalf("size says %d with blockers %+v, but that %d nodes hold is %v", o.Count, o.Blockers, count, got)
			}
		}
	})
}

func TestMoreAgreesWithScalingUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := drawCluster(t)
		p := build(set)
		for _, row := range Survey(p, "", false) {
			r := More(p, row.Target, false)
			if row.Additional != r.Additional || row.Limit.By != r.Limit.By {
				t.Fatalf("%s: the survey has %d by %s, but placing gives %d by %s", r.Ref(), row.Additional, row.Limit.By, r.Additional, r.Limit.By)
			}
			// Where there is nobody to preempt, allowing it only turns division off.
			if placed := More(p, row.Target, true); r.Shape.Priority == 0 && !reflect.DeepEqual(placed, r) {
				t.Fatalf("%s: division gives\n%+v\nbut placing gives\n%+v", r.Ref(), r, placed)
			}
			if r.Workload == nil || p.Failed() {
				continue
			}
			for extra := range 2 {
				fresh := build(set)
				fresh.NoPreemption = true
				fresh.Scale(fresh.Workloads.Find(r.Ref()), r.Asked+r.Additional+extra)
				if fresh.Settle(); fresh.Failed() != (extra == 1) {
					t.Fatalf("%s: %d more should fit, but with %d more Failed is %v", r.Ref(), r.Additional, r.Additional+extra, fresh.Failed())
				}
			}
		}
	})
}

func TestAnyOutageAgreesWithFreshPlans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, d := drawCluster(t), rapid.SampledFrom([]Domain{Node, Zone}).Draw(t, "domain")
		p := build(set)
		worst := must(Lose(p, []string{"any-" + string(d)}, LoseOptions{}))
		var harmed []string
		for _, o := range outages(p.Cluster, d) {
			fresh := build(set)
			one := must(Lose(fresh, []string{o.Name}, LoseOptions{}))
			if one.Harmful() {
				harmed = append(harmed, o.Name)
			}
			if slices.Compare(one.harm(), worst.harm()) > 0 || o.Name == worst.Name && picture(fresh) != picture(p) {
				t.Fatalf("the worst is %s\n%s\nbut a fresh plan gives %s\n%s", describe(worst), picture(p), describe(one), picture(fresh))
			}
		}
		if !slices.Equal(harmed, worst.Harmed) {
			t.Fatalf("harmed by %v, want %v", worst.Harmed, harmed)
		}
	})
}

func TestExtendingAgreesWithFreshPlans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := load(rapid.SampledFrom([]string{"", "2:" + zoned}).Draw(t, "existing"), drawInput(t)...)
		q := &question{set: set, nodeType: must(nodespec.ParseType(drawType(t))), neighbours: set.Nodes}
		for _, count := range rapid.SliceOfN(rapid.IntRange(0, 12), 2, 5).Draw(t, "counts") {
			p := must(q.extend(count))
			p.NoMessages = false
			p.Settle()
			if got, want := picture(p), picture(must(q.build(count))); got != want {
				t.Fatalf("%d nodes give\n%s\nbut a fresh plan gives\n%s", count, got, want)
			}
		}
	})
}
