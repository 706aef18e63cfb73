package usage

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/quantity"
)

// MarshalJSON writes one quantity or a list of points.
func (s Series[T]) MarshalJSON() ([]byte, error) {
	if len(s) == 1 && s[0].At == 0 {
		return json.Marshal(s[0].Value)
	}
	return json.Marshal([]Point[T](s))
}

// UnmarshalJSON reads one quantity or a list of points.
func (s *Series[T]) UnmarshalJSON(data []byte) error {
	*s = nil
	switch data = bytes.TrimSpace(data); {
	case string(data) == "null":
		return nil
	case bytes.HasPrefix(data, []byte("{")):
		return errors.New("a point must be in a list; write one quantity, or [{at: 0s, value: ...}]")
	case !bytes.HasPrefix(data, []byte("[")):
		*s = make(Series[T], 1)
		return readAmount(&(*s)[0].Value, data)
	}
	if s.ReadPlain(data) > 0 {
		return nil
	}
	*s = Series[T]{}
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != ']' {
		*s = append(*s, Point[T]{})
		err = (*s)[len(*s)-1].read(in)
	}
	if err != nil {
		return fmt.Errorf("point %d: %w", len(*s), err)
	}
	return nil
}

var errPoint = errors.New("it needs exactly the fields at and value; write it like {at: 10m, value: 2}")

func (p *Point[T]) read(in *jsontext.Decoder) error {
	if open, err := in.ReadToken(); err != nil || open.Kind() != '{' {
		return errPoint
	}
	var hasAt, hasValue bool
	for range 2 {
		name, _ := in.ReadValue() // with an error it matches no field
		isAt, isValue := string(name) == `"at"`, string(name) == `"value"`
		data, err := in.ReadValue()
		switch {
		case err != nil || data.Kind() == 'n':
			return errPoint
		case isAt:
			hasAt, err = true, p.At.UnmarshalJSON(data)
		case isValue:
			hasValue, err = true, readAmount(&p.Value, data)
		}
		if err != nil {
			return err
		}
	}
	if end, err := in.ReadToken(); err != nil || end.Kind() != '}' || !hasAt || !hasValue {
		return errPoint
	}
	return nil
}

func readAmount[T Amount](amount *T, data []byte) error {
	return any(amount).(json.Unmarshaler).UnmarshalJSON(data)
}

// maxAmount is a pebibyte, or as many millicores.
const maxAmount = 1 << 50

// parseAmount reads a quantity of at most maxAmount.
func parseAmount(data []byte, example string, scale float64) (resource.Quantity, error) {
	text := scalar(data)
	q, err := quantity.Parse(text)
	if err == nil && (q.Sign() < 0 || q.AsApproximateFloat64()*scale > maxAmount) {
		err = fmt.Errorf("%q is out of range; write it like %s", text, example)
	}
	return q, err
}

func (m MilliCPU) String() string {
	return resource.NewMilliQuantity(int64(m), resource.DecimalSI).String()
}

// MarshalJSON writes a quantity.
func (m MilliCPU) MarshalJSON() ([]byte, error) { return json.Marshal(m.String()) }

// UnmarshalJSON reads a quantity, rounding up.
func (m *MilliCPU) UnmarshalJSON(data []byte) error {
	q, err := parseAmount(data, "300m or 1.5", 1000)
	if err == nil {
		*m = MilliCPU(q.MilliValue())
	}
	return err
}

func (b Bytes) String() string { return resource.NewQuantity(int64(b), resource.BinarySI).String() }

// MarshalJSON writes a quantity.
func (b Bytes) MarshalJSON() ([]byte, error) { return json.Marshal(b.String()) }

// UnmarshalJSON reads a quantity, rounding up.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	q, err := parseAmount(data, "512Mi or 2G", 1)
	if err != nil {
		return err
	}
	if number, milli := bytes.CutSuffix(bytes.Trim(data, `"`), []byte("m")); milli && !q.IsZero() {
		return fmt.Errorf("%sm is in thousandths of a byte; write %sMi", number, number)
	}
	*b = Bytes(q.Value())
	return nil
}
