package master_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// These tests are about faults of grooms and workers. Those of masters are in failover_test.go.

func charges(d wire.JobDetail) (charged []bool) {
	for _, a := range d.Attempts {
		charged = append(charged, a.Charged)
	}
	return charged
}

func crash(message string) protocol.Failure {
	return protocol.Failure{Kind: protocol.Crash, Message: message}
}

func TestLostGroomRollsItsJobBackAndIsFencedWhenItReturns(t *testing.T) {
	c := start(t, 1, shortLease)
	g1, g2 := c.groom("g1", 2), c.groom("g2", 2)
	id := c.submit(wire.JobSpec{Tasks: 2, Output: c.path("out.tsv")})
	first := started(g1, g2).checkpoint(3).step(5)

	// The survivor sees the broken link long before the lease runs out, but it is only a victim.
	g2.silence()
	first[0].fail(protocol.Failure{Kind: protocol.Link, Peer: "g2", Message: "connection reset"})
	second := started(g1)
	equal(t, "the stop", g1.stopped(), protocol.Stop{Attempt: first[0].Attempt})
	equal(t, "the checkpoint", *second[0].Resume, group.Checkpoint{Epoch: 1, Superstep: 3, Parts: []group.Part{{Task: 0}, {Task: 1}}})

	if err := first[1].arrive(6, group.Save); !errors.Is(err, group.ErrFenced) {
		t.Errorf("a late checkpoint got %v", err)
	}
	if err := first[1].finish(6); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("late output got %v", err)
	}
	equal(t, "the stop on its return", g2.join().stopped(), protocol.Stop{Attempt: first[1].Attempt})

	s := second.succeed(6)
	equal(t, "epoch and superstep resumed from", [2]int64{int64(s.Epoch), s.ResumedFrom}, [2]int64{2, 3})
	contains(t, s.FirstCause, "groom g2 was lost")
	equal(t, "events", eventKinds(c.detail(id)), "submitted@0 initialised@0 started@0 checkpoint@3 interrupted@5 recovered@3 finished@6 succeeded@6")
	c.awaitFiles("out.tsv")
}

func TestCrashWakesThoseInABarrierAndIsPlacedElsewhere(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 2), c.groom("g2", 2)
	input := c.write(c.path("in"), "before")
	c.submit(wire.JobSpec{Tasks: 2, Inputs: inputs(input)})
	first := started(g1, g2)
	waiting := make(chan error, 1)
	go func() { waiting <- first[1].arrive(1, group.Step) }()

	c.write(input, "afterwards")
	first[0].fail(crash("signal: killed"))
	if err := receive(c, "the barrier", waiting); !errors.Is(err, group.ErrFenced) {
		t.Errorf("the waiting worker got %v", err)
	}
	second := started(g2)
	// The tasks thus find that the input has changed, and fail the job.
	equal(t, "the file that the next attempt expects", second[0].Splits[0], first[0].Splits[0])
	equal(t, "first cause", second.succeed(1).FirstCause, "on groom g1: signal: killed")
}

func TestGroomThatRestartsWithinItsLeaseLosesItsTasks(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	c.submit(wire.JobSpec{})
	started(g)
	old := g.info
	g.restart()
	refused(t, errorOf(protocol.Heartbeat.Call(c.ctx, g.master, protocol.GroomReport{Groom: old, Sequence: 999})), rpc.Denied, "a later process is live")
	equal(t, "first cause", started(g).succeed(0).FirstCause, "groom g1 restarted")
}

// After a power cut the log still has every groom as live, so the job is placed on each dead one in turn.
func TestGroomsThatFailedTogetherCostOneAttempt(t *testing.T) {
	c := start(t, 1)
	grooms := []*groom{c.groom("g1", 1), c.groom("g2", 1), c.groom("g3", 1)}
	id := c.submit(wire.JobSpec{Tasks: 3, MaxAttempts: 3, Memory: grooms[0].info.Memory}) // It cannot be packed.
	for outage := range 2 {
		var workers crew
		for _, g := range grooms {
			w := g.launched()
			for w.Attempt.Epoch != uint64(3*outage+1) {
				w = g.launched()
			}
			workers = append(workers, w)
			g.silence()
		}
		workers.each(func(w *worker) error { return w.arrive(0, group.Start) })
		for i, g := range grooms {
			g.restart()
			c.until("the job is placed again", func() bool {
				s := c.status(id)
				if s.State.Ended() {
					t.Fatal(s.Error)
				}
				return s.Epoch == uint64(3*outage+i+2)
			})
		}
	}
	equal(t, "charges", charges(c.detail(id)), []bool{true, false, false, true, false, false, false})

	// One that fails at every launch must not keep the job going for ever.
	grooms[2].restart()
	contains(t, c.await(id, wire.JobFailed).Error, "gave up after 3 attempts: groom g1 restarted")
}

