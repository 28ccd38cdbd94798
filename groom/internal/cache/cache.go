// Package cache keeps executables and side files on a groom by their SHA-256, within a bound.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Cache is a folder of files named by their digests. Each user gets a copy, so that eviction takes nothing
// from a running worker, and a worker that changes a file changes no other's.
type Cache struct {
	dir, partial string
	limit        int64

	mu sync.Mutex
	// fetching has an entry for each digest being fetched, which is closed when that ends.
	fetching map[string]chan struct{}
}

// Open uses dir for a cache of up to limit bytes.
func Open(dir string, limit int64) (*Cache, error) {
	c := &Cache{dir: dir, partial: filepath.Join(dir, "partial"), limit: limit, fetching: map[string]chan struct{}{}}
	return c, errors.Join(os.RemoveAll(c.partial), os.MkdirAll(c.partial, 0o700))
}

// Copy makes path a read-only, executable file with the given digest. It calls fetch if the cache lacks it.
func (c *Cache) Copy(ctx context.Context, digest, path string, fetch func(io.Writer) error) error {
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	release, err := c.claim(ctx, digest)
	if err != nil {
		return err
	}
	defer release()
	cached := filepath.Join(c.dir, digest)
	from, err := os.Open(cached)
	if errors.Is(err, fs.ErrNotExist) {
		from, err = c.download(digest, fetch, cached)
	}
	if err != nil {
		return err
	}
	defer from.Close()
	_ = os.Chtimes(cached, time.Time{}, time.Now()) // It fails if the file has been evicted since.
	to, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(0o555), to.Close(), c.evict())
}

// claim waits until nobody else is fetching digest.
func (c *Cache) claim(ctx context.Context, digest string) (release func(), err error) {
	for {
		c.mu.Lock()
		done, busy := c.fetching[digest]
		if !busy {
			done = make(chan struct{})
			c.fetching[digest] = done
		}
		c.mu.Unlock()
		if !busy {
			return func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.fetching, digest)
				close(done)
			}, nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// download puts a file in the cache, and returns it open for reading.
func (c *Cache) download(digest string, fetch func(io.Writer) error, cached string) (*os.File, error) {
	f, err := os.CreateTemp(c.partial, "")
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	sum := sha256.New()
	if err := errors.Join(fetch(io.MultiWriter(f, sum)), f.Sync(), f.Close()); err != nil {
		return nil, err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != digest {
		return nil, fmt.Errorf("the stored copy is corrupt: its SHA-256 is %s, not %s", got, digest)
	}
	c.mu.Lock() // against eviction
	defer c.mu.Unlock()
	if err := os.Rename(f.Name(), cached); err != nil {
		return nil, err
	}
	return os.Open(cached)
}

// evict removes the files that were used longest ago until the rest fit.
func (c *Cache) evict() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += file.Size(); total > c.limit {
			err = errors.Join(err, os.Remove(filepath.Join(c.dir, file.Name())))
		}
	}
	return err
}
