package capacity

import (
	"cmp"
	"slices"
	"strconv"

	"podfit/internal/quantity"
)

// rank puts first the types that work, then the cheapest or else the smallest in total, then the fewest nodes.
func rank(a, b Option) int {
	return cmp.Or(a.blockedPods()-b.blockedPods(), slices.Compare(a.cost(), b.cost()), a.Count-b.Count)
}

func (o *Option) blockedPods() (pods int) {
	for _, b := range o.Blockers {
		pods += max(b.Pods, 1)
	}
	return pods
}

// bytesPerCore weighs memory against CPU as general-purpose machines do.
const bytesPerCore = 4 << 30

func (o *Option) cost() []float64 {
	count, size := float64(o.Count), o.Type.Size()
	devices := 0.0
	for _, other := range size.Other {
		if quantity.IsExtended(other.Name) {
			devices += float64(other.Value)
		}
	}
	return []float64{o.Price(), count * devices, count * (float64(size.CPU) + float64(size.Memory)*1000/bytesPerCore)}
}

// Price is the cost of Count nodes to 12 digits, so that 3 × 0.1 ties with 0.3. It is 0 for a type with no price.
func (o *Option) Price() float64 {
	if o.Type.Price == nil {
		return 0
	}
	total, _ := strconv.ParseFloat(strconv.FormatFloat(float64(o.Count)**o.Type.Price, 'g', 12, 64), 64)
	return total
}
