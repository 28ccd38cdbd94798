package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFilesAreFetchedOnceCheckedAndEvictedOldestFirst(t *testing.T) {
	c, err := Open(t.TempDir(), 8)
	if err != nil {
		t.Fatal(err)
	}
	var fetched []string
	clock := time.Unix(0, 0)
	get := func(content, stored string) (string, error) {
		path := filepath.Join(t.TempDir(), "file")
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		err := c.Copy(t.Context(), digest, path, func(w io.Writer) error {
			fetched = append(fetched, content)
			_, err := io.WriteString(w, stored)
			return err
		})
		// File times may be too coarse to order these calls. The file may have been evicted already.
		clock = clock.Add(time.Hour)
		_ = os.Chtimes(filepath.Join(c.dir, digest), clock, clock)
		return path, err
	}

	paths := map[string]string{}
	for _, content := range []string{"aaaa", "bbbb", "aaaa", "cccc", "aaaa", "bbbb", "larger than the cache"} {
		path, err := get(content, content)
		if err != nil {
			t.Fatal(err)
		}
		paths[path] = content
	}
	if got := strings.Join(fetched, " "); got != "aaaa bbbb cccc bbbb larger than the cache" {
		t.Errorf("fetched %s", got)
	}
	for path, want := range paths {
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("after eviction a copy holds %q, want %q: %v", got, want, err)
		}
	}
	if _, err := get("dddd", "dDdd"); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("got %v", err)
	}
}
