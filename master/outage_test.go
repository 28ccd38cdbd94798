package master_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

// These tests are about storage that is away or full for a while, and about checkpoints that cannot be trusted.

// away makes every operation on a matching URL fail, until the result is called.
func (c *cluster) away(part string) (back func()) {
	c.files.hook.Store(new(func(_ context.Context, _, url string) error {
		if strings.Contains(url, part) {
			return syscall.ESTALE
		}
		return nil
	}))
	return func() { c.files.hook.Store(nil) }
}

func shortOutage(c *master.Config) { c.Timings.Outage = 20 * time.Millisecond }

func outage(message string) protocol.Failure {
	return protocol.Failure{Kind: protocol.Outage, Message: message}
}

func TestAnOutageCostsNoAttemptAndNoCheckpoint(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{MaxAttempts: 1, Output: c.path("out")})
	workers := started(g).checkpoint(3)
	back := c.away("/store/")
	workers[0].fail(outage("no space left on device"))
	c.awaitReason(id, "it waits for its files: the cluster's store")
	c.until("it has been tried often", func() bool { return c.status(id).Epoch > 6 })
	back()

	workers = started(g)
	equal(t, "the superstep to resume from", workers[0].Resume.Superstep, 3)
	back = c.away("/data/")
	workers.finish(4)
	c.awaitReason(id, "it waits for its files: publish")
	back()
	c.await(id, wire.Succeeded)
	equal(t, "whether any attempt was charged", slices.Contains(charges(c.detail(id)), true), false)
}

func TestAnOutageThatNeverEndsFailsTheJob(t *testing.T) {
	c := start(t, 1, shortOutage)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{MaxAttempts: 2})
	workers := started(g)
	c.away("/store/")
	workers[0].fail(outage("writing part-00000: stale file handle"))
	contains(t, c.await(id, wire.JobFailed).Error, "gave up after 2 attempts", syscall.ESTALE.Error())
}

func (workers crew) unproven(superstep int64) crew {
	return workers.each(func(w *worker) error {
		a := group.Arrival{
			Job: string(w.Attempt.Job), Epoch: w.Attempt.Epoch, Barrier: group.Barrier{Superstep: superstep, Kind: group.Save},
			Parts: []group.Part{{Unproven: true, Needs: []group.Name{{Epoch: w.Attempt.Epoch, Superstep: 1}}}},
		}
		return errors.Join(w.save(superstep), errorOf(protocol.Arrive.Call(w.g.c.ctx, w.g.master, a)))
	})
}

func TestAProgramThatDoesNotRepeatItselfStartsAgainAndSaysWhy(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Output: c.path("out.tsv")})
	started(g).unproven(2)[0].fail(crash("killed"))
	workers := started(g)
	equal(t, "what a lone checkpoint, which nothing can be checked against, resumes from", workers[0].Resume, nil)

	workers.checkpoint(1).unproven(2).unproven(4).unproven(6)
	c.awaitFiles(".out.tsv.lockstep-"+string(id), string(id), "state-e2-s1-0", "state-e2-s4-0", "state-e2-s6-0")
	workers[0].fail(crash("killed"))
	w := started(g)[0]
	equal(t, "resumed from, and checked at", [3]int64{c.status(id).ResumedFrom, w.Resume.Superstep, w.Check.Superstep}, [3]int64{4, 4, 6})

	w.fail(protocol.Failure{Kind: protocol.Diverged, Message: "it differed in its state"})
	workers = started(g)
	equal(t, "the checkpoint", workers[0].Resume, nil)
	equal(t, "how often it takes more", workers[0].Spec.CheckpointEvery, wire.NoCheckpoints)
	contains(t, fmt.Sprint(workers.succeed(9).Summary), "{started again it differed in its state}")
	equal(t, "charges", charges(c.detail(id)), []bool{true, true, false, false})
}
