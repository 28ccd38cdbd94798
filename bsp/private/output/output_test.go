package output_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

type tree = fssuite.Tree

func local(t *testing.T) fssuite.Folder {
	return fssuite.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}
}

func ExampleFormat() {
	for _, url := range []string{"/data/ranks", "s3://results/Ranks.CSV"} {
		format, single := output.Format(url)
		fmt.Println(format, single, output.PartName(3, format))
	}
	// Output:
	// tsv false part-00003
	// csv true part-00003.csv
}

func TestCheckRefuses(t *testing.T) {
	f := local(t)
	f.Put(tree{
		"done/part-00000": "", "done/_SUCCESS": "", "done.csv": "", "notes": "", "spark.parquet/_SUCCESS": "",
		"home/thesis.tex": "", "home/_SUCCESS": "", "unmarked/part-00000": "", "nested/part-00000/a": "", "nested/_SUCCESS": "",
	})
	for _, c := range []struct {
		name      string
		overwrite bool
		words     string
	}{
		{"done", false, "already exists; choose another name, or replace it with --overwrite"},
		{"done.csv", false, "--overwrite"},
		{"home", false, "never replaced"},
		{"home", true, `it holds "thesis.tex"`},
		{"unmarked", true, "it has no _SUCCESS"},
		{"nested", true, `it holds "part-00000"`},
		{"notes", true, "exists as a file"},
		{"notes/out", true, "not a directory"},
		{"spark.parquet", true, "exists as a folder"},
	} {
		f.Refused(output.Target{URL: f.At(c.name), Overwrite: c.overwrite}.Check(t.Context(), f.FS), c.words)
	}
	for _, url := range []string{"s3://bucket", "groom://", "hdfs://namenode:8020"} {
		f.Refused(output.Target{URL: url}.Check(t.Context(), newMemory()), "top folder")
	}
}

func TestOutputThatAppearedMeanwhileIsKept(t *testing.T) {
	eachScene(t, func(t *testing.T, stage func() scene) {
		s := stage()
		other := tree{"out/part-00000": "other\n", "out/part-00001": "other\n", "out/_SUCCESS": ""}
		if _, single := output.Format(s.Output); single {
			other = tree{s.Output: "other\nother\n"}
		}
		for name := range s.Before {
			if !strings.HasSuffix(name, "/") {
				s.Must(s.FS.Remove(t.Context(), s.At(name)))
			}
		}
		s.Put(other)
		s.target.Overwrite = false
		s.Refused(s.leader().finish(), "already exists")
		s.Must(s.target.Discard(t.Context(), s.FS))
		s.Want(other)
	})
}

func TestBadPartLeavesTheOldOutput(t *testing.T) {
	eachScene(t, func(t *testing.T, stage func() scene) {
		for part, words := range map[output.Part]string{
			{Name: "part-00001", Size: 7}: "part-00001 has 6 bytes, but its task wrote 7",
			{Name: "part-00007", Size: 6}: "part-00007 is missing",
			{Name: "../1/part-00000"}:     "not the name of a part",
		} {
			s := stage()
			s.parts[1] = part
			s.Refused(s.leader().finish(), words)
			s.Must(s.target.Discard(t.Context(), s.FS))
			s.Want(s.Before)
		}
	})
}

func TestPrepareFencesEarlierAttemptsOnly(t *testing.T) {
	f := local(t)
	target, parts := fssuite.Publications[0].Stage(f)
	late := storage.Join(target.Folder(fssuite.WinningEpoch-1), "part-00001")
	f.Refused(storage.WriteFile(t.Context(), f.FS, late, nil), "no such file")
	f.Must(target.Prepare(t.Context(), f.FS, fssuite.WinningEpoch-1)) // a deposed leader
	f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
	f.Want(fssuite.Publications[0].After)
}

func TestLinkedFolderIsFilledWhereItLies(t *testing.T) {
	f, disk := local(t), local(t)
	disk.Put(tree{"out/": ""})
	f.Must(os.Symlink(disk.At("out"), f.At("out")))
	replace := fssuite.Publications[2]
	target, parts := replace.Stage(f)
	f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
	f.Want(replace.After)
	disk.Want(replace.After)
}

func TestParquetIsNeverConcatenated(t *testing.T) {
	f := local(t)
	target, parts := fssuite.Publication{Output: "out.parquet"}.Stage(f)
	f.Refused(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts), "cannot join parquet")
}

func TestBadPartsAreNoOutage(t *testing.T) {
	output.SetFooter(t, "csv", func([]*io.SectionReader) ([]byte, error) { return nil, errors.New("the program wrote nonsense") })
	for name, spoil := range map[string]func(*output.Part){
		"name": func(p *output.Part) { p.Name = "x" }, "size": func(p *output.Part) { p.Size++ },
		"checksum.tsv": func(p *output.Part) { p.Checksum++ }, "footer.csv": func(*output.Part) {}, "unknown.parquet": func(*output.Part) {},
	} {
		f := local(t)
		target, parts := fssuite.Publication{Output: name}.Stage(f)
		spoil(&parts[1])
		if err := target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts); err == nil || storage.MayPass(err) {
			t.Errorf("%s: got %v, want an error that is not waited out", name, err)
		}
	}
}
