package master_test

import (
	"crypto/tls"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/master"
	"github.com/lockstep-bsp/lockstep/master/internal/replica"
	"github.com/lockstep-bsp/lockstep/sync/group"
)

func TestCallerWithoutThisClustersCertificateIsRefused(t *testing.T) {
	c := start(t, 1)
	stranger := must(must(creds.NewAuthority())(t).Issue(creds.Admin, "operator", time.Hour))(t)
	refused(t, errorOf(protocol.Cluster.Call(c.ctx, c.connect(stranger), rpc.None{})), rpc.Denied, "certificate refused")

	// A Lockstep client gives up on the master's certificate first. These do not, so the refusal is the master's.
	for says, certificates := range map[string][]tls.Certificate{
		"certificate required": nil,
		"bad certificate":      {must(tls.X509KeyPair(stranger.PEM(), stranger.PEM()))(t)},
	} {
		conn := must(tls.Dial("tcp", c.addresses[0], &tls.Config{InsecureSkipVerify: true, Certificates: certificates, NextProtos: []string{rpc.Protocol}}))(t)
		defer conn.Close()
		check(t, conn.SetDeadline(time.Now().Add(patience)))
		refused(t, errorOf(conn.Read(make([]byte, 1))), "", says)
	}
}

func TestEachRoleKeepsToItsCalls(t *testing.T) {
	c := start(t, 1)
	g1, g2 := c.groom("g1", 1), c.groom("g2", 1)
	id := c.submit(wire.JobSpec{})
	g1.launched()
	worker := c.connect(must(g1.credential.IssueWorker(string(id) + ".1"))(t))
	arrival := group.Arrival{Job: string(id), Epoch: 1, Barrier: group.Barrier{Kind: group.Start}}

	refused(t, errorOf(trySubmit(c.ctx, g1.master, wire.JobSpec{})), rpc.Denied, `groom "g1" may not call master.submit`)
	refused(t, errorOf(protocol.Kill.Call(c.ctx, worker, id)), rpc.Denied, "may not call")
	refused(t, errorOf(protocol.Arrive.Call(c.ctx, worker, arrival)), rpc.Denied, "may not call")
	refused(t, errorOf(protocol.Heartbeat.Call(c.ctx, c.admin, protocol.GroomReport{Groom: g1.info})), rpc.Denied, "may not call")
	refused(t, errorOf(protocol.RemoveGroom.Call(c.ctx, c.user, "g1")), rpc.Denied, "may not call")
	refused(t, errorOf(protocol.Drain.Call(c.ctx, c.user, protocol.DrainRequest{Groom: "g1"})), rpc.Denied, "may not call")
	refused(t, errorOf(protocol.Revoke.Call(c.ctx, c.user, "1")), rpc.Denied, "may not call")
	refused(t, errorOf(protocol.RemoveMaster.Call(c.ctx, c.user, "m1")), rpc.Denied, "may not call")
	refused(t, errorOf(protocol.SaveSnapshot.Call(c.ctx, c.user, protocol.SnapshotRequest{})), rpc.Denied, "may not call")

	refused(t, errorOf(protocol.Heartbeat.Call(c.ctx, g2.master, protocol.GroomReport{Groom: g1.info})), rpc.Denied, `may not report as groom "g1"`)
	refused(t, errorOf(protocol.Arrive.Call(c.ctx, g2.master, arrival)), rpc.Denied, `is not placed on groom "g2"`)
}

// speaksRaft reports whether the master answers on a Raft connection. The message is an AppendEntries with
// no field set, which any master that reads it answers by declining.
func speaksRaft(t *testing.T, conn *creds.Conn) bool {
	check(t, conn.SetDeadline(time.Now().Add(patience)))
	if _, err := conn.Write([]byte{0, 0x80}); err != nil {
		return false
	}
	_, err := io.ReadAtLeast(conn, make([]byte, 4096), 1)
	return err == nil
}

func (c *cluster) dialRaft(as *creds.Credential) *creds.Conn {
	conn := must(as.Dial(c.ctx, c.addresses[0], replica.Protocol, creds.Master))(c)
	c.Cleanup(func() { conn.Close() })
	return conn
}

func TestOnlyMastersSpeakRaft(t *testing.T) {
	c := start(t, 1)
	for _, role := range []creds.Role{creds.Master, creds.Groom, creds.User, creds.Admin} {
		equal(t, "Raft answers a "+string(role), speaksRaft(t, c.dialRaft(c.issue(role, "m2"))), role == creds.Master)
	}
}

