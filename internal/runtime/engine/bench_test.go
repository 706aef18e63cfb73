package engine_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"podfit/internal/input/object"
	"podfit/internal/input/usage"
	"podfit/internal/report"
	"podfit/internal/runtime/engine"
	"podfit/internal/runtime/sim"
)

// fleet is 100 nodes and 3,000 pods in 300 Deployments, whose CPU and memory
// change every five minutes. Offset is the time between one Deployment's changes
// and the next one's, and peak the most millicores that a pod wants.
func fleet(b *testing.B, length, offset time.Duration, peak int64, more ...string) *object.Set {
	docs := more
	for i := range 100 {
		docs = append(docs, node(fmt.Sprint("n", i), 16, 64000))
	}
	for i := range 300 {
		name := fmt.Sprint("web", i)
		docs = append(docs, controller("Deployment", name, "replicas: 10", app("requests: {cpu: 400m, memory: 1Gi}, limits: {cpu: 1, memory: 2Gi}")),
			uses("Deployment/"+name, "threads: 2"))
	}
	set, random := load(b, docs...), rand.New(rand.NewPCG(1, 2))
	for i, u := range set.Usages {
		spec := &u.Obj.Spec
		for at := time.Duration(i) * offset; at <= length; at += 5 * time.Minute {
			spec.CPU = append(spec.CPU, usage.Point[usage.MilliCPU]{At: usage.Duration(at), Value: usage.MilliCPU(random.Int64N(peak))})
			spec.Memory = append(spec.Memory, usage.Point[usage.Bytes]{At: usage.Duration(at), Value: usage.Bytes(random.Int64N(2 << 30))})
		}
	}
	return set
}

func benchmark(b *testing.B, set *object.Set, length time.Duration) {
	benchmarkFrom(b, func() *object.Set { return set }, length)
}

func benchmarkFrom(b *testing.B, input func() *object.Set, length time.Duration) {
	for b.Loop() {
		o := runOn(b, newPlan(b, input()), &sim.Runtime{}, engine.Options{For: length})
		if err := report.WriteJSON(io.Discard, o.report().Document()); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys>>20), "MiB-from-OS")
}

const day = 24 * time.Hour

func BenchmarkFleet(b *testing.B) {
	for _, c := range []struct {
		name           string
		length, offset time.Duration
		peak           int64
	}{
		{"day", day, 0, 800},
		{"two-days", 2 * day, 0, 800},
		{"four-days", 4 * day, 0, 800},
		{"day-busy-nodes", day, 0, 1500},
		{"day-staggered", day, time.Second, 800},
		{"day-staggered-busy-nodes", day, time.Second, 1500},
	} {
		b.Run(c.name, func(b *testing.B) { benchmark(b, fleet(b, c.length, c.offset, c.peak), c.length) })
	}
}

// Autoscalers look at every pod every 15 seconds, whether or not anything changes.
func BenchmarkAutoscaledFleet(b *testing.B) {
	var autoscalers []string
	for i := range 300 {
		autoscalers = append(autoscalers, hpa(fmt.Sprint("web", i), "minReplicas: 8, maxReplicas: 12"))
	}
	benchmark(b, fleet(b, day, 0, 800, autoscalers...), day)
}

// Memory changes as in the other fleets, and CPU comes in bursts that crowd each other.
func BenchmarkBurstyFleet(b *testing.B) {
	set := fleet(b, day, time.Second, 1)
	for _, u := range set.Usages {
		u.Obj.Spec.CPU, u.Obj.Spec.Burst = nil, &usage.Burst{Work: usage.Duration(250 * time.Millisecond), Every: usage.Duration(time.Second)}
	}
	benchmark(b, set, day)
}

// With a Usage for each pod, reading their 1.7 million points is much of the work, so it is timed too.
func BenchmarkFleetFromText(b *testing.B) {
	var docs []string
	for i := range 100 {
		docs = append(docs, node(fmt.Sprint("n", i), 16, 64000))
	}
	random := rand.New(rand.NewPCG(1, 2))
	points := func(most int, unit string) string {
		var all []string
		for minute := 0; minute < 24*60; minute += 5 {
			all = append(all, fmt.Sprintf("{at: %dm, value: %d%s}", minute, random.IntN(most), unit))
		}
		return strings.Join(all, ", ")
	}
	for i := range 3000 {
		docs = append(docs, fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: p%d}\nspec: {%s}\n", i, app("requests: {cpu: 400m, memory: 1Gi}, limits: {cpu: 1, memory: 2Gi}")),
			fmt.Sprintf("apiVersion: podfit/v1\nkind: Usage\nmetadata: {name: p%d}\nspec:\n  target: Pod/p%[1]d\n  cpu: [%s]\n  memory: [%s]\n", i, points(800, "m"), points(2000, "Mi")))
	}
	benchmarkFrom(b, func() *object.Set { return load(b, docs...) }, day)
}

func BenchmarkCrashLoopWeek(b *testing.B) {
	benchmark(b, load(b, roomy, controller("Deployment", "web", "replicas: 100", app("limits: {memory: 64Mi}")),
		uses("Deployment/web", "memory: [{at: 0s, value: 0}, {at: 4s, value: 128Mi}]")), 7*day)
}
