package recommend

import (
	"fmt"
	"slices"
	"strings"
)

// Policy is a rule for requests and limits. It is a flag value.
type Policy string

// The policies.
const (
	// Balanced sets requests near what is usually used, and limits well above the peak. A Guaranteed pod stays so.
	Balanced Policy = "balanced"
	// Burstable is Balanced for Guaranteed pods too.
	Burstable Policy = "burstable"
	// Guaranteed sets requests equal to limits.
	Guaranteed Policy = "guaranteed"
	// KRR is the default rule of Robusta's krr.
	KRR Policy = "krr"
)

// Policies lists them, the default first.
var Policies = []string{string(Balanced), string(Burstable), string(Guaranteed), string(KRR)}

func (p Policy) String() string { return string(p) }

// Set reads a flag.
func (p *Policy) Set(text string) error {
	if !slices.Contains(Policies, text) {
		return fmt.Errorf("use one of %s", strings.Join(Policies, ", "))
	}
	*p = Policy(text)
	return nil
}

// Type names the flag's value in help.
func (*Policy) Type() string { return "policy" }

// rung is the percentiles of use at which requests are set.
type rung struct{ cpu, memory float64 }

// rungs rise. The lowest is taken only if it saves a node, and those above usualRung only if nodes would run out.
var rungs = [...]rung{{75, 95}, {90, 99}, {95, 99.9}, {99, 100}, {100, 100}}

const usualRung = 1

func percentile(percent float64) string {
	if percent == 100 {
		return "the peak"
	}
	return fmt.Sprintf("the %gth percentile", percent)
}
