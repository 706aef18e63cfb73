//go:build servers

package conformance

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"podfit/test/answer"
)

// tree is a decoded JSON object.
type tree = map[string]any

// mutator changes one field of an object. It finds the fields in the Go types, so none is left out for want of being thought of.
type mutator struct {
	*generator
	// enums has the values that the server's OpenAPI document lists for fields of each name.
	enums map[string][]string
	// nulls is set where kubectl sends them, which it does not for a new object.
	nulls bool
}

// slot is a place in an object that has a value, or could have one.
type slot struct {
	path string
	// name is that of the nearest field.
	name string
	typ  reflect.Type
	// value is nil if the slot is empty.
	value  any
	set    func(any)
	remove func()
}

// notMutated are the fields that name an object, or that only the server writes.
var notMutated = []string{
	"apiVersion", "kind", "status", "metadata.namespace", "metadata.generateName", "metadata.selfLink", "metadata.uid", "metadata.resourceVersion",
	"metadata.generation", "metadata.creationTimestamp", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds",
	"metadata.managedFields", "metadata.ownerReferences",
}

const repeats = " repeating its first entry"

// mutate changes, adds or removes one field other than the kept ones, and says which.
func (m mutator) mutate(object tree, typ reflect.Type, kept ...string) (path, change string) {
	slots := slices.DeleteFunc(m.slotsIn(slot{typ: typ, value: object}), func(s slot) bool {
		return slices.Contains(notMutated, s.path) || slices.Contains(kept, s.path) || s.path == "metadata"
	})
	// Most slots are empty ones of a pod's spec, which would crowd out the rest.
	filled, shallow := m.chance(0.5), m.chance(0.4)
	likely := slices.DeleteFunc(slices.Clone(slots), func(s slot) bool {
		return filled != (s.value != nil) || shallow && strings.Count(s.path, ".") > 2
	})
	if len(likely) > 0 {
		slots = likely
	}
	s := pick(m.generator, slots...)
	fields, isStruct := s.value.(tree)
	isStruct = isStruct && pointee(s.typ).Kind() == reflect.Struct
	switch {
	case s.value != nil && m.chance(0.25):
		s.remove()
		return s.path, s.path + " removed"
	case isStruct && m.chance(0.1):
		fields["misspelt"] = 1
		return s.path + ".misspelt", s.path + ".misspelt added"
	case s.value != nil && m.nulls && m.chance(0.08):
		s.set(nil)
		return s.path, s.path + " set to null"
	}
	value := m.valueOf(s.typ, s.name, 0)
	if list, ok := s.value.([]any); ok && len(list) > 0 && m.chance(0.3) {
		s.set(append(slices.Clone(list), list[0]))
		return s.path, s.path + repeats
	}
	s.set(value)
	return s.path, fmt.Sprintf("%s set to %v", s.path, value)
}

// slotsIn lists the slots beneath one that has a value.
func (m mutator) slotsIn(parent slot) (slots []slot) {
	add := func(s slot) {
		s.path = strings.TrimPrefix(s.path, ".")
		if slots = append(slots, s); s.value != nil && !slices.Contains(notMutated, s.path) {
			slots = append(slots, m.slotsIn(s)...)
		}
	}
	member := func(fields tree, path, key, name string, typ reflect.Type) {
		add(slot{path, name, typ, fields[key], func(v any) { fields[key] = v }, func() { delete(fields, key) }})
	}
	switch typ := pointee(parent.typ); value := parent.value.(type) {
	case tree:
		if typ.Kind() == reflect.Map {
			for _, key := range append(slices.Sorted(maps.Keys(value)), m.key(typ, parent.name)) {
				member(value, parent.path+"["+key+"]", key, parent.name, typ.Elem())
			}
			break
		}
		for _, f := range fieldsOf(typ) {
			member(value, parent.path+"."+f.Name, f.Name, f.Name, f.Type)
		}
	case []any:
		for i, item := range value {
			add(slot{fmt.Sprintf("%s[%d]", parent.path, i), parent.name, typ.Elem(), item,
				func(v any) { value[i] = v }, func() { parent.set(slices.Delete(value, i, i+1)) }})
		}
		add(slot{fmt.Sprintf("%s[%d]", parent.path, len(value)), parent.name, typ.Elem(), nil, func(v any) { parent.set(append(value, v)) }, nil})
	}
	return slots
}

