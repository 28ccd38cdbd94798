// Package pythontest serves the tests that need Python.
//
// It is not for users, and may change in any release.
package pythontest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Require skips the test unless python3 is 3.9 or later. If the variable CI is set, it fails it instead.
func Require(t testing.TB) {
	t.Helper()
	need(t, "python3, version 3.9 or later", find())
}

// RequireTool is like [Require], and also needs a command to succeed.
func RequireTool(t testing.TB, command ...string) {
	t.Helper()
	Require(t)
	need(t, fmt.Sprintf("%q to work", command), exec.Command(command[0], command[1:]...).Run())
}

func need(t testing.TB, what string, lack error) {
	t.Helper()
	if lack != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %v", what, lack)
	} else if lack != nil {
		t.Skipf("this test needs %s: %v", what, lack)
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
