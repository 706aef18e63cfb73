package report

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestForemostIsTheStartOfAStableSort(t *testing.T) {
	byTens := func(a, b int) int { return a/10 - b/10 }
	items := rand.New(rand.NewPCG(1, 1)).Perm(50)
	sorted := slices.SortedStableFunc(slices.Values(items), byTens)
	for n := range len(items) + 2 {
		if got, want := foremost(items, n, byTens), sorted[:min(n, len(items))]; !slices.Equal(got, want) {
			t.Errorf("the first %d are %v, want %v", n, got, want)
		}
	}
}
