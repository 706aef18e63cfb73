package nodespec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"podfit/internal/input/object"
	"podfit/internal/kube/kubelet"
	"podfit/internal/quantity"
)

func build(t *testing.T, existing []object.Item[corev1.Node], texts ...string) []object.Item[corev1.Node] {
	t.Helper()
	var groups []Group
	for _, text := range texts {
		g, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		groups = append(groups, g)
	}
	nodes, err := Nodes(groups, kubelet.Default(), existing)
	if err != nil {
		t.Fatal(err)
	}
	return nodes
}

func one(t *testing.T, text string) *corev1.Node {
	t.Helper()
	return build(t, nil, "1:"+text)[0].Obj
}

func TestPlainNodeFollowsTheKubelet(t *testing.T) {
	n := one(t, "cpu=4,memory=16Gi,hugepages-2Mi=1Gi,example.com/fpga=2")
	var got []string
	for _, name := range quantity.SortedNames(n.Status.Allocatable) {
		q := n.Status.Allocatable[name]
		got = append(got, fmt.Sprint(name, "=", &q))
	}
	want := "cpu=4 ephemeral-storage=96636764000 example.com/fpga=2 hugepages-2Mi=1Gi memory=15260Mi pods=110"
	if strings.Join(got, " ") != want {
		t.Errorf("allocatable is %v, want %s", got, want)
	}
	labels := map[string]string{
		"kubernetes.io/hostname": "node-1", "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
		"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64",
	}
	if !maps.Equal(n.Labels, labels) {
		t.Errorf("labels are %v, want %v", n.Labels, labels)
	}
}

func TestSpellingsGiveTheSameNode(t *testing.T) {
	for _, alike := range [][]string{
		{"cpu=4,memory=16Gi,ephemeral-storage=50Gi,nvidia.com/gpu=1", " CPU = 4, mem=16Gi, disk=50Gi, gpu=1,"},
		{"eks/m6i.xlarge", "m6i.xlarge", "AWS/M6i.xlarge", "eks:m6i.xlarge"},
		{"aks/Standard_D4s_v5", "aks/d4s_v5"},
		{"gke,cpu=6,memory=20Gi", "gke/cpu=6,memory=20Gi", "gke:cpu=6,memory=20Gi", "gke/custom,cpu=6,memory=20Gi"},
		{"m5.large,label=a=b,taint=d=gpu:NoSchedule", "m5.large,label:a=b,taint:d=gpu:noschedule", "m5.large,labels=a=b,d=gpu:NoSchedule"},
		{"m5.large,zone=x", "m5.large,zones=x+y", "m5.large,zones=x,y", "m5.large,topology.kubernetes.io/zone=x"},
	} {
		for _, text := range alike[1:] {
			if got, want := one(t, text), one(t, alike[0]); !equality.Semantic.DeepEqual(got, want) {
				t.Errorf("%q gives\n%v\nbut %q gives\n%v", text, got, alike[0], want)
			}
		}
	}
}

func TestNamesAndZones(t *testing.T) {
	const size = "cpu=1,memory=1Gi"
	existing := build(t, nil, "2:"+size+",zones=west+east")
	var got []string
	for _, n := range build(t, existing, "3:"+size, "3:"+size+",pool=gpu,zones=3", "1:"+size+",zone=1") {
		got = append(got, n.Obj.Name+" "+n.Obj.Labels[corev1.LabelTopologyZone])
	}
	want := []string{"node-3 east", "node-4 west", "node-5 east", "gpu-1 east", "gpu-2 west", "gpu-3 zone-a", "node-6 1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTotalIsLimited(t *testing.T) {
	g, _ := Parse("30000:cpu=1,memory=1Gi")
	if _, err := Nodes([]Group{g, g}, kubelet.Default(), nil); err == nil || !strings.Contains(err.Error(), "more than 50000 nodes") {
		t.Errorf("60,000 nodes gave %v", err)
	}
}

func TestBadValuesNameTheCauseAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"cpu=4,memory=16Gi":                "the number of nodes is missing; put it first, as in 3:cpu=4,memory=16Gi",
		"-1:cpu=4,memory=16Gi":             "does not start with a number",
		"3":                                "write 3:cpu=4,memory=16Gi",
		"0:m5.large":                       "ask for 1 or more",
		"99999999999999999999:m5.large":    "more than 50000 nodes",
		"3:cpu=4":                          "memory is missing",
		"3:eks":                            "cpu is missing",
		"3:cpu=4,memory=16GiB":             "is not a quantity; write memory=16Gi",
		"3:cpu=4,memory=32gb":              "write memory=32Gi",
		"3:cpu=4,memory=Gi":                "is not a quantity",
		"3:cpu=4,memory=8":                 "is only 8 bytes; write memory=8Gi",
		"3:cpu=4,memory=16384":             "write memory=16384Mi",
		"3:cpu=4,memory=16m":               "thousandths of a byte; write memory=16Gi",
		"3:cpu=4,memory=512m":              "write memory=512Mi",
		"3:cpu=4,memory=64Pi":              "more than a node can have",
		"3:cpu=4,memory=1e999999999":       "is not a quantity",
		"3:cpu=4000M,memory=1Gi":           "with a small m",
		"3:cpu=-4,memory=1Gi":              "not above zero",
		"3:cpu=4,cpu=8,memory=1Gi":         "cpu is given twice",
		"3:cpu=4,memroy=1Gi":               "write memory=1Gi",
		"3:m5.large,team=web":              "label=team=web",
		"3:m5.large,example.com/team=web":  "label=example.com/team=web",
		"3:m5.large,gpu=0.5":               "not a whole number",
		"3:m5.large,hugepages-2MB=1Gi":     "not a page size",
		"3:m5.large,hugepages-1Gi=8Gi":     "leave none of the memory",
		"3:m5.large,taint=gpu":             "has no effect",
		"3:m5.large,taint=gpu:Never":       "use one of NoSchedule",
		"3:m5.large,label=a b=c":           `label key "a b" is not valid`,
		"3:m5.large,zones=0":               "out of range",
		"3:m5.large,pool=GPU":              "lower-case",
		"3:m5.large,price=NaN":             "not a price",
		"3:eks/m6i.xlarg":                  "try eks/m6i.xlarge",
		"3:eks/e2-standard-4":              "write gke/e2-standard-4",
		"3:aks/Standard_D5s_v5":            "aks/Standard_D4s_v5",
		"3:ibm/bx2-4x16":                   "use eks, gke or aks",
		"3:cpu=four,memory=16GiB,pods=1.5": "pods=1.5",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
	if _, err := ParseType("3:m5.large"); err == nil || !strings.Contains(err.Error(), "write m5.large") {
		t.Errorf("a count in a type gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("2:cpu=4,memory=16Gi,zones=a,b,taint=a=b:NoSchedule,hugepages-2Mi=1Gi")
	f.Add("1:gke/n2-custom-8-32768,pods=32,disk=10Ti,price=1")
	f.Fuzz(func(t *testing.T, text string) {
		g, err := Parse(text)
		if err != nil {
			return
		}
		n := g.model(kubelet.Default())
		for name, q := range n.Status.Allocatable {
			if q.Sign() < 0 || q.Cmp(n.Status.Capacity[name]) > 0 {
				t.Errorf("%s: allocatable %s is out of range", name, &q)
			}
		}
	})
}
