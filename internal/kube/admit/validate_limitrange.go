package admit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"podfit/internal/diag"
	"podfit/internal/input/object"
	"podfit/internal/quantity"
)

const fixLadder = "keep min <= defaultRequest <= default <= max"

// validateLimitRange finds what would make the API server refuse a LimitRange.
// Planning as if it were in force, or as if it were not, would both mislead.
func validateLimitRange(source object.Source, items []corev1.LimitRangeItem) (errs diag.Errors) {
	var seen []corev1.LimitType
	for i, item := range items {
		fail := func(field, fix, format string, args ...any) {
			errs = append(errs, source.Error(fmt.Sprintf("spec.limits[%d].%s", i, field), fmt.Sprintf(format, args...), fix))
		}
		standard := []corev1.LimitType{corev1.LimitTypeContainer, corev1.LimitTypePod, corev1.LimitTypePersistentVolumeClaim}
		switch {
		case !slices.Contains(standard, item.Type) && !strings.Contains(string(item.Type), "/"):
			fail("type", "use Container, Pod or PersistentVolumeClaim", "%q must be a standard limit type or fully qualified", item.Type)
		case slices.Contains(seen, item.Type):
			fail("type", "merge the two items", "Duplicate value: %q", item.Type)
		case item.Type == corev1.LimitTypePod && len(item.Default)+len(item.DefaultRequest) > 0:
			fail("type", "put defaults in an item of type Container", "default and defaultRequest may not be specified when `type` is 'Pod'")
		}
		seen = append(seen, item.Type)
		if item.Type == corev1.LimitTypePersistentVolumeClaim && item.Min.Storage().IsZero() && item.Max.Storage().IsZero() {
			fail("type", "set min.storage or max.storage", "either minimum or maximum storage value is required, but neither was provided")
		}
		for _, name := range quantity.SortedNames(largest(item.Min, item.DefaultRequest, item.Default, item.Max, item.MaxLimitRequestRatio)) {
			ofPods := item.Type == corev1.LimitTypeContainer || item.Type == corev1.LimitTypePod
			if problems := containerResourceProblems(name); ofPods && len(problems) > 0 {
				fail("type", fixResourceName(name), "%s %s", name, problems[len(problems)-1])
			}
		}

		ladder := []struct {
			field string
			list  corev1.ResourceList
		}{{"min", item.Min}, {"defaultRequest", item.DefaultRequest}, {"default", item.Default}, {"max", item.Max}}
		for _, name := range quantity.SortedNames(largest(item.Min, item.DefaultRequest, item.Default, item.Max)) {
			below := -1
			if least, most := item.Min[name], item.Max[name]; !most.IsZero() && least.Cmp(most) > 0 {
				// The defaults were copied from these two, so blaming them would confuse.
				fail("min."+string(name), fixLadder, "min value %s is greater than max value %s", &least, &most)
				continue
			}
			for at, rung := range ladder {
				high, ok := rung.list[name]
				if !ok {
					continue
				}
				if below >= 0 {
					if low := ladder[below].list[name]; low.Cmp(high) > 0 {
						fail(ladder[below].field+"."+string(name), fixLadder,
							"%s value %s is greater than %s value %s", ladder[below].field, &low, rung.field, &high)
						break
					}
				}
				below = at
			}
			request, limit := item.DefaultRequest[name], item.Default[name]
			if !overcommits(name) && !limit.IsZero() && request.Cmp(limit) != 0 {
				fail("defaultRequest."+string(name), "make them equal", "default value %s must equal to defaultRequest value %s in %s", &limit, &request, name)
			}
		}
		for _, name := range quantity.SortedNames(item.MaxLimitRequestRatio) {
			ratio, least, most := item.MaxLimitRequestRatio[name], item.Min[name], item.Max[name]
			field := "maxLimitRequestRatio." + string(name)
			if thousandths(ratio) < 1000 {
				fail(field, "use a ratio of 1 or more", "ratio %s is less than 1", &ratio)
			} else if widest := thousandths(most) / thousandths(least); !most.IsZero() && thousandths(ratio)/1000 > widest {
				fail(field, "lower the ratio", "ratio %s is greater than max/min = %f", &ratio, widest)
			}
		}
	}
	return errs
}
