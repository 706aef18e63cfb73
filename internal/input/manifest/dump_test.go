package manifest

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"podfit/internal/input/object"
)

// samplePod is a replica as kubectl prints it, with xxxxx for what is its own.
func samplePod(t testing.TB) string {
	text, err := os.ReadFile("testdata/dumped-pod.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func replica(sample string, i int) string {
	return strings.ReplaceAll(sample, "xxxxx", fmt.Sprintf("%05x", i))
}

func dumpedPod(t testing.TB, i int) string { return replica(samplePod(t), i) }

// dump makes a List of replicas as it is read, and calls atEnd before its last line.
type dump struct {
	strings.Reader
	item, between, tail string
	pods, made          int
	atEnd               func()
}

func newDump(t testing.TB, format string, pods int) *dump {
	d := &dump{item: samplePod(t), between: ",", tail: `],"kind":"List"}`, pods: pods, atEnd: func() {}}
	d.Reset(`{"apiVersion":"v1","items":[`)
	if format == "YAML" {
		d.item, d.between, d.tail = asItem(toYAML(t, d.item)), "", "kind: List\n"
		d.Reset("apiVersion: v1\nitems:\n")
	}
	return d
}

func (d *dump) Read(p []byte) (int, error) {
	if d.Len() == 0 {
		switch d.made++; {
		case d.made < d.pods:
			d.Reset(replica(d.item, d.made) + d.between)
		case d.made == d.pods:
			d.atEnd()
			d.Reset(replica(d.item, d.made) + d.tail)
		default:
			return 0, io.EOF
		}
	}
	return d.Reader.Read(p)
}

func loadDump(t testing.TB, d *dump) *object.Set {
	b := object.NewBuilder()
	if err := Load(b, []string{"-"}, Options{Stdin: d}); err != nil {
		t.Fatal(err)
	}
	set, err := setOf(b)
	if err != nil || len(set.Pods) != d.pods {
		t.Fatalf("%d pods, %v", len(set.Pods), err)
	}
	return set
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestDumpIsNotHeldInMemory(t *testing.T) {
	const pods = 10_000 // over 60 MB
	for _, format := range []string{"JSON", "YAML"} {
		d := newDump(t, format, pods)
		before, held := liveHeap(), 0
		d.atEnd = func() { held = liveHeap() - before }
		set := loadDump(t, d)
		if most := sourceShare + 6<<20 + 1000*pods; held > most {
			t.Errorf("%s: %d bytes are held, want at most %d", format, held, most)
		}
		first, last := set.Pods[0], set.Pods[pods-1]
		if first.Template != last.Template || first.Controller != last.Controller {
			t.Errorf("%s: replicas share no template", format)
		}
		got := fmt.Sprintln(last.Ref, last.NodeName, *last.Controller, last.Phase, last.Ready, last.Started.Format(time.RFC3339),
			last.Status == nil, last.Template.Annotations, len(last.Template.Spec.Volumes))
		if want := "Pod shop/web-5d4f8c7b9-02710 node-02710 {ReplicaSet web-5d4f8c7b9} Running true 2025-03-01T10:00:00Z true map[podfit/note:kept] 1\n"; got != want {
			t.Errorf("%s:\n got %s\nwant %s", format, got, want)
		}
	}
}

func BenchmarkDump(b *testing.B) {
	const pods = 20_000
	for _, format := range []string{"JSON", "YAML"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				loadDump(b, newDump(b, format, pods))
			}
			b.ReportMetric(float64(b.N*pods)/b.Elapsed().Seconds(), "pods/s")
		})
	}
}
