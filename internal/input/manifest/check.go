package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"podfit/internal/quantity"
)

// maxRemarks caps the remarks of each kind about one object.
const maxRemarks = 100

// checker walks an object beside its Go type. Where a decoder stops at the first
// problem, it finds them all. It also writes the object again as kubectl apply
// would send it, without nulls and overridden keys, and less what it objects to.
type checker struct {
	typeMeta
	fromCluster bool

	out     []byte
	remarks []remark
	counts  [duplicateField + 1]int
}

type remark struct {
	kind                remarkKind
	field, problem, fix string
}

type remarkKind int

const (
	badField remarkKind = iota
	unknownField
	duplicateField
)

func (c *checker) remark(r remark) {
	if c.counts[r.kind]++; c.counts[r.kind] <= maxRemarks {
		c.remarks = append(c.remarks, r)
	}
}

func (c *checker) fail(field, problem, fix string) { c.remark(remark{badField, field, problem, fix}) }

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

func (c *checker) value(v raw, t reflect.Type, field string) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := v.kind(); {
	case kind == 'n':
		c.out = append(c.out, v...)
	case reflect.PointerTo(t).Implements(unmarshaler):
		c.leaf(v, t, field)
	case kind == '{' && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		c.object(v, t, field)
	case kind == '[' && t.Kind() == reflect.Slice && !isBytes(t):
		c.array(v, t.Elem(), field)
	default:
		c.leaf(v, t, field)
	}
}

func isBytes(t reflect.Type) bool { return t == reflect.TypeFor[[]byte]() }

func (c *checker) array(v raw, element reflect.Type, field string) {
	c.out = append(c.out, '[')
	for i, m := range v.elements() {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.value(m.value, element, field+"["+strconv.Itoa(i)+"]")
	}
	c.out = append(c.out, ']')
}

func (c *checker) object(v raw, t reflect.Type, field string) {
	last := map[string]int{}
	for m := range v.members() {
		last[string(m.name)] = m.start
	}
	c.out = append(c.out, '{')
	for m := range v.members() {
		name := string(m.name)
		path := strings.TrimPrefix(field+"."+name, ".")
		switch memberType := typeOfMember(t, name); {
		case last[name] != m.start:
			c.remark(remark{kind: duplicateField, field: path})
		case m.value.isNull():
		case memberType == nil:
			c.unknown(t, field, name, m.value)
		case t.Kind() == reflect.Map && m.value.kind() == '{' && c.misplaced(t, field, name, m.value):
		default:
			c.out = appendName(c.out, m.name)
			c.value(m.value, memberType, path)
		}
	}
	c.out = append(c.out, '}')
}

func typeOfMember(t reflect.Type, name string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	return fieldsOf(t)[name]
}

// fieldCache maps a struct type to the result of fieldsOf.
var fieldCache sync.Map

// fieldsOf returns a struct's fields by their JSON names, inlined ones included.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if known, ok := fieldCache.Load(t); ok {
		return known.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "-" || !f.IsExported():
		case name == "" && f.Anonymous:
			maps.Copy(fields, fieldsOf(f.Type))
		default:
			fields[cmp.Or(name, f.Name)] = f.Type
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

var leafOptions = json.JoinOptions(json.WithUnmarshalers(safeQuantities), likeKubectl)

func (c *checker) leaf(v raw, t reflect.Type, field string) {
	v = asKubectlSends(v)
	if err := json.Unmarshal(v, reflect.New(t).Interface(), leafOptions); err != nil {
		problem, fix := c.mismatch(v, t, err)
		c.fail(field, problem, fix)
		v = raw("null")
	}
	c.out = append(c.out, v...)
}

// mismatch explains why v is not a t. It quotes only quantities and the numbers
// of a Usage: a string in the wrong place may be a secret.
func (c *checker) mismatch(v raw, t reflect.Type, err error) (problem, fix string) {
	var (
		badQuantity *quantity.Error
		semantic    *json.SemanticError
	)
	switch {
	case bytes.HasPrefix(v.text(), []byte("{{")):
		return helmProblem, helmFix
	case bytes.HasPrefix(v.text(), []byte("$")) && !isBytes(t):
		return "has a variable that was never filled in", "substitute it first, as envsubst does"
	case t == reflect.TypeFor[resource.Quantity](), t == reflect.TypeFor[resource.QuantityValue]():
		if kind := v.kind(); (kind == '"' || kind == '0') && errors.As(err, &badQuantity) {
			return badQuantity.Problem, badQuantity.Fix
		}
		return "must be a quantity, not " + describe(v), "write it like 500m or 512Mi"
	case t == reflect.TypeFor[metav1.Time]():
		return "must be a time", "write it like 2025-01-31T09:00:00Z"
	case t == reflect.TypeFor[metav1.Duration]():
		return "must be a duration", "write it like 30s or 5m"
	case t == reflect.TypeFor[intstr.IntOrString]():
		return "must be a whole number or a string", "write it like 1, 25% or http"
	case c.typeMeta == usageType && reflect.PointerTo(t).Implements(unmarshaler) && errors.As(err, &semantic) && semantic.Err != nil:
		problem, fix, _ = strings.Cut(semantic.Err.Error(), "; ")
		return problem, fix
	case isBytes(t):
		return "must be base64", "encode it, or for a Secret put it under stringData"
	}
	return wrongType(v, t)
}

func wrongType(v raw, t reflect.Type) (problem, fix string) {
	kind, not := v.kind(), ", not "+describe(v)
	switch t.Kind() {
	case reflect.String:
		if kind == 't' || kind == 'f' {
			return "must be a string" + not, "put it in quotes: YAML reads true, yes, on and their opposites as booleans"
		}
		return "must be a string" + not, "put it in quotes"
	case reflect.Bool:
		return "must be true or false" + not, "write it without quotes"
	case reflect.Slice:
		return "must be a list" + not, `start each entry with "- "`
	case reflect.Map, reflect.Struct:
		if kind == '[' {
			return "must be a map" + not, "remove the dashes before its keys"
		}
		return "must be a map" + not, "write key: value under it, with a space after the colon"
	}
	if kind == '0' && t.Size() >= 4 && reflect.Zero(t).CanInt() {
		return fmt.Sprintf("must be a whole number up to %d", int64(1)<<(t.Bits()-1)-1), "write a smaller or whole number"
	}
	return "must be a number" + not, "write digits, without quotes or a unit"
}

func describe(v raw) string {
	switch v.kind() {
	case '{':
		return "a map"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case '0':
		return "a number"
	}
	return "a boolean"
}
