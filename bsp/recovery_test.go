package bsp_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp"
	"github.com/lockstep-bsp/lockstep/bsp/bsptest"
	"github.com/lockstep-bsp/lockstep/bsp/internal/solo"
	"github.com/lockstep-bsp/lockstep/bsp/internal/worker"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// These tests run whole recoveries, with the check that bsptest leaves out.

var errCrash = errors.New("crash")

// rig runs the attempts of one job, whose tasks have another number of cores each time.
type rig struct {
	*testing.T
	*solo.Job
}

func newRig(t *testing.T, every int) rig {
	return rig{t, &solo.Job{
		Spec: wire.JobSpec{CheckpointEvery: every}, Splits: make([]storage.Split, 2),
		Store: new(solo.Memory), CheckpointFolder: "/c", Log: io.Discard,
	}}
}

// attempt crashes the job at a superstep, unless that is 0, and returns the output of its last task.
func (r rig) attempt(program bsp.Program, crashAt int64) (string, error) {
	r.Cores++
	r.Released = func(release group.Release) error {
		if release.Barrier == (group.Barrier{Superstep: crashAt, Kind: group.Step}) {
			return errCrash
		}
		return nil
	}
	run := func(t *worker.Task) error { return program.Run((*bsp.Peer)(t)) }
	if _, err := r.Attempt(r.Context(), worker.Program{Run: run, Random: program.Random}, "/out"); err != nil {
		return "", err
	}
	part, _ := r.Store.(*solo.Memory).Files.Load("/out/part-00001")
	return string(part.([]byte)), nil
}

func (r rig) crash(program bsp.Program, at int64) {
	r.Helper()
	if _, err := r.attempt(program, at); !errors.Is(err, errCrash) {
		r.Fatalf("got %v, want a crash in superstep %d", err, at)
	}
}

func wantKind(t *testing.T, err error, kind protocol.FailureKind, text string) {
	t.Helper()
	if f, _ := errors.AsType[*protocol.Failure](err); f == nil || f.Kind != kind || !strings.Contains(f.Message, text) {
		t.Errorf("got %v, want a failure of kind %d with %q", err, kind, text)
	}
}

func TestARecoveryNoticesStateThatWasNotDeclared(t *testing.T) {
	for where, use := range map[string]func(p *bsp.Peer, n int, sum *int){
		"in its state":      func(_ *bsp.Peer, n int, sum *int) { *sum += n },
		"in its output":     func(p *bsp.Peer, n int, _ *int) { fmt.Fprintln(p.Output(), n) },
		"in its counters":   func(p *bsp.Peer, n int, _ *int) { p.Count("n", int64(n)) },
		`in queue "q"`:      func(p *bsp.Peer, n int, _ *int) { bsp.NewQueue[int](p, "q").Send(0, n) },
		`in aggregator "a"`: func(p *bsp.Peer, n int, _ *int) { bsp.NewAggregator(p, "a", 0, bsp.Sum).Add(n) },
	} {
		program := bsp.Program{Run: func(p *bsp.Peer) error {
			n, sum := 0, 0
			for step := range p.Supersteps(&sum) {
				if n++; step == 20 {
					break
				}
				use(p, n, &sum)
			}
			return p.Err()
		}}
		for _, every := range []int{1, 4} {
			r := newRig(t, every)
			r.crash(program, 14)
			_, err := r.attempt(program, 0)
			wantKind(t, err, protocol.Diverged, where)
		}
	}
}

func TestAProgramThatIsRandomOnPurposeGoesOnFromItsLatestCheckpoint(t *testing.T) {
	program := bsp.Program{Random: true, Run: func(p *bsp.Peer) error {
		sum, first := 0.0, -1
		for step := range p.Supersteps(&sum) {
			if sum += rand.Float64(); first < 0 {
				first = step
			}
			if step == 20 {
				break
			}
		}
		fmt.Fprint(p.Output(), first)
		return p.Err()
	}}
	r := newRig(t, 4)
	r.crash(program, 14)
	if first, err := r.attempt(program, 0); first != "12" || err != nil {
		t.Errorf("it went on from turn %q, want 12: %v", first, err)
	}
}

// padded has bytes between its fields.
type padded struct {
	Flag  bool
	Count int64
}

// staged has loops in a row and loops in a loop. It notes in ran each superstep that its last task runs a turn in.
func staged(ran *[]int) func(*bsp.Peer) error {
	return func(p *bsp.Peer) error {
		q, seen := bsp.NewQueue[map[int]padded](p, "maps"), map[string][]padded{}
		turn := func(stage string) {
			if p.Rank() == 1 {
				*ran = append(*ran, p.Superstep())
			}
			for _, m := range q.All() {
				seen[stage] = append(seen[stage], m[1])
			}
			q.SendAll(map[int]padded{1: {true, int64(p.Superstep())}, 2: {}, 3: {}, 4: {}})
			fmt.Fprintln(p.Output(), stage, p.Superstep(), len(seen[stage]))
		}
		p.Keep(&seen)
		last := 0 // It is set in the last turn, so it need not be state.
		for step := range p.Supersteps() {
			if turn("first"); step == 5 {
				last = p.Superstep()
				break
			}
		}
		fmt.Fprintln(p.Output(), "between")
		total := 0
		for round := range p.Supersteps(&total) {
			turn("outer")
			for range 2 {
				left := 2 + round
				for range p.Supersteps(&left) {
					total += left
					if turn("inner"); left == 0 {
						break
					}
					left--
				}
			}
			if round == 2 {
				break
			}
		}
		fmt.Fprintln(p.Output(), last, total, seen)
		return p.Err()
	}
}

