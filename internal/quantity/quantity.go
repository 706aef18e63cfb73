// Package quantity parses the quantities that people write. It accepts what
// Kubernetes accepts, short of sizes that stall its parser, and says what was
// probably meant by the rest.
package quantity

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Kubernetes' parser computes ten to the power of the exponent, digit by digit.
const (
	maxLength   = 100
	maxExponent = 300
)

// Error says why some text is not a quantity, and what to write instead.
type Error struct {
	Problem, Fix string
}

func (e *Error) Error() string { return e.Problem + "; " + e.Fix }

const examples = "write a number with an optional suffix, such as 500m, 2, 512Mi or 1G"

// Parse reads a quantity such as 500m or 512Mi. Its error is an *Error.
func Parse(text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxLength {
		return resource.Quantity{}, &Error{fmt.Sprintf("a quantity may have at most %d characters", maxLength), examples}
	}
	if i := strings.LastIndexAny(text, "eE"); i >= 0 {
		// Atoi gives 0 for what is no number, and the nearest int for too large a one.
		if exponent, _ := strconv.Atoi(text[i+1:]); exponent > maxExponent || exponent < -maxExponent {
			return resource.Quantity{}, &Error{fmt.Sprintf("%q is out of range", text), examples}
		}
	}
	q, err := resource.ParseQuantity(text)
	if err != nil {
		return resource.Quantity{}, &Error{fmt.Sprintf("%q is not a quantity", text), suggest(text)}
	}
	return q, nil
}

var numberAndUnit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([0-9]*[.,]?[0-9]+)[\s\p{Zs}]*([a-zA-Z]*)$`)
})

func suggest(text string) string {
	parts := numberAndUnit().FindStringSubmatch(text)
	if parts == nil {
		return examples
	}
	number, unit := parts[1], parts[2]
	if whole, fraction, comma := strings.Cut(number, ","); comma {
		if len(fraction) == 3 {
			return "write it without a thousands separator, and with a point for decimals"
		}
		number = whole + "." + fraction
	}
	switch lower := strings.ToLower(unit); lower {
	case "", "b", "byte", "bytes", "c", "core", "cores", "cpu", "cpus", "vcpu", "vcpus":
		return "write " + number
	case "mc", "mcpu", "milli", "millicore", "millicores", "millicpu":
		return "write " + number + "m"
	case "m":
		return "write " + number + unit
	default:
		return suggestBytes(number, lower)
	}
}

func suggestBytes(number, unit string) string {
	if !strings.ContainsAny(unit[:1], "kmgtpe") {
		return examples
	}
	prefix := strings.ToUpper(unit[:1])
	switch unit[1:] {
	case "i", "ib":
		return "write " + number + prefix + "i"
	case "", "b":
		decimal := strings.Replace(prefix, "K", "k", 1)
		return fmt.Sprintf("write %s%si (powers of 1024) or %s%s (powers of 1000)", number, prefix, number, decimal)
	}
	return examples
}
