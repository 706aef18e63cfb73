package quantity

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Beside writes a measured amount to three digits, in the units of the setting
// that it is compared with: 1.02G beside 1G, and 969Mi beside 1Gi or nothing.
func (b Bytes) Beside(setting Bytes) string {
	if b == setting && b%1e6 == 0 {
		return b.String()
	}
	base, units := 1024.0, []string{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
	if setting > 0 && setting%1e6 == 0 && setting.Quantity().Format == resource.DecimalSI {
		base, units = 1000, []string{"", "k", "M", "G", "T", "P", "E"}
	}
	value := float64(b)
	for ; value >= base-0.5; value /= base {
		units = units[1:]
	}
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64) + units[0]
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + units[0]
}
