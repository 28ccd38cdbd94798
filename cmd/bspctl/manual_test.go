package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestTheTutorialDoesWhatItSays(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	t.Cleanup(bspctltest.Guard(t, filepath.Join(dir, "demo")))
	followPage(t, "tutorial.md", dir)
	if report, err := os.ReadFile(filepath.Join(dir, "crash.html")); !strings.Contains(string(report), "groom-2 was lost") {
		t.Errorf("the report does not show the kill (%v)", err)
	}
}

func TestTheRecipesDoWhatTheySay(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(bspctltest.Root(t), "examples", "recipes"))); err != nil {
		t.Fatal(err)
	}
	followPage(t, "recipes.md", dir)
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```")
	lastNumber  = regexp.MustCompile(`(?m)\d+$`)
)

// followPage pastes the "sh" blocks of a page of the manual into one shell in dir. Each must print the "text" block that
// follows it, or nothing if none does. In a "text varies" block, a number that ends a line may differ. Any other block
// must be one of the files in dir.
func followPage(t *testing.T, name, dir string) {
	t.Helper()
	files := map[string]bool{}
	for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "*"))) {
		files[string(must.Get(os.ReadFile(path)))] = true
	}
	type step struct {
		commands, prints string
		varies           bool
	}
	var steps []step
	script := `bspctl() { "$0" "$@"; }` + "\n"
	page := must.Get(os.ReadFile(filepath.Join(bspctltest.Root(t), "docs", name)))
	for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
		switch kind, text := block[1], block[2]; kind {
		case "sh":
			steps, script = append(steps, step{commands: text}), script+text+`printf '\0'`+"\n"
		case "text", "text varies":
			steps[len(steps)-1].prints, steps[len(steps)-1].varies = text, kind != "text"
		default:
			if !files[text] {
				t.Errorf("no file is\n%s", text)
			}
		}
	}
	if len(steps) == 0 {
		t.Fatal("the page has no commands")
	}

	ctx, cancel := context.WithTimeout(t.Context(), bspctltest.Patience)
	defer cancel()
	var said strings.Builder
	shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script, bspctltest.Binary(t))
	shell.Dir, shell.Env, shell.Stderr = dir, append(os.Environ(), "BSP_CLUSTER="), &said
	shell.WaitDelay = bspctltest.Patience // A command that hangs outlives its shell, and holds the pipes.
	out, err := shell.Output()
	printed := strings.Split(string(out), "\x00")
	for i, s := range steps {
		if i == len(printed)-1 {
			t.Fatalf("%sfailed (%v), after:\n%s", s.commands, err, &said)
		}
		got, want := printed[i], s.prints
		if s.varies {
			got, want = lastNumber.ReplaceAllString(got, "N"), lastNumber.ReplaceAllString(want, "N")
		}
		if got != want {
			t.Errorf("%sprints\n%sand the page shows\n%s", s.commands, printed[i], s.prints)
		}
	}
}
