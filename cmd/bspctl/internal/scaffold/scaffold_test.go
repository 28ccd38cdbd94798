package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func folder(t *testing.T, name, content string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{name: {Data: []byte(content)}}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCreateReplacesNothing(t *testing.T) {
	for name, refused := range map[string]bool{"README.md": false, "go.mod": true, "go.sum": true, "other.go": true} {
		dir := folder(t, name, "mine")
		if _, err := Create(dir, Source{}); (err != nil) != refused {
			t.Errorf("beside %s, got %v", name, err)
		}
		entries, _ := os.ReadDir(dir)
		if content, _ := os.ReadFile(filepath.Join(dir, name)); string(content) != "mine" || refused && len(entries) != 1 {
			t.Errorf("%s now holds %q, in a folder of %v", name, content, entries)
		}
	}
}

func TestOpenSourceRefusesOtherFolders(t *testing.T) {
	for _, dir := range []string{t.TempDir(), folder(t, "go.mod", "module "+module+"-fork\n")} {
		if _, err := OpenSource(dir); err == nil || !strings.Contains(err.Error(), "not the top of a Lockstep checkout") {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}
