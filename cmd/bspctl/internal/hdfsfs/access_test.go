package hdfsfs

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func wantMode(f fssuite.Folder, name string, want fs.FileMode) {
	f.T.Helper()
	var info fs.FileInfo
	f.Must(f.FS.(files).do(f.T.Context(), "test", f.At(name), func(s *session) (err error) {
		info, err = s.Stat(s.path)
		return err
	}))
	if info.Mode().Perm() != want {
		f.T.Errorf("%s has the mode %v, want %v", name, info.Mode().Perm(), want)
	}
}

func TestModesHeedTheUmask(t *testing.T) {
	f := realFolder(t)
	f.FS = withConf(hadoopconf.HadoopConf{"fs.permissions.umask-mode": "027"})
	f.Put(fssuite.Tree{"open/file": ""})
	f.Must(f.FS.Mkdir(t.Context(), f.At("private"), 0o700))
	f.Must(f.FS.Mkdir(t.Context(), f.At("private"), 0o777))
	wantMode(f, "open", 0o750)
	wantMode(f, "open/file", 0o640)
	wantMode(f, "private", 0o700)
	f.Must(f.FS.(files).Chmod(t.Context(), f.At("private"), 0o775))
	wantMode(f, "private", 0o775)
}

func TestNoParentIsMade(t *testing.T) {
	f, ctx := realFolder(t), t.Context()
	tree := fssuite.Tree{"file": "text"}
	f.Put(tree)
	for op, err := range map[string]error{
		"Mkdir":  f.FS.Mkdir(ctx, f.At("absent/new"), 0o700),
		"Create": storage.WriteFile(ctx, f.FS, f.At("absent/new"), nil),
		"Move":   f.FS.Move(ctx, f.At("file"), f.At("absent/new")),
		"Chmod":  f.FS.(files).Chmod(ctx, f.At("absent"), 0o700),
	} {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s gives %v", op, err)
		}
	}
	f.Refused(f.FS.Mkdir(ctx, f.At("file"), 0o700), "exists")
	f.Refused(f.FS.Mkdir(ctx, f.At("file/new"), 0o700), "new: not a directory")
	f.Want(tree)
}

func TestDraftIsNoWiderThanWhatItReplaces(t *testing.T) {
	f := realFolder(t)
	f.Must(f.FS.(files).Chmod(t.Context(), f.URL, 0o777))
	f.Put(fssuite.Tree{"secret": "old"})
	// The analyst is not in the old file's group, so the new one's group gets nothing.
	for _, c := range []struct {
		user string
		want fs.FileMode
	}{{"", 0o640}, {"analyst", 0o600}} {
		f.Must(f.FS.(files).do(t.Context(), "test", f.At("secret"), func(s *session) error {
			return errors.Join(s.Chown(s.path, "", "payroll"), s.Chmod(s.path, 0o640))
		}))
		t.Setenv("HADOOP_USER_NAME", c.user)
		w, err := f.FS.Create(t.Context(), f.At("secret"))
		f.Must(err)
		wantMode(f, path.Base(w.(*writer).stream.name), 0o600)
		f.Must(w.Commit())
		wantMode(f, "secret", c.want)
	}
}

func TestDenialNamesTheUserAndTheRemedy(t *testing.T) {
	f, ctx := realFolder(t), t.Context()
	f.Must(f.FS.Mkdir(ctx, f.At("job"), 0o700))
	f.Put(fssuite.Tree{"job/part": "text"})
	t.Setenv("HADOOP_USER_NAME", "groom")
	_, readErr := storage.ReadFile(ctx, f.FS, f.At("job/part"))
	_, listErr := f.FS.List(ctx, f.At("job"))
	for _, err := range []error{
		readErr, listErr,
		storage.WriteFile(ctx, f.FS, f.At("job/new"), nil),
		f.FS.Mkdir(ctx, f.At("job/new"), 0o700),
		f.FS.Move(ctx, f.At("job"), f.At("moved")),
		f.FS.Remove(ctx, f.At("job/part")),
		f.FS.(files).Chmod(ctx, f.At("job"), 0o777),
	} {
		f.Refused(err, `permission denied to the HDFS user "groom" (user=groom`)
		f.Refused(err, "set HADOOP_USER_NAME")
		if !errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q is not one line that matches fs.ErrPermission", err)
		}
	}
}
