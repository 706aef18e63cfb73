package kinds

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Form stands for the new objects that differ only in values which validation cannot tell apart: plain names,
// images, counts and amounts. Thousands of workloads have a handful of forms, and to validate one costs
// twenty times what it does to find its form.
type Form struct {
	// Valid is set, by whoever validates them, once one of its objects has passed.
	Valid bool
	// Kept says whether the API server stores them as they are once they have their defaults. It is nil until that is known.
	Kept *bool
}

// Forms finds the forms of one release's objects. The zero value is ready.
type Forms struct {
	known  map[string]*Form
	fields map[reflect.Type][]role
	// key describes the object in hand, and words has its distinct strings. odd is set if it is like no other.
	key   []byte
	words []string
	odd   bool
	// count is the last field with that role.
	count int64
	names []string
}

// role is what validation asks of a field's values, where that is less than which value it is.
type role uint8

const (
	exact role = iota
	// ignored fields are not sent, or are set by the server.
	ignored
	// name and label are checked for their syntax, and compared with other strings of the object.
	name
	label
	// anything need only be there.
	anything
	image
	// annotations are exact, but for the checksums that charts add.
	annotations
	// count is compared with 0, and with the count before it.
	count
	// unique is a field that bears on the amounts in others.
	unique
)

// roles goes by Go's names for a type and its field. TestFormsShareTheirVerdict holds it to the libraries.
var roles = map[string]role{
	"ObjectMeta.Name": name, "ObjectMeta.Namespace": name, "ObjectMeta.UID": ignored, "ObjectMeta.Labels": label,
	"ObjectMeta.Annotations":    annotations,
	"LabelSelector.MatchLabels": label, "LabelSelectorRequirement.Values": label, "ServiceSpec.Selector": label,
	"PodSpec.NodeSelector": label, "PodSpec.ServiceAccountName": name, "PodSpec.Resources": unique,
	"Container.Name": name, "Container.Image": image, "Container.Command": anything, "Container.Args": anything, "EnvVar.Value": anything,
	"Volume.Name": name, "VolumeMount.Name": name, "LocalObjectReference.Name": name, "SecretVolumeSource.SecretName": name,
	"PersistentVolumeClaimVolumeSource.ClaimName": name, "PersistentVolumeClaimSpec.VolumeName": name,
	"ObjectReference.Namespace": name, "ObjectReference.Name": name, "CSIPersistentVolumeSource.VolumeHandle": anything,
	"NodeSelectorRequirement.Values": name, "NodeSpec.ProviderID": anything,
	"DeploymentSpec.Replicas": count, "StatefulSetSpec.Replicas": count, "StatefulSetSpec.ServiceName": name,
	"CrossVersionObjectReference.Name": name, "HorizontalPodAutoscalerSpec.MinReplicas": count, "HorizontalPodAutoscalerSpec.MaxReplicas": count,
}

// Limits on the work and the memory that objects which are all different can take.
const mostWords, longestKey, mostForms = 200, 8 << 10, 4096

// Of returns the form of a new object that has no defaults yet, or of a pod's spec. It is nil for one that is like no other.
func (f *Forms) Of(obj any) *Form {
	if f.known == nil {
		f.known, f.fields = map[string]*Form{}, map[reflect.Type][]role{}
	}
	v := reflect.ValueOf(obj).Elem()
	f.key, f.words, f.odd, f.count = append(f.key[:0], v.Type().Name()...), f.words[:0], false, 0
	if f.value(v, exact); f.odd || len(f.key) > longestKey {
		return nil
	}
	form := f.known[string(f.key)]
	if form == nil && len(f.known) < mostForms {
		form = &Form{}
		f.known[string(f.key)] = form
	}
	return form
}

func (f *Forms) number(n int64) { f.key = binary.AppendVarint(f.key, n) }

func (f *Forms) value(v reflect.Value, r role) {
	switch v.Kind() {
	case reflect.String:
		f.text(v.String(), r)
	case reflect.Bool:
		f.key = strconv.AppendBool(f.key, v.Bool())
	case reflect.Int32, reflect.Int64:
		n := v.Int()
		if r == count && n > 0 {
			n, f.count = 2+int64(cmp.Compare(n, f.count)), n
		}
		f.number(n)
	case reflect.Pointer:
		f.value(v.Elem(), r)
	case reflect.Slice:
		f.number(int64(v.Len()))
		for i := 0; i < v.Len() && !f.odd; i++ {
			f.value(v.Index(i), r)
		}
	default:
		f.composite(v, r)
	}
}

