package output_test

import (
	"io"
	"maps"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

func TestOldDataNeverPassesForALostPart(t *testing.T) {
	eachScene(t, func(t *testing.T, stage func() scene) {
		for _, lost := range []string{"part-00001", ""} {
			for steps, done := 1, false; !done; steps++ {
				s := stage()
				l := s.leader()
				done = l.run(steps)
				staged := storage.Join(s.target.Folder(storagetest.WinningEpoch), lost)
				if _, err := s.FS.Stat(t.Context(), staged); err != nil || lost != "" && storage.Renames(s.URL) && steps > 1 {
					l.crash() // A disk does not lose a file between the check of a folder and its rename.
					continue
				}
				s.Must(s.FS.Remove(t.Context(), staged))
				err := l.finish()
				s.WantNoFalseResult(s.Folder)
				s.Must(s.target.Discard(t.Context(), s.FS))
				if got := s.Tree(); err == nil && !maps.Equal(got, s.After) {
					t.Fatalf("with %s lost at step %d, %q was published", staged, steps, got)
				}
			}
		}
	})
}

func TestMergedFileIsVouchedForByItsReceipt(t *testing.T) {
	output.RegisterMerger("csv", func(w io.Writer, _ []*io.SectionReader) error {
		_, err := io.WriteString(w, "merged")
		return err
	})
	old := storagetest.Publication{Output: "out.csv", Overwrite: true, Before: tree{"out.csv": "former"}}
	f := local(t)
	target, parts := old.Stage(f)
	f.Must(target.Discard(t.Context(), f.FS))
	f.Refused(target.Publish(t.Context(), f.FS, storagetest.WinningEpoch, parts), "are gone")
	f.Want(old.Before)

	target, parts = old.Stage(f)
	for range 2 {
		f.Must(target.Publish(t.Context(), f.FS, storagetest.WinningEpoch, parts))
	}
	f.Must(target.Discard(t.Context(), f.FS))
	f.Want(tree{"out.csv": "merged"})
}
