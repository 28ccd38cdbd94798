package master_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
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

func TestAMasterOfAnotherClusterProtocolIsRefused(t *testing.T) {
	c := start(t, 1)
	other := c.issue(creds.Master, "m2")
	c.until("the refusal is logged", func() bool {
		if _, err := other.Dial(c.ctx, c.addresses[0], "lockstep-raft/1", creds.Master); err == nil {
			t.Fatal("it speaks the Raft of the first release")
		}
		return strings.Contains(string(must(os.ReadFile(filepath.Join(c.dir, "log")))(t)), "cannot mix with this one")
	})

	listener, mux := must(net.Listen("tcp", "127.0.0.1:0"))(t), rpc.NewMux()
	protocol.DescribeMaster.Handle(mux, func(context.Context, rpc.None) (protocol.MasterInfo, error) {
		return protocol.MasterInfo{ID: "m2"}, nil
	})
	c.background(func(ctx context.Context) error {
		rpc.Server{Credential: other, Mux: mux, Log: c.config.Log}.Serve(ctx, listener)
		return nil
	})
	_, err := protocol.AddMaster.Call(c.ctx, c.admin, protocol.MasterAddress{ID: "m2", Address: listener.Addr().String()})
	refused(t, err, rpc.Invalid, "master m2 runs a Lockstep from before cluster protocol")
}
