// Package draft lets a file appear whole: it is written under a hidden name in its folder, then renamed.
//
// It is not for users, and may change in any release.
package draft

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"syscall"
)

const prefix = ".lockstep-unfinished-"

// Name returns a new name for a file that is not yet committed.
func Name() string { return prefix + rand.Text() }

// Is reports whether name came from [Name]. Listings leave such files out.
func Is(name string) bool { return strings.HasPrefix(name, prefix) }

// SyncFolder makes the names in a folder durable, opening it with open.
func SyncFolder(open func(string) (*os.File, error), path string) error {
	folder, err := open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some shared file systems cannot sync a folder, and make its changes durable by themselves.
	if err := folder.Sync(); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
