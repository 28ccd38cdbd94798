package sample

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/savedfile"
)

// Saved writes the parts of a saved graph to a temporary folder, and returns its path.
func Saved(t testing.TB, parts []string) string {
	t.Helper()
	folder := t.TempDir()
	for rank, part := range parts {
		if err := os.WriteFile(filepath.Join(folder, output.PartName(rank, savedfile.Format)), []byte(part), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
