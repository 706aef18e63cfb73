package nodespec

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

// Past these, a value is taken for a slip of the unit.
const (
	fewestBytes = 16 * mi
	mostCores   = 100_000
)

var numberAndUnit = regexp.MustCompile(`^([0-9.]+)\s*([A-Za-z]*)$`)

func (t *Type) setResource(name corev1.ResourceName, value string) *diag.Error {
	if err := checkName(name); err != nil {
		return err
	}
	q, err := quantity.Parse(value)
	if err != nil || !strings.ContainsAny(value, "0123456789") {
		return bad(fmt.Sprintf("%s=%s is not a quantity", name, value), suggest(name, value))
	}
	if problem, fix := checkAmount(name, q, value); problem != "" {
		return bad(fmt.Sprintf("%s=%s %s", name, value, problem), fix)
	}
	t.size[name] = q
	return nil
}

func checkName(name corev1.ResourceName) *diag.Error {
	if size, ok := strings.CutPrefix(string(name), corev1.ResourceHugePagesPrefix); ok {
		if q, err := quantity.Parse(size); err != nil || q.CmpInt64(4096) < 0 {
			return bad(fmt.Sprintf("%q is not a page size", size), "write hugepages-2Mi or hugepages-1Gi")
		}
	}
	return invalid("resource name", string(name), validation.IsQualifiedName(string(name)), "write it like nvidia.com/gpu")
}

func checkAmount(name corev1.ResourceName, q resource.Quantity, value string) (problem, fix string) {
	amounts := quantity.AmountsOf(corev1.ResourceList{name: q})
	amount := amounts.Get(name)
	optional := quantity.IsExtended(name) || quantity.IsHugePages(name)
	switch {
	case q.Sign() < 0 || q.IsZero() && !optional:
		return "is not above zero", suggest(name, "")
	case amount >= quantity.Ceiling, name == corev1.ResourcePods && amount > object.MaxPods:
		return "is more than a node can have", suggest(name, "")
	case name == corev1.ResourceCPU && amount > mostCores*1000:
		return "is more cores than any machine has", "write cores, as in cpu=4, or thousandths with a small m, as in cpu=3500m"
	case quantity.InBytes(name) && strings.HasSuffix(value, "m"):
		return "is in thousandths of a byte", suggest(name, value)
	case quantity.InBytes(name) && amount > 0 && amount < int64(fewestBytes) && (!optional || amount < 4096):
		return fmt.Sprintf("is only %d bytes", amount), suggest(name, value)
	case name != corev1.ResourceCPU && !quantity.InBytes(name) && q.CmpInt64(amount) != 0:
		return "is not a whole number", suggest(name, "")
	}
	return "", ""
}

// suggest returns what was probably meant by value, or else an example.
func suggest(name corev1.ResourceName, value string) string {
	switch {
	case strings.Contains(value, "="):
		return "separate the settings with commas, as in cpu=4,memory=16Gi"
	case quantity.IsHugePages(name):
		return fmt.Sprintf("give the bytes in all and not the number of pages, as in %s=1Gi", name)
	case name == corev1.ResourceCPU:
		return "write cores, as in cpu=4 or cpu=3500m"
	case quantity.IsExtended(name) && value != "":
		return fmt.Sprintf("give a count, or for a label write label=%s=%s", name, value)
	case !quantity.InBytes(name):
		return fmt.Sprintf("give a count, as in %s=8", name)
	}
	amount := "16Gi"
	if m := numberAndUnit.FindStringSubmatch(value); m != nil {
		// Without a unit, 16 means Gi and 16384 means Mi.
		big := len(m[1]) >= 4 && !strings.Contains(m[1], ".")
		unit := strings.ToUpper(m[2][:min(len(m[2]), 1)])
		if !strings.ContainsAny(unit, "KMGT") || unit == "M" && len(m[1]) < 3 || unit == "K" && !big {
			if unit = "G"; big {
				unit = "M"
			}
		}
		amount = m[1] + unit + "i"
	}
	return fmt.Sprintf("write %s=%s", name, amount)
}

func hugePages(list corev1.ResourceList) (sum quantity.Bytes) {
	for name, q := range list {
		if quantity.IsHugePages(name) {
			sum = min(sum+quantity.BytesOf(q), quantity.Ceiling)
		}
	}
	return sum
}
