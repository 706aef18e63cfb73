package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the transcripts")

func TestMain(m *testing.M) {
	main := func() { os.Exit(MainAs(context.Background(), os.Args[0], os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
	testscript.Main(m, map[string]func(){"podfit": main, "kubectl-podfit": main, "kubectl_complete-podfit": main})
}

// TestScripts runs the transcripts. Each has the shipped examples in its folder,
// and `status N ARGS...` runs podfit and expects that exit status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"), UpdateScripts: *update, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(filepath.Join("..", "..", "examples")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
	})
}

func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := "exit status 0"
	if err := ts.Exec("podfit", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != fmt.Sprintf("exit status %d", want) {
		ts.Fatalf("podfit %s: %s, want %d", strings.Join(args[1:], " "), got, want)
	}
}
