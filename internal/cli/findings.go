package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"podfit/internal/answer/findings"
	"podfit/internal/diag"
)

// findingsFlags say which findings are reported, and which fail the command.
type findingsFlags struct {
	failOn severityFlag
	ignore idsFlag
	// cmd has the --all that unfolds repeats.
	cmd *cobra.Command
}

func (f *findingsFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().Var(&f.failOn, "fail-on", "also exit 1 on a finding this severe or worse: info, warning or error")
	cmd.Flags().Var(&f.ignore, "ignore", "leave out the findings with these ids; for one object, annotate it with "+diag.IgnoreAnnotation)
	var ids []string
	for _, rule := range findings.Catalogue() {
		ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Title))
	}
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions([]string{"info", "warning", "error"}, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("ignore", cobra.FixedCompletions(ids, cobra.ShellCompDirectiveNoFileComp))
}

func (f *findingsFlags) options() findings.Options {
	return findings.Options{Ignore: f.ignore, All: f.cmd.Flag("all").Value.String() == "true"}
}

type severityFlag struct {
	diag.Severity
	set bool
}

func (s *severityFlag) Type() string { return "severity" }

func (s *severityFlag) String() string {
	if !s.set {
		return ""
	}
	return s.Severity.String()
}

func (s *severityFlag) Set(text string) error {
	for severity := diag.Info; severity <= diag.Critical; severity++ {
		if strings.EqualFold(text, severity.String()) {
			*s = severityFlag{severity, true}
			return nil
		}
	}
	return errors.New("use info, warning or error")
}

type idsFlag []string

func (f *idsFlag) Type() string   { return "ids" }
func (f *idsFlag) String() string { return strings.Join(*f, ",") }

func (f *idsFlag) Set(text string) error {
	for id := range diag.IDs(text) {
		if !findings.Known(id) {
			return fmt.Errorf("no finding has the id %q; %s", id, findings.Suggest(id))
		}
		*f = append(*f, id)
	}
	return nil
}
