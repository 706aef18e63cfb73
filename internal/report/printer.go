// Package report writes results as text, JSON, YAML and the other output
// formats. It decides nothing, and whatever came from the input stays text.
package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"podfit/internal/phrase"
)

// Style is how text is laid out.
type Style struct {
	// Width is the number of columns to stay within.
	Width int
	Color bool
	// All turns summaries of long lists off.
	All bool
	// Roomy lets lists grow ten times as long before they are summarised.
	Roomy bool
	// Respell, if not nil, rewrites the commands in a paragraph as the user has to type them.
	Respell func(string) string
}

// Tone is the meaning of a piece of text, which a terminal shows as colour.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Caution
	Bad
)

var toneCodes = [...]string{Strong: "1", Faint: "2", Good: "32", Caution: "33", Bad: "31"}

// Printer writes text for people. Every method makes its text safe for a terminal.
type Printer struct {
	Style
	out     *bufio.Writer
	started bool
	// outline, if not nil, takes the place of out.
	outline *outline
}

// NewPrinter returns a Printer that must be flushed.
func NewPrinter(w io.Writer, style Style) *Printer {
	return &Printer{Style: style, out: bufio.NewWriter(w)}
}

// Flush returns the first error of any write.
func (p *Printer) Flush() error { return p.out.Flush() }

// Clean spells out control and direction-changing characters, which could otherwise rewrite the terminal.
func Clean(text string) string {
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func unsafe(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }

func width(text string) int { return utf8.RuneCountInString(text) }

// paint colours text that is already clean.
func (p *Printer) paint(tone Tone, text string) string {
	if !p.Color || tone == Plain || text == "" {
		return text
	}
	return "\x1b[" + toneCodes[tone] + "m" + text + "\x1b[0m"
}

func (p *Printer) raw(line string) {
	if p.outline != nil {
		p.outline.verbatim = append(p.outline.verbatim, line)
		return
	}
	p.started = true
	_, _ = p.out.WriteString(strings.TrimRight(line, " ")) // Flush reports a failed write
	_ = p.out.WriteByte('\n')
}

// Blank writes an empty line, unless nothing has been written yet.
func (p *Printer) Blank() {
	if p.started || p.outline != nil {
		p.raw("")
	}
}

// Heading starts a section.
func (p *Printer) Heading(title string) {
	if p.outline != nil {
		p.outline.heading(title)
		return
	}
	p.Blank()
	p.Text(Strong, "", title)
}

// Line writes one line as it is, however long.
func (p *Printer) Line(tone Tone, format string, args ...any) {
	p.raw(p.paint(tone, Clean(fmt.Sprintf(format, args...))))
}

// Text writes a paragraph, wrapped to the width. The first line starts with
// lead, such as "  Fix: ", and the others are indented as far.
func (p *Printer) Text(tone Tone, lead, text string) {
	if p.Respell != nil {
		text = p.Respell(text)
	}
	if p.outline != nil {
		p.outline.paragraph(tone, lead, text)
		return
	}
	lead = Clean(lead)
	p.wrap(tone, lead, width(lead), Clean(text))
}

// wrap writes clean text after a lead that takes up some columns.
func (p *Printer) wrap(tone Tone, lead string, columns int, text string) {
	indent, line := strings.Repeat(" ", columns), ""
	for word := range strings.SplitSeq(text, " ") {
		if line != "" && len(indent)+width(line)+1+width(word) > p.Width {
			p.raw(lead + p.paint(tone, line))
			lead, line = indent, ""
		}
		if line != "" {
			line += " "
		}
		line += word
	}
	p.raw(lead + p.paint(tone, line))
}

// Textf is Text with a format.
func (p *Printer) Textf(tone Tone, lead, format string, args ...any) {
	p.Text(tone, lead, fmt.Sprintf(format, args...))
}

// Shown is how many of a list's items to write: all of a short one, or with Style.All, and else limit.
func (p *Printer) Shown(items, limit int) int {
	if p.Roomy {
		limit *= 10
	}
	if p.All || items <= limit+2 {
		return items
	}
	return limit
}

// foremost returns the first n items of a stable sort, without sorting the many that are not shown.
func foremost[T any](items []T, n int, compare func(a, b T) int) (first []T) {
	for _, item := range items {
		at := len(first)
		for at > 0 && compare(item, first[at-1]) < 0 {
			at--
		}
		if at < n {
			first = slices.Insert(first[:min(len(first), n-1)], at, item)
		}
	}
	return first
}

// More says how many items a list left out, if any.
func (p *Printer) More(hidden int, noun string) {
	if hidden > 0 {
		p.Textf(Faint, "  ", "... and %s; --all shows them", phrase.Count(hidden, "more "+noun))
	}
}

// Percent truncates, in floating point, exactly as `kubectl describe node` does: 290m of 1 is 28%.
func Percent(part, whole int64) int64 {
	if whole == 0 {
		return 0
	}
	return int64(min(float64(part)/float64(whole)*100, 1<<62))
}

// Bar draws part of whole in a number of cells. Anything above nothing shows, and only a full whole fills it.
func Bar(part, whole int64, cells int) Cell {
	filled := 0
	if part > 0 && whole > 0 {
		filled = cells
		if part < whole {
			filled = min(max(int(float64(part)/float64(whole)*float64(cells)+0.5), 1), cells-1)
		}
	}
	tone := Good
	if percent := Percent(part, whole); percent > 100 {
		tone = Bad
	} else if percent >= 90 {
		tone = Caution
	}
	return Cell{strings.Repeat("█", filled) + strings.Repeat("░", cells-filled), tone}
}
