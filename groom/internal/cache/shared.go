package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
)

// Shared is a folder that workers fill for each other. The groom reads no file in it, and cannot tell which belong
// together. So once it is too large, later workers get an empty one, and it goes when its last user has left.
type Shared struct {
	dir   string
	limit int64

	mu sync.Mutex
	// current is the folder that is handed out, or empty if there is none yet.
	current string
	users   map[string]int
}

// OpenShared keeps such folders in dir, and replaces one that is over limit bytes.
func OpenShared(dir string, limit int64) (*Shared, error) {
	s := &Shared{dir: dir, limit: limit, users: map[string]int{}}
	if err := errors.Join(os.MkdirAll(dir, 0o711), os.Chmod(dir, 0o711)); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Name() == s.noted() {
			s.current = path
		} else if entry.Name() != currentLink {
			err = errors.Join(err, access.RemoveTree(path))
		}
	}
	return s, err
}

// currentLink names the current folder, so that a restart does not take a half-removed one for it.
const currentLink = "current"

func (s *Shared) noted() string {
	name, _ := os.Readlink(filepath.Join(s.dir, currentLink)) // Without one, no folder is current.
	return name
}

// Acquire returns the folder, which only the given user may enter. It lasts until [Shared.Release].
func (s *Shared) Acquire(uid, gid int) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if info, err := os.Stat(s.current); err != nil || int(access.Of(info).UID) != uid {
		// What another user left, before the groom's settings changed, is not to be trusted.
		if err := errors.Join(s.retire(), access.RemoveTree(s.current)); err != nil {
			return "", err
		}
		dir, err := os.MkdirTemp(s.dir, "")
		if err != nil {
			return "", err
		}
		if err := errors.Join(os.Chown(dir, uid, gid), os.Symlink(filepath.Base(dir), filepath.Join(s.dir, currentLink))); err != nil {
			return "", err
		}
		s.current = dir
	}
	s.users[s.current]++
	return s.current, nil
}

// Release ends one use of a folder.
func (s *Shared) Release(dir string) (err error) {
	full := sizeOf(dir) > s.limit
	s.mu.Lock()
	if full && dir == s.current {
		s.current, err = "", s.retire()
	}
	s.users[dir]--
	unused := s.users[dir] == 0 && dir != s.current
	if unused {
		delete(s.users, dir)
	}
	s.mu.Unlock()
	if unused {
		err = errors.Join(err, access.RemoveTree(dir))
	}
	return err
}

func (s *Shared) retire() error { return os.RemoveAll(filepath.Join(s.dir, currentLink)) }

// sizeOf passes over errors, since files come and go while it counts.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
