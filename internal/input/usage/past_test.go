package usage

import (
	"fmt"
	"os"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

func measured(t *testing.T) *Usage {
	t.Helper()
	var u Usage
	text, err := os.ReadFile("testdata/measured.yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(text, &u)
	}
	if err != nil || u.Validate() != nil {
		t.Fatal(err, u.Validate())
	}
	return &u
}

func TestStoredMeasurementsOpenWhole(t *testing.T) {
	s := &measured(t).Spec
	idle, throttled := s.Of(s.Replicas[1]), s.Past(Throttled, 0, day, 0)
	got := fmt.Sprintln(s.HeapSizedFrom, idle.Memory.Peak(), idle.CPU.Peak(), s.Replicas[0].Pods, throttled.CPULimit, throttled.ThrottledTime)
	if want := "1Gi 200Mi 300m [api-0] 500m 9h36m0s\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	for limit, want := range map[MilliCPU]float64{10: 1, 300: 0.5, 600: 0.25, 2000: 0} {
		if got := s.ThrottledUnder(limit); got != want {
			t.Errorf("under %s: %g, want %g", limit, got, want)
		}
	}
}

func TestKillsCountUnderTheSameOrALowerLimit(t *testing.T) {
	s := &measured(t).Spec
	for limit, want := range map[int64]int{256 << 20: 11, 512 << 20: 11, 1 << 30: 8, 2 << 30: 0} {
		if got := s.Past(OOMKilled, 0, 7*day, limit).Kills; got != want {
			t.Errorf("under %s: %d kills, want %d", Bytes(limit), got, want)
		}
	}
	if got := s.Past(OOMKilled, 0, 36*time.Hour, 0).Kills; got != 3 {
		t.Errorf("%d kills in the first 36h, want 3", got)
	}
}

func TestMistakesInMeasurements(t *testing.T) {
	u := measured(t)
	u.Spec.Hidden[0].Share, u.Spec.Hidden[1].Kills, u.Spec.Replicas[0].Count, u.Spec.Throttling[1].Limit = 40, -1, 0, 50
	var fields []string
	for _, p := range u.Validate() {
		fields = append(fields, p.Field)
	}
	if got, want := fmt.Sprint(fields), "[spec.hidden[0].share spec.hidden[1].kills spec.replicas[0].count spec.throttling[1].limit]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
