package master_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
)

// metric returns the sum of a gauge or a counter over its labels. Gathering also checks the collector.
func metric(n *node, name string) (sum float64) {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(n.Collector())
	families, err := registry.Gather()
	if err != nil {
		panic(err)
	}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == "lockstep_master_"+name {
				sum += m.GetGauge().GetValue() + m.GetCounter().GetValue()
			}
		}
	}
	return sum
}

// addMaster starts a new master and makes it a member.
func (c *cluster) addMaster(id string) *node {
	c.Helper()
	n := c.newNode(id)
	c.run(n)
	refused(c, n.Health(), "", "has not been added")
	c.user, c.admin = c.as(creds.User, "analyst"), c.as(creds.Admin, "operator")
	must(protocol.AddMaster.Call(c.ctx, c.admin, protocol.MasterAddress(n.peer())))(c)
	return n
}

func (c *cluster) masterIDs() (ids []string) {
	for _, m := range c.describe().Masters {
		if m.Up && !m.Joining {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

func (c *cluster) awaitSnapshot(n *node) {
	c.until("a snapshot is taken", func() bool {
		found, _ := filepath.Glob(filepath.Join(n.config.Dir, "snapshots", "*[0-9]"))
		return len(found) > 0
	})
}

func TestEveryMasterIsReplacedWhileAJobRunsAndTheHistoryFollows(t *testing.T) {
	c := start(t, 3, func(c *master.Config) { c.Limits.LogEntries = 4 })
	g := c.groom("g1", 1)
	ended := c.submit(wire.JobSpec{})
	started(g).checkpoint(1).succeed(2)
	story := c.detail(ended)
	c.submit(wire.JobSpec{})
	workers := started(g)
	for _, n := range c.masters { // The log is then too short for a new master, which needs the snapshot.
		c.awaitSnapshot(n)
	}

	for i, old := range slices.Clone(c.masters) {
		added := c.addMaster(fmt.Sprint("new", i+1))
		c.until("the groom has heard of the new master", func() bool {
			g.mu.Lock()
			defer g.mu.Unlock()
			return slices.Contains(g.masters, added.peer().Address)
		})
		must(protocol.RemoveMaster.Call(c.ctx, c.admin, old.peer().ID))(t)
		old.stop()
		workers.step(int64(i + 1))
	}
	c.until("only the new masters remain", func() bool { return slices.Equal(c.masterIDs(), []string{"new1", "new2", "new3"}) })
	equal(t, "epoch", workers.succeed(4).Epoch, 1)
	equal(t, "the earlier job", c.detail(ended), story)
}

func TestMembershipChangesThatWouldStopTheClusterAreRefused(t *testing.T) {
	c := start(t, 3)
	add := func(id, address string) error {
		return errorOf(protocol.AddMaster.Call(c.ctx, c.admin, protocol.MasterAddress{ID: id, Address: address}))
	}
	down := c.newNode("m4")
	refused(t, add("m4", down.peer().Address), rpc.Failed, "cannot reach master m4")
	refused(t, add("m4", c.addresses[0]), rpc.Failed, "is m1, not m4")
	refused(t, add("m4", ":7000"), rpc.Invalid, "cannot reach a master at :7000")
	down.config.Peers = []master.Peer{down.peer()}
	c.run(down)
	c.until("it has founded a cluster of its own", down.Leads)
	refused(t, add("m4", down.peer().Address), rpc.Invalid, "another cluster")

	c.masters[2].kill()
	refused(t, errorOf(protocol.RemoveMaster.Call(c.ctx, c.admin, "m1")), rpc.Invalid, "1 of 2 masters would be up")
	equal(t, "removing a stranger", must(protocol.RemoveMaster.Call(c.ctx, c.admin, "m9"))(t), false)
	must(protocol.RemoveMaster.Call(c.ctx, c.admin, "m3"))(t)
	must(protocol.RemoveMaster.Call(c.ctx, c.admin, "m2"))(t)
	refused(t, errorOf(protocol.RemoveMaster.Call(c.ctx, c.admin, "m1")), rpc.Invalid, "0 of 0 masters")
}

func TestDrainedGroomTakesNoNewTasks(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 4), c.groom("g2", 1)
	drain := func(r protocol.DrainRequest) wire.GroomStatus { return must(protocol.Drain.Call(c.ctx, c.admin, r))(t) }
	refused(t, errorOf(protocol.Drain.Call(c.ctx, c.admin, protocol.DrainRequest{Groom: "g9"})), rpc.NotFound, "g9")

	c.submit(wire.JobSpec{MaxAttempts: 1})
	workers := started(g1).checkpoint(1)
	equal(t, "slots in use after a gentle drain", drain(protocol.DrainRequest{Groom: "g1"}).UsedSlots, 1)
	workers.checkpoint(2)
	equal(t, "slots in use after a drain now", drain(protocol.DrainRequest{Groom: "g1", Now: true}).UsedSlots, 0)
	equal(t, "resumed from", started(g2).succeed(3).ResumedFrom, 2)

	g1.leave()
	equal(t, "absent grooms", len(c.describe().Absent), 1)
	g1.restart()
	c.awaitReason(c.submit(wire.JobSpec{Tasks: 2}), "the live grooms have 1 in all")
	drain(protocol.DrainRequest{Groom: "g1", Undo: true})
	started(g1, g2).succeed(0)
}

func (c *cluster) saveSnapshot() []byte {
	first := must(protocol.SaveSnapshot.Call(c.ctx, c.admin, protocol.SnapshotRequest{}))(c)
	rest := must(protocol.SaveSnapshot.Call(c.ctx, c.admin, protocol.SnapshotRequest{ID: first.ID, Offset: 10}))(c)
	equal(c, "size", int64(10+len(rest.Data)), first.Size)
	return append(first.Data[:10], rest.Data...)
}

func TestSnapshotRestoresACluster(t *testing.T) {
	c := start(t, 1)
	g := c.groom("g1", 1)
	ended := c.submit(wire.JobSpec{})
	started(g).succeed(0)
	running := c.submit(wire.JobSpec{})
	workers := started(g).checkpoint(1)
	saved := c.saveSnapshot()
	refused(t, errorOf(protocol.SaveSnapshot.Call(c.ctx, c.admin, protocol.SnapshotRequest{ID: "older"})), rpc.NotFound, "gone")

	// The snapshot knows nothing of the second attempt, which must not pass for one of the restored cluster's.
	workers[0].fail(crash("killed"))
	started(g)
	n := c.masters[0]
	term := metric(n, "term")
	n.kill()
	refused(t, master.Restore(n.config.Dir, n.peer(), bytes.NewReader(saved)), "", "restore into a new folder")
	n.config.Dir += "-restored"
	refused(t, master.Restore(n.config.Dir, n.peer(), bytes.NewReader(saved[:len(saved)-1])), "", "damaged or cut short")
	check(t, master.Restore(n.config.Dir, n.peer(), bytes.NewReader(saved)))
	c.run(n)

	s := started(g).succeed(2)
	if s.ID != running || s.ResumedFrom != 1 || s.Epoch <= 2 || metric(n, "term") <= term {
		t.Errorf("after term %v, term %v ended a job as %+v", term, metric(n, "term"), s)
	}
	equal(t, "the earlier result", string(must(protocol.Result.Call(c.ctx, c.user, protocol.ResultRequest{ID: ended}))(t).Data), "task 0\n")
}

func TestRestoredJobDoesNotOverwriteALaterResult(t *testing.T) {
	c := start(t, 1)
	id := c.submit(wire.JobSpec{Output: c.path("out.tsv"), Overwrite: true})
	saved, n := c.saveSnapshot(), c.masters[0]
	n.kill()
	c.write(c.path("out.tsv"), "a later result")
	n.config.Dir += "-restored"
	check(t, master.Restore(n.config.Dir, n.peer(), bytes.NewReader(saved)))
	c.run(n)
	c.groom("g1", 1)
	contains(t, c.await(id, wire.JobFailed).Error, "--overwrite")
	equal(t, "the output", string(must(os.ReadFile(c.path("out.tsv")))(t)), "a later result")
}

func TestSurvivorOfALostQuorumBecomesANewCluster(t *testing.T) {
	c := start(t, 3)
	g := c.groom("g1", 1)
	running := c.submit(wire.JobSpec{MaxAttempts: 1})
	started(g).checkpoint(1)
	queued := c.submit(wire.JobSpec{})
	survivor := c.leader()
	refused(t, master.Recover(survivor.config.Dir, survivor.peer()), "", "another master is using it")
	for _, n := range c.masters {
		n.kill()
	}
	refused(t, master.Recover(c.path("typo"), survivor.peer()), "", "not the folder of a master")
	refused(t, master.Recover(survivor.config.Dir, master.Peer{ID: "m9", Address: c.addresses[0]}), "", "belongs to master")
	check(t, master.Recover(survivor.config.Dir, survivor.peer()))
	c.run(survivor)
	c.addMaster("m4")

	s := started(g).succeed(2)
	equal(t, "the job that was running", fmt.Sprint(s.ID, s.ResumedFrom), fmt.Sprint(running, 1))
	equal(t, "the job that was queued", started(g).succeed(0).ID, queued)
	equal(t, "masters", c.masterIDs(), []string{survivor.peer().ID, "m4"})
}

func TestMetricsAndHealth(t *testing.T) {
	c := start(t, 1)
	g, n := c.groom("g1", 3), c.masters[0]
	c.submit(wire.JobSpec{Tasks: 2})
	started(g)[0].fail(crash("killed"))
	workers := started(g)
	c.submit(wire.JobSpec{Tasks: 4})
	for name, want := range map[string]float64{
		"leader": 1, "grooms": 1, "slots": 3, "slots_used": 2, "jobs_waiting": 1, "jobs_submitted_total": 2, "rollbacks_total": 1, "barrier_releases_total": 2,
	} {
		equal(t, name, metric(n, name), want)
	}
	workers.succeed(0)
	c.until("the end is counted", func() bool { return metric(n, "jobs_ended_total") == 1 })
	check(t, n.Health())
	n.stop()
	refused(t, n.Health(), rpc.Unavailable, "has stopped")
}

func TestBadConfigurationIsRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	n := c.newNode("m1")
	n.config.Listener = n.port.open()
	for says, change := range map[string]func(*master.Config){
		"choose fifo or fair":         func(c *master.Config) { c.Scheduler = "lottery" },
		"choose data-local or":        func(c *master.Config) { c.Allocator = "random" },
		"a name of its own":           func(c *master.Config) { c.Queues = []master.Queue{{Name: "a"}, {Name: "a"}} },
		"store: the path is empty":    func(c *master.Config) { c.Store = "" },
		"ftp:// is not available":     func(c *master.Config) { c.Store = "ftp://x/y" },
		"must exceed timings.lease":   func(c *master.Config) { c.Timings.LinkTimeout = time.Second },
		"timings.election is -1s":     func(c *master.Config) { c.Timings.Election = -time.Second },
		"advertise its host name":     func(c *master.Config) { c.Advertise = "0.0.0.0:7000" },
		"do not include this one":     func(c *master.Config) { c.Peers = []master.Peer{{ID: "m2", Address: "127.0.0.1:1"}} },
		"a listener and a credential": func(c *master.Config) { c.Credential = nil },
		`groom "g1", not of a master`: func(config *master.Config) { config.Credential = c.issue(creds.Groom, "g1") },
	} {
		config := n.config
		change(&config)
		refused(t, errorOf(master.New(config)), "", says)
	}
	if _, err := os.Stat(n.config.Dir); err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("a refused master touched its folder: %v", err)
	}
}
