package quantity

import (
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// Approximate writes an amount from Amounts.Get for people: 1500m, 12.5, 900Mi,
// 15.9Gi. It rounds toward zero, so "at most this much" stays true, and the
// result is always a valid quantity.
func Approximate(name corev1.ResourceName, value int64) string {
	switch {
	case value < 0:
		return "-" + Approximate(name, -max(value, -Ceiling))
	case name == corev1.ResourceCPU && value >= 10_000:
		return tenths(value, 1000)
	case name == corev1.ResourceCPU:
		return MilliCPU(value).String()
	case !InBytes(name):
		return strconv.FormatInt(value, 10)
	}
	if exact := Bytes(value).String(); len(exact) <= len("512Mi") {
		return exact
	}
	units, unit := []string{"", "Ki", "Mi", "Gi", "Ti", "Pi"}, int64(1)
	for len(units) > 1 && value/unit >= 1024 {
		units, unit = units[1:], unit*1024
	}
	if value/unit >= 100 {
		return strconv.FormatInt(value/unit, 10) + units[0]
	}
	return tenths(value, unit) + units[0]
}

func tenths(value, unit int64) string {
	text := strconv.FormatInt(value/unit, 10)
	if tenth := value % unit * 10 / unit; tenth > 0 {
		text += "." + strconv.FormatInt(tenth, 10)
	}
	return text
}

// Cores writes a measured amount of CPU.
func Cores(cores float64) string {
	return Approximate("cpu", int64(math.Round(cores*1000)))
}
