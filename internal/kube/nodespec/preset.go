package nodespec

import (
	_ "embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/quantity"
)

//go:embed presets.csv
var presetsCSV string

// machine is one of a cloud's machine types, at its advertised size.
type machine struct {
	provider, name string
	cores          int64
	memory         quantity.Bytes
	arch           string
	gpus           int64
	// interfacePods is how many pods EKS has addresses for.
	interfacePods int64
	accelerator   string
}

func (m machine) String() string { return m.provider + "/" + m.name }

var presets = sync.OnceValue(func() []machine {
	var all []machine
	for line := range strings.Lines(presetsCSV) {
		if f := strings.Split(strings.TrimSpace(line), ","); line[0] != '#' {
			all = append(all, machine{f[0], f[1], number(f[2]), quantity.Bytes(number(f[3])) * mi, f[4], number(f[5]), number(f[6]), f[7]})
		}
	}
	return all
})

// number reads digits that are known to be well formed.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

var (
	cloudNames = map[string]string{"aws": "eks", "gcp": "gke", "gce": "gke", "azure": "aks"}
	// Google's custom machine types carry their size: n2-custom-8-32768.
	gkeCustom = regexp.MustCompile(`^(?:[a-z0-9]+-)?custom-([1-9]\d{0,2})-([1-9]\d{2,6})(?:-ext)?$`)
)

// setMachine reads "eks/m6i.xlarge", "m6i.xlarge" or, before a custom shape, "eks".
func (t *Type) setMachine(text string) *diag.Error {
	cloud, name, found := strings.Cut(strings.ToLower(strings.Replace(text, ":", "/", 1)), "/")
	if service, ok := cloudNames[cloud]; ok {
		cloud = service
	}
	switch t.provider = providers[cloud]; {
	case t.provider != nil && (name == "" || name == "custom"):
		return nil
	case !found:
		cloud, name = "", cloud
	}
	m, ok := findMachine(cloud, name)
	if !ok {
		return unknownMachine(text, cloud, name)
	}
	t.provider, t.machine = providers[m.provider], m
	t.size[corev1.ResourceCPU] = quantity.MilliCPU(m.cores * 1000).Quantity()
	t.size[corev1.ResourceMemory] = m.memory.Quantity()
	if m.gpus > 0 {
		t.size[gpu] = quantity.QuantityOf(gpu, m.gpus)
	}
	return nil
}

func findMachine(cloud, name string) (machine, bool) {
	if size := gkeCustom.FindStringSubmatch(name); size != nil && (cloud == "gke" || cloud == "") {
		return machine{provider: "gke", name: name, cores: number(size[1]), memory: quantity.Bytes(number(size[2])) * mi}, true
	}
	for _, m := range presets() {
		if (cloud == "" || cloud == m.provider) && bare(m.name) == bare(name) {
			return m, true
		}
	}
	return machine{}, false
}

// bare drops the case, and the prefix that all of Azure's names share.
func bare(name string) string { return strings.TrimPrefix(strings.ToLower(name), "standard_") }

func unknownMachine(text, cloud, name string) *diag.Error {
	problem := fmt.Sprintf("unknown machine type %q", text)
	if m, ok := findMachine("", name); ok {
		return bad(problem, "write "+m.String())
	}
	if cloud != "" && providers[cloud] == nil {
		return bad(fmt.Sprintf("unknown provider %q", cloud), "use eks, gke or aks, or give the size, as in cpu=4,memory=16Gi")
	}
	var names []string
	full := map[string]string{}
	for _, m := range presets() {
		if cloud == "" || cloud == m.provider {
			names, full[bare(m.name)] = append(names, bare(m.name)), m.String()
		}
	}
	fix := "give its size instead, as in " + strings.TrimPrefix(cloud+",cpu=4,memory=16Gi", ",")
	near := diag.Near(bare(name), names, 3)
	for i := range near {
		near[i] = full[near[i]]
	}
	if len(near) > 0 {
		fix = "try " + strings.Join(near, " or ") + ", or " + fix
	}
	return bad(problem, fix)
}
