package usage

import (
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines the flag, and the command line overrides it
	os.Exit(m.Run())
}

func decode(text string) (*Usage, error) {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	u := new(Usage)
	return u, json.Unmarshal(data, u)
}

// Files written for the first release must mean the same in every later one.
func TestReleasedFormat(t *testing.T) {
	text, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	got, err := decode(string(text))
	if err != nil {
		t.Fatal(err)
	}
	const minute = Duration(time.Minute)
	want := New("shop", "web", Spec{
		Target: "Deployment/web", Container: "app", Threads: 4,
		Clock: RunClock, Start: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC),
		CPU:              Steady[MilliCPU](1500),
		Memory:           Series[Bytes]{{0, 1 << 30}, {10 * minute, 5e9}, {36 * 60 * minute, 1 << 30}},
		EphemeralStorage: Steady[Bytes](20 << 20),
		Volumes:          []Volume{{"cache", Series[Bytes]{{0, 0}, {60 * minute, 1 << 30}}}},
		Exit:             &Exit{After: 7 * 24 * 60 * minute, Code: 3},
		Hidden:           []Hidden{{From: minute, To: 2 * minute, Cause: Throttled}},
	})
	if !reflect.DeepEqual(got, want) || got.Validate() != nil {
		t.Fatalf("got  %+v\nwant %+v\nproblems %v", got, want, got.Validate())
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var spec Spec
		for range rapid.IntRange(1, 4).Draw(t, "points") {
			at := Duration(rapid.Int64Range(0, int64(MaxDuration)).Draw(t, "at"))
			value := rapid.Int64Range(0, 1<<49).Draw(t, "value")
			spec.CPU = append(spec.CPU, Point[MilliCPU]{at, MilliCPU(value)})
			spec.Memory = append(spec.Memory, Point[Bytes]{at, Bytes(value)})
		}
		want := New("ns", "name", spec)
		text, err := yaml.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := decode(string(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s came back as %+v, %v", text, got, err)
		}
	})
}

func TestBadInput(t *testing.T) {
	for spec, want := range map[string]string{
		`memory: 512MiB`:                                    "512Mi",
		`memory: 512m`:                                      "write 512Mi",
		`memory: -1Gi`:                                      "out of range",
		`cpu: "1e999999999"`:                                "1e999999999",
		`memory: {at: 0s, value: 1}`:                        "must be in a list",
		`memory: [1Gi]`:                                     "point 1: it needs exactly the fields at and value",
		`cpu: [{at: 0, value: 1}, {at: 5}]`:                 `point 2: "5" is not a duration`,
		`cpu: [{at: 0, value: 1}, {at: 5s}]`:                "point 2: it needs exactly",
		`cpu: [{time: 0s, value: 1}]`:                       "point 1: it needs exactly",
		`exit: {after: 99999d}`:                             "too long",
		`exit: {after: -1s}`:                                "negative",
		`exit: {after: 1s, code: 256}`:                      "spec.exit.code",
		`cpu: [{at: 2m, value: 1}, {at: 1m, value: 1}]`:     "spec.cpu[1].at: points are out of order: 1m comes after 2m",
		`cpu: 1, burst: {work: 1ms, every: 1s}`:             "both cpu and burst",
		`burst: {work: 1ms}`:                                "spec.burst.every",
		`threads: -1`:                                       "spec.threads",
		`clock: wall`:                                       "spec.clock",
		`volumes: [{name: a, size: 1}, {name: a, size: 1}]`: "listed twice",
		`hidden: [{from: 2s, to: 1s, cause: Throttled}]`:    "spec.hidden[0].to",
	} {
		var got string
		if u, err := decode("spec: {target: Pod/a, " + spec + "}"); err != nil {
			got = err.Error()
		} else if problems := u.Validate(); len(problems) > 0 {
			got = problems[0].Field + ": " + problems[0].Problem
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", spec, got, want)
		}
	}
}

func TestSeries(t *testing.T) {
	const s = Duration(time.Second)
	series := Series[Bytes]{{10 * s, 100}, {20 * s, 200}, {20 * s, 50}, {30 * s, 0}}
	for at, want := range map[Duration]Bytes{0: 100, 15 * s: 150, 20*s - 1: 200, 20 * s: 50, 28 * s: 10, 99 * s: 0} {
		if got := series.At(time.Duration(at)); got != want {
			t.Errorf("at %s: got %d, want %d", at, got, want)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{"7d": "7d", "1.5d": "1d12h", "1d90m": "1d1h30m", "90s": "1m30s", "0": "0s", "60500ms": "1m500ms"} {
		if got, err := ParseDuration(text); err != nil || Duration(got).String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, Duration(got), err, want)
		}
	}
}

func TestTargetRef(t *testing.T) {
	for target, want := range map[string]string{"deploy/a": "Deployment", "cronjobs/a": "CronJob", "Rollout/a": "Rollout"} {
		if kind, name := (&Spec{Target: target}).TargetRef(); kind != want || name != "a" {
			t.Errorf("%s: got %s %s", target, kind, name)
		}
	}
}
