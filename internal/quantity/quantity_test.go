package quantity

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"500m": "500m", " 1.5Gi ": "1536Mi", "1e3": "1e3", "2E": "2E", "1Ei": "1Ei",

		"512MiB":      `"512MiB" is not a quantity; write 512Mi`,
		"512mi":       `"512mi" is not a quantity; write 512Mi`,
		"512 Mi":      `"512 Mi" is not a quantity; write 512Mi`,
		"500 M":       `"500 M" is not a quantity; write 500M`,
		"2g":          `"2g" is not a quantity; write 2Gi (powers of 1024) or 2G (powers of 1000)`,
		"64KB":        `"64KB" is not a quantity; write 64Ki (powers of 1024) or 64k (powers of 1000)`,
		"1,5Gi":       `"1,5Gi" is not a quantity; write 1.5Gi`,
		"1,024Mi":     `"1,024Mi" is not a quantity; write it without a thousands separator, and with a point for decimals`,
		"2 cores":     `"2 cores" is not a quantity; write 2`,
		"250mCPU":     `"250mCPU" is not a quantity; write 250m`,
		"50%":         `"50%" is not a quantity; ` + examples,
		"1e999999999": `"1e999999999" is out of range; ` + examples,
		"1e-99999999": `"1e-99999999" is out of range; ` + examples,
		// Kubernetes' parser wraps this exponent around to 0.
		"1e4294967296":           `"1e4294967296" is out of range; ` + examples,
		strings.Repeat("9", 101): "a quantity may have at most 100 characters; " + examples,
	} {
		q, err := Parse(text)
		got := q.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
