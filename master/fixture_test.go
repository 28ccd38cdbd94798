package master_test

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
	"github.com/lockstep-bsp/lockstep/master/internal/state"
)

var writeFixture = flag.Bool("write-fixture", false, "add a master folder of the current format to testdata")

// fixtureClusters has, by format, the ID of the cluster in the stored folder.
var fixtureClusters = map[int]string{1: "cluster-hurf3fex43aw", 2: "cluster-d4zdg7not2lw", 3: "cluster-jfipeua2yr4t"}

// Each format has a stored folder, which is never written again, so that later versions prove they open it.
func TestStoredFoldersStillOpen(t *testing.T) {
	t.Parallel()
	for format := 1; format <= state.Format; format++ {
		path := filepath.Join("testdata", fmt.Sprintf("folder-format-%d.zip", format))
		if *writeFixture && format == state.Format {
			makeFixture(t, path)
		}
		c := newCluster(t, func(c *master.Config) { c.Timings.CheckpointLife = 100 * 365 * 24 * time.Hour })
		stored := must(zip.OpenReader(path))(t)
		check(t, errors.Join(os.CopyFS(filepath.Join(c.dir, "m1"), stored), stored.Close()))
		root := filepath.Join(c.config.Store, fixtureClusters[format])
		check(t, os.MkdirAll(root, 0o755))
		c.found(1)

		ids := map[string]wire.JobID{}
		var story []string
		for _, s := range must(protocol.Jobs.Call(c.ctx, c.user, protocol.JobsRequest{Ended: 9}))(t) {
			ids[s.Name] = s.ID
			story = append(story, fmt.Sprint(s.Name, ": ", s.User, " ", s.Priority, " ", eventKinds(c.detail(s.ID))))
		}
		var stopped string
		if format >= 3 {
			stopped = "expired: analyst normal submitted@0 initialised@0 started@0 checkpoint@7 interrupted@7 failed@7\n" +
				"kept: analyst normal submitted@0 initialised@0 started@0 checkpoint@7 interrupted@7 failed@7\n" +
				"suspended: analyst normal submitted@0 initialised@0 started@0 checkpoint@2 interrupted@2 recovered@2 interrupted@2 recovered@2 " +
				"checkpoint@4 interrupted@4 recovered@4 checkpoint@6 interrupted@6 suspended@6 resumed@6 suspended@6\n"
		}
		equal(t, "jobs", strings.Join(story, "\n"), strings.Join([]string{
			"waiting: analyst high submitted@0 initialised@0 priority@0",
			stopped + "failed: analyst normal submitted@0 initialised@0 started@0 failed@0",
			"won: analyst normal submitted@0 initialised@0 started@0 finished@1 succeeded@1",
			stopped + "running: analyst normal submitted@0 initialised@0 started@0 checkpoint@2 interrupted@2 recovered@2 checkpoint@4",
			"old: analyst normal submitted@0 initialised@0 started@0 checkpoint@1 finished@3 succeeded@3",
		}, "\n"))
		old := c.detail(ids["old"])
		equal(t, "counters", old.Status.Counters, map[string]int64{"lines": 1})
		equal(t, "timeline", old.Timelines[0].Spans[3].Active, 1)
		equal(t, "error", c.status(ids["failed"]).Error, "bad input")
		cluster := c.describe()
		equal(t, "the master's address, which has changed", cluster.Masters[0].Address, c.addresses[0])
		equal(t, "cluster", fmt.Sprint(len(cluster.Grooms), cluster.Grooms[1].Draining, cluster.Absent, cluster.Revoked), "2 true [g3] [abc]")

		g := c.newGroom("g1", 2)
		g.info.Incarnation = 2
		s := started(g.join()).succeed(5)
		equal(t, "the running job", fmt.Sprint(s.Name, " ", s.ResumedFrom, " ", s.FirstCause), "running 4 on groom g1: killed")
		equal(t, "the waiting job", started(g).succeed(0).Name, "waiting")
		equal(t, "the mode of the cluster's folder", modeOf(t, root), 0o700)
		if format >= 3 {
			refused(t, errorOf(c.resume(ids["expired"])), rpc.Invalid, "no checkpoint of it is kept")
			for name, checkpoint := range map[string]int64{"suspended": 6, "kept": 7} {
				must(c.resume(ids[name]))(t)
				equal(t, "the superstep that "+name+" goes on from", started(g).succeed(9).ResumedFrom, checkpoint)
			}
		}
	}
}

