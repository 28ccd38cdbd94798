package output_test

import (
	"io"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/private/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// scene is a publication in memory, staged and ready.
type scene struct {
	fssuite.Publication
	fssuite.Folder
	target output.Target
	parts  []output.Part
	edits  bool
}

// eachScene runs a test on every way to publish, on file systems like HDFS, S3 and a disk. Each call of stage starts afresh.
func eachScene(t *testing.T, test func(t *testing.T, stage func() scene)) {
	output.SetStride(t, 2)
	output.SetFooter(t, "csv", initials)
	for _, kind := range [][2]string{{"hdfs", "hdfs://top"}, {"s3", "s3://top"}, {"disk", "hdfs://top"}} {
		for _, p := range append(slices.Clone(fssuite.Publications), withFooter) {
			t.Run(kind[0]+" "+p.Name, func(t *testing.T) {
				test(t, func() scene {
					s := scene{Publication: p, Folder: fssuite.Folder{T: t, FS: newMemory(), URL: kind[1]}, edits: kind[0] == "disk"}
					s.Must(storage.MkdirAll(t.Context(), s.FS, s.URL, 0o777))
					s.target, s.parts = p.Stage(s.Folder)
					if kind[0] == "s3" && p.Output == "out" && len(p.Before) == 0 {
						s.Before = tree{"out/": ""} // It holds the staging folder.
					}
					return s
				})
			})
		}
	}
}

var withFooter = fssuite.Publication{
	Name: "file with a footer", Output: "out.csv", Overwrite: true,
	Before: tree{"out.csv": "old a\nold b\noo"}, After: tree{"out.csv": "new a\nnew b\nnn"},
}

// initials is a footer made of the bytes that joining frees first.
func initials(parts []*io.SectionReader) ([]byte, error) {
	footer := make([]byte, len(parts))
	for i, part := range parts {
		if _, err := part.ReadAt(footer[i:i+1], 0); err != nil {
			return nil, err
		}
	}
	return footer, nil
}

// leader is a call of Publish that takes steps only when told to.
type leader struct {
	next  func() (struct{}, bool)
	crash func()
	done  bool
	err   error
}

func (s scene) leader() *leader {
	l := new(leader)
	l.next, l.crash = iter.Pull(func(yield func(struct{}) bool) {
		var fs storage.FS = memory{s.FS.(memory).entries, func() bool { return yield(struct{}{}) }}
		if s.edits {
			fs = editable{fs.(memory)}
		}
		l.err = s.target.Publish(s.T.Context(), fs, fssuite.WinningEpoch, s.parts)
	})
	return l
}

// run takes up to so many steps, and reports whether Publish has returned.
func (l *leader) run(steps int) bool {
	for ; steps > 0 && !l.done; steps-- {
		_, more := l.next()
		l.done = !more
	}
	return l.done
}

func (l *leader) finish() error {
	l.run(math.MaxInt)
	return l.err
}

// eachCrash calls check on what a crash leaves, for every step of Publish.
func eachCrash(stage func() scene, check func(scene)) {
	for steps, done := 1, false; !done; steps++ {
		s := stage()
		l := s.leader()
		done = l.run(steps)
		l.crash()
		check(s)
	}
}

func TestNextLeaderFinishesAfterACrashAtAnyStep(t *testing.T) {
	eachScene(t, func(_ *testing.T, stage func() scene) {
		eachCrash(stage, func(s scene) {
			s.WantNoFalseResult(s.Folder)
			s.Must(s.leader().finish())
			s.Want(s.After)
		})
	})
}

func TestDiscardAfterACrashLeavesNoPartialOutput(t *testing.T) {
	eachScene(t, func(t *testing.T, stage func() scene) {
		eachCrash(stage, func(s scene) {
			s.Must(s.target.Discard(t.Context(), s.FS))
			got := s.Tree()
			// Where a folder is filled file by file, the old output is gone once filling has begun.
			emptied := strings.HasPrefix(s.URL, "s3:") && maps.Equal(got, fssuite.Tree{"out/": ""})
			if !maps.Equal(got, s.Before) && !maps.Equal(got, s.After) && !emptied {
				t.Fatalf("left %q", got)
			}
		})
	})
}

func TestDeposedLeaderWakesAtAnyStep(t *testing.T) {
	eachScene(t, func(t *testing.T, stage func() scene) {
		for steps, done := 1, false; !done; steps++ {
			s := stage()
			deposed := s.leader()
			done = deposed.run(steps)
			s.Must(s.leader().finish())
			s.WantNoFalseResult(s.Folder)
			if err := deposed.finish(); err != nil {
				t.Fatalf("frozen at step %d: %v", steps, err)
			}
			s.Want(s.After)
		}
	})
}

func TestTwoLeadersTakeTurnsAtRandom(t *testing.T) {
	eachScene(t, func(t *testing.T, stage func() scene) {
		for seed := range uint64(300) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := stage()
			a, b := s.leader(), s.leader()
			for stride := 1 + random.IntN(24); !a.done || !b.done; a, b = b, a {
				if a.run(1+random.IntN(stride)) && a.err != nil {
					t.Fatalf("seed %d: %v", seed, a.err)
				}
				s.WantNoFalseResult(s.Folder)
			}
			s.Want(s.After)
		}
	})
}
