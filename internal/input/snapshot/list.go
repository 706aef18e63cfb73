package snapshot

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"podfit/internal/input/object"
	"podfit/internal/input/usage"
)

// List is a snapshot. As with kubectl, its kind comes last, so that a file that was cut short does not load.
type List struct {
	APIVersion string `json:"apiVersion"`
	// Items are kept encoded, which is a fraction of their size as objects.
	Items []jsontext.Value `json:"items"`
	Kind  string           `json:"kind"`

	err error
}

// An empty selector or emptyDir means something, so only unset fields are left out.
var encoding = json.JoinOptions(json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true))

// Add appends an object that has been cut down. Finish reports a failure.
func (l *List) Add(o object.Object) {
	item, err := encode(o)
	if l.Items = append(l.Items, item); err != nil {
		l.err = err
	}
}

// Finish puts first the Reading, which says what the rest is and what it lacks.
func (l *List) Finish(reading *object.Reading) error {
	l.APIVersion, l.Kind = "v1", "List"
	l.Add(reading)
	last := len(l.Items) - 1
	l.Items = slices.Insert(l.Items[:last], 0, l.Items[last])
	return l.err
}

func encode(o object.Object) ([]byte, error) {
	_, isUsage := o.(*usage.Usage) // its zeros, such as an exit code, are worth reading
	return json.Marshal(o, encoding, json.OmitZeroStructFields(!isUsage))
}