func TestLeavingGroomCostsNoAttempt(t *testing.T) {
	c := start(t, 1)
	g1 := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{MaxAttempts: 1})
	started(g1)
	g1.silence()
	overtaken := g1.report(func() {})
	g1.leave()
	must(protocol.Heartbeat.Call(c.ctx, g1.master, overtaken))(t)
	equal(t, "grooms after an overtaken heartbeat", len(c.describe().Grooms), 0)
	equal(t, "first cause", started(c.groom("g2", 1)).succeed(0).FirstCause, "")
	equal(t, "charges", charges(c.detail(id)), []bool{false, false})
}

func TestJobWaitsForTheGroomThatHoldsItsInput(t *testing.T) {
	c := start(t, 1)
	g1, holder := c.newGroom("g1", 1).serve().join(), c.newGroom("g2", 1).serve().join()
	c.write(filepath.Join(holder.info.DataDir, "edges"), "1 2\n")
	id := c.submit(wire.JobSpec{Inputs: inputs("groom://edges"), MaxAttempts: 1})
	started(holder)
	holder.leave()
	c.awaitReason(id, "some of its input is only on groom g2, which is down")
	c.submit(wire.JobSpec{})
	started(g1).succeed(0)
	holder.restart()
	equal(t, "epoch", started(holder).succeed(0).Epoch, 2)
}

func TestLostLaunchIsRepeated(t *testing.T) {
	c := start(t, 1)
	g := c.newGroom("g1", 1)
	g.deaf = 3
	g.join()
	c.submit(wire.JobSpec{})
	equal(t, "epoch", started(g).succeed(0).Epoch, 1)
}

func TestLaunchHasADeadline(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Timings.Launch = 100 * time.Millisecond })
	c.groom("g1", 1)
	s := c.await(c.submit(wire.JobSpec{MaxAttempts: 2}), wire.JobFailed)
	equal(t, "error", s.Error, "gave up after 2 attempts: the worker did not start in time on groom g1")
	c.awaitFiles()
}

func TestBrokenLinkIsPlacedDifferently(t *testing.T) {
	c := start(t, 1)
	g1, g2, g3 := c.groom("g1", 1), c.groom("g2", 1), c.groom("g3", 1)
	c.submit(wire.JobSpec{Tasks: 2})
	// It is g1 that is cut off, but the first report cannot show that.
	started(g1, g2)[0].fail(protocol.Failure{Kind: protocol.Link, Peer: "g2", Message: "no route to g2"})
	started(g1, g3)[0].fail(protocol.Failure{Kind: protocol.Link, Peer: "g3", Message: "no route to g3"})
	equal(t, "first cause", started(g2, g3).succeed(0).FirstCause, "on groom g1: no route to g2")
}

func TestStrayAttemptsAreStopped(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	stray := func(id wire.JobID) protocol.Stop {
		g.change(func() {
			g.attempts = append(g.attempts, protocol.AttemptReport{Attempt: protocol.AttemptID{Job: id, Epoch: 1}})
		})
		return g.stopped()
	}
	equal(t, "an unknown job is discarded", stray("job-unknown").Discard, true)

	reached, release := c.files.hold("stat", "/data/in", false)
	id := c.submit(wire.JobSpec{Inputs: inputs(c.write(c.path("in"), "x")), Output: c.path("out.tsv")})
	receive(c, "initTasks", reached)
	equal(t, "a job that is not initialised is discarded", stray(id).Discard, false)
	release()
	started(g).succeed(0)
	equal(t, "charges", charges(c.detail(id)), []bool{false})

	g.stopped()
	equal(t, "a job that has ended is discarded", stray(id).Discard, true)
	c.awaitFiles("in", "out.tsv")
}

func TestWorkerThatVanishesFromTheReportsEndsItsAttempt(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	c.submit(wire.JobSpec{})
	started(g)
	g.change(func() { g.attempts = nil })
	contains(t, started(g).succeed(0).FirstCause, "no longer has the worker")
}

