package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// A block of commands prints the block of text after it, and any other block is one of the files.
func TestTheRecipesDoWhatTheySay(t *testing.T) {
	t.Parallel()
	root, dir := bspctltest.Root(t), t.TempDir()
	page, err := os.ReadFile(filepath.Join(root, "docs", "recipes.md"))
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples", "recipes")))
	}
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]bool{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		files[string(text)] = true
	}
	blocks, ran := regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```").FindAllStringSubmatch(string(page), -1), 0
	for i, block := range blocks {
		if block[1] != "sh" {
			if block[1] != "text" && !files[block[2]] {
				t.Errorf("no file is\n%s", block[2])
			}
			continue
		}
		var said strings.Builder
		cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", `bspctl() { "$0" "$@"; }; `+block[2], bspctltest.Binary(t))
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "BSP_CLUSTER="), &said
		if out, err := cmd.Output(); err != nil || string(out) != blocks[i+1][2] {
			t.Errorf("%sgave %v:\n%s\n%s", block[2], err, out, &said)
		}
		ran++
	}
	if ran == 0 {
		t.Error("the page has no commands")
	}
}
