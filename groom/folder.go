package groom

import (
	"archive/zip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep-bsp/lockstep/bsp/private/access"
	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/groom/internal/process"
)

// makeFolder makes the attempt's folder. The worker runs in its "work", beside the side files.
func (a *attempt) makeFolder() (dir string, err error) {
	if dir, err = os.MkdirTemp(a.g.work.attempts(), ""); err != nil {
		return "", err
	}
	work := filepath.Join(dir, "work")
	// Whoever knows this name can read the inputs, so it is told only to this worker.
	a.inputFolder = filepath.Join(dir, rand.Text())
	if err := errors.Join(os.Chmod(dir, 0o711), os.Mkdir(work, 0o700), os.Mkdir(a.inputFolder, 0o711), os.Chmod(a.inputFolder, 0o711)); err != nil {
		return dir, err
	}
	if a.welcome.Scratch = work; a.g.embedded != nil {
		a.welcome.Scratch = machine.ScratchFolder() // The folder is in there too, but this is the name that a user knows.
	}
	a.welcome.SideFiles = map[string]string{}
	for _, file := range a.Spec.Files {
		switch file.Kind {
		case "":
			a.welcome.SideFiles[file.Name], err = a.fetch(file, work)
		case wire.Folder:
			a.welcome.SideFiles[file.Name], err = a.unpack(file, work)
		case wire.Variables:
			err = a.fetchVariables(file)
		default:
			err = fatalf("groom %s cannot use %s, which is of the kind %.40q: upgrade it", a.g.info.Name, file.Name, file.Kind)
		}
		if err != nil {
			return dir, err
		}
	}
	if u := a.g.user; u != nil {
		err = giveTree(work, u)
	}
	return dir, err
}

// giveTree hands over a folder with all that it holds. The folder goes last, so the user can change nothing meanwhile.
func giveTree(dir string, to *process.User) error {
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		return os.Lchown(path, int(to.UID), int(to.GID))
	})
	return errors.Join(err, os.Chown(dir, int(to.UID), int(to.GID)))
}

func (a *attempt) removeFolder(dir string) {
	if err := errors.Join(access.RemoveTree(dir), a.g.work.cache.Evict()); err != nil {
		a.log.Warn("cannot remove the worker's folder", "error", err)
	}
}

// fetch puts an artifact in dir, by way of the cache, and returns its path.
func (a *attempt) fetch(artifact wire.Artifact, dir string) (string, error) {
	if !isFileName(artifact.Name) {
		return "", fatalf("%q is not a file name", artifact.Name)
	}
	path := filepath.Join(dir, artifact.Name)
	err := a.g.work.cache.Copy(a.working, artifact.Digest, path, func(w io.Writer) error { return a.download(artifact, w) })
	return path, a.explainFetch(artifact, err)
}

// unpack makes a folder in dir of an archive, and returns its path.
func (a *attempt) unpack(artifact wire.Artifact, dir string) (string, error) {
	path, err := a.fetch(artifact, dir)
	if err != nil {
		return "", err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return "", fatalf("the folder %s is not an archive: %v", artifact.Name, err)
	}
	defer archive.Close()
	// The folder takes the place of the open file. CopyFS makes no links from an archive, and nothing outside path.
	if err := errors.Join(os.Remove(path), os.CopyFS(path, archive)); err != nil {
		return "", fmt.Errorf("unpacking %s: %w", artifact.Name, err)
	}
	return path, nil
}

func (a *attempt) download(artifact wire.Artifact, to io.Writer) error {
	stored := storage.File{URL: storage.Join(a.ArtifactFolder, artifact.Digest), Size: artifact.Size}
	return storage.Copy(a.working, to, a.g.config.Files, stored)
}

func (a *attempt) explainFetch(artifact wire.Artifact, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("fetching %s: %w (every groom must reach the cluster's store at the same URL)", artifact.Name, err)
	case storage.MayPass(err) && storage.Scheme(a.ArtifactFolder) != "file":
		return &protocol.Failure{Kind: protocol.Outage, Message: fmt.Sprintf("fetching %s: %v", artifact.Name, err)}
	}
	return fmt.Errorf("fetching %s: %w", artifact.Name, err)
}
