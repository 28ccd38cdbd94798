package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// TestScripts plays the transcripts in testdata/script. Beyond testscript's own commands, they have:
//
//	exits N COMMAND...   runs a command that must end with status N
//	keep NAME            puts the last standard output, trimmed, in a variable
//	cluster DIR          stops the cluster in DIR when the script ends
func TestScripts(t *testing.T) {
	path := filepath.Dir(bspctltest.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	probe := bspctltest.Probe(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", path)
			env.Setenv("PROBE", probe)
			env.Setenv("ESC", "\x1b")
			env.Setenv("ROOT", bspctltest.Root(t))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"keep": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			"cluster": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Defer(bspctltest.Guard(t, ts.MkAbs(args[0])))
			},
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
