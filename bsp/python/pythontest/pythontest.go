// Package pythontest serves the tests that need Python.
//
// It is not for users, and may change in any release.
package pythontest

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Require skips the test unless python3 is 3.9 or later. If the variable CI is set, it fails it instead.
func Require(t testing.TB) {
	t.Helper()
	if err := find(); err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs python3, version 3.9 or later: %v", err)
	} else if err != nil {
		t.Skipf("this test needs python3, version 3.9 or later: %v", err)
	}
}

// find puts the real interpreter first in PATH. A version manager's wrapper takes far longer to start than
// Python does, and tests start it hundreds of times.
var find = sync.OnceValue(func() error {
	const script = "import sys; assert sys.version_info >= (3, 9); print(sys.executable, end='')"
	python, err := exec.Command("python3", "-c", script).Output()
	if err != nil {
		return err
	}
	return os.Setenv("PATH", filepath.Dir(string(python))+string(filepath.ListSeparator)+os.Getenv("PATH"))
})
