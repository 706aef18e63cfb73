package diag

import (
	"cmp"
	"slices"
	"strings"
)

// Near returns up to n of the candidates that word could be a slip for, the closest first.
func Near(word string, candidates []string, n int) []string {
	word = strings.ToLower(word)
	limit := min(1+len(word)/4, 4)
	distance := map[string]int{}
	var near []string
	for _, c := range candidates {
		if _, seen := distance[c]; seen || len(c) > len(word)+limit || len(word) > len(c)+limit {
			continue
		}
		if distance[c] = edits(word, strings.ToLower(c)); distance[c] <= limit {
			near = append(near, c)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	return near[:min(n, len(near))]
}

// edits counts the insertions, deletions, replacements and swaps of neighbours between a and b.
func edits(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(old[j], old[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
