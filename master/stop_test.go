package master_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// These tests are about the planned ends of an attempt, and jobs that are resumed.

func (c *cluster) suspend(id wire.JobID, grace *time.Duration) (wire.JobStatus, error) {
	return protocol.Suspend.Call(c.ctx, c.user, protocol.SuspendRequest{ID: id, Grace: grace})
}

func (c *cluster) resume(id wire.JobID) (wire.JobStatus, error) {
	return protocol.Resume.Call(c.ctx, c.user, id)
}

// stopAt takes the checkpoint that ends the attempt.
func (workers crew) stopAt(superstep int64) {
	workers.each(func(w *worker) error {
		if err := errors.Join(w.save(superstep), w.arrive(superstep, group.Save)); !errors.Is(err, group.ErrFenced) {
			return errors.Join(errors.New("the worker was let past the checkpoint"), err)
		}
		return nil
	})
}

func (w *worker) enter(phase string) {
	w.report(func(r *protocol.AttemptReport) { r.Tasks = []protocol.TaskReport{{Phase: phase}} })
}

func TestASuspendedJobKeepsItsCheckpointAndItsOutputThroughAFailover(t *testing.T) {
	c := start(t, 3)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Output: c.path("out.tsv"), MaxAttempts: 1})
	workers := started(g).step(35)
	refused(t, errorOf(protocol.Suspend.Call(c.ctx, c.as(creds.User, "other"), protocol.SuspendRequest{ID: id})), rpc.Denied, "belongs to analyst")
	equal(t, "reason", must(c.suspend(id, nil))(t).Reason, "it stops at its next checkpoint: suspended by analyst")
	c.leader().kill()
	workers.stopAt(36)
	c.await(id, wire.Suspended)
	equal(t, "the files are discarded", g.stopped().Discard, false)

	refused(t, errorOf(trySubmit(c.ctx, c.user, wire.JobSpec{Output: c.path("out.tsv")})), rpc.Exists, string(id))
	c.submit(wire.JobSpec{Name: "other"})
	equal(t, "the job in its slot", started(g).succeed(0).Name, "other")
	must(c.resume(id))(t)
	equal(t, "first cause", started(g).succeed(40).FirstCause, "")
	equal(t, "events", eventKinds(c.detail(id)),
		"submitted@0 initialised@0 started@0 checkpoint@36 interrupted@36 suspended@36 resumed@36 recovered@36 finished@40 succeeded@40")
	refused(t, errorOf(c.resume(id)), rpc.Invalid, "its state is succeeded")
}

func TestTheSweepSparesWhatAJobNeedsToBeResumed(t *testing.T) {
	for state, stop := range map[wire.JobState]func(*cluster, crew){
		wire.Suspended: func(c *cluster, workers crew) {
			must(c.suspend(workers[0].Attempt.Job, nil))(c)
			workers.stopAt(2)
		},
		wire.JobFailed: func(_ *cluster, workers crew) { workers.checkpoint(2)[0].fail(crash("killed")) },
	} {
		t.Run(string(state), func(t *testing.T) {
			c := start(t, 1)
			program, unused := artifact("program", "1"), artifact("unused", "2")
			must(c.stage(program, 0, "1"))(t)
			must(c.stage(unused, 0, "2"))(t)
			g := c.groom("g1", 1)
			id := c.submit(wire.JobSpec{Program: wire.Program{Executable: &program, Platform: "linux/amd64"}, MaxAttempts: 1})
			workers := started(g).step(1)
			stop(c, workers)
			c.await(id, state)

			// The sweep that takes the unused artifact has passed over all the rest.
			n := c.masters[0]
			n.kill()
			n.config.Timings.Sweep, n.config.Timings.ArtifactLife, n.config.Timings.ResultLife = 20*time.Millisecond, time.Millisecond, time.Millisecond
			c.run(n)
			c.until("the unused artifact is gone", func() bool {
				return errorOf(os.Stat(filepath.Join(workers[0].ArtifactFolder, unused.Digest))) != nil
			})
			must(c.resume(id))(t)
			workers = started(g)
			must(os.Stat(filepath.Join(workers[0].ArtifactFolder, program.Digest)))(t)
			must(os.Stat(filepath.Join(workers[0].CheckpointFolder, "state-e1-s2-0")))(t)
			equal(t, "the superstep resumed from", workers.succeed(3).ResumedFrom, 2)
		})
	}
}

func TestSuspendingInEachStage(t *testing.T) {
	c := start(t, 1)
	id := c.submit(wire.JobSpec{})
	equal(t, "a job that waits", must(c.suspend(id, nil))(t).State, wire.Suspended)
	g := c.groom("g1", 1)
	must(c.resume(id))(t)

	started(g)[0].enter("load")
	must(c.suspend(id, nil))(t)
	c.await(id, wire.Suspended)
	must(c.resume(id))(t)

	// A fault does not undo the request, but a resumption does.
	workers := started(g).step(1)
	must(c.suspend(id, nil))(t)
	workers[0].fail(crash("killed"))
	c.await(id, wire.Suspended)
	must(c.resume(id))(t)
	workers = started(g).step(1)
	must(c.suspend(id, nil))(t)
	equal(t, "suspending", must(c.resume(id))(t).Suspending, false)

	workers.checkpoint(2)[0].enter("write")
	must(c.suspend(id, nil))(t)
	equal(t, "epoch", workers.succeed(2).Epoch, 3)
}

