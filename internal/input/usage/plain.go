package usage

import (
	"bytes"
	"time"
)

// plainText reads points as programs write them: at and then value, in whole numbers. A cluster's history has
// millions, and the general parsers take ten times as long. Whatever it does not know, it leaves to them.
type plainText struct {
	text []byte
	at   int
}

// ReadPlain reads the list that starts some valid JSON, and returns its length in bytes, or 0 if it is not plain.
func (s *Series[T]) ReadPlain(text []byte) int {
	if text[0] != '[' {
		return 0
	}
	text = text[:bytes.IndexByte(text, ']')+1] // no plain list has another
	points, ok := plainPoints(text, make(Series[T], 0, bytes.Count(text, []byte("{"))))
	if !ok {
		return 0
	}
	*s = points
	return len(text)
}

// plainPoints reads a JSON list into points, and reports whether all of it was plain.
func plainPoints[T Amount](text []byte, points Series[T]) (Series[T], bool) {
	_, isCPU := any(T(0)).(MilliCPU)
	p := &plainText{text, len("[")}
	for p.skip("{") {
		if !p.skip(`"at"`) || !p.skip(`"`) {
			return nil, false
		}
		at, ok := p.duration()
		if !ok || !p.skip(`"value"`) || !p.skip(`"`) {
			return nil, false
		}
		value, ok := p.amount(isCPU)
		if !ok || !p.skip("}") {
			return nil, false
		}
		points = append(points, Point[T]{Duration(at), T(value)})
	}
	return points, p.at == len(text) // what was no brace was the last byte, the bracket
}

// skip steps over space and punctuation, and then over word if that is next.
func (p *plainText) skip(word string) bool {
	rest := p.text[p.at:]
	for rest[0] <= ' ' || rest[0] == ',' || rest[0] == ':' {
		rest = rest[1:]
	}
	p.at = len(p.text) - len(rest) + len(word)
	return len(rest) >= len(word) && string(rest[:len(word)]) == word
}

// measure reads a number of at most 15 digits, and the letters after it.
func (p *plainText) measure() (number int64, unit []byte, ok bool) {
	rest, digits := p.text[p.at:], 0
	for ; rest[digits]-'0' <= 9; digits++ {
		number = 10*number + int64(rest[digits]-'0')
	}
	end := digits
	for rest[end]|0x20-'a' <= 'z'-'a' {
		end++
	}
	p.at += end
	return number, rest[digits:end], digits > 0 && digits <= 15
}

// closes steps over the end of a string, if that is next.
func (p *plainText) closes() bool {
	if p.text[p.at] != '"' {
		return false
	}
	p.at++
	return true
}

func (p *plainText) duration() (sum time.Duration, ok bool) {
	for first := true; first || !p.closes(); first = false {
		number, unit, ok := p.measure()
		var part time.Duration
		switch name := string(unit); {
		case name == "s" && number <= int64(MaxDuration/time.Second):
			part = time.Duration(number) * time.Second
		case name == "m" && number <= int64(MaxDuration/time.Minute):
			part = time.Duration(number) * time.Minute
		case name == "h" && number <= int64(MaxDuration/time.Hour):
			part = time.Duration(number) * time.Hour
		case name == "d" && number <= int64(MaxDuration/day) && first:
			part = time.Duration(number) * day
		default:
			return 0, false
		}
		if sum += part; !ok || sum > MaxDuration {
			return 0, false
		}
	}
	return sum, true
}

func (p *plainText) amount(isCPU bool) (int64, bool) {
	number, unit, ok := p.measure()
	var scale int64
	switch name := string(unit); {
	case isCPU && name == "m", !isCPU && name == "":
		scale = 1
	case isCPU && name == "":
		scale = 1000
	case !isCPU && name == "Ki":
		scale = 1 << 10
	case !isCPU && name == "Mi":
		scale = 1 << 20
	case !isCPU && name == "Gi":
		scale = 1 << 30
	}
	return number * scale, ok && scale > 0 && float64(number)*float64(scale) < maxAmount && p.closes()
}
