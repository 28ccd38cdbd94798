package cache

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASharedFolderLastsUntilItIsFullAndUnused(t *testing.T) {
	root := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var s *Shared
	restart := func() {
		var err error
		s, err = OpenShared(root, 10)
		check(err)
	}
	acquire := func() string {
		dir, err := s.Acquire(os.Geteuid(), os.Getegid())
		check(err)
		return dir
	}
	exists := func(dir string) bool { _, err := os.Stat(dir); return err == nil }

	restart()
	first := acquire()
	check(os.WriteFile(filepath.Join(first, "small"), make([]byte, 10), 0o600))
	check(s.Release(first))
	restart()
	if one, another := acquire(), acquire(); one != first || another != first || !exists(filepath.Join(first, "small")) {
		t.Fatal("a folder within its limit was not kept")
	}
	check(os.WriteFile(filepath.Join(first, "more"), []byte{0}, 0o600))
	check(s.Release(first))
	second := acquire()
	if second == first || !exists(first) {
		t.Fatal("a full folder was handed out again, or taken from its user")
	}
	if check(s.Release(first)); exists(first) || !exists(second) {
		t.Fatal("the wrong folder went with the last user of the full one")
	}
}