func TestAJobWithoutCheckpointsIsStoppedOnlyAfterAGracePeriod(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{CheckpointEvery: wire.NoCheckpoints})
	started(g).step(5)
	refused(t, errorOf(c.suspend(id, nil)), rpc.Invalid, "would start again from the beginning")
	must(c.suspend(id, new(time.Millisecond)))(t)
	c.await(id, wire.Suspended)
	equal(t, "cause", c.detail(id).Attempts[0].Cause, "suspended by analyst, and no checkpoint came in time")
	equal(t, "state", must(protocol.Kill.Call(c.ctx, c.user, id))(t).State, wire.Killed)
	c.awaitFiles()
}

func TestGroomsThatGoWithNoticeCostNoAttemptAndNoSuperstep(t *testing.T) {
	c := start(t, 1)
	g1, g2, g3 := c.groom("g1", 1), c.groom("g2", 1), c.groom("g3", 1)
	id := c.submit(wire.JobSpec{Tasks: 3, MaxAttempts: 1, SuperstepTimeout: time.Minute})
	drain := func(r protocol.DrainRequest) { must(protocol.Drain.Call(c.ctx, c.admin, r))(t) }
	workers := started(g1, g2, g3).step(3)
	drain(protocol.DrainRequest{Groom: "g3", Now: true, Grace: time.Hour})
	drain(protocol.DrainRequest{Groom: "g3", Undo: true})
	workers.checkpoint(4)
	drain(protocol.DrainRequest{Groom: "g3", Now: true, Grace: time.Hour})
	workers.stopAt(5)

	workers = started(g1, g2).step(6)
	equal(t, "the superstep resumed from", workers[0].Resume.Superstep, 5)
	equal(t, "the slots and the timeout of two tasks", [2]int{workers[0].Slots, int(workers[0].Spec.SuperstepTimeout.Minutes())}, [2]int{1, 2})
	g2.change(func() { g2.info.Stopping = true })
	c.awaitReason(id, "it stops at its next checkpoint: groom g2 was shut down; its 3 tasks share 2 slots")
	workers[1].fail(crash("the signal reached the worker too"))
	equal(t, "slots", started(g1).succeed(7).Slots, 1)
}

func TestAJobThatOutgrowsItsMemoryWhilePackedWaitsForGrooms(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 1), c.groom("g2", 1)
	id := c.submit(wire.JobSpec{Tasks: 2, MaxAttempts: 1})
	started(g1, g2)
	g2.leave()
	shortage := protocol.Failure{Kind: protocol.Fatal, Shortage: true, Message: "no memory"}
	started(g1)[0].fail(shortage)
	c.awaitReason(id, "having run out of memory in fewer")
	started(g1, c.groom("g3", 1))[0].fail(shortage)
	equal(t, "error", c.await(id, wire.JobFailed).Error, "no memory")
}

func TestAJobThatFailedForAPassingCauseCanBeResumed(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Timings.Shortfall = time.Millisecond })
	g := c.groom("g1", 1)
	out := c.path("out.tsv")
	id := c.submit(wire.JobSpec{Output: out, Overwrite: true, MaxAttempts: 1})
	started(g).checkpoint(7)[0].fail(crash("killed"))
	equal(t, "resumable", c.await(id, wire.JobFailed).ResumableUntil != nil, true)
	equal(t, "the files are discarded", g.stopped().Discard, false)
	c.awaitFiles(string(id), "state-e1-s7-0")

	// Its output is free for others meanwhile.
	other := c.submit(wire.JobSpec{Output: out})
	workers := started(g)
	refused(t, errorOf(c.resume(id)), rpc.Exists, string(other))
	workers.succeed(0)
	refused(t, errorOf(c.resume(id)), rpc.Exists, "may have been written since")
	check(t, os.Remove(out))

	must(c.resume(id))(t)
	started(g)
	g.leave()
	contains(t, c.await(id, wire.JobFailed).Error, "cannot be placed")
	g = c.groom("g2", 1)
	must(c.resume(id))(t)
	s := started(g).succeed(9)
	equal(t, "the superstep resumed from, and the error", [2]any{s.ResumedFrom, s.Error}, [2]any{int64(7), ""})
	c.awaitFiles("out.tsv")
}

func TestTheCheckpointOfAFailedJobIsNotKeptForEver(t *testing.T) {
	for name, test := range map[string]struct {
		life    time.Duration
		failure protocol.Failure
		kill    bool
	}{
		"its time is up": {life: time.Millisecond},
		"it is killed":   {kill: true},
		"it panicked":    {failure: protocol.Failure{Stack: "main.go:1"}},
		"bad input":      {failure: protocol.Failure{Kind: protocol.Fatal}},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, 1, func(c *master.Config) { c.Timings.CheckpointLife = test.life })
			g := c.groom("g1", 1)
			id := c.submit(wire.JobSpec{MaxAttempts: 1})
			started(g).checkpoint(7)[0].fail(test.failure)
			if c.await(id, wire.JobFailed); test.kill {
				must(protocol.Kill.Call(c.ctx, c.user, id))(t)
			}
			c.awaitFiles()
			refused(t, errorOf(c.resume(id)), rpc.Invalid, "no checkpoint of it is kept")
			c.until("it has been counted once", func() bool {
				return metric(c.masters[0], "jobs_ended_total") == 1 && metric(c.masters[0], "history_jobs") == 1
			})
		})
	}
}
