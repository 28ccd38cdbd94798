package groom

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
	"github.com/lockstep-bsp/lockstep/groom/internal/cache"
	"github.com/lockstep-bsp/lockstep/groom/internal/logs"
)

// workDir is the groom's own folder. All of it can be deleted while the groom is down.
type workDir struct {
	path  string
	lock  *os.File
	cache *cache.Cache
	logs  *logs.Store
	// packages is where workers' installers keep what they have fetched.
	packages *cache.Shared
}

func openWorkDir(c Config) (*workDir, error) {
	path, err := filepath.Abs(c.WorkDir)
	if err != nil {
		return nil, err
	}
	// Workers, who may be another user, pass through to their own folders but list nothing.
	if err := os.MkdirAll(path, 0o711); err != nil {
		return nil, err
	}
	w := &workDir{path: path}
	if w.lock, err = os.Open(path); err != nil {
		return nil, err
	}
	if err := w.prepare(c); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *workDir) prepare(c Config) (err error) {
	if err := syscall.Flock(int(w.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("the work folder %s is in use by another groom: %w", w.path, err)
	}
	// The workers of an earlier incarnation ended with it.
	if err := errors.Join(access.RemoveTree(w.attempts()), os.Mkdir(w.attempts(), 0o711), os.Chmod(w.attempts(), 0o711)); err != nil {
		return err
	}
	if w.cache, err = cache.Open(filepath.Join(w.path, "cache"), cmp.Or(c.CacheSize, DefaultCacheSize)); err != nil {
		return err
	}
	if w.packages, err = cache.OpenShared(filepath.Join(w.path, "packages"), cmp.Or(c.CacheSize, DefaultCacheSize)); err != nil {
		return err
	}
	w.logs, err = logs.Open(filepath.Join(w.path, "logs"), cmp.Or(c.LogSize, DefaultLogSize))
	return err
}

func (w *workDir) Close() error { return w.lock.Close() }

func (w *workDir) attempts() string { return filepath.Join(w.path, "attempts") }

// The lists from the leader that a groom needs before it has found one again. It then finds its cluster although
// every master in its configuration has been replaced, and never serves or obeys a certificate that it knew as revoked.
const (
	mastersList = "masters"
	revokedList = "revoked"
)

func (w *workDir) loadList(list string) []string {
	data, _ := os.ReadFile(filepath.Join(w.path, list)) // A new groom has none.
	return strings.Fields(string(data))
}

func (w *workDir) saveList(list string, entries []string) error {
	return os.WriteFile(filepath.Join(w.path, list), []byte(strings.Join(entries, "\n")+"\n"), 0o600)
}
