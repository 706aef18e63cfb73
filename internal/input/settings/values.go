package settings

import (
	"math"
	"strconv"
	"strings"

	"podfit/internal/quantity"
)

// Larger counts are taken as misread, which also keeps a long number that is a secret out of a snapshot.
const (
	maxCount = 9999
	maxGPUs  = 64
)

func parseCount(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && n > 0 && n <= maxCount
}

// parseSize reads a whole number and one of the units, each 1024 times the last.
func parseSize(text string, units ...string) (int64, bool) {
	for power, unit := range units {
		digits, ok := strings.CutSuffix(text, unit)
		if n, err := strconv.ParseInt(digits, 10, 64); ok && err == nil {
			return n << (10 * power), n > 0 && n < quantity.Ceiling>>(10*power)
		}
	}
	return 0, false
}

func parseJavaSize(text string) (int64, bool) {
	return parseSize(strings.ToLower(text), "", "k", "m", "g", "t")
}

func parseGoSize(text string) (int64, bool) {
	return parseSize(strings.TrimSuffix(text, "B"), "", "Ki", "Mi", "Gi", "Ti")
}

func parseMebibytes(text string) (int64, bool) { return parseJavaSize(text + "m") }

func parsePercent(text string) (int64, bool) {
	percent, err := strconv.ParseFloat(text, 64)
	if err != nil || !(percent >= 0.01 && percent <= 100) {
		return 0, false
	}
	return int64(math.Round(percent * 100)), true
}

// parseGPUs counts a list of indexes or UUIDs.
func parseGPUs(text string) (int64, bool) {
	switch {
	case strings.Contains(text, unknown):
		return 0, false
	case text == "" || text == "none" || text == "void":
		return 0, true
	case text == "all" || strings.HasSuffix(text, "=all"): // the second is a CDI name
		return AllGPUs, true
	}
	return int64(min(strings.Count(text, ",")+1, maxGPUs)), true
}

func gpuList(count int64) string {
	switch count {
	case 0:
		return "none"
	case AllGPUs:
		return "all"
	}
	indexes := make([]string, count)
	for i := range indexes {
		indexes[i] = strconv.Itoa(i)
	}
	return strings.Join(indexes, ",")
}
