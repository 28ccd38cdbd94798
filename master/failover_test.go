package master_test

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// The leader is killed in the middle of each thing that it does for a job, in turn.
func TestNextLeaderCarriesOnAndLeavesNoFileBehind(t *testing.T) {
	t.Parallel()
	for name, at := range map[string]struct{ op, url string }{
		"initTasks":   {"stat", "/data/in"},
		"launch":      {"mkdir", "/data/.out"},
		"publishing":  {"move", "_SUCCESS"},
		"published":   {"remove", ".trash"},
		"cleaning up": {"remove", "/jobs/"},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, 3)
			g := c.groom("g1", 2)
			leader := c.leader()
			reached, _ := c.files.hold(at.op, at.url, false)
			killed := make(chan struct{})
			go func() {
				defer close(killed)
				select {
				case <-reached:
					leader.kill()
				case <-c.ctx.Done():
				}
			}()
			c.submit(wire.JobSpec{Tasks: 2, Inputs: inputs(c.write(c.path("in"), "xy")), Output: c.path("out")})
			equal(t, "epoch", started(g).succeed(1).Epoch, 1)
			receive(c, "the leader's death", killed)
			c.awaitFiles("in", "_SUCCESS", "part-00000", "part-00001")
		})
	}
}

func TestJobKilledDuringInitTasksNeverLaunches(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	reached, release := c.files.hold("stat", "/data/in", true)
	killed := c.submit(wire.JobSpec{Inputs: inputs(c.write(c.path("in"), "x"))})
	receive(c, "initTasks", reached)
	equal(t, "state", must(protocol.Kill.Call(c.ctx, c.user, killed))(t).State, wire.Killed)
	release()
	next := c.submit(wire.JobSpec{})
	equal(t, "the first job to launch", started(g).succeed(0).ID, next)
	equal(t, "events", eventKinds(c.detail(killed)), "submitted@0 killed@0")
}

func TestLeaderThatDiesInABarrierRollsNothingBack(t *testing.T) {
	c := start(t, 3)
	g1, g2 := c.groom("g1", 1), c.groom("g2", 1)
	c.submit(wire.JobSpec{Tasks: 2})
	workers := started(g1, g2).step(1)
	waiting := make(chan error, 1)
	go func() { waiting <- workers[0].arrive(2, group.Step) }()
	c.leader().kill()
	check(t, workers[1].arrive(2, group.Step))
	check(t, receive(c, "the barrier", waiting))
	equal(t, "epoch", workers.succeed(2).Epoch, 1)
}

func TestLostQuorumPausesJobsAndGroomsGetAFreshLease(t *testing.T) {
	c := start(t, 3, shortLease)
	g, gone := c.groom("g1", 1), c.groom("g2", 1)
	id := c.submit(wire.JobSpec{MaxAttempts: 1})
	workers := started(g)
	survivor := c.leader()
	var down []*node
	for _, n := range c.masters {
		if n != survivor {
			n.kill()
			down = append(down, n)
		}
	}
	gone.silence()
	c.until("the survivor steps down", func() bool { return !survivor.Leads() && survivor.Health() != nil })

	// The outage lasts longer than a lease.
	outage, cancel := context.WithCancel(c.ctx)
	client, began := c.as(creds.User, "analyst"), time.Now()
	client.Searching = func(why error) {
		if strings.Contains(why.Error(), "takes a majority of its masters") && time.Since(began) > c.config.Timings.Lease {
			cancel()
		}
	}
	refused(t, errorOf(protocol.Job.Call(outage, client, protocol.JobRequest{ID: id})), "", "the cluster has no leader")

	c.run(down[0])
	c.until("the groom that stayed away is lost", func() bool { return len(c.describe().Absent) > 0 })
	equal(t, "absent grooms", c.describe().Absent, []string{"g2"})
	equal(t, "epoch", workers.succeed(1).Epoch, 1)
}

func TestDirectivesCarryARisingTermAndAStaleLeaderGivesNone(t *testing.T) {
	c := start(t, 1)
	g := c.newGroom("g1", 1)
	before := must(protocol.Heartbeat.Call(c.ctx, g.master, g.report(nil)))(t).Term
	c.masters[0].kill()
	c.run(c.masters[0])
	after := must(protocol.Heartbeat.Call(c.ctx, g.master, g.report(nil)))(t).Term
	if after <= before {
		t.Errorf("term %d followed term %d", after, before)
	}
	report := g.report(nil)
	report.Term = after + 1
	refused(t, errorOf(protocol.Heartbeat.Call(c.ctx, c.masters[0].As(g.credential.Identity), report)), rpc.NotLeader, "has seen term")
}

func TestRestartOfEveryProcessKeepsQueuedJobsAndResumesRunningOnes(t *testing.T) {
	c := start(t, 3, func(c *master.Config) { c.Limits.LogEntries = 4 })
	g := c.groom("g1", 1)
	running := c.submit(wire.JobSpec{})
	started(g).checkpoint(2).step(3)
	queued := c.submit(wire.JobSpec{})
	g.silence()
	for _, n := range c.masters {
		n.kill()
	}
	for _, n := range c.masters {
		c.run(n)
	}
	g.restart()
	s := started(g).succeed(4)
	equal(t, "the first job", s.ID, running)
	equal(t, "resumed from", s.ResumedFrom, 2)
	equal(t, "the second job", started(g).succeed(0).ID, queued)
}

