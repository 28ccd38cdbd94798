// Package fssuite holds the tests that every file system must pass, and the fixtures that they are made of.
//
// It is not for users, and may change in any release.
package fssuite

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// Run runs the whole suite in new folders below root.
func Run(t *testing.T, fs storage.FS, root string) {
	for _, test := range []struct {
		name string
		run  func(Folder)
	}{
		{"missing", testMissing},
		{"commit", testCommit},
		{"names", testNames},
		{"ranges", testRanges},
		{"changed", testChanged},
		{"cancelled", testCancelled},
		{"fence", testFence},
		{"mkdir", testMkdir},
		{"move file", testMoveFile},
		{"move folder", testMoveFolder},
		{"remove", testRemove},
		{"expand", testExpand},
		{"tables", testTables},
		{"publish", testPublish},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(NewFolder(t, fs, root)) })
	}
}

// Server returns the URL in an environment variable that .ci/servers sets, and skips the test without it.
func Server(t *testing.T, variable string) string {
	url := os.Getenv(variable)
	if url == "" {
		t.Skipf("%s is not set; to test against real servers, run .ci/servers go test ./...", variable)
	}
	return url
}

// Noise returns size bytes that depend only on size.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = mathrand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(data) // it cannot fail
	return data
}

// Folder is a test's own folder on a file system. Its methods fail the test on any error.
type Folder struct {
	T   *testing.T
	FS  storage.FS
	URL string
}

// NewFolder makes an empty folder below root, which is removed when the test ends.
func NewFolder(t *testing.T, fs storage.FS, root string) Folder {
	f := Folder{t, fs, storage.Join(root, rand.Text())}
	f.Must(storage.MkdirAll(t.Context(), fs, f.URL, 0o777))
	t.Cleanup(func() { f.Must(fs.Remove(context.WithoutCancel(t.Context()), f.URL)) })
	return f
}

// At returns the URL of a path in the folder.
func (f Folder) At(name string) string { return storage.Join(f.URL, name) }

// Must ends the test if there is an error.
func (f Folder) Must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Refused checks that there is an error and that it has the given words.
func (f Folder) Refused(err error, words string) {
	f.T.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		f.T.Errorf("got the error %v, want one with %q", err, words)
	}
}

// Tree is the content of files by their paths. An empty folder is a path that ends in a slash.
type Tree map[string]string

// Put writes the files and folders of a tree.
func (f Folder) Put(tree Tree) {
	f.T.Helper()
	for name, content := range tree {
		if strings.HasSuffix(name, "/") {
			f.Must(storage.MkdirAll(f.T.Context(), f.FS, f.At(name), 0o777))
			continue
		}
		f.Must(storage.MkdirAll(f.T.Context(), f.FS, storage.Dir(f.At(name)), 0o777))
		f.Must(storage.WriteFile(f.T.Context(), f.FS, f.At(name), []byte(content)))
	}
}

// Stat describes a path in the folder.
func (f Folder) Stat(name string) storage.File {
	f.T.Helper()
	file, err := f.FS.Stat(f.T.Context(), f.At(name))
	f.Must(err)
	return file
}

// Tree reads everything in the folder.
func (f Folder) Tree() Tree {
	f.T.Helper()
	children, err := f.FS.List(f.T.Context(), f.URL)
	f.Must(err)
	tree := Tree{}
	for _, child := range children {
		name := storage.Base(child.URL)
		if !child.Folder {
			data, err := storage.ReadFile(f.T.Context(), f.FS, child.URL)
			f.Must(err)
			tree[name] = string(data)
			continue
		}
		below := Folder{f.T, f.FS, child.URL}.Tree()
		if len(below) == 0 {
			tree[name+"/"] = ""
		}
		for path, content := range below {
			tree[name+"/"+path] = content
		}
	}
	return tree
}

// Want checks that the folder holds a tree and nothing else.
func (f Folder) Want(want Tree) {
	f.T.Helper()
	if got := f.Tree(); !maps.Equal(got, want) {
		f.T.Fatalf("the folder holds %.200q, want %.200q", got, want)
	}
}

func (f Folder) wantError(what string, err, want error) {
	f.T.Helper()
	if !errors.Is(err, want) {
		f.T.Errorf("%s: got the error %v, want %v", what, err, want)
	}
}

func (f Folder) wantMissing(name string) {
	f.T.Helper()
	_, err := f.FS.Stat(f.T.Context(), f.At(name))
	f.wantError("Stat of "+name, err, fs.ErrNotExist)
}
