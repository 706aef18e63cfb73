package usage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDuration bounds every duration, so that sums of them cannot overflow.
const MaxDuration = 3660 * day

const day = 24 * time.Hour

// Duration is a time.Duration that is written like 90s, 1h30m or 7d. It is also a flag value.
type Duration time.Duration

var decimal = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

// ParseDuration reads what time.ParseDuration does, and days: 7d, 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	var days float64
	rest := text
	if count, after, ok := strings.Cut(text, "d"); ok && decimal.MatchString(count) {
		days, _ = strconv.ParseFloat(count, 64) // out of range gives +Inf, which is refused below
		rest = cmp.Or(after, "0")
	}
	d, err := time.ParseDuration(rest)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%q is not a duration; write it like 500ms, 90s, 1h30m or 7d", text)
	case d < 0:
		return 0, fmt.Errorf("%q is negative; write a duration from 0s up", text)
	case days*float64(day)+float64(d) > float64(MaxDuration):
		return 0, fmt.Errorf("%q is too long; the most is %s", text, Duration(MaxDuration))
	}
	return time.Duration(days*float64(day)) + d, nil
}

// String is exact, and leaves out parts that are zero: 1d, 1h30m, 2.5s.
func (d Duration) String() string {
	left := time.Duration(d)
	var text strings.Builder
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if left >= unit.size {
			fmt.Fprintf(&text, "%d%s", left/unit.size, unit.name)
			left %= unit.size
		}
	}
	if left != 0 || text.Len() == 0 {
		text.WriteString(left.String())
	}
	return text.String()
}

// Set reads a flag.
func (d *Duration) Set(text string) error {
	parsed, err := ParseDuration(text)
	*d = Duration(parsed)
	return err
}

// Type names the flag's value in help.
func (*Duration) Type() string { return "duration" }

// MarshalJSON writes String.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON reads a duration. Of bare numbers it takes only 0, which needs no unit.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	return d.Set(scalar(data))
}

// scalar returns a JSON string's text, or any other value as it is written.
func scalar(data []byte) string {
	if data[0] != '"' {
		return string(data)
	}
	var short [32]byte
	text, _ := jsontext.AppendUnquote(short[:0], data) // the decoder has checked it
	return string(text)
}

// Elapsed writes a time in a run as exactly as people need it: 2.5s, 4m10s, 3d2h.
func Elapsed(d time.Duration) string {
	unit := time.Second
	switch {
	case d < time.Second:
		unit = time.Millisecond
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	case d >= 24*time.Hour:
		unit = time.Minute
	}
	return Duration(d.Round(unit)).String()
}

// ClockTime is the layout of a time of day in a history.
const ClockTime = "2006-01-02 15:04 MST"