func TestRestartedMasterAdoptsOnlyAnExactMatch(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 1), c.groom("g2", 1)
	id := c.submit(wire.JobSpec{})
	workers := started(g1)
	c.masters[0].kill()
	otherEpoch := protocol.AttemptID{Job: id, Epoch: 2}
	g1.change(func() { g1.attempts = append(g1.attempts, protocol.AttemptReport{Attempt: otherEpoch}) })
	g2.change(func() {
		g2.attempts = append(g2.attempts, protocol.AttemptReport{Attempt: workers[0].Attempt, State: protocol.Failed})
	})
	c.run(c.masters[0])

	equal(t, "the stop of another epoch", g1.stopped(), protocol.Stop{Attempt: otherEpoch})
	equal(t, "the stop on another groom", g2.stopped(), protocol.Stop{Attempt: workers[0].Attempt})
	equal(t, "epoch", workers.succeed(1).Epoch, 1)
}

func TestKillComesTooLateOnceAWinnerIsLogged(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	reached, release := c.files.hold("move", "_SUCCESS", false)
	id := c.submit(wire.JobSpec{Output: c.path("out")})
	started(g).finish(1)
	receive(c, "publishing", reached)
	// Nor may the groom be told to discard the parts, or its loss undo the win.
	g.silence()
	check(t, g.beat(c.ctx))
	equal(t, "stops", len(g.stops), 0)
	g.leave()

	commits := metric(c.leader(), "applied_index")
	killed := make(chan wire.JobStatus, 1)
	go func() {
		s, _ := protocol.Kill.Call(c.ctx, c.user, id)
		killed <- s
	}()
	c.until("the kill is logged", func() bool { return metric(c.leader(), "applied_index") > commits })
	release()
	equal(t, "what the kill returns", receive(c, "the kill", killed).State, wire.Succeeded)
	c.awaitFiles("_SUCCESS", "part-00000")
}

func TestFailedPublicationPutsTheOldOutputBack(t *testing.T) {
	c := start(t, 1, shortOutage)
	g := c.groom("g1", 1)
	c.write(c.path("out/_SUCCESS"), "")
	c.write(c.path("out/part-00007"), "old")
	id := c.submit(wire.JobSpec{Output: c.path("out"), Overwrite: true})
	workers := started(g)
	c.files.hook.Store(new(func(_ context.Context, op, url string) error {
		if op == "move" && url == c.path("out") && !c.hasEnded(id) {
			return syscall.EIO
		}
		return nil
	}))
	workers.finish(1)
	contains(t, c.await(id, wire.JobFailed).Error, "publish", "input/output error")
	c.awaitFiles("_SUCCESS", "part-00007")
}

func (c *cluster) hasEnded(id wire.JobID) bool {
	reply, _ := protocol.Job.Call(c.ctx, c.user, protocol.JobRequest{ID: id})
	return reply.Status.State.Ended()
}

func TestFolderMadeLateByAFrozenLeaderIsRemoved(t *testing.T) {
	c := start(t, 3)
	c.groom("g1", 1)
	frozen := c.leader()
	reached, release := c.files.hold("mkdir", "/data/.out", true)
	defer release()
	id := c.submit(wire.JobSpec{Output: c.path("out")})
	receive(c, "the launch", reached)
	must(protocol.Kill.Call(c.ctx, c.user, id))(t)
	c.until("the job has retired", func() bool { return metric(frozen, "history_jobs") == 1 })

	release()
	c.until("the late folder has been made", func() bool { return errorOf(os.Stat(c.path(""))) == nil })
	c.awaitFiles()
}

func TestWaitingJobsStartInOrderAfterTheLeaderIsKilled(t *testing.T) {
	t.Parallel()
	for scheduler, want := range map[string]string{"fifo": "ecbfad", "fair": "fecbad"} {
		t.Run(scheduler, func(t *testing.T) {
			c := start(t, 3, func(c *master.Config) { c.Scheduler = scheduler })
			g := c.groom("g1", 1)
			c.submit(wire.JobSpec{})
			blocker := started(g)
			c.submit(wire.JobSpec{Name: "a", Priority: wire.Low})
			c.submit(wire.JobSpec{Name: "b"})
			c.submit(wire.JobSpec{Name: "c", Priority: wire.High})
			c.submit(wire.JobSpec{Name: "d", Priority: wire.VeryLow})
			raised := c.submit(wire.JobSpec{Name: "e", Priority: wire.Low})
			must(trySubmit(c.ctx, c.as(creds.User, "auditor"), wire.JobSpec{Name: "f"}))(t)
			must(protocol.SetPriority.Call(c.ctx, c.user, protocol.PriorityRequest{ID: raised, Priority: wire.VeryHigh}))(t)

			c.leader().kill()
			blocker.succeed(0)
			order := ""
			for range want {
				order += started(g).succeed(0).Name
			}
			equal(t, "order", order, want)
		})
	}
}

func TestStoppingLeaderHandsOverWithoutAnElectionTimeout(t *testing.T) {
	c := start(t, 3)
	first := c.leader()
	// Followers that would wait longer than the test lasts can only lead by being handed the lead.
	for _, n := range c.masters {
		if n != first {
			n.stop()
			n.config.Timings.Election = time.Hour
			c.run(n)
			c.submit(wire.JobSpec{})
			c.until("the follower has rejoined", func() bool { return n.Health() == nil })
		}
	}
	first.stop()
	if c.leader() == first {
		t.Error("a stopped master still leads")
	}
}
