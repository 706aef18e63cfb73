package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// invocation is the name by which the user calls podfit.
type invocation string

const (
	direct invocation = "podfit"
	plugin invocation = "kubectl podfit"
)

// invocationOf reads the name of the executable. kubectl runs kubectl-podfit for
// `kubectl podfit`, and kubectl_complete-podfit to complete its arguments.
func invocationOf(program string, args []string) (invocation, []string) {
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") {
	case "kubectl-podfit":
		return plugin, args
	case "kubectl_complete-podfit":
		return plugin, append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return direct, args
}

// respeller returns a function that rewrites the command lines in a text. Prose about podfit stays as it is.
func (name invocation) respeller(root *cobra.Command) func(string) string {
	words := []string{"--help"}
	for _, cmd := range root.Commands() {
		words = append(words, cmd.Name())
	}
	commandLine := regexp.MustCompile(`\b(?:kubectl )?podfit (` + strings.Join(words, "|") + `)\b`)
	return func(text string) string { return commandLine.ReplaceAllString(text, string(name)+" $1") }
}

// apply makes usage lines and examples say what the user has to type.
func (name invocation) apply(root *cobra.Command) {
	if name == direct {
		return
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: string(name)}
	respell := name.respeller(root)
	for _, cmd := range everyCommand(root) {
		// Completion scripts are for podfit itself. kubectl has its own.
		if cmd.Name() != "completion" && (!cmd.HasParent() || cmd.Parent().Name() != "completion") {
			cmd.Long, cmd.Example = respell(cmd.Long), respell(cmd.Example)
		}
	}
}

// everyCommand lists a command and all beneath it, in the order of the help.
func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, everyCommand(child)...)
	}
	return all
}
