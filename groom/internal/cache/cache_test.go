package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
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

func TestALinkedFileIsFetchedOnceAndOutlastsTheBound(t *testing.T) {
	c, err := Open(t.TempDir(), 8)
	if err != nil {
		t.Fatal(err)
	}
	var fetched []string
	link := func(dir, content string) string {
		file := storage.File{URL: "s3://bucket/part", Version: content, Size: int64(len(content))}
		path, err := c.Link(t.Context(), file, dir, func(w io.Writer) error {
			fetched = append(fetched, content)
			_, err := io.WriteString(w, content)
			return err
		})
		if got, unread := os.ReadFile(path); string(got) != content {
			t.Fatalf("got %q, want %q: %v, %v", got, content, err, unread)
		}
		return path
	}
	const large = "larger than the cache"
	for range 2 {
		first, second := t.TempDir(), t.TempDir()
		for _, content := range []string{"small", large} {
			link(first, content)
			a, _ := os.Stat(link(first, content))
			b, _ := os.Stat(link(second, content))
			if !os.SameFile(a, b) {
				t.Errorf("each job has a copy of %q", content)
			}
		}
		if err := errors.Join(os.RemoveAll(first), os.RemoveAll(second), c.Evict()); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"small", large, large}; !slices.Equal(fetched, want) {
		t.Errorf("fetched %q, want %q", fetched, want)
	}
}
