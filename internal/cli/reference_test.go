package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func documented() []*cobra.Command {
	root := newRoot()
	addCompletion(root)
	return slices.DeleteFunc(everyCommand(root), func(cmd *cobra.Command) bool { return cmd.Hidden })
}

func flagRow(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	name := "--" + f.Name
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "false", "0", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	cell := strings.NewReplacer("|", `\|`, "\n", " ")
	return fmt.Sprintf("| `%s` | %s |\n", cell.Replace(strings.TrimSpace(name+" "+value)), cell.Replace(strings.NewReplacer("<", "&lt;", "*", `\*`).Replace(usage)))
}

// flagRows has a row for each flag that the help shows, or for each that it hides.
func flagRows(cmd *cobra.Command, hidden bool) (rows []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden == hidden {
			rows = append(rows, flagRow(f))
		}
	})
	return rows
}

func flagTable(rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n| --- | --- |\n" + strings.Join(rows, "")
}

var longFlag = regexp.MustCompile(`--[a-z-]+`)

// commandSection gives the input flags once for all commands, and names only those that a command lacks.
func commandSection(cmd *cobra.Command, shared []string) string {
	text := fmt.Sprintf("\n## %s\n\n%s.\n\n```\n%s\n```\n", cmd.Name(), cmd.Short, cmd.UseLine())
	if cmd.Long != "" {
		text += "\n" + strings.TrimSpace(cmd.Long) + "\n"
	}
	text += "\n```sh" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n") + "\n```\n"
	rows := flagRows(cmd, false)
	if cmd.Flag("filename") == nil {
		return text + flagTable(rows)
	}
	var lacking []string
	for _, row := range shared {
		if name := longFlag.FindString(row); cmd.Flag(name[2:]) == nil || cmd.Flag(name[2:]).Hidden {
			lacking = append(lacking, "`"+name+"`")
		}
	}
	text += flagTable(slices.DeleteFunc(rows, func(row string) bool { return slices.Contains(shared, row) })) + "\nIt also takes the [input flags](#input-flags)"
	if len(lacking) > 0 {
		text += ", but for " + strings.Join(lacking, ", ")
	}
	return text + ".\n"
}

func reference() string {
	var shared cobra.Command
	new(input).register(&shared)
	index, sections := "", ""
	for _, cmd := range documented() {
		if cmd.HasParent() && !cmd.Parent().HasParent() && cmd.Name() != "help" {
			index += fmt.Sprintf("| [%s](#%[1]s) | %s |\n", cmd.Name(), cmd.Short)
			sections += commandSection(cmd, flagRows(&shared, false))
		}
	}
	return "# Commands\n\n<!-- Generated from the flags by: go test ./internal/cli -run TestReference -update -->\n\n" +
		"| Command | Purpose |\n| --- | --- |\n" + index + sections +
		"\n## Input flags\n" + flagTable(flagRows(&shared, false)) +
		"\n## Connection flags\n\nWherever a cluster is read, these work as in kubectl.\n" + flagTable(flagRows(&shared, true))
}

func TestReferenceIsCurrent(t *testing.T) {
	path, want := filepath.Join("..", "..", "docs", "commands.md"), reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Error("docs/commands.md is out of date; run: go test ./internal/cli -run TestReference -update")
	}
}

func TestEveryHelpHasAnExampleOfItsOwnFlags(t *testing.T) {
	for _, cmd := range documented() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of `%s` has no example of it", cmd.CommandPath())
		}
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", "")) {
			_, args, ok := strings.Cut(line, "podfit ")
			if !ok || strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			args, _, _ = strings.Cut(args, " | ")
			root := newRoot()
			addCompletion(root)
			shown, rest, err := root.Find(strings.Fields(args))
			if err == nil {
				err = shown.ParseFlags(rest)
			}
			if err != nil {
				t.Errorf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
}

func TestEveryFlagThatNamesAFileCompletesFiles(t *testing.T) {
	for _, cmd := range documented() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			value, _ := pflag.UnquoteUsage(f)
			if _, completes := cmd.GetFlagCompletionFunc(f.Name); !completes && (value == "file" || strings.Contains(value, "PATH")) {
				t.Errorf("%s --%s completes nothing; add it to flagCompleters", cmd.Name(), f.Name)
			}
		})
	}
}