func TestFatalFailureIsNotRetried(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 1), c.groom("g2", 1)
	id := c.submit(wire.JobSpec{Tasks: 2, Output: c.path("out")})
	workers := started(g1, g2).checkpoint(1)
	workers[0].fail(protocol.Failure{Kind: protocol.Link, Peer: "g2", Message: "connection reset"})
	workers[1].fail(protocol.Failure{Kind: protocol.Fatal, Message: "edges.txt:7: a negative weight", Stack: "goroutine 1"})
	s := c.await(id, wire.JobFailed)
	equal(t, "error, stack and epoch", fmt.Sprint(s.Error, "|", s.Stack, "|", s.Epoch), "edges.txt:7: a negative weight|goroutine 1|1")
	equal(t, "discarded", g1.stopped().Discard, true)
	c.awaitFiles()
}

func TestProgramThatAlwaysPanicsHasBoundedAttempts(t *testing.T) {
	const backoff = 20 * time.Millisecond
	c := start(t, 1, func(c *master.Config) { c.Timings.Backoff = backoff })
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{MaxAttempts: 3})
	for i := range 3 {
		// Saving the same superstep again is no progress.
		started(g).checkpoint(2)[0].fail(protocol.Failure{Kind: protocol.Crash, Message: fmt.Sprint("panic ", i), Stack: fmt.Sprint("stack ", i)})
	}
	s := c.await(id, wire.JobFailed)
	equal(t, "error", s.Error, "gave up after 3 attempts: on groom g1: panic 0; the last attempt: on groom g1: panic 2")
	equal(t, "stack", s.Stack, "stack 0")
	attempts := c.detail(id).Attempts
	if pause := attempts[2].StartedAt.Sub(*attempts[1].EndedAt); pause < 4*backoff {
		t.Errorf("the second backoff took only %v", pause)
	}
}

func TestLongJobOutlivesAnyNumberOfRareFaults(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	c.submit(wire.JobSpec{MaxAttempts: 2})
	for superstep := range int64(6) {
		started(g).checkpoint(superstep + 1)[0].fail(crash(fmt.Sprint("fault ", superstep)))
	}
	s := started(g).succeed(7)
	equal(t, "epoch", s.Epoch, 7)
	equal(t, "first cause", s.FirstCause, "on groom g1: fault 0")
}

func TestCheckpointCountsOnlyOnceCommitted(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Output: c.path("out.tsv")})
	staging := ".out.tsv.lockstep-" + string(id)
	w := started(g).checkpoint(1).checkpoint(2).checkpoint(3)[0]
	check(t, w.save(4))
	c.awaitFiles(staging, string(id), "state-e1-s2-0", "state-e1-s3-0", "state-e1-s4-0")

	w.fail(crash("killed while saving"))
	next := started(g)
	equal(t, "the superstep to resume from", next[0].Resume.Superstep, 3)
	next.checkpoint(5)
	c.awaitFiles(staging, string(id), "state-e1-s3-0", "state-e2-s5-0")
}

func TestCorruptCheckpointGivesWayToTheOlderAndThenToTheInput(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{MaxAttempts: 2})
	started(g).checkpoint(1).checkpoint(2)[0].fail(crash("killed"))
	for _, superstep := range []int64{2, 1} {
		w := started(g)[0]
		equal(t, "the superstep to resume from", w.Resume.Superstep, superstep)
		w.fail(protocol.Failure{Kind: protocol.BadCheckpoint, Message: "wrong checksum"})
	}
	last := started(g)
	equal(t, "the last checkpoint", last[0].Resume, nil)
	equal(t, "resumed from", last.succeed(3).ResumedFrom, 0)
	equal(t, "charges", charges(c.detail(id)), []bool{true, false, false, false})
}

func TestLargeJobsRunInTurnAndARecoveringOneKeepsItsPlace(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Timings.Backoff = 50 * time.Millisecond })
	g := c.groom("g1", 4)
	first := c.submit(wire.JobSpec{Tasks: 3})
	workers := started(g)
	second := c.submit(wire.JobSpec{Tasks: 3, Priority: wire.VeryHigh})
	c.awaitReason(second, "it needs 3 slots, but other jobs leave 1 free")

	workers[0].fail(crash("killed"))
	equal(t, "the next to run", started(g).succeed(0).ID, first)
	equal(t, "the last to run", started(g).succeed(0).ID, second)
}

func TestJobTooLargeForTheClusterReservesNothingAndFails(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Timings.Shortfall, c.Timings.Patience = 300*time.Millisecond, 1 })
	g := c.groom("g1", 4)
	large := c.submit(wire.JobSpec{Tasks: 3, Memory: 3 << 30})
	small := c.submit(wire.JobSpec{})
	equal(t, "the job that runs", started(g).succeed(0).ID, small)
	equal(t, "error", c.await(large, wire.JobFailed).Error,
		"the job cannot be placed: it needs 3 slots with 3.0 GiB of memory per task, but the live grooms have 2 in all")
}
