package record

import (
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"podfit/internal/diag"
	"podfit/internal/quantity"
)

var web = diag.Ref{Kind: "Deployment", Namespace: "shop", Name: "web"}

func second(n int) time.Duration { return time.Duration(n) * time.Second }

func want(t *testing.T, r *Recorder, spec string) {
	t.Helper()
	u := r.Usages()[0]
	if problems := u.Validate(); problems != nil {
		t.Errorf("the Usage is not valid: %+v", problems)
	}
	got, err := yaml.Marshal(u.Spec)
	if err != nil {
		t.Fatal(err)
	}
	var parsed any
	if err := yaml.Unmarshal([]byte(spec), &parsed); err != nil {
		t.Fatal(err)
	}
	if canonical, _ := yaml.Marshal(parsed); string(got) != string(canonical) {
		t.Errorf("got\n%s\nwant\n%s", got, canonical)
	}
}

func TestReplicasGiveMeanCPUAndHighestMemory(t *testing.T) {
	var r Recorder
	for _, replica := range []Sample{{Cores: 0.1, Memory: 30 << 20}, {Cores: 0.3, Memory: 50 << 20}} {
		trace := r.Begin(web, "app")
		for i := range 60 {
			replica.At = second(i + 1)
			trace.Add(replica)
		}
		trace.End(End{After: second(60), Code: 143, Stopped: true})
	}
	want(t, &r, `{target: Deployment/web, container: app, threads: 1, cpu: 200m, memory: 50Mi}`)
}

func TestLimitsThatHidDemandAreMarked(t *testing.T) {
	var r Recorder
	trace := r.Begin(web, "app")
	for i := 1; i <= 9; i++ {
		s := Sample{At: second(i), Cores: 0.2, Memory: quantity.Bytes(10*i) << 20, MemoryLimit: 100 << 20}
		if i >= 3 && i <= 5 {
			s.Throttled, s.HeldCores = true, 1.8
		}
		trace.Add(s)
	}
	trace.End(End{After: second(10), Code: 137, OOMKilled: true, Memory: 100 << 20})
	want(t, &r, `{target: Deployment/web, container: app, threads: 2, cpu: 200m,
		memory: [{at: 1s, value: 10Mi}, {at: 9s, value: 90Mi}, {at: 10s, value: 101Mi}],
		hidden: [{from: 2s, to: 5s, cause: Throttled}, {from: 10s, to: 11s, cause: OOMKilled}]}`)
}

func TestAnExitIsKeptUnlessAnotherPodRanOn(t *testing.T) {
	var r Recorder
	trace := r.Begin(web, "app")
	trace.Add(Sample{At: 300 * time.Millisecond, Cores: 1, Memory: 1})
	trace.End(End{After: 300 * time.Millisecond, Code: 3})
	want(t, &r, `{target: Deployment/web, container: app, threads: 1, cpu: "1", memory: 1Mi, exit: {after: 300ms, code: 3}}`)
	trace.Add(Sample{At: second(30), Cores: 1, Memory: 1})
	want(t, &r, `{target: Deployment/web, container: app, threads: 1, cpu: "1", memory: 1Mi}`)
}

func TestAWeekKeepsItsSpikeInBoundedMemory(t *testing.T) {
	var r Recorder
	trace := r.Begin(web, "app")
	for i := range 7 * 24 * 3600 {
		s := Sample{At: second(i), Memory: 100 << 20}
		if i == 123456 {
			s.Memory = 900 << 20
		}
		trace.Add(s)
	}
	memory := r.Usages()[0].Spec.Memory
	if len(trace.buckets) > maxBuckets || len(memory) > 5 || memory.Peak() != 900<<20 {
		t.Errorf("%d buckets gave %v", len(trace.buckets), memory)
	}
}
