package master_test

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
)

// These tests are about file systems that hang instead of failing.

func TestKilledJobsWhoseInputHangsHoldUpNoOthers(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	reached, mounted := make(chan struct{}, 1), make(chan struct{})
	defer close(mounted)
	c.files.hook.Store(new(func(_ context.Context, _, url string) error {
		if url == c.path("hung") {
			reached <- struct{}{}
			<-mounted // as on a dead network mount, whatever the context says
		}
		return nil
	}))
	for range 10 { // more than the pool holds
		id := c.submit(wire.JobSpec{Inputs: inputs(c.path("hung"))})
		receive(c, "initTasks", reached)
		must(protocol.Kill.Call(c.ctx, c.user, id))(t)
	}
	c.submit(wire.JobSpec{})
	started(g).succeed(0)
}

// hang makes every operation of a kind on a matching URL wait until the test ends, as on a dead network mount.
func (c *cluster) hang(op, part string) {
	mounted := make(chan struct{})
	c.Cleanup(func() { close(mounted) })
	c.files.hook.Store(new(func(_ context.Context, o, url string) error {
		if o == op && strings.Contains(url, part) {
			<-mounted
			return syscall.EIO
		}
		return nil
	}))
}

func TestOutputsThatHangFailTheirOwnJobsAndNoOthers(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Timings.FileTimeout = time.Second })
	const jobs = 40 // more than the pool holds
	g := c.groom("g1", jobs)
	c.hang("mkdir", "/data/.hung")
	var ids []wire.JobID
	for i := range jobs {
		ids = append(ids, c.submit(wire.JobSpec{Output: c.path(fmt.Sprint("hung", i)), MaxAttempts: 1}))
	}
	for _, id := range ids {
		contains(t, c.await(id, wire.JobFailed).Error, c.path("hung"), "the file system has not answered for 1s")
	}
	c.submit(wire.JobSpec{Output: c.path("healthy"), MaxAttempts: 50})
	started(g).succeed(0)
}

func TestPublishingThatHangsFailsTheJob(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Timings.FileTimeout = 500 * time.Millisecond })
	g := c.groom("g1", 1)
	id := c.submit(wire.JobSpec{Output: c.path("out"), MaxAttempts: 50})
	workers := started(g)
	c.hang("move", "/data/out")
	workers.finish(0)
	equal(t, "error", c.await(id, wire.JobFailed).Error, "publish "+c.path("out")+": the file system has not answered for 5s")
	c.awaitFiles()
}
