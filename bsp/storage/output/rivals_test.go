package output_test

import (
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/output"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

// scene is a publication in memory, staged and ready.
type scene struct {
	storagetest.Publication
	storagetest.Folder
	target output.Target
	parts  []output.Part
}

// eachScene runs a test on every way to publish, with and without renames. Each call of stage starts afresh.
func eachScene(t *testing.T, test func(t *testing.T, stage func() scene)) {
	for _, root := range []string{"hdfs://top", "s3://top"} {
		for _, p := range storagetest.Publications {
			t.Run(root[:2]+" "+p.Name, func(t *testing.T) {
				test(t, func() scene {
					s := scene{Publication: p, Folder: storagetest.Folder{T: t, FS: newMemory(), URL: root}}
					s.Must(storage.MkdirAll(t.Context(), s.FS, root, 0o777))
					s.target, s.parts = p.Stage(s.Folder)
					return s
				})
			})
		}
	}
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
		fs := memory{s.FS.(memory).entries, func() bool { return yield(struct{}{}) }}
		l.err = s.target.Publish(s.T.Context(), fs, storagetest.WinningEpoch, s.parts)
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
			emptied := strings.HasPrefix(s.URL, "s3:") && maps.Equal(got, storagetest.Tree{"out/": ""})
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
