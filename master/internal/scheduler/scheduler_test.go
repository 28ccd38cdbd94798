package scheduler_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master/internal/allocator"
	"github.com/lockstep-bsp/lockstep/master/internal/scheduler"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

const patience = 30 * time.Second

var (
	rules = scheduler.Rules{Allocator: allocator.BestEffortDataLocal{}, Limits: map[string]int{"small": 2}, Patience: patience}
	fifo  = scheduler.FIFO{Rules: rules}
	fair  = scheduler.Fair{Rules: rules}
)

// world is a state with a clock, which follows a scheduler's plans.
type world struct {
	testing.TB
	*state.State
	now     time.Time
	resting map[wire.JobID]bool
	// packed is what the workers of every packed job report.
	packed scheduler.Packed
	plan   scheduler.Plan
}

// newWorld has a groom for each number of slots, with a byte of memory per slot.
func newWorld(t testing.TB, slots ...int) *world {
	w := &world{TB: t, State: state.New(nil), now: time.Unix(1, 0), packed: scheduler.Packed{Saving: true}}
	for i, n := range slots {
		w.apply(state.Command{Register: &protocol.GroomInfo{Name: fmt.Sprint("g", i+1), Slots: n, Memory: int64(n), Platform: "linux/amd64"}})
	}
	return w
}

func (w *world) apply(c state.Command) {
	w.Helper()
	c.At = w.now
	if err := w.Apply(&c); err != nil {
		w.Fatal(err)
	}
}

// enqueue submits a job for the user whom the first letter of its ID names.
func (w *world) enqueue(id wire.JobID, spec wire.JobSpec) {
	w.apply(state.Command{Job: id, Submit: &state.Submit{User: string(id[:1]), Spec: &spec, MaxJobs: 1 << 20}})
}

func (w *world) submit(id wire.JobID, spec wire.JobSpec) {
	spec.MaxAttempts = 9
	w.enqueue(id, spec)
	w.apply(state.Command{Job: id, Init: &state.Input{Tasks: cmp.Or(spec.Tasks, 1)}})
}

func (w *world) end(id wire.JobID) {
	w.apply(state.Command{Job: id, End: &state.End{State: wire.Killed}})
}

func (w *world) rollBack(id wire.JobID, suspects ...string) {
	w.apply(state.Command{Job: id, RollBack: &state.Fault{Epoch: w.Job(id).Group.Epoch, Cause: "a crash", Suspects: suspects}})
}

func (w *world) view() scheduler.View {
	v := scheduler.View{Now: w.now, Lines: w.WaitQueue().Heads(scheduler.Depth), Grooms: slices.Clone(w.Grooms()), Shares: w.Shares(), InBackoff: w.resting}
	for _, w.packed.Job = range w.Packed() {
		v.Packed = append(v.Packed, w.packed)
	}
	return v
}

// schedule returns the jobs that start, in order.
func (w *world) schedule(s scheduler.Scheduler) (started []wire.JobID) {
	w.Helper()
	if w.plan = s.Plan(w.view()); len(w.plan.Starts) > 0 {
		w.apply(state.Command{Place: w.plan.Starts})
	}
	for _, m := range w.plan.Moves {
		w.apply(state.Command{Job: m.Job.ID, Spread: &state.Spreading{Epoch: m.Job.Group.Epoch, Undo: m.Undo}})
	}
	for _, start := range w.plan.Starts {
		if started = append(started, start.After.Job); !w.Job(start.After.Job).Placed() {
			w.Fatalf("the state refused the placement of %s", start.After.Job)
		}
	}
	return started
}

func (w *world) expect(s scheduler.Scheduler, want ...wire.JobID) {
	w.Helper()
	if got := w.schedule(s); !slices.Equal(got, want) {
		w.Errorf("started %v, want %v", got, want)
	}
}

func (w *world) waits(id wire.JobID, want string) {
	w.Helper()
	if got := w.plan.Waits[id].String(); got != want {
		w.Errorf("%s waits because %q, want %q", id, got, want)
	}
}

func (w *world) runsOn(id wire.JobID, want string) {
	w.Helper()
	if got := strings.Join(w.Job(id).Placement.Workers, " "); got != want {
		w.Errorf("%s runs on %s, want %s", id, got, want)
	}
}

