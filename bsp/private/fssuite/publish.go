package fssuite

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Publication is a case of publishing an output: what its folder holds before, and what it must hold after.
type Publication struct {
	Name, Output  string
	Overwrite     bool
	Before, After Tree
}

var newFolder = Tree{"out/part-00000": "new a\n", "out/part-00001": "new b\n", "out/_SUCCESS": ""}

// Publications are the ways to publish. Old files have the sizes of the new, so that sizes alone tell nothing.
var Publications = []Publication{
	{"new folder", "out", false, Tree{}, newFolder},
	{"empty folder", "out", false, Tree{"out/": ""}, newFolder},
	{"old folder", "out", true, Tree{
		"out/part-00000": "old a\n", "out/part-00001": "old b\n", "out/part-00002": "old c\n", "out/_SUCCESS": "",
	}, newFolder},
	{"new file", "out.tsv", false, Tree{}, Tree{"out.tsv": "new a\nnew b\n"}},
	{"old file", "out.tsv", true, Tree{"out.tsv": "old a\nold b\n"}, Tree{"out.tsv": "new a\nnew b\n"}},
}

// WinningEpoch is the attempt that [Publication.Stage] leaves ready to publish.
const WinningEpoch = 2

// Stage sets the case up in f, with the parts of one lost attempt and one winning.
func (p Publication) Stage(f Folder) (output.Target, []output.Part) {
	ctx := f.T.Context()
	f.Put(p.Before)
	target := output.Target{URL: f.At(p.Output), Job: "job-1", Overwrite: p.Overwrite}
	f.Must(target.Check(ctx, f.FS))
	f.Must(target.Begin(ctx, f.FS))
	f.Must(target.Prepare(ctx, f.FS, WinningEpoch-1))
	f.Must(storage.WriteFile(ctx, f.FS, storage.Join(target.Folder(WinningEpoch-1), "part-00000"), []byte("lost\n")))
	f.Must(target.Prepare(ctx, f.FS, WinningEpoch))
	var parts []output.Part
	for rank, text := range []string{"new a\n", "new b\n"} {
		part := output.PartOf(output.PartName(rank, "tsv"), []byte(text))
		f.Must(storage.WriteFile(ctx, f.FS, storage.Join(target.Folder(WinningEpoch), part.Name), []byte(text)))
		parts = append(parts, part)
	}
	return target, parts
}

// WantNoFalseResult checks that whatever in f passes for a finished output is the old one or the new one.
func (p Publication) WantNoFalseResult(f Folder) {
	f.T.Helper()
	tree := f.Tree()
	_, marked := tree["out/"+output.Success]
	_, single := tree[p.Output]
	maps.DeleteFunc(tree, func(name, _ string) bool { // readers skip hidden names and empty folders
		hidden := strings.HasPrefix(name, ".") || strings.Contains(name, "/_") && name != "out/"+output.Success
		return hidden || strings.HasSuffix(name, "/") && name != "out/"
	})
	if (marked || single) && !maps.Equal(tree, p.Before) && !maps.Equal(tree, p.After) {
		f.T.Fatalf("%q passes for a finished output", tree)
	}
}

func testPublish(root Folder) {
	for _, p := range Publications {
		root.T.Run(p.Name, func(t *testing.T) {
			eachCrash(t, root.FS, root.URL, p, func(Folder, *output.Target) {}, func(Folder, bool) {})
		})
	}
}

// eachCrash crashes a publisher at each of its file operations, and has another finish the work.
// Each round calls before when the parts are staged, and after when they are published.
func eachCrash(t *testing.T, files storage.FS, root string, p Publication, before func(Folder, *output.Target), after func(f Folder, crashed bool)) {
	for limit, crashed := 0, true; crashed; limit++ {
		f := NewFolder(t, files, root)
		target, parts := p.Stage(f)
		before(f, &target)
		first := &crashingFS{FS: files, left: limit}
		var dying storage.FS = first
		if editor, ok := storage.EditorOf(files, f.URL); ok {
			dying = crashingEditor{first, editor}
		}
		err := target.Publish(t.Context(), dying, WinningEpoch, parts)
		if crashed = first.left < 0; !crashed {
			f.Must(err)
			f.Want(p.After)
		}
		p.WantNoFalseResult(f)
		if err := target.Publish(t.Context(), files, WinningEpoch, parts); err != nil {
			t.Fatalf("after a crash at operation %d: %v", limit, err)
		}
		f.Want(p.After)
		after(f, crashed)
	}
}

// crashingFS is a file system whose user dies after a number of changes. A crash between two changes leaves
// the same files whichever read it comes at.
type crashingFS struct {
	storage.FS
	left int
}

func (m *crashingFS) change(do func() error) error {
	if m.left--; m.left < 0 {
		return errors.New("crashed")
	}
	return do()
}

func (m *crashingFS) Mkdir(ctx context.Context, url string, perm fs.FileMode) error {
	return m.change(func() error { return m.FS.Mkdir(ctx, url, perm) })
}

func (m *crashingFS) Move(ctx context.Context, from, to string) error {
	return m.change(func() error { return m.FS.Move(ctx, from, to) })
}

func (m *crashingFS) Remove(ctx context.Context, url string) error {
	return m.change(func() error { return m.FS.Remove(ctx, url) })
}

func (m *crashingFS) Create(ctx context.Context, url string) (storage.Writer, error) {
	w, err := m.FS.Create(ctx, url)
	return crashingWriter{w, m}, err
}

func (m *crashingFS) CopyAccess(ctx context.Context, from, to string) error {
	return m.change(func() error { return storage.CopyAccess(ctx, m.FS, from, to) })
}

func (m *crashingFS) Chmod(ctx context.Context, url string, perm fs.FileMode) error {
	return m.change(func() error { return storage.Chmod(ctx, m.FS, url, perm) })
}

type crashingEditor struct {
	*crashingFS
	storage.Editor
}

func (m crashingEditor) Extend(ctx context.Context, url string, offset int64, p []byte) error {
	return m.change(func() error { return m.Editor.Extend(ctx, url, offset, p) })
}

type crashingWriter struct {
	storage.Writer
	owner *crashingFS
}

func (w crashingWriter) Commit() error { return w.owner.change(w.Writer.Commit) }
