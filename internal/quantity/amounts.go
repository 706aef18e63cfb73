package quantity

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// MilliCPU is CPU in thousandths of a core.
type MilliCPU int64

// Bytes is memory or storage.
type Bytes int64

// Ceiling is where a quantity saturates: 64 PiB, or as many millicores. Scores
// multiply by 100 and stay inside int64. Nodes must be smaller, so a saturated
// request never fits.
const Ceiling = 1 << 56

// CPUOf converts a quantity, rounding up and saturating at Ceiling.
func CPUOf(q resource.Quantity) MilliCPU {
	if q.AsApproximateFloat64() >= Ceiling/1000 {
		return Ceiling
	}
	return MilliCPU(max(q.MilliValue(), 0))
}

// BytesOf converts a quantity, rounding up and saturating at Ceiling.
func BytesOf(q resource.Quantity) Bytes {
	if q.AsApproximateFloat64() >= Ceiling {
		return Ceiling
	}
	return Bytes(max(q.Value(), 0))
}

// Quantity returns the CPU as Kubernetes writes it: 250m, 2.
func (m MilliCPU) Quantity() resource.Quantity {
	return *resource.NewMilliQuantity(int64(m), resource.DecimalSI)
}

func (m MilliCPU) String() string {
	q := m.Quantity()
	return q.String()
}

// Quantity returns the exact amount in the shorter of its binary and decimal forms: 512Mi, 1G.
func (b Bytes) Quantity() resource.Quantity {
	binary := resource.NewQuantity(int64(b), resource.BinarySI)
	decimal := resource.NewQuantity(int64(b), resource.DecimalSI)
	if len(decimal.String()) < len(binary.String())-2 || b%1024 != 0 {
		return *decimal
	}
	return *binary
}

func (b Bytes) String() string {
	q := b.Quantity()
	return q.String()
}

// Amounts is a resource list as integers.
type Amounts struct {
	CPU     MilliCPU
	Memory  Bytes
	Storage Bytes
	Pods    int64
	// Other has huge pages and extended resources, sorted by name.
	Other []Named
}

// Named is an amount of huge pages, in bytes, or of an extended resource.
type Named struct {
	Name  corev1.ResourceName
	Value int64
}

// AmountsOf converts a resource list.
func AmountsOf(list corev1.ResourceList) Amounts {
	var a Amounts
	for name, q := range list {
		switch name {
		case corev1.ResourceCPU:
			a.CPU = CPUOf(q)
		case corev1.ResourceMemory:
			a.Memory = BytesOf(q)
		case corev1.ResourceEphemeralStorage:
			a.Storage = BytesOf(q)
		case corev1.ResourcePods:
			a.Pods = int64(BytesOf(q))
		default:
			a.Other = append(a.Other, Named{name, int64(BytesOf(q))})
		}
	}
	slices.SortFunc(a.Other, func(x, y Named) int { return cmp.Compare(x.Name, y.Name) })
	return a
}

// Get returns one resource in its own unit: millicores, bytes or a count.
func (a *Amounts) Get(name corev1.ResourceName) int64 {
	switch name {
	case corev1.ResourceCPU:
		return int64(a.CPU)
	case corev1.ResourceMemory:
		return int64(a.Memory)
	case corev1.ResourceEphemeralStorage:
		return int64(a.Storage)
	case corev1.ResourcePods:
		return a.Pods
	}
	for _, o := range a.Other {
		if o.Name == name {
			return o.Value
		}
	}
	return 0
}

// Names lists the resources above zero: pods, cpu, memory, ephemeral-storage, then the others.
func (a *Amounts) Names() []corev1.ResourceName {
	names := []corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	for _, o := range a.Other {
		names = append(names, o.Name)
	}
	return slices.DeleteFunc(names, func(name corev1.ResourceName) bool { return a.Get(name) == 0 })
}

// Clone returns a copy that Add and Sub can change without touching a.
func (a *Amounts) Clone() Amounts {
	c := *a
	c.Other = slices.Clone(a.Other)
	return c
}

// Add adds b to a. A sum that would overflow stays at the largest int64.
func (a *Amounts) Add(b *Amounts) { a.combine(b, 1) }

// Sub takes b from a. A sum that has saturated stays so: it errs on the full side.
func (a *Amounts) Sub(b *Amounts) { a.combine(b, -1) }

func (a *Amounts) combine(b *Amounts, sign int64) {
	a.CPU = step(a.CPU, b.CPU, sign)
	a.Memory = step(a.Memory, b.Memory, sign)
	a.Storage = step(a.Storage, b.Storage, sign)
	a.Pods = step(a.Pods, b.Pods, sign)
	for _, o := range b.Other {
		i, found := slices.BinarySearchFunc(a.Other, o.Name, func(x Named, name corev1.ResourceName) int {
			return cmp.Compare(x.Name, name)
		})
		if !found {
			a.Other = slices.Insert(a.Other, i, Named{Name: o.Name})
		}
		a.Other[i].Value = step(a.Other[i].Value, o.Value, sign)
	}
}

func step[T ~int64](sum, amount T, sign int64) T {
	if sum == math.MaxInt64 || sign > 0 && sum > math.MaxInt64-amount {
		return math.MaxInt64
	}
	return sum + T(sign)*amount
}

// QuantityOf turns an amount from Amounts.Get back into an exact quantity.
func QuantityOf(name corev1.ResourceName, value int64) resource.Quantity {
	switch {
	case name == corev1.ResourceCPU:
		return MilliCPU(value).Quantity()
	case InBytes(name):
		return Bytes(value).Quantity()
	}
	return *resource.NewQuantity(value, resource.DecimalSI)
}

// Times returns n of a. The caller sees to it that they fit on some node.
func (a *Amounts) Times(n int64) Amounts {
	b := a.Clone()
	b.CPU, b.Memory, b.Storage, b.Pods = b.CPU*MilliCPU(n), b.Memory*Bytes(n), b.Storage*Bytes(n), b.Pods*n
	for i := range b.Other {
		b.Other[i].Value *= n
	}
	return b
}