func TestEveryLoopResumesAndGivesTheSameBytes(t *testing.T) {
	const supersteps = 25
	var ran []int
	want, err := newRig(t, wire.NoCheckpoints).attempt(bsp.Program{Run: staged(&ran)}, 0)
	if err != nil || ran[len(ran)-1] != supersteps {
		t.Fatal(ran, err)
	}
	for _, every := range []int{1, 2, 3, 7} {
		for _, random := range []bool{true, false} {
			program := bsp.Program{Run: staged(&ran), Random: random}
			for first := int64(1); first <= supersteps; first++ {
				r := newRig(t, every)
				if r.crash(program, first); first+3 <= supersteps {
					r.crash(program, first+3)
				}
				if got, err := r.attempt(program, 0); got != want || err != nil {
					t.Fatalf("every %d, a crash at %d: got\n%s%v, want\n%s", every, first, got, err, want)
				}
			}
		}
	}

	// Of each loop that had ended only the last turn runs again, and of the one around only the start of its turn.
	r, program := newRig(t, 1), bsp.Program{Run: staged(&ran), Random: true}
	r.crash(program, 24)
	ran = nil
	if _, err := r.attempt(program, 0); err != nil || !slices.Equal(ran, []int{5, 17, 21, 23, 24, 25}) {
		t.Errorf("turns ran in the supersteps %v: %v", ran, err)
	}
	if needs := r.Group.Latest().Parts[0].Needs; len(needs) != 3 {
		t.Errorf("the last checkpoint needs %v, want one of each of the three loops before or around its own", needs)
	}
}

func TestACheckpointOfAnotherLayoutIsNeverRead(t *testing.T) {
	with := func(layout string) bsp.Program {
		return bsp.Program{Random: true, Run: func(p *bsp.Peer) error {
			p.DependOn([]byte(layout))
			return staged(new([]int))(p)
		}}
	}
	r := newRig(t, 1)
	r.crash(with("by degree"), 3)
	_, err := r.attempt(with("by id"), 0)
	wantKind(t, err, protocol.BadCheckpoint, "another input, layout or version")
}

func TestALaterLoopWhoseStateCannotBeSavedTakesNoCheckpoints(t *testing.T) {
	var log strings.Builder
	result, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		for _, state := range []any{new(int), new(func())} {
			for step := range p.Supersteps(state) {
				if step == 2 {
					break
				}
			}
		}
		return p.Err()
	}, bsptest.Job{CrashEverySuperstep: true, Log: &log})
	if err != nil || result.Crashes != 2 || !strings.Contains(log.String(), "is of kind func") {
		t.Errorf("got %d crashes, %v and the log %q", result.Crashes, err, &log)
	}
}

func TestTheSummaryNamesAQueueThatWasNeverRead(t *testing.T) {
	bsptest.Check(t, func(p *bsp.Peer) error {
		bsp.NewQueue[int](p, "unused")
		for step := range p.Supersteps() {
			if step == 0 && p.Rank() == p.Size()-1 {
				bsp.NewQueue[int](p, "rnaks").Send(0, 1)
				bsp.NewQueue[int](p, "sizes").SendAll(1)
			}
			if bsp.NewQueue[int](p, "ranks").Len(); step == 1 && p.Rank() == 0 {
				bsp.NewQueue[int](p, "sizes").Len()
			}
			if step == 3 {
				break
			}
		}
		return p.Err()
	}, bsptest.Job{}, func(t *testing.T, r bsptest.Result) {
		if got := r.Summary["queues never read"]; got != `"rnaks": the messages sent there were dropped` {
			t.Errorf("got %q", got)
		}
	})
}

func TestAppendingToWhatThePeerGivesChangesNothingElse(t *testing.T) {
	_, err := bsptest.Run(t.Context(), func(p *bsp.Peer) error {
		all, q := []int{0, 1, 2}, bsp.NewQueue[int](p, "q")
		lists := slices.Concat(bsp.AllToAll(p, [][]int{all[:1], all[1:2]}), bsp.HandOver(p, [][]int{all[:1], all[1:2]}))
		q.SendAll(1)
		if err := p.Sync(); err != nil {
			return err
		}
		for _, batch := range q.Batches() {
			lists = append(lists, batch)
		}
		if i := slices.IndexFunc(lists, func(list []int) bool { return cap(list) != 1 }); i >= 0 {
			return fmt.Errorf("list %d has room for %d", i, cap(lists[i]))
		}
		if p.Split().Ranges[0].Length = -1; p.Split().Ranges[0].Length < 0 {
			return errors.New("the split was changed")
		}
		return nil
	}, bsptest.Job{Tasks: 2, Inputs: bsptest.Input(t, "1 2\n")})
	if err != nil {
		t.Error(err)
	}
}

func TestAnArrayThatTheProgramHasNoPlaceForIsRestoredWithinTheBudget(t *testing.T) {
	program := bsp.Program{Random: true, Run: func(p *bsp.Peer) error {
		var squares []int64
		for turn := range p.Supersteps(&squares) {
			if turn == 0 {
				squares = make([]int64, 1<<19)
			} else if turn == 4 {
				break
			}
			squares[turn*100_000] = int64(turn * turn)
		}
		fmt.Fprint(p.Output(), len(squares), squares[100_000], squares[300_000])
		return nil
	}}
	r := newRig(t, 1)
	r.Budget = 1
	r.crash(program, 3)
	if got, err := r.attempt(program, 0); got != "524288 1 9" || r.Spilled != 2*4<<20 {
		t.Errorf("got %q, with %d bytes spilled: %v", got, r.Spilled, err)
	}
}