func TestFIFOGoesByPriorityAndThenAgeAcrossUsersAndQueues(t *testing.T) {
	w := newWorld(t, 4)
	w.submit("a1", wire.JobSpec{Priority: wire.Low})
	w.submit("b1", wire.JobSpec{Queue: "small"})
	w.submit("a2", wire.JobSpec{})
	w.submit("b2", wire.JobSpec{Priority: wire.VeryLow})
	w.submit("c1", wire.JobSpec{Priority: wire.High})
	w.expect(fifo, "c1", "b1", "a2", "a1")
	w.waits("b2", "it needs 1 slot, but other jobs leave 0 free")
}

func TestFairEvensOutSlotsAndThenTakesTurns(t *testing.T) {
	w := newWorld(t, 4)
	w.submit("a1", wire.JobSpec{Tasks: 2, Priority: wire.VeryHigh})
	w.submit("a2", wire.JobSpec{Priority: wire.VeryHigh})
	w.submit("b1", wire.JobSpec{})
	w.submit("b2", wire.JobSpec{})
	w.submit("b3", wire.JobSpec{Priority: wire.High})
	w.expect(fair, "a1", "b3", "b1")

	w = newWorld(t, 1)
	for _, id := range []wire.JobID{"b1", "b2", "b3", "a1", "a2"} {
		w.submit(id, wire.JobSpec{})
	}
	for _, id := range []wire.JobID{"b1", "a1", "b2", "a2", "b3"} {
		w.expect(fair, id)
		w.end(id)
	}
}

func TestSmallJobsPassALargeOneOnlyForAWhile(t *testing.T) {
	w := newWorld(t, 4)
	w.submit("a1", wire.JobSpec{Tasks: 2})
	w.submit("a2", wire.JobSpec{Tasks: 4})
	w.submit("a3", wire.JobSpec{})
	w.expect(fifo, "a1", "a3")
	w.now = w.now.Add(patience)
	w.submit("a4", wire.JobSpec{})
	w.expect(fifo)
	w.waits("a4", "the free slots are kept for job a2, which is ahead of it")
}

// Small jobs overlap so that the slots are never all free by chance.
func TestLargeJobIsNeverStarved(t *testing.T) {
	for name, large := range map[string]wire.JobSpec{"of slots": {Tasks: 4}, "of memory": {Memory: 4}, "of its queue": {Tasks: 2, Queue: "small"}} {
		for _, s := range []scheduler.Scheduler{fifo, fair} {
			for _, users := range []string{"a", "b", "abc"} {
				w := newWorld(t, 4)
				var running []wire.JobID
				for second := 0; second == 0 || w.Job("a") == nil || !w.Job("a").Placed(); second++ {
					if second > 45 {
						t.Fatalf("%T starves a job %s among the users %s", s, name, users)
					}
					if len(running) > 0 && second > 1 {
						w.end(running[0])
						running = running[1:]
					}
					if second == 1 {
						w.submit("a", large)
					}
					for i := range 2 {
						w.submit(wire.JobID(fmt.Sprintf("%c%d-%d", users[second%len(users)], second, i)), wire.JobSpec{Memory: 1, Queue: large.Queue})
					}
					running = append(running, w.schedule(s)...)
					w.now = w.now.Add(time.Second)
				}
			}
		}
	}
}

func TestFullQueueHoldsUpNoOther(t *testing.T) {
	w := newWorld(t, 4)
	for i := range 3 * scheduler.Depth {
		w.submit(wire.JobID(fmt.Sprint("a", i)), wire.JobSpec{Queue: "small"})
	}
	w.submit("a-other", wire.JobSpec{})
	w.submit("b", wire.JobSpec{Queue: "small", Tasks: 3, Priority: wire.High})
	w.now = w.now.Add(patience)
	w.expect(fifo, "a0", "a1", "a-other")
	w.waits("b", "it needs 3 slots, but queue small is limited to 2")
	w.waits("a2", "it needs 1 slot, but queue small has 0 left under its limit")
	w.waits("a150", "other jobs are ahead of it in the WAIT_QUEUE")
}

