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

// Cache is a folder of files named by their digests. Users get hard links, so evicting a file never
// takes it from a running worker.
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

// Link makes path a read-only, executable file with the given digest. It calls fetch if the cache lacks it.
func (c *Cache) Link(ctx context.Context, digest, path string, fetch func(io.Writer) error) error {
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	release, err := c.claim(ctx, digest)
	if err != nil {
		return err
	}
	defer release()
	cached := filepath.Join(c.dir, digest)
	if err := os.Link(cached, path); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, os.Chtimes(path, time.Time{}, time.Now()))
	}
	if err := c.download(digest, fetch, path, cached); err != nil {
		return err
	}
	return c.evict()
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

func (c *Cache) download(digest string, fetch func(io.Writer) error, path, cached string) error {
	f, err := os.CreateTemp(c.partial, "")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	sum := sha256.New()
	if err := errors.Join(fetch(io.MultiWriter(f, sum)), f.Chmod(0o555), f.Sync(), f.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != digest {
		return fmt.Errorf("the stored copy is corrupt: its SHA-256 is %s, not %s", got, digest)
	}
	return errors.Join(os.Link(f.Name(), path), os.Rename(f.Name(), cached))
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
