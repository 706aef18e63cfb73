package quantity

import (
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestHugeSumsStayHuge(t *testing.T) {
	huge := AmountsOf(corev1.ResourceList{"cpu": resource.MustParse("1e30"), "memory": resource.MustParse("7Ei"), "a/b": resource.MustParse("1e19")})
	var sum Amounts
	for range 1000 {
		sum.Add(&huge)
	}
	for _, name := range []corev1.ResourceName{"cpu", "memory", "a/b"} {
		if got := sum.Get(name); got < Ceiling {
			t.Errorf("%s wrapped around to %d", name, got)
		}
	}
}

func TestApproximateIsAQuantityJustBelowTheAmount(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 2000 {
		name := []corev1.ResourceName{"cpu", "memory", "a/b"}[i%3]
		value := r.Int64N(2 << r.IntN(52))
		text := Approximate(name, value)
		amounts := AmountsOf(corev1.ResourceList{name: resource.MustParse(text)})
		if got := amounts.Get(name); got > value || got < value-value/10 {
			t.Fatalf("%d of %s reads %s", value, name, text)
		}
	}
}
