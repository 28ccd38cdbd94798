package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/cmd/bspbench/internal/bare"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestMain(m *testing.M) {
	bare.ServeIfChild()
	os.Exit(m.Run())
}

// tiny runs bspbench on the smallest graphs, and returns the report that it prints.
func tiny(t *testing.T, args ...string) (report, error) {
	t.Helper()
	bin, data := t.TempDir(), t.TempDir()
	for name, built := range map[string]string{
		"bspctl": bspctltest.Binary(t), "hello": bspctltest.Build(t, "examples/hello"), "messages": bspctltest.Build(t, "examples/messages"),
		"users": bspctltest.Build(t, "cmd/bspbench/internal/users"),
	} {
		must(t, os.Symlink(built, filepath.Join(bin, name)))
	}
	o, err := parse(append([]string{"-scale", "8", "-repeats", "1", "-json", "-bin", bin, "-data", data}, args...), io.Discard)
	must(t, err)
	var stdout bytes.Buffer
	var r report
	err = run(t.Context(), o, &stdout, io.Discard)
	if malformed := json.Unmarshal(stdout.Bytes(), &r); malformed != nil {
		t.Fatal(malformed, err)
	}
	if left, _ := filepath.Glob(filepath.Join(data, "run-*")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	return r, err
}

func TestEverySuiteRunsWithoutOtherEngines(t *testing.T) {
	all := tenfoldJobs
	tenfoldJobs = all[:1] // Each takes 27 jobs.
	defer func() { tenfoldJobs = all }()
	r, err := tiny(t)
	must(t, err)
	if len(r.Suites) != len(suites) {
		t.Fatalf("got %d suites, want %d", len(r.Suites), len(suites))
	}
	for _, s := range r.Suites {
		if len(s.Rows) == 0 && s.Name != "python" { // It needs -pandas.
			t.Errorf("%s has no rows", s.Name)
		}
		for _, row := range s.Rows {
			// So small a job may need less memory than the test, which then cannot see its peak.
			if row.Ours.Median <= 0 && !strings.HasPrefix(row.Measure, "peak") {
				t.Errorf("%s: no figure in %+v", s.Name, row)
			}
			if strings.HasPrefix(row.Theirs.Engine, "a bare") && row.Met == nil {
				t.Errorf("%s: no verdict on %+v", s.Name, row)
			}
			if (row.Theirs.Engine == "GAP" || strings.HasPrefix(row.Theirs.Engine, "libgrape")) && row.Met != nil {
				t.Errorf("%s: a verdict against an absent engine in %+v", s.Name, row)
			}
		}
	}
}

func TestAnEngineThatDisagreesFailsTheRunAndGetsNoFigure(t *testing.T) {
	gap := t.TempDir()
	must(t, os.WriteFile(filepath.Join(gap, "pr_spmv"), []byte("#!/bin/sh\necho '"+gapHead+"1:0.9'\n"), 0o755))
	r, err := tiny(t, "-gap", gap, "-suites", "memory")
	wantError(t, err, "pagerank of kronecker8.el by GAP: disagreement on the greatest rank")
	if s := r.Suites[0]; len(s.Failures) != 1 || s.Rows[1].Theirs.Engine != "GAP" || s.Rows[1].Theirs.Samples != nil {
		t.Errorf("got %+v", s)
	}
}

func TestWrongUsage(t *testing.T) {
	for args, want := range map[string]string{
		"-suites nothing": `"nothing" is none of embedded,`,
		"-scale 40":       "-scale must be",
		"-repeats 0":      "-repeats must be",
		"embedded":        `"embedded" is not a flag`,
		"-gap nowhere":    "nowhere/pr_spmv",
	} {
		_, err := parse(strings.Fields(args), io.Discard)
		wantError(t, err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError requires an error with some text, or none if the text is empty.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}
