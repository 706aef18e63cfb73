package load

import (
	"bytes"
	"reflect"
	"testing"
	"time"
)

func TestCurve(t *testing.T) {
	const s = time.Second
	curve := Curve{{1 * s, 100}, {3 * s, 300}, {5 * s, 300}, {5 * s, 50}}
	for _, c := range []struct {
		at    time.Duration
		value int64
		until time.Duration
	}{{0, 100, s}, {2 * s, 200, 2 * s}, {4 * s, 300, 5 * s}, {5 * s, 50, Never}, {9 * s, 50, Never}} {
		if value, until := curve.follow(c.at); value != c.value || until != c.until {
			t.Errorf("at %v: %d until %v, want %d until %v", c.at, value, until, c.value, c.until)
		}
	}
}

func TestProgramSurvivesEncoding(t *testing.T) {
	want := Program{
		Threads: 3, CPU: Curve{{0, 250}, {time.Minute, 1500}}, BurstWork: 1, BurstEvery: 2,
		Memory: []Curve{{{0, 1 << 40}}, {{5, 6}, {7, 8}}}, Offset: 9, ExitAfter: Never, ExitCode: 42,
	}
	data := want.Encode()
	whole, cut := decoder{r: bytes.NewReader(data)}, decoder{r: bytes.NewReader(data[:len(data)-1])}
	if got := whole.program(); whole.err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, whole.err)
	}
	if cut.program(); cut.err == nil {
		t.Error("a cut program was taken")
	}
}
