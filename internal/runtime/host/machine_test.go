package host

import (
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/kube/cluster"
	"podfit/internal/kube/kubelet"
	"podfit/internal/runtime/host/load"
)

func TestShiftedOOMScoresKeepTheirOrder(t *testing.T) {
	for _, floor := range []int{-997, 0, 100, 500} {
		guaranteed, last := shiftOOMScore(-997, floor), shiftOOMScore(3, floor)
		if guaranteed != floor || last <= guaranteed {
			t.Errorf("floor %d: Guaranteed gets %d and the lowest Burstable %d", floor, guaranteed, last)
		}
		for adj := 3; adj <= 999; adj++ {
			got := shiftOOMScore(adj, floor)
			if got < last || got >= shiftOOMScore(1000, floor) || floor <= 0 && got != adj {
				t.Fatalf("floor %d: %d becomes %d, after %d", floor, adj, got, last)
			}
			last = got
		}
	}
}

func TestMachineBacksOnlyWhatItHas(t *testing.T) {
	m := Machine{CPUs: []int{2, 3}, CPU: 2000, Memory: 5<<30 + 12345}
	defaults, err := m.DefaultNodes(nil)
	if err != nil {
		t.Fatal(err)
	}
	if size := defaults[0].Obj.Status.Capacity; size.Cpu().String() != "2" || size.Memory().String() != "2560Mi" {
		t.Errorf("the default node has %v", size)
	}
	for _, c := range []struct {
		count             int
		cpu, memory, want string
	}{
		{2, "1", "2Gi", ""},
		{1, "4", "1Gi", "this machine has 2 CPUs"},
		{3, "500m", "1Gi", "need 3, as no two share one"},
		{2, "1", "3Gi", "has 5Gi of memory free, and the nodes up to n have 6Gi"},
	} {
		var nodes cluster.Cluster
		for range c.count {
			n := &corev1.Node{}
			n.Name, n.Status.Capacity = "n", corev1.ResourceList{"cpu": resource.MustParse(c.cpu), "memory": resource.MustParse(c.memory)}
			nodes.AddNode(object.Source{}, n)
		}
		if err := m.Fits(nodes.Nodes); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestGeneratorHoldsMemoryVolumesUpToTheirSize(t *testing.T) {
	const s = time.Second
	growing := usage.Series[usage.Bytes]{{At: 0, Value: 0}, {At: usage.Duration(10 * s), Value: 1000}}
	got := programOf(
		&usage.Spec{Clock: usage.RunClock, Memory: usage.Steady[usage.Bytes](7), Volumes: []usage.Volume{{Name: "disk", Size: growing}, {Name: "ram", Size: growing}}},
		[]kubelet.EmptyDir{{Name: "disk"}, {Name: "ram", InMemory: true, Size: 400}}, 3*s)
	want := load.Program{Threads: 1, CPU: load.Curve{}, Offset: 3 * s, ExitAfter: load.Never,
		Memory: []load.Curve{{{Value: 7}}, {{}, {At: 4 * s, Value: 400}, {At: 10 * s, Value: 400}}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
