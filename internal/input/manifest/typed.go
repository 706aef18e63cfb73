package manifest

import (
	"bytes"
	"cmp"
	"encoding"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// decoder fills Go values from JSON that is known to be valid. It gives what json.Unmarshal does in a third of
// the time, and says only whether it could: the checker finds out why not. Equal resource lists and equal
// maps of strings become one map, since a cluster has few different ones and each is large.
type decoder struct {
	readers map[reflect.Type]*reader
	lists   memo[corev1.ResourceList]
	maps    memo[map[string]string]
	specs   memo[*corev1.PodSpec]
	words   words

	// text is the value in hand, and at how far it has been read.
	text raw
	at   int
	// strict refuses a member that its struct has no field for.
	strict bool
	// sharesSpecs lets equal pod specs share their parts, as those of a cluster's Deployment and its ReplicaSet can.
	sharesSpecs bool
}

// reader decodes the next value, which is not null, into a zero value of one type.
type reader func(v reflect.Value) bool

func newDecoder() *decoder { return &decoder{readers: map[reflect.Type]*reader{}} }

// fill decodes text into the zero value that into points to, which must be a struct, a map or a slice.
// Its slices may have spare room, if that is zeroed.
func (d *decoder) fill(text raw, into any, strict bool) bool {
	v := reflect.ValueOf(into).Elem()
	d.text, d.at, d.strict = text, 0, strict
	return text.isNull() || d.value(*d.readerOf(v.Type()), v)
}

func (d *decoder) value(read reader, v reflect.Value) bool {
	if d.text[d.at] == 'n' {
		d.at += len("null")
		return true
	}
	return read(v)
}

// take returns the next value whole.
func (d *decoder) take() raw {
	start := d.at
	d.at = d.text.valueEnd(start)
	return d.text[start:d.at]
}

// enter steps into an object or an array, if that is what comes next.
func (d *decoder) enter(bracket byte) bool {
	d.at++
	return d.text[d.at-1] == bracket
}

// more steps to the next member or element, or else past the closing bracket.
func (d *decoder) more() bool {
	d.at = d.text.skipFiller(d.at)
	if c := d.text[d.at]; c != '}' && c != ']' {
		return true
	}
	d.at++
	return false
}

// name steps from a member's name to its value.
func (d *decoder) name() []byte {
	name, end := d.text.stringAt(d.at)
	d.at = d.text.skipFiller(end)
	return name
}

// skipName is name, if that is the one expected.
func (d *decoder) skipName(quoted string) bool {
	end := d.at + len(quoted)
	if end > len(d.text) || string(d.text[d.at:end]) != quoted {
		return false
	}
	d.at = d.text.skipFiller(end)
	return true
}

// readerOf returns a pointer, so that a type can hold itself.
func (d *decoder) readerOf(t reflect.Type) *reader {
	read := d.readers[t]
	if read == nil {
		read = new(reader)
		d.readers[t] = read
		*read = d.newReader(t)
	}
	return read
}

func (d *decoder) newReader(t reflect.Type) reader {
	switch t {
	case reflect.TypeFor[metav1.Time]():
		return func(v reflect.Value) bool { return readTime(d.take(), v.Addr().Interface().(*metav1.Time)) }
	case reflect.TypeFor[resource.Quantity]():
		return func(v reflect.Value) bool {
			return unmarshalQuantity(d.take(), v.Addr().Interface().(*resource.Quantity)) == nil
		}
	case reflect.TypeFor[corev1.ResourceList]():
		return sharedMap(d, &d.lists, func(value raw) (q resource.Quantity, ok bool) {
			ok = unmarshalQuantity(value, &q) == nil
			return q, ok
		})
	case reflect.TypeFor[map[string]string]():
		return sharedMap(d, &d.maps, d.words.read)
	case reflect.TypeFor[corev1.PodSpec]():
		return d.specReader(d.structReader(t))
	case reflect.TypeFor[resource.QuantityValue](), reflect.TypeFor[time.Time]():
		return d.byLibrary
	}
	switch pointer := reflect.PointerTo(t); {
	case pointer.Implements(reflect.TypeFor[series]()):
		return func(v reflect.Value) bool {
			s := v.Addr().Interface().(series)
			length := s.ReadPlain(d.text[d.at:])
			d.at += length
			return length > 0 || s.UnmarshalJSON(d.take()) == nil
		}
	case pointer.Implements(unmarshaler):
		return func(v reflect.Value) bool {
			return v.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(d.take()) == nil
		}
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()), pointer.Implements(reflect.TypeFor[json.UnmarshalerFrom]()), isBytes(t):
		return d.byLibrary
	}
	switch t.Kind() {
	case reflect.String:
		return d.readString
	case reflect.Bool:
		return d.readBool
	case reflect.Int32, reflect.Int64, reflect.Int:
		return d.readInt
	case reflect.Pointer:
		return d.pointerReader(t)
	case reflect.Slice:
		return d.sliceReader(t)
	case reflect.Struct:
		return d.structReader(t)
	}
	return d.byLibrary
}

// series is a Usage's points, which are most of a history. They mostly find their own end.
type series interface {
	json.Unmarshaler
	ReadPlain(text []byte) int
}

