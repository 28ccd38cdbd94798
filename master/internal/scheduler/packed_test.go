package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

func (w *world) lose(groom string) {
	w.apply(state.Command{Lose: []state.Loss{{Groom: groom, Leaving: true}}})
}

func (w *world) join(groom string, slots int, memory int64) {
	w.apply(state.Command{Register: &protocol.GroomInfo{Name: groom, Slots: slots, Memory: memory, Platform: "linux/amd64"}})
}

func (w *world) checkpoint(id wire.JobID) {
	job := w.Job(id)
	w.apply(state.Command{Job: id, Release: &group.Release{Epoch: job.Group.Epoch, Barrier: group.Barrier{Superstep: job.Superstep() + 1, Kind: group.Save}}})
}

// holds checks a job's workers, each written as groom:tasks/slots.
func (w *world) holds(id wire.JobID, want string) {
	w.Helper()
	var got []string
	if job := w.Job(id); job.Placed() {
		for member, load := range job.Placement.Loads() {
			got = append(got, fmt.Sprintf("%s:%d/%d", job.Placement.Workers[member], load.Tasks, load.Slots))
		}
	}
	if strings.Join(got, " ") != want {
		w.Errorf("%s holds %q, want %q", id, got, want)
	}
}

func (w *world) stops(id wire.JobID, want bool) {
	w.Helper()
	if got := w.Job(id).Stopping(state.Spread) != nil; got != want {
		w.Errorf("%s is to spread out: %v, want %v", id, got, want)
	}
}

// packedWorld has a job of six tasks on the last of three grooms.
func packedWorld(t *testing.T, s scheduler.Scheduler, spec wire.JobSpec) *world {
	w := newWorld(t, 2, 2, 2)
	spec.Tasks = 6
	w.submit("a", spec)
	w.expect(s, "a")
	w.lose("g1")
	w.expect(s, "a")
	w.holds("a", "g2:3/2 g3:3/2")
	w.lose("g2")
	w.expect(s, "a")
	w.holds("a", "g3:6/2")
	return w
}

func TestJobsThatLoseAGroomTogetherShareWhatIsLeft(t *testing.T) {
	w := newWorld(t, 4, 4, 4)
	w.submit("a", wire.JobSpec{Tasks: 9})
	w.submit("b", wire.JobSpec{Tasks: 3})
	w.expect(fair, "a", "b")
	w.lose("g1")
	w.lose("g2")
	w.submit("c", wire.JobSpec{Priority: wire.VeryHigh})
	w.expect(fair, "a", "b")
	w.holds("a", "g3:9/3")
	w.holds("b", "g3:3/1")
	if users := w.Shares().Users; users["a"] != 3 || users["b"] != 1 {
		t.Errorf("the users hold %v", users)
	}
}

func TestOnlyAJobThatOnceFittedIsPacked(t *testing.T) {
	w := newWorld(t, 2)
	w.submit("b", wire.JobSpec{})
	w.submit("never", wire.JobSpec{Tasks: 6})
	w.enqueue("once", wire.JobSpec{})
	w.apply(state.Command{Job: "once", Init: &state.Input{Tasks: 6, Fitted: true}})
	w.expect(fifo, "b")
	w.waits("never", "it needs 6 slots, but the live grooms have 2 in all")
	w.waits("once", "it needs 2 slots for its 6 tasks, but other jobs leave 1 free")
	w.end("b")
	w.expect(fifo, "once")
}

func TestPackedTasksStillGetTheirMemory(t *testing.T) {
	w := newWorld(t)
	w.join("g1", 2, 2)
	w.join("g2", 2, 2)
	w.join("g3", 2, 4)
	w.submit("a", wire.JobSpec{Tasks: 6, Memory: 1})
	w.expect(fifo, "a")
	w.lose("g1")
	w.expect(fifo, "a")
	w.holds("a", "g2:2/2 g3:4/2")
	w.lose("g2")
	w.expect(fifo)
	w.waits("a", "it needs 6 slots with 1 B of memory per task, but the live grooms have 2 in all")
}

func TestAJobThatRanOutOfMemoryWhilePackedWaitsForMoreSlots(t *testing.T) {
	w := packedWorld(t, fifo, wire.JobSpec{})
	w.apply(state.Command{Job: "a", RollBack: &state.Fault{Epoch: 3, Kind: state.Crowded}})
	w.expect(fifo)
	w.waits("a", "it needs 4 slots for its 6 tasks, having run out of memory in fewer, but the live grooms have 2 in all")
	w.join("g4", 2, 2)
	w.expect(fifo, "a")
}

func TestPackedTasksGoToTheirData(t *testing.T) {
	w := newWorld(t, 1, 1, 2)
	w.enqueue("a", wire.JobSpec{})
	w.apply(state.Command{Job: "a", Init: &state.Input{Tasks: 4, Hosts: [][]string{{"g2"}, {"g1"}, {"g2", "g3"}, {"g1", "g3"}}}})
	w.expect(fifo, "a")
	w.lose("g3")
	w.expect(fifo, "a")
	if p := w.Job("a").Placement; fmt.Sprint(p.Local, p.Slots) != "[true true true true] [1 1]" {
		t.Errorf("got %+v", p)
	}
}

