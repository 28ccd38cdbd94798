package groom

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
)

// Go's module cache, for one, is made of such folders.
func TestAReadOnlyFolderThatAWorkerLeftDoesNotStopTheNextGroom(t *testing.T) {
	dir := t.TempDir()
	if os.Geteuid() == 0 { // Permissions do not bind root, so this thread becomes somebody else, and ends with the test.
		const somebody = 65534
		runtime.LockOSThread()
		must.Get(0, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chown(dir, somebody, somebody), syscall.Setfsuid(somebody)))
		defer func() { must.Get(0, syscall.Setfsuid(0)) }()
		if _, err := os.Stat(dir); err != nil {
			t.Skip("only root can reach the temporary folder")
		}
	}
	left := filepath.Join(dir, "attempts", "1", "work")
	must.Get(0, errors.Join(os.MkdirAll(filepath.Join(left, "a", "b"), 0o700), os.Chmod(filepath.Join(left, "a"), 0), os.Chmod(left, 0o500)))
	work, err := openWorkDir(Config{WorkDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	if found := must.Get(os.ReadDir(work.attempts())); len(found) > 0 {
		t.Errorf("%v is left", found)
	}
}
