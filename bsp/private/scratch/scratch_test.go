package scratch

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func folders(t *testing.T) (temp, data fssuite.Folder) {
	temp, data = fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}, fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}
	t.Setenv("TMPDIR", temp.URL)
	return temp, data
}

func open(f fssuite.Folder, files storage.FS, url string) *Folder {
	run, err := Open(f.T.Context(), files, url)
	f.Must(err)
	return run
}

func TestALaterRunCleansUpAfterAKilledOneOnly(t *testing.T) {
	temp, data := folders(t)
	others := fssuite.Tree{"lockstep-notes/todo": "mine"}
	temp.Put(others)
	temp.Must(os.Chmod(temp.At("lockstep-notes"), 0o700))
	first := open(temp, data.FS, "")
	old := fssuite.Publications[2]
	target, _ := old.Stage(data)
	data.Must(first.Note(t.Context(), target))
	data.Must(os.Rename(target.URL, data.At(".out.lockstep-job-1/replaced"))) // It is half way through publishing.
	staged, files := data.Tree(), temp.Tree()

	temp.Must(open(temp, data.FS, "").Close())
	data.Want(staged)
	temp.Want(files)

	first.lock.Close() // as a kill does
	temp.Must(open(temp, data.FS, "").Close())
	data.Want(old.Before)
	temp.Want(others)
}

func TestAFolderThatOthersCouldHaveWrittenIsNotBelieved(t *testing.T) {
	changes := []func(string) error{func(path string) error { return os.Chmod(path, 0o770) }}
	if os.Geteuid() == 0 {
		changes = append(changes, func(path string) error { return os.Chown(path, 1234, -1) })
	}
	for _, change := range changes {
		temp, data := folders(t)
		first := open(temp, data.FS, "")
		temp.Must(errors.Join(change(first.Path), first.lock.Close()))
		files := temp.Tree()
		temp.Must(open(temp, data.FS, "").Close())
		temp.Want(files)
	}
}

// bucket is an empty store that records what is removed from it.
type bucket struct {
	storage.FS
	err     error
	removed map[string]bool
}

func (b bucket) Stat(context.Context, string) (storage.File, error) { return storage.File{}, b.err }

func (b bucket) Remove(_ context.Context, url string) error {
	b.removed[url] = true
	return nil
}

func TestRemoteStagingWaitsForARunThatReachesItsBucket(t *testing.T) {
	temp, _ := folders(t)
	up := bucket{err: os.ErrNotExist, removed: map[string]bool{}}
	first := open(temp, up, "s3://results/a")
	temp.Must(errors.Join(first.Note(t.Context(), output.Target{URL: "s3://results/a", Job: "job-1"}), first.lock.Close()))
	temp.Must(open(temp, up, "s3://elsewhere/b").Close())
	temp.Must(open(temp, bucket{err: os.ErrPermission}, "s3://results/b").Close())
	if len(up.removed) > 0 {
		t.Errorf("a run for another bucket removed %v", up.removed)
	}
	temp.Must(open(temp, up, "s3://results/b").Close())
	if got := slices.Collect(maps.Keys(up.removed)); !slices.Equal(got, []string{"s3://results/a/_lockstep-job-1"}) {
		t.Errorf("removed %q", got)
	}
	temp.Want(fssuite.Tree{})
}
