package report

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteYAML writes a document with the fields of its JSON, in their order. It
// converts token by token: a YAML library builds a tree first, and takes five
// times as long over a large cluster as all the rest of the work.
func WriteYAML[Doc any](w io.Writer, doc Doc) error {
	text, encoded := io.Pipe()
	defer text.Close()
	go func() { encoded.CloseWithError(json.MarshalWrite(encoded, doc, jsonOptions)) }()
	y := yamlWriter{in: jsontext.NewDecoder(text, jsonOptions), out: bufio.NewWriterSize(w, 1<<16)}
	if y.value(0, false); y.err != nil {
		return y.err
	}
	return y.out.Flush()
}

type yamlWriter struct {
	in  *jsontext.Decoder
	out *bufio.Writer
	err error
}

// value writes the next value and ends its last line. A block's lines are
// indented by depth; it starts on the next line after a key, and on this one after a dash.
func (y *yamlWriter) value(depth int, afterKey bool) {
	first := y.next()
	kind := first.Kind()
	if kind != '{' && kind != '[' {
		y.scalar(first.String(), kind == '"', afterKey)
		return
	}
	if kind == '[' && afterKey {
		depth-- // as kubectl does, dashes line up with their key
	}
	entries := 0
	for ; y.err == nil && y.in.PeekKind() != '}' && y.in.PeekKind() != ']'; entries++ {
		if entries == 0 && afterKey {
			y.write("\n")
		}
		if entries > 0 || afterKey {
			y.write(strings.Repeat("  ", depth))
		}
		if kind == '[' {
			y.write("- ")
		} else {
			y.write(yamlString(y.next().String()), ":")
		}
		y.value(depth+1, kind == '{')
	}
	if last := y.next(); entries == 0 {
		y.scalar(kind.String()+last.String(), false, afterKey)
	}
}

func (y *yamlWriter) scalar(text string, isString, afterKey bool) {
	if isString {
		text = yamlString(text)
	}
	if afterKey {
		y.write(" ")
	}
	y.write(text, "\n")
}

func (y *yamlWriter) next() jsontext.Token {
	token, err := y.in.ReadToken()
	if y.err == nil {
		y.err = err
	}
	return token
}

func (y *yamlWriter) write(parts ...string) {
	for _, part := range parts {
		_, _ = y.out.WriteString(part) // Flush reports a failed write
	}
}

var (
	yamlWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	// withUnit matches quantities and durations, which no YAML version takes for a number.
	withUnit = regexp.MustCompile(`^\d+[dhmskKMGT][0-9a-z]*$`)
)

// yamlString leaves names and quantities bare, and quotes the rest. Go's escapes are all YAML's too.
func yamlString(text string) string {
	bare := text != "" && text[len(text)-1] != ':'
	for i := 0; bare && i < len(text); i++ {
		c := text[i]
		bare = 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || i > 0 && ('0' <= c && c <= '9' || strings.IndexByte("-_./:@", c) >= 0)
	}
	if bare && (len(text) > len("false") || !slices.Contains(yamlWords, strings.ToLower(text))) || withUnit.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
