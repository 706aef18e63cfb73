package history

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"podfit/internal/input/usage"
)

// week is a daily wave with noise and rare spikes, a point a minute.
func week(seed uint64, level, noise float64) []point {
	random := rand.New(rand.NewPCG(seed, 0))
	points := make([]point, 7*24*60)
	for i := range points {
		value := level * (2 + math.Sin(float64(i)/229)) * (1 + noise*random.Float64())
		if random.IntN(2000) == 0 {
			value *= 3
		}
		points[i] = point{time.Duration(i+1) * time.Minute, math.Round(value)}
	}
	return points
}

func TestThinningKeepsEachHoursMemoryPeak(t *testing.T) {
	for seed := range uint64(10) {
		noise := float64(seed) / 100 * float64(seed)
		all := week(seed, 300*mi, noise)
		thin := seriesOf[usage.Bytes](thinMemory(all, time.Hour), false, 0)
		if len(thin) > maxPoints {
			t.Errorf("seed %d: %d points", seed, len(thin))
		}
		var truth, kept [7*24 + 1]float64
		for _, p := range all {
			hour, value := p.at/time.Hour, float64(thin.At(p.at))
			truth[hour], kept[hour] = max(truth[hour], p.value), max(kept[hour], value)
			if noise <= 0.01 && math.Abs(value/p.value-1) > 0.04 {
				t.Fatalf("seed %d: %v at %s became %v", seed, p.value, p.at, value)
			}
		}
		for hour := range truth {
			if kept[hour] < truth[hour] {
				t.Fatalf("seed %d: hour %d peaks at %v, thinned at %v", seed, hour, truth[hour], kept[hour])
			}
		}
	}
}

func TestThinningKeepsCPUTime(t *testing.T) {
	for seed := range uint64(10) {
		all := week(seed, 300, float64(seed)/3)
		thin := seriesOf[usage.MilliCPU](thinCPU(all), false, 0)
		var truth, kept float64
		for _, p := range all {
			truth, kept = truth+p.value, kept+float64(thin.At(p.at))
		}
		if len(thin) > maxPoints || math.Abs(kept/truth-1) > 0.02 {
			t.Errorf("seed %d: %d points hold %.3f of the CPU time", seed, len(thin), kept/truth)
		}
	}
}
