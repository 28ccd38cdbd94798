// Package bspctltest runs the real bspctl, and clusters of real processes, for tests.
package bspctltest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// BinaryVariable can name a bspctl to test, such as a packaged one or one built with -race.
const BinaryVariable = "LOCKSTEP_TEST_BSPCTL"

// Binary returns the path of bspctl, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	if given := os.Getenv(BinaryVariable); given != "" {
		return given
	}
	return Build(t, "cmd/bspctl")
}

// Probe returns the path of a program that does what its flags say; see package probe.
func Probe(t testing.TB) string {
	t.Helper()
	return Build(t, "cmd/internal/bspctltest/probe")
}

// Root returns the checkout's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var (
	// A test may change its working folder, so this is noted at the start.
	startDir, _ = os.Getwd()
	builds      sync.Map // of func() (string, error), by package
)

var root = sync.OnceValues(func() (string, error) {
	cmd := exec.Command("go", "list", "-m", "-f", "{{.Dir}}")
	cmd.Dir = startDir
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	dir := strings.TrimSpace(string(out))
	// go test reuses a result unless a file that the test itself looked at has changed.
	return dir, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != dir && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return nil // Listing a folder is looking at its files' sizes and times.
	})
})

// Build returns the executable of a main package, named by its folder within the checkout. It is kept in
// the user's cache folder, so the test processes of all packages link it once between them.
func Build(t testing.TB, folder string) string {
	t.Helper()
	dir := Root(t)
	once, _ := builds.LoadOrStore(folder, sync.OnceValues(func() (string, error) { return build(dir, folder) }))
	binary, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func build(root, folder string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "lockstep-test", fmt.Sprintf("%.8x", sha256.Sum256([]byte(filepath.Join(root, folder)))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	turn, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer turn.Close()
	if err := syscall.Flock(int(turn.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, path.Base(folder))
	// Leaving out the debugger's tables shortens the link. Stack traces do not need them.
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "./"+folder)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", folder, err, out)
	}
	return binary, nil
}