func (f *Forms) composite(v reflect.Value, r role) {
	switch value := v.Addr().Interface().(type) {
	case *map[string]string:
		f.number(int64(len(*value)))
		for _, key := range sortedKeys(f, *value) {
			f.literal(key)
			if r != annotations {
				f.text((*value)[key], r)
			} else if prefix, name, _ := strings.Cut(key, "/"); prefix == "checksum" && len((*value)[key]) <= 64 {
				f.text((*value)[key], anything)
			} else {
				f.text(name, exact) // it can be a container's
				f.literal((*value)[key])
			}
		}
	case *corev1.ResourceRequirements:
		f.amounts(value.Requests, value.Limits, true)
		f.amounts(value.Limits, nil, true)
		f.value(reflect.ValueOf(&value.Claims).Elem(), exact)
	case *corev1.ResourceList:
		f.amounts(*value, nil, false)
	case *resource.Quantity:
		f.literal(new(*value).String())
	default:
		if f.odd = f.odd || v.Kind() != reflect.Struct; !f.odd {
			f.members(v)
		}
	}
}

func (f *Forms) members(v reflect.Value) {
	for i, r := range f.rolesOf(v.Type()) {
		if field := v.Field(i); r != ignored && !field.IsZero() {
			if f.odd = f.odd || r == unique; f.odd {
				return
			}
			f.number(int64(i))
			f.value(field, r)
		}
	}
	f.number(-1)
}

func (f *Forms) rolesOf(t reflect.Type) []role {
	all, ok := f.fields[t]
	if ok {
		return all
	}
	for i := range t.NumField() {
		field := t.Field(i)
		r := roles[t.Name()+"."+field.Name]
		if !field.IsExported() {
			r = unique
		} else if field.Name == "Status" && byType[t] != nil && t != reflect.TypeFor[corev1.PersistentVolumeClaim]() {
			r = ignored // a claim can also be a StatefulSet's template, with a status that is sent
		}
		all = append(all, r)
	}
	f.fields[t] = all
	return all
}

func sortedKeys[K ~string, V any](f *Forms, m map[K]V) []string {
	f.names = f.names[:0]
	for key := range m {
		f.names = append(f.names, string(key))
	}
	slices.Sort(f.names)
	return f.names
}

// amounts describes a list. A container's common amounts go only by how they compare with its limits.
func (f *Forms) amounts(list, limits corev1.ResourceList, ofContainer bool) {
	f.number(int64(len(list)))
	for _, key := range sortedKeys(f, list) {
		name, q := corev1.ResourceName(key), list[corev1.ResourceName(key)]
		// Defaulting would round it, in a list that other objects share.
		f.odd = f.odd || !new(q.DeepCopy()).RoundUp(resource.Milli)
		f.literal(key)
		if ofContainer && q.Sign() > 0 && (name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage) {
			f.number(-2 + int64(q.Cmp(limits[name])))
		} else {
			f.literal(q.String())
		}
	}
}

func (f *Forms) literal(s string) {
	f.number(int64(len(s)))
	f.key = append(f.key, s...)
}

// text describes a string, and which earlier one it equals.
func (f *Forms) text(s string, r role) {
	if s != "" && (r == anything || r == image && strings.TrimSpace(s) == s) {
		f.number(-1)
		return
	}
	if r == name && isPlain(s, "-", 40) && s[0] >= 'a' || r == label && isPlain(s, "-._", 63) {
		f.number(-1)
	} else {
		f.literal(s)
	}
	at := slices.Index(f.words, s)
	if f.number(int64(at)); at < 0 {
		f.words, f.odd = append(f.words, s), f.odd || len(f.words) == mostWords
	}
}

// isPlain reports whether s is lower-case letters and digits, with some marks between them.
// A name of 40 is short enough for every kind, and for all that is made of it.
func isPlain(s, marks string, longest int) bool {
	for i := range len(s) {
		if c := s[i]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && (i == 0 || i == len(s)-1 || strings.IndexByte(marks, c) < 0) {
			return false
		}
	}
	return s != "" && len(s) <= longest
}
