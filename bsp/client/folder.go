package client

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep-bsp/lockstep/bsp/private/machine"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// maxFolderEntries bounds what a groom must create, for each attempt, before the worker can start.
const maxFolderEntries = 20_000

// stageFolder stages a folder as an archive. That has no times in it, so one that has not changed is not sent again.
func (c *Client) stageFolder(ctx context.Context, path string) (artifact wire.Artifact, err error) {
	if path, err = filepath.Abs(path); err != nil { // A name such as "." says nothing to a task.
		return artifact, err
	}
	folder := listing{root: path}
	if err := folder.add(""); err != nil {
		return artifact, err
	}
	f, err := os.CreateTemp(machine.ScratchFolder(), "lockstep-folder-")
	if err != nil {
		return artifact, err
	}
	defer f.Close()
	if err := errors.Join(os.Remove(f.Name()), folder.archive(ctx, f)); err != nil {
		return artifact, err
	}
	size, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return artifact, err
	}
	artifact, err = c.stage(ctx, f, path, size)
	artifact.Kind = wire.Folder
	return artifact, err
}

// listing is what is shipped of a folder.
type listing struct {
	root    string
	entries []*zip.FileHeader
	size    int64
}

// add lists a folder below the root, given with its slash. A loop of links ends with the system's error.
func (l *listing) add(prefix string) error {
	children, err := os.ReadDir(filepath.Join(l.root, prefix))
	if err != nil {
		return err
	}
	for _, child := range children {
		// Hidden files are where version control, virtual environments and passwords are kept.
		if strings.HasPrefix(child.Name(), ".") || child.Name() == "__pycache__" {
			continue
		}
		entry := &zip.FileHeader{Name: prefix + child.Name()}
		path := filepath.Join(l.root, entry.Name)
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		entry.SetMode(info.Mode().Type() | 0o600 | info.Mode()&0o100)
		l.entries, l.size = append(l.entries, entry), l.size+info.Size()
		switch {
		case l.size > wire.MaxArtifactSize || len(l.entries) > maxFolderEntries:
			err = fmt.Errorf("%s is over the limit of %d MiB or %d files for a folder; give large data as an input",
				l.root, wire.MaxArtifactSize>>20, maxFolderEntries)
		case !fs.ValidPath(entry.Name) || strings.Contains(entry.Name, `\`):
			err = fmt.Errorf("%q cannot be shipped, since its name has a backslash or is not UTF-8", path)
		case info.IsDir():
			entry.Name += "/"
			err = l.add(entry.Name)
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s is not a plain file", path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) archive(ctx context.Context, to io.Writer) error {
	archive := zip.NewWriter(to)
	for _, entry := range l.entries {
		w, err := archive.CreateHeader(entry)
		if err == nil && !entry.Mode().IsDir() {
			err = copyFile(w, filepath.Join(l.root, entry.Name))
		}
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return archive.Close()
}

func copyFile(to io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(to, f)
	return err
}