func TestRevokedCertificateIsRefusedEverywhere(t *testing.T) {
	c := start(t, 3)
	g := c.groom("g1", 1)
	user, retired, stolen := c.issue(creds.User, "auditor"), c.issue(creds.Master, "m0"), c.newGroom("g2", 1)
	client, raft := c.connect(user), c.dialRaft(retired)
	must(protocol.Cluster.Call(c.ctx, client, rpc.None{}))(t)
	equal(t, "Raft answers before", speaksRaft(t, raft), true)

	for _, serial := range []string{"00" + strings.ToUpper(user.Serial), retired.Serial, stolen.credential.Serial} {
		must(protocol.Revoke.Call(c.ctx, c.admin, serial))(t)
	}
	refused(t, errorOf(protocol.Cluster.Call(c.ctx, client, rpc.None{})), rpc.Revoked, `user "auditor"`, "has been revoked")
	refused(t, stolen.beat(c.ctx), rpc.Revoked, "has been revoked")
	c.until("Raft no longer answers", func() bool { return !speaksRaft(t, raft) })
	equal(t, "Raft answers a new connection", speaksRaft(t, c.dialRaft(retired)), false)
	c.until("the groom knows", func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return len(g.revoked) == 3
	})

	c.leader().kill()
	refused(t, errorOf(protocol.Cluster.Call(c.ctx, client, rpc.None{})), rpc.Revoked, "has been revoked")
	must(protocol.Cluster.Call(c.ctx, c.as(creds.User, "auditor"), rpc.None{}))(t) // A new certificate of that name works.
}

func TestRevocationCannotLockEveryoneOut(t *testing.T) {
	c := start(t, 1)
	admin := c.issue(creds.Admin, "operator")
	refused(t, errorOf(protocol.Revoke.Call(c.ctx, c.connect(admin), admin.Serial)), rpc.Invalid, "this very call")
	refused(t, errorOf(protocol.Revoke.Call(c.ctx, c.admin, c.masters[0].config.Credential.Serial)), rpc.Invalid, "master m1 is using")
	refused(t, errorOf(protocol.Revoke.Call(c.ctx, c.admin, "analyst")), rpc.Invalid, "not the serial")
}

func TestQueuesAndJobsHaveOwners(t *testing.T) {
	c := start(t, 1, func(c *master.Config) {
		c.Queues = []master.Queue{
			{Name: "research", Slots: 1, Submitters: []string{"analyst"}, Admins: []string{"lead"}},
			{Name: "audit", Submitters: []string{"auditor"}},
		}
	})
	auditor, lead, guest := c.as(creds.User, "auditor"), c.as(creds.User, "lead"), c.as(creds.User, "guest")
	research := wire.JobSpec{Queue: "research"}
	refused(t, errorOf(trySubmit(c.ctx, auditor, research)), rpc.Denied, "may not submit to queue research")
	refused(t, errorOf(trySubmit(c.ctx, c.user, wire.JobSpec{})), rpc.Invalid, "choose from research, audit")
	refused(t, errorOf(protocol.Stage.Call(c.ctx, guest, protocol.StageRequest{Artifact: artifact("x", "")})), rpc.Denied, "any queue")

	g := c.newGroom("g1", 4).serve().join()
	first, second, third := c.submit(research), c.submit(research), c.submit(research)
	c.awaitReason(second, "queue research has 0 left under its limit")
	equal(t, "queues", c.describe().Queues, []wire.QueueStatus{{Name: "research", Slots: 1, UsedSlots: 1, Waiting: 2}, {Name: "audit"}})

	refused(t, errorOf(protocol.Kill.Call(c.ctx, auditor, first)), rpc.Denied, "belongs to analyst")
	refused(t, errorOf(protocol.SetPriority.Call(c.ctx, auditor, protocol.PriorityRequest{ID: second})), rpc.Denied, "belongs to analyst")
	refused(t, errorOf(protocol.Logs.Call(c.ctx, auditor, protocol.LogsRequest{ID: first})), rpc.Denied, "belongs to analyst")
	refused(t, errorOf(protocol.Result.Call(c.ctx, auditor, protocol.ResultRequest{ID: first})), rpc.Denied, "belongs to analyst")
	equal(t, "a kill by the queue's administrator", must(protocol.Kill.Call(c.ctx, lead, second))(t).State, wire.Killed)
	equal(t, "a kill by the cluster's", must(protocol.Kill.Call(c.ctx, c.admin, third))(t).State, wire.Killed)
	refused(t, errorOf(protocol.SetPriority.Call(c.ctx, c.user, protocol.PriorityRequest{ID: third})), rpc.Invalid, "has ended")

	started(g)[0].fail(protocol.Failure{Kind: protocol.Fatal, Message: "failed", Stack: "private"})
	equal(t, "the stack, to its owner", c.await(first, wire.JobFailed).Stack, "private")
	equal(t, "the stack, to another", must(protocol.Job.Call(c.ctx, auditor, protocol.JobRequest{ID: first}))(t).Status.Stack, "")
}
