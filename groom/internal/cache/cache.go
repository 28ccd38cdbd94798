// Package cache keeps executables, side files and remote inputs on a groom's disk, within a bound.
package cache

import (
	"context"
	"crypto/rand"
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
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Cache is a folder that only the groom may enter. A worker gets a copy of a file or a hard link to it, so
// eviction takes nothing from one that runs.
type Cache struct {
	dir, partial string
	limit        int64

	mu sync.Mutex
	// claimed has an entry for each file being fetched or handed out, which is closed when that ends.
	claimed map[string]chan struct{}
}

// A Fetch writes the content of a file that the cache lacks.
type Fetch func(io.Writer) error

// Open uses dir for a cache of up to limit bytes.
func Open(dir string, limit int64) (*Cache, error) {
	c := &Cache{dir: dir, partial: filepath.Join(dir, "partial"), limit: limit, claimed: map[string]chan struct{}{}}
	return c, errors.Join(os.RemoveAll(c.partial), os.MkdirAll(c.partial, 0o700), os.Chmod(dir, 0o700))
}

// Copy makes path a read-only, executable file with the given SHA-256. It is a copy, since a program may change it.
func (c *Cache) Copy(ctx context.Context, digest, path string, fetch Fetch) error {
	if sum, err := hex.DecodeString(digest); err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	return c.use(ctx, digest, 0, Checked(digest, fetch), func(cached string) error { return copyFile(cached, path) })
}

// Checked returns a fetch that fails unless what it wrote has the given SHA-256.
func Checked(digest string, fetch Fetch) Fetch {
	return func(w io.Writer) error {
		sum := sha256.New()
		if err := fetch(io.MultiWriter(w, sum)); err != nil {
			return err
		}
		if got := hex.EncodeToString(sum.Sum(nil)); got != digest {
			return fmt.Errorf("the stored copy is corrupt: its SHA-256 is %s, not %s", got, digest)
		}
		return nil
	}
}

// Link puts that version of a file in dir, to be read only, and returns its path. The file stays cached for as long
// as the link does, whatever its size, so call [Cache.Evict] once that is removed.
func (c *Cache) Link(ctx context.Context, file storage.File, dir string, fetch Fetch) (path string, err error) {
	if file.Version == "" {
		file.Version = rand.Text() // Nothing would tell a later job that it had changed.
	}
	name := fmt.Sprintf("input-%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %d", file.URL, file.Version, file.Size)))
	path = filepath.Join(dir, name)
	return path, c.use(ctx, name, file.Size, fetch, func(cached string) error {
		if _, err := os.Stat(path); err == nil || os.Link(cached, path) == nil {
			return nil
		}
		return copyFile(cached, path) // Some file systems have no links.
	})
}

// use calls hand with the path of a cached file, which it fetches if need be, after making room for size bytes.
func (c *Cache) use(ctx context.Context, name string, size int64, fetch Fetch, hand func(cached string) error) error {
	release, err := c.claim(ctx, name)
	if err != nil {
		return err
	}
	cached := filepath.Join(c.dir, name)
	if err = os.Chtimes(cached, time.Time{}, time.Now()); errors.Is(err, fs.ErrNotExist) {
		if err = c.evict(size); err == nil {
			err = c.download(fetch, cached)
		}
	}
	if err == nil {
		err = hand(cached)
	}
	release()
	return errors.Join(err, c.Evict())
}

// claim waits until nobody else is busy with a file, and keeps it from eviction.
func (c *Cache) claim(ctx context.Context, name string) (release func(), err error) {
	for {
		c.mu.Lock()
		done, busy := c.claimed[name]
		if !busy {
			done = make(chan struct{})
			c.claimed[name] = done
		}
		c.mu.Unlock()
		if !busy {
			return func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.claimed, name)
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

func (c *Cache) download(fetch Fetch, cached string) error {
	f, err := os.CreateTemp(c.partial, "")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if err := fetch(f); err != nil {
		return err
	}
	// A worker may be another user. It is the folders that keep out those who have no link.
	if err := errors.Join(f.Chmod(0o444), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), cached)
}

func copyFile(cached, path string) error {
	from, err := os.Open(cached)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Chmod(0o555), to.Close())
}

// Evict removes the files that were used longest ago until the rest fit. It spares those that a worker has a link
// to, whose removal would free nothing.
func (c *Cache) Evict() error { return c.evict(0) }

func (c *Cache) evict(coming int64) error {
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
	room := c.limit
	// What can never be kept takes no room from what can.
	fits := func(size int64) bool {
		if size > c.limit {
			return false
		}
		room -= size
		return room >= 0
	}
	fits(coming)
	for _, file := range files {
		if !fits(file.Size()) && c.claimed[file.Name()] == nil && file.Sys().(*syscall.Stat_t).Nlink == 1 {
			err = errors.Join(err, os.Remove(filepath.Join(c.dir, file.Name())))
		}
	}
	return err
}
