package bsptest

import (
	"os"
	"path/filepath"
	"testing"
)

// Input saves text in a file that lasts as long as the test, and returns it as [Job.Inputs].
func Input(t testing.TB, text string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{path}
}