func TestAJobWouldRatherBePackedThanFailOnOneGroomAgain(t *testing.T) {
	w := newWorld(t, 1, 1)
	w.submit("a", wire.JobSpec{Tasks: 2})
	for range 2 {
		w.expect(fifo, "a")
		w.holds("a", "g1:1/1 g2:1/1")
		w.rollBack("a", "g2")
	}
	w.expect(fifo, "a")
	w.holds("a", "g1:2/1")

	// It tries that groom again, but only after twice the usual time.
	w.checkpoint("a")
	for _, stops := range []bool{false, true} {
		w.now = w.now.Add(time.Second)
		w.expect(fifo)
		w.stops("a", stops)
	}
}

func TestAJobSpreadsOutOnceThatPaysAndAheadOfOthers(t *testing.T) {
	for _, s := range []scheduler.Scheduler{fifo, fair} {
		w := packedWorld(t, s, wire.JobSpec{})
		w.packed.Setup = 10 * time.Second
		w.join("g4", 2, 2)
		w.now = w.now.Add(30 * time.Second) // Half of 20 s of computing is less than a move takes.
		w.expect(s)
		if w.stops("a", false); w.plan.Expires.IsZero() {
			t.Error("it is not considered again")
		}
		w.now = w.now.Add(time.Second)
		w.submit("b", wire.JobSpec{Priority: wire.VeryHigh})
		w.expect(s)
		w.stops("a", true)
		w.expect(s)
		w.checkpoint("a")
		w.expect(s, "a")
		w.holds("a", "g3:3/2 g4:3/2")
	}
}

func TestAMoveIsCalledOffWhenItsReasonHasGone(t *testing.T) {
	w := packedWorld(t, fifo, wire.JobSpec{})
	w.now = w.now.Add(time.Hour)
	w.join("g4", 2, 2)
	w.expect(fifo)
	w.stops("a", true)
	w.lose("g4")
	w.expect(fifo)
	w.stops("a", false)

	// A job that takes no checkpoints keeps no slots from others.
	w.packed.Saving = false
	w.join("g5", 2, 2)
	w.submit("b", wire.JobSpec{})
	w.expect(fifo, "b")
	w.stops("a", false)
}

func TestALoadingJobMovesOnlyToTwiceTheSlots(t *testing.T) {
	w := packedWorld(t, fifo, wire.JobSpec{})
	w.packed = scheduler.Packed{Loading: true}
	for i, stops := range []bool{false, true} {
		w.join(fmt.Sprint("h", i), 1+i, 1)
		w.expect(fifo)
		w.stops("a", stops)
	}
}

func TestAResumedJobWaitsItsTurnForAllItsSlots(t *testing.T) {
	w := newWorld(t, 2)
	w.submit("a", wire.JobSpec{Tasks: 2})
	w.expect(fifo, "a")
	w.apply(state.Command{Job: "a", Suspend: &state.Stop{Name: "a"}})
	w.checkpoint("a")
	w.expect(fifo)
	w.apply(state.Command{Job: "a", Resume: "a"})
	w.submit("b", wire.JobSpec{Priority: wire.High})
	w.expect(fifo, "b")
	w.waits("a", "it needs 2 slots, but other jobs leave 1 free")
}

// The state refuses a placement that overcommits a groom, and so fails the test.
func TestNoLimitIsPassedAsGroomsComeAndGo(t *testing.T) {
	packed, spread := 0, 0
	for seed := range uint64(40) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
		s := scheduler.Fair{Rules: scheduler.Rules{Allocator: rules.Allocator, Limits: map[string]int{"q": 7}, Patience: patience}}
		if seed%2 == 0 {
			s.Allocator = allocator.RoundRobin{}
		}
		for step := range 150 {
			groom, id := fmt.Sprint("g", random.IntN(6)), wire.JobID(fmt.Sprint(random.IntN(8)))
			_, live := w.Groom(groom)
			switch job, n := w.Job(id), random.IntN(10); {
			case n < 3 && !live:
				w.join(groom, 1+random.IntN(4), 1+random.Int64N(8))
			case n < 2:
				w.lose(groom)
			case job == nil:
				w.submit(id, wire.JobSpec{Tasks: 1 + random.IntN(7), Memory: random.Int64N(2), Queue: []string{"q", "r"}[random.IntN(2)]})
			case job.Placed() && n == 9:
				w.rollBack(id, job.Placement.Workers[0])
			case job.Placed() && n == 8:
				w.end(id)
			case job.Placed():
				w.checkpoint(id)
			}
			w.now = w.now.Add(time.Second)
			w.schedule(s)
			packed, spread = packed+len(w.Packed()), spread+len(w.plan.Moves)
			if used := w.Shares().Queues["q"]; used > 7 {
				t.Fatalf("seed %d, step %d: the queue holds %d slots", seed, step, used)
			}
			for plans := 0; len(w.plan.Starts)+len(w.plan.Moves) > 0; plans++ {
				if w.schedule(s); plans > 3 {
					t.Fatalf("seed %d, step %d: the plans do not settle", seed, step)
				}
			}
		}
	}
	if packed == 0 || spread == 0 {
		t.Errorf("jobs were packed %d times, and moved %d times", packed, spread)
	}
}
