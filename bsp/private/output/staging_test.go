package output_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/private/splitter"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestOnS3AllThatIsStagedLiesUnderTheOutputsPrefixAndIsHidden(t *testing.T) {
	for _, p := range fssuite.Publications {
		eachCrash(func() scene {
			s := scene{Publication: p, Folder: fssuite.Folder{T: t, FS: newMemory(), URL: "s3://top"}}
			s.Put(tree{"other": "text"})
			s.target, s.parts = p.Stage(s.Folder)
			return s
		}, func(s scene) {
			prefix := p.Output
			if _, single := output.Format(p.Output); !single {
				prefix += "/"
			}
			for name := range s.Tree() {
				if name != "other" && !strings.HasPrefix(name, prefix) {
					t.Fatalf("%s is outside the prefix %s", name, prefix)
				}
			}
			files, err := splitter.Expand(t.Context(), s.FS, []storage.Input{{URL: s.URL}})
			s.Must(err)
			for _, file := range files {
				if strings.Contains(file.URL, "lockstep") {
					t.Fatalf("a job that reads the parent would read %s", file.URL)
				}
			}
		})
	}
}

func TestOnS3AJobOfTheFirstReleaseIsPublishedFromWhereItWasStaged(t *testing.T) {
	f := fssuite.Folder{T: t, FS: newMemory(), URL: "s3://top"}
	f.Put(tree{".out.lockstep-job-1/2/part-00000": "text"})
	target := output.Target{URL: f.At("out"), Job: "job-1", Beside: true}
	f.Must(target.Publish(t.Context(), f.FS, 2, []output.Part{output.PartOf("part-00000", []byte("text"))}))
	f.Want(tree{"out/part-00000": "text", "out/_SUCCESS": ""})
}

func TestOnS3AnotherJobsStagingIsNoOutput(t *testing.T) {
	f := fssuite.Folder{T: t, FS: newMemory(), URL: "s3://top"}
	want := tree{"out/_lockstep-job-0/_1/part-00000": "left"}
	f.Put(want)
	target, parts := fssuite.Publications[0].Stage(f)
	f.Must(target.Publish(t.Context(), f.FS, fssuite.WinningEpoch, parts))
	maps.Copy(want, fssuite.Publications[0].After)
	f.Want(want)
}
