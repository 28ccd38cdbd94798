package master_test

import (
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/master"
)

func (c *cluster) pooled(pool *creds.Credential, member string, disposable bool) *groom {
	g := c.newGroom("unused", 1)
	g.credential = must(pool.Join(member))(c)
	g.master, g.info.Name, g.info.Disposable = c.connect(g.credential), g.credential.Name, disposable
	return g
}

func TestOnlyAPoolsGroomsWithoutFilesAreForgotten(t *testing.T) {
	c := start(t, 1, shortLease, func(c *master.Config) { c.Timings.Forget = time.Millisecond })
	pool := c.issue(creds.Pool, "spot")
	c.groom("named", 1).leave()
	c.pooled(pool, "full", false).join().silence()
	filled := c.pooled(pool, "filled-at-last", true).join()
	filled.silence()
	filled.info.Disposable = false
	filled.leave()
	c.pooled(pool, "killed", true).join().silence()
	drained := c.pooled(pool, "drained", true).join()
	must(protocol.Drain.Call(c.ctx, c.admin, protocol.DrainRequest{Groom: "spot:drained"}))(t)
	drained.leave()

	c.until("two grooms are forgotten", func() bool { s := c.describe(); return len(s.Grooms) == 0 && len(s.Absent) <= 3 })
	equal(t, "absent grooms", c.describe().Absent, []string{"named", "spot:filled-at-last", "spot:full"})
	drained.restart()
	equal(t, "a forgotten groom is drained", c.describe().Grooms[0].Draining, false)
}

func TestAPoolSpeaksOnlyForItsOwnGrooms(t *testing.T) {
	c := start(t, 1)
	pool := c.issue(creds.Pool, "spot")
	g := c.pooled(pool, "g1", true)
	for _, name := range []string{"g1", "spot", "other:g1"} {
		r := g.report(func() {})
		r.Groom.Name = name
		refused(t, errorOf(protocol.Heartbeat.Call(c.ctx, g.master, r)), rpc.Denied, "may not report as")
	}
	refused(t, errorOf(protocol.Heartbeat.Call(c.ctx, c.connect(pool), g.report(func() {}))), rpc.Denied, "may not call")
	for _, caller := range []rpc.Caller{g.master, c.connect(pool)} {
		refused(t, errorOf(protocol.Cluster.Call(c.ctx, caller, rpc.None{})), rpc.Denied, "may not call")
		refused(t, errorOf(protocol.DescribeMaster.Call(c.ctx, caller, rpc.None{})), rpc.Denied, "may not call")
	}
}

func TestAGroomOfAnotherClusterProtocolIsRefused(t *testing.T) {
	c := start(t, 1, func(c *master.Config) { c.Release = "v1.1.0" })
	g := c.newGroom("g1", 1)
	g.info.Version = protocol.Version{Release: "v2.0.0", Protocol: protocol.ClusterProtocol + 1}
	refused(t, g.beat(c.ctx), rpc.Invalid, "groom g1 runs Lockstep v2.0.0 with cluster protocol")
	equal(t, "grooms", len(c.describe().Grooms), 0)

	g.info.Version = protocol.Version{Release: "v1.0.0", Protocol: protocol.ClusterProtocol}
	g.join()
	s := c.describe()
	equal(t, "versions", s.Masters[0].Version+" "+s.Grooms[0].Version, "v1.1.0 v1.0.0")
}
