package master_test

import (
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

func TestAJobTellsItsLatestCauseItsKillAndHowFarItHadCome(t *testing.T) {
	c := start(t, 1, shortLease)
	g1, g2 := c.groom("g1", 1), c.groom("g2", 1)
	id := c.submit(wire.JobSpec{Tasks: 2})
	started(g1, g2)
	g1.restart()

	for rank, w := range started(g1, g2).step(7) {
		task := protocol.TaskReport{Rank: w.Ranks()[0], Superstep: 6, Stalled: float64(rank)}
		task.Timeline.Add(5, wire.Span{Messages: 5})
		w.report(func(r *protocol.AttemptReport) { r.Tasks = []protocol.TaskReport{task} })
	}
	c.until("the stall is known", func() bool { return len(c.detail(id).Status.Stalls) > 0 })
	g1.leave()
	g2.leave()
	c.await(id, wire.Waiting)
	c.until("the progress is logged", func() bool { return len(c.detail(id).Timelines) > 0 })

	g3 := c.groom("g3", 2)
	started(g3)
	must(protocol.Revoke.Call(c.ctx, c.admin, g3.credential.Serial))(t)
	c.await(id, wire.Waiting)
	c.groom("g4", 2)
	c.await(id, wire.Running)
	must(protocol.Kill.Call(c.ctx, c.user, id))(t)

	d := c.detail(id)
	equal(t, "the first cause", d.Status.FirstCause, "groom g1 restarted")
	equal(t, "the latest cause", d.Status.LastCause, "groom g3 was shut out: its certificate was revoked")
	equal(t, "the killer", d.Status.KilledBy, "analyst")
	equal(t, "the stalled groom", d.Status.Stalls[0].Groom, "g2")
	equal(t, "the supersteps that were reported", max(d.Timelines[0].Supersteps, d.Timelines[1].Supersteps), 6)
}
