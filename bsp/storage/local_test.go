package storage_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

func TestLocal(t *testing.T) {
	storagetest.Run(t, storage.Schemes{"file": storage.Local{}}, t.TempDir())
}

func localFolder(t *testing.T, tree fssuite.Tree) fssuite.Folder {
	f := fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}
	f.Put(tree)
	return f
}

func TestLocalTakesFileURLsButNoRelativePaths(t *testing.T) {
	f := localFolder(t, fssuite.Tree{"a/b": "text"})
	f.URL = "file://" + f.URL
	f.Want(fssuite.Tree{"a/b": "text"})
	_, err := f.FS.Stat(t.Context(), "a/b")
	f.Refused(err, "not an absolute path")
}

func TestLocalNoticesAFileRewrittenWhileOpen(t *testing.T) {
	f := localFolder(t, fssuite.Tree{"edges": "1 2\n"})
	r, err := f.FS.Open(t.Context(), f.Stat("edges"))
	f.Must(err)
	defer r.Close()
	f.Must(os.WriteFile(f.At("edges"), []byte("30 40\n"), 0o666))
	if _, err := r.ReadAt(make([]byte, 4), 0); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

func TestLocalAbortLeavesNoFile(t *testing.T) {
	f := localFolder(t, nil)
	w, err := f.FS.Create(t.Context(), f.At("part"))
	f.Must(err)
	w.Abort()
	if left, _ := filepath.Glob(f.At("*")); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestSchemesExplainWhatTheyLack(t *testing.T) {
	f := fssuite.Folder{T: t}
	fs := storage.Schemes{"file": storage.Local{}, "s3": storage.Local{}}
	_, err := fs.Stat(t.Context(), "gs://bucket/edges")
	f.Refused(err, "the scheme gs:// is not available here; use one of file://, s3://")
	f.Refused(fs.Move(t.Context(), "/a", "s3://bucket/a"), "schemes differ")
}

func TestRootGivesWhatItWritesForOthersToTheFoldersOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root may give a file away")
	}
	f := localFolder(t, fssuite.Tree{"staging/": ""})
	f.Must(os.Chown(f.At("staging"), 1234, 5678))
	for files, want := range map[storage.Local][2]uint32{{Within: f.URL}: {1234, 5678}, {}: {0, uint32(os.Getegid())}} {
		f.Must(storage.WriteFile(t.Context(), files, f.At("staging/part"), nil))
		info, err := os.Stat(f.At("staging/part"))
		f.Must(errors.Join(err, os.Remove(f.At("staging/part"))))
		if got := info.Sys().(*syscall.Stat_t); [2]uint32{got.Uid, got.Gid} != want {
			t.Errorf("%+v made a file of %d:%d, want %v", files, got.Uid, got.Gid, want)
		}
	}
}
