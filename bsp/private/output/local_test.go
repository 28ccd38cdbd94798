package output_test

import (
	"io/fs"
	"os"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestOverwritingKeepsPermissions(t *testing.T) {
	for _, c := range []struct {
		fssuite.Publication
		before, after map[string]fs.FileMode
	}{
		{fssuite.Publications[4], map[string]fs.FileMode{"out.tsv": 0o600}, nil},
		{fssuite.Publications[2], map[string]fs.FileMode{"out": 0o700, "out/part-00000": 0o600, "out/part-00001": 0o640}, nil},
		{
			fssuite.Publication{Output: "out", Overwrite: true, Before: tree{"out/part-00000": "", "out/_SUCCESS": ""}},
			map[string]fs.FileMode{"out/part-00000": 0o600}, map[string]fs.FileMode{"out/part-00001": 0o600},
		},
	} {
		f := local(t)
		target, parts := c.Stage(f)
		for name, mode := range c.before {
			f.Must(os.Chmod(f.At(name), mode))
		}
		f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
		for _, modes := range []map[string]fs.FileMode{c.before, c.after} {
			for name, want := range modes {
				info, err := os.Stat(f.At(name))
				if f.Must(err); info.Mode().Perm() != want {
					t.Errorf("%s has the mode %v, want %v", name, info.Mode(), want)
				}
			}
		}
	}
}

func TestLinkedFileIsReplacedWhereItLies(t *testing.T) {
	f, disk := local(t), local(t)
	replace := fssuite.Publications[4]
	disk.Put(replace.Before)
	f.Must(os.Symlink(disk.At("out.tsv"), f.At("out.tsv")))
	target, parts := fssuite.Publication{Output: "out.tsv", Overwrite: true}.Stage(f)
	f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
	disk.Want(replace.After)
	_, err := os.Readlink(f.At("out.tsv"))
	f.Must(err)
}

func TestLinksToNothingOrToOtherKindsOfFileAreRefused(t *testing.T) {
	f := local(t)
	f.Put(tree{"thesis.tex": ""})
	for name, to := range map[string]string{"out": "unmounted", "out.tsv": "unmounted.tsv", "out.csv": "thesis.tex"} {
		f.Must(os.Symlink(to, f.At(name)))
		for _, overwrite := range []bool{false, true} {
			f.Refused(output.Target{URL: f.At(name), Overwrite: overwrite}.Check(t.Context(), f.FS), "as a link to")
		}
	}
}

func TestDevicesPointToStandardOutput(t *testing.T) {
	f := local(t)
	for _, url := range []string{"/dev/stdout", "/dev/fd/1", os.DevNull} {
		f.Refused(output.Target{URL: url}.Check(t.Context(), f.FS), "use --output -")
	}
}

func TestAnOutputThatHoldsAnInputIsRefused(t *testing.T) {
	f := local(t)
	f.Put(tree{"in.csv": "", "other.csv": "", "done/part-00000": "", "done/_SUCCESS": ""})
	for name, to := range map[string]string{"alias.csv": "in.csv", "edges": "done/part-00000", "here": "."} {
		f.Must(os.Symlink(to, f.At(name)))
	}
	check := func(f fssuite.Folder, out, in string) error {
		inputs, err := splitter.Expand(t.Context(), f.FS, []storage.Input{{URL: f.At(in)}})
		f.Must(err)
		return output.Target{URL: f.At(out), Overwrite: true}.Check(t.Context(), f.FS, inputs...)
	}
	for _, c := range [][2]string{
		{"in.csv", "in.csv"}, {"in.csv", "*.csv"}, {"in.csv", "alias.csv"}, {"alias.csv", "in.csv"}, {"here/in.csv", "in.csv"},
		{"done", "done"}, {"done", "done/part-00000"}, {"done", "edges"},
	} {
		f.Refused(check(f, c[0], c[1]), "the job's input")
	}
	f.Must(check(f, "other.csv", "in.csv"))
	f.Must(check(f, "done", "in.csv"))

	bucket := fssuite.Folder{T: t, FS: newMemory(), URL: "s3://top"}
	bucket.Put(tree{"in.csv": "same", "other.csv": "same", "done/part-00000": "", "done/_SUCCESS": ""})
	bucket.Refused(check(bucket, "in.csv", "in.csv"), "the job's input")
	bucket.Refused(check(bucket, "done", "done"), "the job's input")
	bucket.Must(check(bucket, "other.csv", "in.csv"))

	namenode := fssuite.Folder{T: t, FS: newMemory(), URL: "hdfs://"}
	namenode.Put(tree{"host/in.csv": "one", "host:8020/in.csv": "one", "elsewhere/in.csv": "another"})
	namenode.Refused(check(namenode, "host/in.csv", "host:8020/in.csv"), "the job's input")
	namenode.Must(check(namenode, "elsewhere/in.csv", "host/in.csv"))
}
