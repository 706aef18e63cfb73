package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	"podfit/internal/input/object"
	"podfit/internal/kube/cluster"
	"podfit/internal/kubeversion"
	"podfit/internal/quantity"
)

// Round amounts put many scores on a whole number, which is where fixed point could differ.
func TestFixedPointRatesAsKubeSchedulerDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	amounts := func(most int64) quantity.Amounts {
		amount := func(unit int64) int64 {
			return unit*random.Int64N(most) + []int64{0, 0, 1, random.Int64N(unit)}[random.IntN(4)]
		}
		return quantity.Amounts{CPU: quantity.MilliCPU(amount(100)), Memory: quantity.Bytes(amount(1 << (28 + 10*random.IntN(2)))), Pods: 1}
	}
	c, all := &cluster.Cluster{}, make([]int32, 500)
	for i := range all {
		n := c.AddNode(object.Source{}, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i)}})
		n.Allocatable, n.Used, all[i] = amounts(101), cluster.Load{Requests: amounts(30), Scored: amounts(50)}, int32(i)
		n.Allocatable.Pods = 1 + random.Int64N(20)
	}
	feasible := 0
	for _, version := range []kubeversion.Minor{kubeversion.Oldest, kubeversion.Default, kubeversion.Newest} {
		for _, strategy := range []schedulerv1.ScoringStrategyType{schedulerv1.LeastAllocated, schedulerv1.MostAllocated} {
			s, err := New(&object.Set{}, c, Options{Version: version})
			if err != nil {
				t.Fatal(err)
			}
			s.profiles[corev1.DefaultSchedulerName].strategy.Type = strategy
			for range 200 {
				size := &cluster.Admitted{Spec: &corev1.PodSpec{}, Load: cluster.Load{Requests: amounts(6)}, ScoredIncoming: amounts(6)}
				ses, entries := s.open(&cluster.Pod{Shape: &cluster.Shape{Admitted: size}}), make([]entry, len(all))
				ses.rateUsual(all, entries)
				for node, got := range entries {
					if want := ses.exactEntry(int32(node)); got != want {
						t.Fatalf("%s, %s: %+v scores %d on %+v, want %d", version, strategy, size.Load, got.score(), c.Nodes[node], want.score())
					}
					feasible += min(int(got.score()), 1)
				}
				if hasVectors {
					checkSketch(t, ses)
				}
			}
		}
	}
	if feasible < 100_000 {
		t.Errorf("only %d nodes had room", feasible)
	}
}

// checkSketch holds the outlines of a new ranking against its nodes' scores. Nodes of terabytes are not sketched.
func checkSketch(t *testing.T, ses *session) {
	t.Helper()
	nodes := slices.DeleteFunc(slices.Clone(ses.view.byRank), func(node int32) bool {
		l := &ses.view.loads[node]
		return min(l.perCPU, l.perMemory) < 1<<20
	})
	p := &partition{cell: unplaced(len(ses.view.nodes)), seat: make([]int32, len(ses.view.nodes)), members: [][]int32{nodes}}
	for seat, node := range nodes {
		p.cell[node], p.seat[node] = 0, int32(seat)
	}
	outlines := make([]outline, blocksFor(len(nodes)))
	ses.view.probe.set(ses.class.fit)
	sketchBlocks(ses.groupsOf(p).cells[0], &ses.view.probe, outlines)
	for i, block := range slices.Collect(slices.Chunk(nodes, blockSize)) {
		var want outline
		for _, node := range block {
			if e := ses.exactEntry(node); e != 0 {
				want = outline{max(want.most, int32(e.score())), want.filled + 1}
			}
		}
		// Each of the two scores can be one too high.
		if got := outlines[i]; got.most < 1<<29 && (got.filled != want.filled || got.most < want.most || got.most > want.most+2) {
			t.Fatalf("%+v: block %d has the outline %+v, want %+v", ses.class.fit.needs, i, got, want)
		}
	}
}
