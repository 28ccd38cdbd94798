package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/python/pythontest"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

func TestPythonTestsItsOwnPrograms(t *testing.T) {
	t.Parallel()
	pythontest.Require(t)
	root := bspctltest.Root(t)
	cmd := exec.Command("python3", "-B", "-m", "unittest", "discover", "-s", "examples/python")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "BSPCTL="+bspctltest.Binary(t), "PYTHONPATH="+filepath.Join(root, "bsp", "python"))
	if printed, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(printed), "Ran 2 tests") {
		t.Errorf("%v:\n%s", err, printed)
	}
}
