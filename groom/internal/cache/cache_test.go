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
	link := func(content, stored string) (string, error) {
		path := filepath.Join(t.TempDir(), "file")
		err := c.Link(t.Context(), fmt.Sprintf("%x", sha256.Sum256([]byte(content))), path, func(w io.Writer) error {
			fetched = append(fetched, content)
			_, err := io.WriteString(w, stored)
			return err
		})
		if err == nil { // File times are too coarse to order these calls.
			clock = clock.Add(time.Hour)
			err = os.Chtimes(path, clock, clock)
		}
		return path, err
	}

	paths := map[string]string{}
	for _, content := range []string{"aaaa", "bbbb", "aaaa", "cccc", "aaaa", "bbbb", "larger than the cache"} {
		path, err := link(content, content)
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
			t.Errorf("after eviction a link holds %q, want %q: %v", got, want, err)
		}
	}
	if _, err := link("dddd", "dDdd"); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("got %v", err)
	}
}
