package settings

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in for text that only a running container has. No number parses with it.
const unknown = "\x00"

// maxText bounds a script, and all that is substituted in one container:
// variables that quote each other can double at every step.
const maxText = 64 << 10

// variables is a container's environment, as far as its spec tells.
type variables struct {
	values map[string]word
	// names are in the order of first definition.
	names       []string
	substituted int
	// partial is set when envFrom adds variables that cannot be seen.
	partial bool
}

func newVariables(c *corev1.Container) variables {
	v := variables{values: make(map[string]word, len(c.Env)), partial: len(c.EnvFrom) > 0}
	for i, e := range c.Env {
		text := unknown
		if e.ValueFrom == nil {
			text = v.expand(e.Value)
		}
		v.define(e.Name, word{text, place{"env", i}})
	}
	return v
}

func (v *variables) define(name string, w word) {
	if _, ok := v.values[name]; !ok {
		v.names = append(v.names, name)
	}
	v.values[name] = w
}

func (v *variables) lookup(name string) (text string, ok bool) {
	w, ok := v.values[name]
	if v.substituted += len(w.text); v.substituted > maxText {
		return unknown, ok
	}
	return w.text, ok
}

// expand replaces $(NAME) as the kubelet does. What it cannot resolve stays, for a shell to read.
func (v *variables) expand(text string) string {
	if !strings.Contains(text, "$(") {
		return text
	}
	parts := strings.Split(text, "$(")
	for i := 1; i < len(parts); i++ {
		name, rest, closed := strings.Cut(parts[i], ")")
		if value, ok := v.lookup(name); ok && closed && !strings.HasSuffix(parts[i-1], "$") {
			parts[i] = value + rest
		} else {
			parts[i] = "$(" + parts[i]
		}
	}
	return strings.Join(parts, "")
}

// scriptOf finds the script in `sh -c SCRIPT`. The shell may be the image's entrypoint, and so unnamed.
func scriptOf(argv []word) (script word, found bool) {
	inShell := len(argv) > 0 && argv[0].at.list == "args" && argv[0].text == "-c"
	takesScript := false
	for _, w := range argv {
		switch {
		case slices.Contains([]string{"sh", "bash", "ash", "dash", "zsh"}, path.Base(w.text)):
			inShell = true
		case inShell && strings.HasPrefix(w.text, "-"):
			takesScript = takesScript || !strings.HasPrefix(w.text, "--") && strings.Contains(w.text, "c")
		case takesScript && w.text != "pipefail":
			return w, true
		case w.text != "pipefail":
			inShell = false
		}
	}
	return word{}, false
}

// script passes each simple command to run, in the order written, and follows assignments. Every branch counts as taken.
func (v *variables) script(script word, run func(argv []word)) {
	if len(script.text) > maxText {
		return
	}
	// The parser drops a NUL, and would join what is round it.
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(script.text, unknown, "?")), "")
	if err != nil {
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil && !n.Append {
				v.define(n.Name.Value, word{v.literal(n.Value.Parts), script.at})
			}
		case *syntax.CallExpr:
			var argv []word
			for _, arg := range n.Args {
				argv = append(argv, word{v.literal(arg.Parts), script.at}.fields()...)
			}
			run(argv)
		}
		return true
	})
}

// literal is the text of a shell word.
func (v *variables) literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(p.Value)
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(v.literal(p.Parts))
		case *syntax.ParamExp:
			text.WriteString(v.parameter(p))
		default:
			text.WriteString(unknown)
		}
	}
	return text.String()
}

// parameter reads $NAME and ${NAME:-default}. A variable that the spec lacks may come from the image or envFrom.
func (v *variables) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Length || p.Excl || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return unknown
	}
	text, ok := v.lookup(p.Param.Value)
	switch {
	case p.Exp != nil && p.Exp.Op != syntax.DefaultUnset && p.Exp.Op != syntax.DefaultUnsetOrNull:
		return unknown
	case ok:
		return text
	case p.Exp != nil && p.Exp.Word != nil && !v.partial:
		return v.literal(p.Exp.Word.Parts)
	}
	return unknown
}