func pointee(typ reflect.Type) reflect.Type {
	if typ.Kind() == reflect.Pointer {
		return typ.Elem()
	}
	return typ
}

// fieldsOf lists a struct's fields under their names in JSON.
func fieldsOf(typ reflect.Type) (fields []reflect.StructField) {
	for f := range typ.Fields() {
		if f.Name, _, _ = strings.Cut(f.Tag.Get("json"), ","); f.Name == "" && f.Anonymous {
			fields = append(fields, fieldsOf(f.Type)...)
		} else if f.Name != "" && f.Name != "-" {
			fields = append(fields, f)
		}
	}
	return fields
}

var (
	words = []string{
		"", "app", "other", "other", "http", "Not_Valid", "with.dots", "two words", "9lives", "example.test/name", "/data", "../up", "None",
		"10.96.200.7", "10.0.0.0/8", "fd00::1", "metadata.name", "cpu", "1", "* * * * *", "UTC", strings.Repeat("a", 64),
	}
	// secretFields hold values that no output may show.
	secretFields = []string{"args", "command", "annotations"}
	// annotationKeys are mostly those whose values Kubernetes validates.
	annotationKeys = []string{
		"other", "two words", corev1.PodDeletionCost, corev1.TolerationsAnnotationKey, corev1.SeccompPodAnnotationKey, corev1.BetaStorageClassAnnotation,
		corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix + "app", corev1.AnnotationLoadBalancerSourceRangesKey, corev1.PreferAvoidPodsAnnotationKey,
	}
)

func (m mutator) key(typ reflect.Type, name string) string {
	switch {
	case name == "annotations":
		return pick(m.generator, annotationKeys...)
	case typ.Key() == reflect.TypeFor[corev1.ResourceName]():
		return pick(m.generator, "cpu", "memory", "storage", "ephemeral-storage", "hugepages-2Mi", gpu, "pods", "requests.memory", "gpu")
	}
	return pick(m.generator, "app", "other", "example.test/tier", "two words", "job-name")
}

// valueOf draws a value of a type, as JSON has it, for a field of some name.
func (m mutator) valueOf(typ reflect.Type, name string, depth int) any {
	switch typ = pointee(typ); typ {
	case reflect.TypeFor[resource.Quantity]():
		return pick(m.generator, "0", "-1", "1m", "150m", "1", "3", "100Mi", "2Gi")
	case reflect.TypeFor[intstr.IntOrString]():
		return pick[any](m.generator, 0, 1, -1, 8080, 70000, "0%", "50%", "150%", "http", "2")
	case reflect.TypeFor[metav1.Time]():
		return "2026-01-01T00:00:00Z"
	}
	switch typ.Kind() {
	case reflect.Bool:
		return m.chance(0.6)
	case reflect.Int32, reflect.Int64:
		return pick(m.generator, -1, 0, 0, 1, 1, 2, 3, 100, 3600, 31999, 70000, 3_000_000_000)
	case reflect.String:
		return m.word(typ, name)
	case reflect.Slice:
		list := []any{}
		for range pick(m.generator, 0, 1, 1, 1, 2) {
			list = append(list, m.valueOf(typ.Elem(), name, depth))
		}
		return list
	case reflect.Map:
		return tree{m.key(typ, name): m.valueOf(typ.Elem(), name, depth)}
	}
	const deepest = 4
	object, fields := tree{}, fieldsOf(typ)
	for _, f := range fields {
		required := !strings.Contains(f.Tag.Get("json"), "omit") || f.Name == "name"
		if !slices.Contains(notMutated, "metadata."+f.Name) && depth < deepest && (required || m.chance(1.3/float64(len(fields)))) {
			object[f.Name] = m.valueOf(f.Type, f.Name, depth+1)
		}
	}
	return object
}

func (m mutator) word(typ reflect.Type, name string) string {
	switch named := typ != reflect.TypeFor[string](); {
	case named && len(m.enums[name]) > 0 && m.chance(0.85):
		return pick(m.generator, m.enums[name]...)
	case slices.Contains(secretFields, name):
		return answer.Secret + " " + pick(m.generator, words...)
	case m.chance(0.4):
		return "other"
	}
	return pick(m.generator, words...)
}