// makeFixture stores a folder with jobs in its snapshot and its history, and every kind of command in the log after them.
func makeFixture(t *testing.T, path string) {
	c := newCluster(t, shortLease, func(c *master.Config) { c.Timings.Forget = time.Millisecond }).found(1)
	n, g := c.masters[0], c.groom("g1", 2)
	c.submit(wire.JobSpec{Name: "old"})
	started(g).checkpoint(1).succeed(3)
	c.submit(wire.JobSpec{Name: "running"})
	running := started(g).checkpoint(2)
	stopJobs(c, g)
	c.until("the ended jobs have retired", func() bool { return metric(n, "history_jobs") == 2 })
	n.stop()
	n.config.Limits.LogEntries = 2
	c.run(n)
	c.leader()
	c.awaitSnapshot(n)
	n.stop()
	n.config.Limits.LogEntries = 0
	c.run(n)

	running[0].fail(crash("killed"))
	started(g).checkpoint(4)
	c.submit(wire.JobSpec{Name: "won"})
	started(g).succeed(1)
	failed := c.submit(wire.JobSpec{Name: "failed"})
	started(g)[0].fail(protocol.Failure{Kind: protocol.Fatal, Message: "bad input"})
	c.await(failed, wire.JobFailed)
	stopJobs(c, g)
	c.groom("g2", 1)
	must(protocol.Drain.Call(c.ctx, c.admin, protocol.DrainRequest{Groom: "g2"}))(t)
	c.groom("g3", 1).leave()
	must(protocol.Revoke.Call(c.ctx, c.admin, "abc"))(t)
	waiting := c.submit(wire.JobSpec{Name: "waiting", Tasks: 2})
	c.awaitReason(waiting, "leave 1 free")
	must(protocol.SetPriority.Call(c.ctx, c.user, protocol.PriorityRequest{ID: waiting, Priority: wire.High}))(t)
	c.until("the ended jobs have retired", func() bool { return metric(n, "history_jobs") == 5 })
	n.stop()

	file := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666))(t)
	archive := zip.NewWriter(file)
	check(t, errors.Join(archive.AddFS(os.DirFS(n.config.Dir)), archive.Close(), file.Close()))
}

// stopJobs uses one free slot of a groom. It packs and spreads a job, stops it for every cause and leaves it suspended.
// Two more fail, and one of them keeps its checkpoint.
func stopJobs(c *cluster, g *groom) {
	spot := c.pooled(c.issue(creds.Pool, "spot"), "g", true).join()
	id := c.submit(wire.JobSpec{Name: "suspended", Tasks: 2})
	workers := started(g, spot).step(1)
	must(protocol.Drain.Call(c.ctx, c.admin, protocol.DrainRequest{Groom: spot.info.Name, Now: true, Grace: time.Hour}))(c)
	workers.stopAt(2)
	started(g)[0].enter("load")
	must(protocol.Drain.Call(c.ctx, c.admin, protocol.DrainRequest{Groom: spot.info.Name, Undo: true}))(c)
	workers = started(g, spot).step(3)
	spot.change(func() { spot.info.Stopping = true })
	c.awaitReason(id, "was shut down")
	workers.stopAt(4)
	spot.leave()
	workers = started(g).step(5)
	must(c.suspend(id, new(time.Hour)))(c)
	workers.stopAt(6)
	must(c.resume(id))(c)
	must(c.suspend(id, nil))(c)
	for _, name := range []string{"kept", "expired"} {
		id = c.submit(wire.JobSpec{Name: name, MaxAttempts: 1})
		started(g).checkpoint(7)[0].fail(crash("killed"))
		c.await(id, wire.JobFailed)
	}
	must(protocol.Kill.Call(c.ctx, c.user, id))(c)
	c.until("the pool's groom is forgotten", func() bool { return len(c.describe().Absent) == 0 })
}
