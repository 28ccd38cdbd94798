package groom

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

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
