package diag

import (
	"slices"
	"testing"
)

func TestNear(t *testing.T) {
	candidates := []string{"cpu", "gpu", "memory", "limits", "requests", "request"}
	for word, want := range map[string][]string{
		"cup":      {"cpu"},
		"Memroy":   {"memory"},
		"reqests":  {"requests", "request"},
		"replicas": nil,
	} {
		if got := Near(word, candidates, 2); !slices.Equal(got, want) {
			t.Errorf("Near(%q) = %v, want %v", word, got, want)
		}
	}
}
