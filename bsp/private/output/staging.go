package output

import (
	"context"
	"errors"
	"fmt"
	iofs "io/fs"
	"strconv"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// innerPrefix starts the name of a staging folder that lies inside its output.
const innerPrefix = "_lockstep-"

// byPrefix reports whether rights to the output reach only the names that begin with its own.
func (t Target) byPrefix() bool { return storage.Scheme(t.URL) == "s3" && !t.Beside }

// staging is the folder that holds all the job's attempts.
func (t Target) staging() string {
	switch _, single := t.format(); {
	case !t.byPrefix():
		return storage.Join(storage.Dir(t.URL), "."+storage.Base(t.URL)+".lockstep-"+t.Job)
	case single:
		return t.URL + ".lockstep-" + t.Job
	}
	return storage.Join(t.URL, innerPrefix+t.Job)
}

// Folder is where the tasks of an attempt create their parts.
func (t Target) Folder(epoch uint64) string {
	name := strconv.FormatUint(epoch, 10)
	if t.byPrefix() {
		name = "_" + name // The staging's own name may not hide it from readers of the parent.
	}
	return storage.Join(t.staging(), name)
}

// Begin makes the staging folder, and any missing folders above the output. It is for a job that has not yet run:
// nothing else makes them, so an output whose folder is renamed or unmounted is never written in its place.
func (t Target) Begin(ctx context.Context, fs storage.FS) error {
	if err := withParents(ctx, fs, t.staging(), t.Umask, func() error { return t.MakeStaging(ctx, fs) }); err != nil {
		return fmt.Errorf("output %s: %w", t.URL, err)
	}
	return nil
}

// MakeStaging is [Target.Begin] for an output whose folders the caller has made.
func (t Target) MakeStaging(ctx context.Context, fs storage.FS) error {
	return fs.Mkdir(ctx, t.staging(), storage.Private)
}

// withParents calls mkdir, which makes url, after making the folders above it if they are missing.
func withParents(ctx context.Context, fs storage.FS, url string, umask *iofs.FileMode, mkdir func() error) error {
	err := mkdir()
	parent := storage.Dir(url)
	if !errors.Is(err, iofs.ErrNotExist) || parent == url {
		return err
	}
	if _, err := fs.Stat(ctx, parent); err != nil { // One that is there keeps its mode.
		if err := withParents(ctx, fs, parent, umask, func() error { return makeFolder(ctx, fs, parent, umask) }); err != nil {
			return err
		}
	}
	return mkdir()
}

// Prepare makes an attempt's folder and removes those of earlier attempts, which fences their late writers.
// If the folder that [Target.Begin] made is gone, the error matches [io/fs.ErrNotExist].
func (t Target) Prepare(ctx context.Context, fs storage.FS, epoch uint64) error {
	err := storage.Chmod(ctx, fs, t.staging(), storage.Private) // The first release left it open.
	if err == nil {
		err = fs.Mkdir(ctx, t.Folder(epoch), 0o777)
	}
	if errors.Is(err, iofs.ErrNotExist) {
		return fmt.Errorf("output %s: the job's folder %s is gone, and is never made again; bring back %s as it was: %w",
			t.URL, storage.Base(t.staging()), storage.Dir(t.staging()), iofs.ErrNotExist)
	} else if err != nil {
		return fmt.Errorf("output %s: %w", t.URL, err)
	}
	staging, err := look(ctx, fs, t.staging())
	if err != nil {
		return err
	}
	for _, child := range staging.children {
		name := strings.TrimPrefix(storage.Base(child.URL), "_")
		if earlier, err := strconv.ParseUint(name, 10, 64); err == nil && earlier < epoch {
			if err := fs.Remove(ctx, child.URL); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeStaging removes the staging folder.
func (t Target) removeStaging(ctx context.Context, fs storage.FS) error {
	if !storage.Renames(t.staging()) {
		return fs.Remove(ctx, t.staging())
	}
	// Renaming the folder first fences a deposed leader that is about to move the target into it.
	trash := t.staging() + ".trash"
	if err := fs.Remove(ctx, trash); err != nil {
		return err
	}
	if err := fs.Move(ctx, t.staging(), trash); err != nil && !errors.Is(err, iofs.ErrNotExist) {
		return err
	}
	return fs.Remove(ctx, trash)
}
