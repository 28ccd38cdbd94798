package output_test

import (
	"maps"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

func TestOldDataNeverPassesForALostPart(t *testing.T) {
	eachScene(t, func(t *testing.T, stage func() scene) {
		for _, lost := range []string{"part-00001", ""} {
			for steps, done := 1, false; !done; steps++ {
				s := stage()
				l := s.leader()
				done = l.run(steps)
				staged := storage.Join(s.target.Folder(fssuite.WinningEpoch), lost)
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