func TestPlacementCountsMemoryAndPlatform(t *testing.T) {
	w := newWorld(t, 4, 2)
	w.apply(state.Command{Register: &protocol.GroomInfo{Name: "g3", Slots: 1, Memory: 1, Platform: "linux/arm64"}})
	arm := wire.Program{Platform: "linux/arm64"}
	w.submit("a1", wire.JobSpec{Program: arm})
	w.submit("a2", wire.JobSpec{Program: arm})
	w.submit("a3", wire.JobSpec{Program: arm, Tasks: 2})
	w.submit("a4", wire.JobSpec{Memory: 3})
	w.submit("a5", wire.JobSpec{Memory: 2})
	w.submit("a6", wire.JobSpec{Memory: 2})
	w.now = w.now.Add(patience)
	w.expect(fifo, "a1", "a4", "a5") // a2 keeps only the groom that it could use.
	w.runsOn("a1", "g3")
	w.runsOn("a4", "g1")
	w.runsOn("a5", "g2")
	w.waits("a3", "it needs 2 slots on linux/arm64, but the live grooms have 1 in all")
	w.waits("a6", "it needs 1 slot with 2 B of memory per task, but other jobs leave 0 free")
}

func TestJobKeepsItsTurnThroughAQuickInitTasks(t *testing.T) {
	w := newWorld(t, 1)
	w.enqueue("a1", wire.JobSpec{})
	w.submit("a2", wire.JobSpec{})
	w.expect(fifo)
	w.now = w.plan.Expires
	w.expect(fifo, "a2")
	w.waits("a1", "its input is being listed and split")
}

func TestRestingJobKeepsJustTheSlotsItNeeds(t *testing.T) {
	for _, s := range []scheduler.Scheduler{fifo, fair} {
		w := newWorld(t, 3)
		w.submit("a1", wire.JobSpec{Tasks: 2})
		w.expect(s, "a1")
		w.rollBack("a1")
		w.resting = map[wire.JobID]bool{"a1": true}
		w.submit("b1", wire.JobSpec{Priority: wire.VeryHigh})
		w.submit("b2", wire.JobSpec{Priority: wire.VeryHigh})
		w.expect(s, "b1")
		w.waits("a1", "it pauses before another attempt: a crash")
		w.resting = nil
		w.expect(s, "a1")
	}
}

func TestSuspectsAreAvoidedOnlyWhileTheJobFitsWithoutThem(t *testing.T) {
	w := newWorld(t, 1, 1, 1)
	w.submit("a", wire.JobSpec{Tasks: 2})
	w.expect(fifo, "a")
	for _, c := range []struct{ suspect, next string }{{"g1", "g2 g3"}, {"g2", "g1 g3"}, {"g1", "g2 g3"}, {"g3", "g2 g3"}} {
		w.rollBack("a", c.suspect)
		w.expect(fifo, "a")
		w.runsOn("a", c.next)
	}
}

func TestBrokenGroomOfABusyClusterUsesUpNoJobsAttempts(t *testing.T) {
	w := newWorld(t, 1, 1)
	w.submit("a1", wire.JobSpec{})
	w.submit("a2", wire.JobSpec{})
	w.expect(fifo, "a1", "a2")
	w.rollBack("a2", "g2")
	w.expect(fifo, "a2")
	w.rollBack("a2", "g2")
	w.submit("a3", wire.JobSpec{})
	w.expect(fifo, "a3") // The fault may be the job's, so the groom is not left idle.
	w.waits("a2", "it needs 1 slot away from groom g2, where it has failed, but other jobs leave 0 free")
	w.submit("a4", wire.JobSpec{Priority: wire.VeryHigh})
	w.end("a1")
	w.expect(fifo, "a2")
	w.runsOn("a2", "g1")
}

// Under the fair scheduler the other user goes first, but only until the large job's owner holds no more than they do.
func TestLargeJobWaitsNoLongerThanItsOwnersOtherJobs(t *testing.T) {
	w := newWorld(t, 8)
	w.submit("a1", wire.JobSpec{Tasks: 2})
	w.submit("b0", wire.JobSpec{})
	w.expect(fair, "a1", "b0")
	w.submit("a2", wire.JobSpec{Tasks: 8})
	w.now = w.now.Add(patience)
	for i := range 4 {
		w.submit(wire.JobID(fmt.Sprint("b", i+1)), wire.JobSpec{})
	}
	w.expect(fair, "b1")
	w.end("a1")
	w.end("b0")
	w.expect(fair)
	w.end("b1")
	w.expect(fair, "a2")
}

func TestShortfallMentionsDrainedGrooms(t *testing.T) {
	w := newWorld(t, 1, 1)
	w.apply(state.Command{Drain: &protocol.DrainRequest{Groom: "g1"}})
	w.submit("a", wire.JobSpec{Tasks: 2})
	w.expect(fifo)
	w.waits("a", "it needs 2 slots, but the live grooms have 1 in all, without 1 drained groom")
}