var withSafeQuantities = json.WithUnmarshalers(safeQuantities)

// byLibrary is for the types that are too rare to be worth a reader.
func (d *decoder) byLibrary(v reflect.Value) bool {
	return json.Unmarshal(d.take(), v.Addr().Interface(), withSafeQuantities, json.RejectUnknownMembers(d.strict)) == nil
}

func (d *decoder) readString(v reflect.Value) bool {
	if d.text[d.at] == '"' {
		if end := d.text.plainEnd(d.at + 1); d.text[end] == '"' {
			v.SetString(d.words.of(d.text[d.at+1 : end]))
			d.at = end + 1
			return true
		}
	}
	text, ok := d.words.read(d.take())
	v.SetString(text)
	return ok
}

func (d *decoder) readBool(v reflect.Value) bool {
	first := d.take()[0]
	v.SetBool(first == 't')
	return first == 't' || first == 'f'
}

func (d *decoder) readInt(v reflect.Value) bool {
	n, err := strconv.ParseInt(string(d.take()), 10, v.Type().Bits())
	v.SetInt(n)
	return err == nil
}

// readTime is metav1.Time.UnmarshalJSON, without its own JSON decoder where nothing is escaped.
func readTime(value raw, t *metav1.Time) bool {
	if bytes.IndexByte(value, '\\') < 0 && t.Time.UnmarshalText(value.text()) == nil {
		t.Time = t.Local()
		return true
	}
	return t.UnmarshalJSON(value) == nil
}

func (d *decoder) pointerReader(t reflect.Type) reader {
	read := d.readerOf(t.Elem())
	return func(v reflect.Value) bool {
		to := reflect.New(t.Elem())
		v.Set(to)
		return (*read)(to.Elem())
	}
}

func (d *decoder) sliceReader(t reflect.Type) reader {
	read, empty := d.readerOf(t.Elem()), reflect.MakeSlice(t, 0, 0)
	// A list that turns out long, as a node's images do, is mostly as long as the last one of its type.
	const long = 4
	last := 0
	return func(v reflect.Value) bool {
		if !d.enter('[') {
			return false
		}
		if v.IsNil() {
			v.Set(empty)
		}
		for n := 0; d.more(); n++ {
			if n == long {
				v.Grow(max(last-n, 0))
			}
			v.Grow(1)
			v.SetLen(n + 1)
			if !d.value(*read, v.Index(n)) {
				return false
			}
		}
		last = v.Len()
		return true
	}
}

// structField is where a member goes. Its reader is made when it is first met, as most never are.
type structField struct {
	number int
	index  []int
	read   *reader
	quoted string
	// next is the field that last came after it, and most likely does again.
	next *structField
}

// addFields follows fieldsOf.
func addFields(fields map[string]*structField, t reflect.Type, parent []int) {
	for f := range t.Fields() {
		index := slices.Concat(parent, f.Index)
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "-" || !f.IsExported():
		case name == "" && f.Anonymous:
			addFields(fields, f.Type, index)
		default:
			name = cmp.Or(name, f.Name)
			fields[name] = &structField{number: len(fields), index: index, quoted: `"` + name + `"`}
		}
	}
}

func (d *decoder) structReader(t reflect.Type) reader {
	fields, start := map[string]*structField{}, &structField{}
	addFields(fields, t, nil)
	if len(fields) > 64 {
		return d.byLibrary
	}
	return func(v reflect.Value) bool {
		if !d.enter('{') {
			return false
		}
		var seen uint64
		for last := start; d.more(); {
			f := last.next
			if f == nil || !d.skipName(f.quoted) {
				f = fields[string(d.name())]
				last.next = f
			}
			switch {
			case f == nil && !d.strict:
				d.take()
				continue
			case f == nil || seen&(1<<f.number) != 0:
				return false
			}
			seen, last = seen|1<<f.number, f
			field := v.FieldByIndex(f.index)
			if f.read == nil {
				f.read = d.readerOf(field.Type())
			}
			if !d.value(*f.read, field) {
				return false
			}
		}
		return true
	}
}

func (d *decoder) specReader(read reader) reader {
	return func(v reflect.Value) bool {
		if !d.sharesSpecs {
			return read(v)
		}
		own, end := v.Addr().Interface().(*corev1.PodSpec), d.text.valueEnd(d.at)
		first, ok := d.specs.get(d.text[d.at:end], func() (*corev1.PodSpec, bool) { return own, read(v) })
		if ok {
			*own, d.at = *first, end
		}
		return ok
	}
}

// sharedMap reads a map, or finds the one that the same text gave before.
func sharedMap[M ~map[K]V, K ~string, V any](d *decoder, known *memo[M], read func(raw) (V, bool)) reader {
	return func(v reflect.Value) bool {
		if d.text[d.at] != '{' {
			return false
		}
		start := d.at
		shared, ok := known.get(d.take(), func() (M, bool) {
			own := M{}
			for d.at = start + 1; d.more(); {
				key, had := K(d.words.of(d.name())), len(own)
				value, ok := read(d.take())
				own[key] = value
				if !ok || len(own) == had {
					return nil, false
				}
			}
			return own, true
		})
		*v.Addr().Interface().(*M) = shared
		return ok
	}
}
