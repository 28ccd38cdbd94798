// Package scratch gives a job that runs inside one process a temporary folder, and cleans up after those that
// were killed. The process holds a lock in its folder, which the kernel releases however it ends.
//
// It is not for users, and may change in any release.
package scratch

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	prefix   = "lockstep-"
	lockName = "run.lock"
	// noteSuffix ends the name of a file that holds an [output.Target] as JSON. Its number is the format's version.
	noteSuffix = ".output-1"
	// patience bounds the removal of what one killed run staged.
	patience = time.Minute
)

// Folder is a private folder in [machine.ScratchFolder].
type Folder struct {
	// Path is absolute.
	Path string
	lock *os.File
}

// Open makes a folder for a run whose outputs are at urls. First it removes what this user's
// killed runs left: their folders, and what they staged on this machine or in the same bucket or namenode as one.
func Open(ctx context.Context, files storage.FS, urls ...string) (_ *Folder, err error) {
	temp, err := filepath.Abs(machine.ScratchFolder())
	if err != nil {
		return nil, err
	}
	first, _ := filepath.Abs(os.TempDir()) // The first release kept its folders there.
	for _, parent := range slices.Compact([]string{temp, first}) {
		entries, _ := os.ReadDir(parent) // If it cannot be listed, it may still be written.
		for _, entry := range entries {
			if left := abandoned(parent, entry); left != nil {
				left.clear(ctx, files, urls)
			}
		}
	}
	f := new(Folder)
	if f.Path, err = os.MkdirTemp(temp, prefix); err != nil {
		return nil, fmt.Errorf("the job needs a temporary folder, which TMPDIR can name: %w", err)
	}
	// The lock gets its name only once it is held. Where there are no locks it has none, and the folder is left alone.
	if f.lock, err = os.CreateTemp(f.Path, ""); err == nil && tryLock(f.lock) {
		err = os.Rename(f.lock.Name(), filepath.Join(f.Path, lockName))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func tryLock(f *os.File) bool {
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// abandoned returns the folder, locked, if it is that of a run of this user that has ended.
func abandoned(temp string, entry fs.DirEntry) *Folder {
	if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
		return nil
	}
	// Nobody else can have written the notes in it.
	info, err := entry.Info()
	if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode().Perm()&^storage.Private != 0 {
		return nil
	}
	path := filepath.Join(temp, entry.Name())
	lock, err := os.OpenFile(filepath.Join(path, lockName), os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	if !tryLock(lock) {
		lock.Close()
		return nil
	}
	return &Folder{path, lock}
}

// Note records an output before anything is staged for it, so that a later run can discard that.
func (f *Folder) Note(ctx context.Context, target output.Target) error {
	note, err := json.Marshal(target)
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, storage.Local{}, filepath.Join(f.Path, rand.Text()+noteSuffix), note)
}

// clear cleans up after a killed run. A note that cannot be acted on now stays, for a run that can.
func (f *Folder) clear(ctx context.Context, files storage.FS, urls []string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = f.remove(func(path string) bool { // What stays is no fault of this run's.
		if !strings.HasSuffix(path, noteSuffix) {
			return false
		}
		var target output.Target
		note, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(note, &target) != nil {
			return true
		}
		near := storage.Scheme(target.URL) == "file" || slices.ContainsFunc(urls, func(url string) bool { return top(url) == top(target.URL) })
		return !near || target.Discard(ctx, files) != nil
	})
}

// top returns the scheme of url with its bucket or namenode.
func top(url string) string {
	host, _, _ := strings.Cut(storage.Path(url), "/")
	return storage.Scheme(url) + "://" + host
}

// Close removes the folder.
func (f *Folder) Close() error { return f.remove(func(string) bool { return false }) }

// remove deletes the lock last, and only if nothing else is kept, so that a later run takes up what is left.
func (f *Folder) remove(keep func(path string) bool) error {
	defer f.lock.Close()
	entries, err := os.ReadDir(f.Path)
	kept := false
	for _, entry := range entries {
		switch path := filepath.Join(f.Path, entry.Name()); {
		case entry.Name() == lockName:
		case keep(path):
			kept = true
		default:
			err = errors.Join(err, access.RemoveTree(path))
		}
	}
	if err != nil || kept {
		return err
	}
	f.lock.Close() // NFS cannot remove a folder that holds an open file.
	return os.RemoveAll(f.Path)
}
