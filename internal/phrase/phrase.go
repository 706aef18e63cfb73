// Package phrase words counts and lists, so that every message has them alike.
package phrase

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Count reads "1 pod" or "150,000 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number groups the digits of a count that is not negative.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// List reads "a, b and c".
func List(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Share writes a part of 1 as a percentage, and never rounds to none or all.
func Share(part float64) string {
	percent := math.Round(part * 100)
	switch {
	case part > 0 && percent == 0:
		return "<1%"
	case part < 1-1e-6:
		percent = min(percent, 99)
	}
	return fmt.Sprintf("%.0f%%", percent)
}
