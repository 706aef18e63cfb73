package usage

import (
	"bytes"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/resource"

	"podfit/internal/quantity"
)

// MilliCPU is CPU in thousandths of a core, written as a quantity.
type MilliCPU int64

// Bytes is memory or storage, written as a quantity.
type Bytes int64

// Amount is what a Series measures.
type Amount interface{ MilliCPU | Bytes }

// Series is an amount over time: linear between points, and held before the
// first and after the last. Two points at one time make a step. A Series that
// never changes is written as a single quantity.
type Series[T Amount] []Point[T]

// Point is an amount at a time.
type Point[T Amount] struct {
	At    Duration `json:"at"`
	Value T        `json:"value"`
}

// Steady returns a Series that never changes.
func Steady[T Amount](value T) Series[T] { return Series[T]{{Value: value}} }

// At returns the amount at time t. An empty Series is zero.
func (s Series[T]) At(t time.Duration) T {
	value, _, _ := s.Segment(t)
	return T(value + 0.5)
}

// Forever is the end of a Series' last segment.
const Forever = time.Duration(1 << 62)

// Segment returns the amount at time t, its change per second, and until when that holds.
func (s Series[T]) Segment(t time.Duration) (value, slope float64, until time.Duration) {
	next := sort.Search(len(s), func(i int) bool { return time.Duration(s[i].At) > t })
	switch {
	case len(s) == 0:
		return 0, 0, Forever
	case next == 0:
		return float64(s[0].Value), 0, time.Duration(s[0].At)
	case next == len(s):
		return float64(s[next-1].Value), 0, Forever
	}
	from, to := s[next-1], s[next]
	slope = float64(to.Value-from.Value) / time.Duration(to.At-from.At).Seconds()
	// The conversion blocks fused multiply-add, so that every CPU gives the same result.
	return float64(from.Value) + float64(slope*(t-time.Duration(from.At)).Seconds()), slope, time.Duration(to.At)
}

// Peak returns the largest amount.
func (s Series[T]) Peak() T {
	var peak T
	for _, p := range s {
		peak = max(peak, p.Value)
	}
	return peak
}

// End returns the time of the last point.
func (s Series[T]) End() time.Duration {
	if len(s) == 0 {
		return 0
	}
	return time.Duration(s[len(s)-1].At)
}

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
		return cause(json.Unmarshal(data, &(*s)[0].Value))
	}
	var points []struct {
		At    *Duration `json:"at"`
		Value *T        `json:"value"`
	}
	if err := json.Unmarshal(data, &points, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("point %d: %w", len(points), cause(err))
	}
	*s = make(Series[T], len(points))
	for i, p := range points {
		if p.At == nil || p.Value == nil {
			return fmt.Errorf("point %d: %w", i+1, errPoint)
		}
		(*s)[i] = Point[T]{*p.At, *p.Value}
	}
	return nil
}

var errPoint = errors.New("it needs exactly the fields at and value; write it like {at: 10m, value: 2}")

// cause strips the decoder's account of Go types from an error.
func cause(err error) error {
	var semantic *json.SemanticError
	switch {
	case !errors.As(err, &semantic):
		return err
	case semantic.Err == nil || errors.Is(err, json.ErrUnknownName):
		return errPoint
	}
	return semantic.Err
}

// parseAmount reads a quantity of at most a pebibyte, or as many millicores.
func parseAmount(data []byte, example string, scale float64) (resource.Quantity, error) {
	text := scalar(data)
	q, err := quantity.Parse(text)
	if err == nil && (q.Sign() < 0 || q.AsApproximateFloat64()*scale > 1<<50) {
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
