package groom

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
	"github.com/lockstep-bsp/lockstep/groom/internal/cache"
	"github.com/lockstep-bsp/lockstep/groom/internal/logs"
)

// workDir is the groom's own folder. All of it can be deleted while the groom is down.
type workDir struct {
	path  string
	cache *cache.Cache
	logs  *logs.Store
	// packages is where workers' installers keep what they have fetched.
	packages *cache.Shared
}

// openWorkDir assumes that no other groom uses the folder.
func openWorkDir(c Config) (w *workDir, err error) {
	w = new(workDir)
	if w.path, err = filepath.Abs(c.WorkDir); err != nil {
		return nil, err
	}
	// Workers, who may be another user, pass through to their own folders but list nothing.
	if err := os.MkdirAll(w.path, 0o711); err != nil {
		return nil, err
	}
	// The workers of an earlier incarnation ended with it.
	if err := errors.Join(access.RemoveTree(w.attempts()), os.Mkdir(w.attempts(), 0o711), os.Chmod(w.attempts(), 0o711)); err != nil {
		return nil, err
	}
	if w.cache, err = cache.Open(filepath.Join(w.path, "cache"), cmp.Or(c.CacheSize, DefaultCacheSize)); err != nil {
		return nil, err
	}
	if w.packages, err = cache.OpenShared(filepath.Join(w.path, "packages"), cmp.Or(c.CacheSize, DefaultCacheSize)); err != nil {
		return nil, err
	}
	w.logs, err = logs.Open(filepath.Join(w.path, "logs"), cmp.Or(c.LogSize, DefaultLogSize))
	return w, err
}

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
