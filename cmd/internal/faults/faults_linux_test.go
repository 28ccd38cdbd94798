package faults

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// fault is something that goes wrong, until the function that it returns is called.
type fault struct {
	name   string
	inject func(v victims) (heal func())
	// cuts is true for a fault of the network.
	cuts bool
	// needsRead is true for one that waits until the input has been read. One that a first attempt cannot see is
	// most likely not mounted, so the job fails at once.
	needsRead bool
}

// victims are drawn when a fault strikes.
type victims struct {
	c                *cluster
	leader, follower *daemon
	// groom runs a worker if any does, and so does peer if two do. They are the same if no other is left.
	groom, peer *daemon
}

func (c *cluster) draw(random *rand.Rand) victims {
	shuffled := func(daemons []*daemon) []*daemon {
		daemons = slices.Clone(daemons)
		random.Shuffle(len(daemons), func(i, j int) { daemons[i], daemons[j] = daemons[j], daemons[i] })
		return daemons
	}
	v := victims{c: c, leader: c.leader()}
	v.follower = slices.DeleteFunc(shuffled(c.masters), func(m *daemon) bool { return m == v.leader })[0]
	var busy, idle []*daemon
	for _, g := range shuffled(c.grooms) {
		switch {
		case g.gone.Load():
		case len(g.workers()) > 0:
			busy = append(busy, g)
		default:
			idle = append(idle, g)
		}
	}
	grooms := slices.Concat(busy, idle)
	v.groom, v.peer = grooms[0], grooms[min(1, len(grooms)-1)]
	return v
}

func crash(daemons ...*daemon) (heal func()) {
	for _, d := range daemons {
		signal(d.processes(), syscall.SIGKILL)
	}
	for _, d := range daemons {
		d.kill()
	}
	return func() {
		for _, d := range daemons {
			d.start()
		}
	}
}

func freeze(groups ...[]*os.Process) (heal func()) {
	processes := slices.Concat(groups...)
	signal(processes, syscall.SIGSTOP)
	return func() { signal(processes, syscall.SIGCONT) }
}

// takeAway renames a folder, as if it were not mounted. If it is away already, that outage goes on.
func (c *cluster) takeAway(folder string) (heal func()) {
	// A master makes a store that it has never used. It has logged the first use before it puts anything in the cluster's folder.
	if used, _ := filepath.Glob(filepath.Join(folder, "*", "*")); folder == c.store() && used == nil {
		return func() {}
	}
	away := filepath.Join(c.dir, filepath.Base(folder)+".away")
	if os.Rename(folder, away) != nil {
		return func() {}
	}
	return func() {
		if err := syscall.Rename(away, folder); err != nil {
			c.t.Errorf("%s was made again while it was away: %v", folder, err)
		}
	}
}

func (v victims) duringRecovery(folder string) (heal func()) {
	heal = v.c.takeAway(folder)
	signal(v.groom.workers(), syscall.SIGKILL)
	return heal
}

// loseForGood kills a groom that never returns. Only the last is replaced.
func (v victims) loseForGood(grooms ...*daemon) (heal func()) {
	for _, g := range grooms {
		g.lose()
	}
	if slices.ContainsFunc(v.c.grooms, func(g *daemon) bool { return !g.gone.Load() }) {
		return func() {}
	}
	return v.c.newGroom().start
}

// replace stops a groom with SIGTERM, and later starts a new one from the pool.
func (c *cluster) replace(g *daemon) (heal func()) {
	g.gone.Store(true)
	g.lost.Store(true) // Another fault may kill it before it has cleaned up.
	stopped, next := g.terminate(), c.newGroom()
	return func() {
		next.start()
		stopped()
	}
}

// order makes a call of an operator, and later the one that takes it back. Each waits out any outage of the masters.
// The job may have ended by then, or the groom not have registered.
func (c *cluster) order(call func(ctx context.Context, leader rpc.Caller, undo bool) error) (heal func()) {
	leader := c.leaderCaller()
	try := func(undo bool) {
		if err := call(c.t.Context(), leader, undo); err != nil && rpc.CodeOf(err) != rpc.Invalid && rpc.CodeOf(err) != rpc.NotFound {
			c.t.Errorf("an operator's call failed: %v", err)
		}
	}
	var first sync.WaitGroup
	first.Go(func() { try(false) })
	return func() {
		first.Wait()
		try(true)
		leader.Close()
	}
}

func (v victims) suspend(grace *time.Duration) (heal func()) {
	return v.c.order(func(ctx context.Context, leader rpc.Caller, undo bool) error {
		jobs, err := protocol.Jobs.Call(ctx, leader, protocol.JobsRequest{Ended: 1})
		switch {
		case err != nil:
		case undo:
			_, err = protocol.Resume.Call(ctx, leader, jobs[0].ID)
		default:
			_, err = protocol.Suspend.Call(ctx, leader, protocol.SuspendRequest{ID: jobs[0].ID, Grace: grace})
		}
		return err
	})
}

func (v victims) drain() (heal func()) {
	return v.c.order(func(ctx context.Context, leader rpc.Caller, undo bool) error {
		_, err := protocol.Drain.Call(ctx, leader, protocol.DrainRequest{Groom: v.groom.name, Now: !undo, Grace: lease, Undo: undo})
		return err
	})
}

func only(d ...*daemon) []*daemon { return d }

// The first two are those that leave a submission a quorum to go to.
var faults = []fault{
	{name: "kill the leader", inject: func(v victims) func() { return crash(v.leader) }},
	{name: "freeze the leader", inject: func(v victims) func() { return freeze(v.leader.processes()) }},
	{name: "kill a follower", inject: func(v victims) func() { return crash(v.follower) }},
	{name: "freeze a follower", inject: func(v victims) func() { return freeze(v.follower.processes()) }},
	{name: "kill a quorum", inject: func(v victims) func() { return crash(v.leader, v.follower) }},
	{name: "kill a groom", inject: func(v victims) func() { return crash(v.groom) }},
	{name: "freeze a groom", inject: func(v victims) func() { return freeze(v.groom.processes()) }},
	{name: "kill the leader and a groom", inject: func(v victims) func() { return crash(v.leader, v.groom) }},
	{name: "freeze a worker", inject: func(v victims) func() { return freeze(v.groom.workers()) }},
	{name: "freeze a machine", inject: func(v victims) func() { return freeze(v.groom.processes(), v.groom.workers()) }},
	{name: "kill everything", inject: func(v victims) func() { return crash(v.c.daemons()...) }},
	{name: "kill a worker", inject: func(v victims) func() {
		signal(v.groom.workers(), syscall.SIGKILL)
		return func() {}
	}},

	{name: "lose a groom for good", inject: func(v victims) func() { return v.loseForGood(v.groom) }},
	{name: "lose two grooms for good", inject: func(v victims) func() { return v.loseForGood(v.groom, v.peer) }},
	{name: "lose two grooms and add one", inject: func(v victims) func() {
		next := v.c.newGroom()
		v.loseForGood(v.groom, v.peer)
		return next.start
	}},
	{name: "replace a groom after SIGTERM", inject: func(v victims) func() { return v.c.replace(v.groom) }},
	{name: "restart a groom with SIGTERM", inject: func(v victims) func() {
		stopped := v.groom.terminate()
		return func() {
			stopped()
			v.groom.start()
		}
	}},
	{name: "drain a groom", inject: victims.drain},
	{name: "suspend the job", inject: func(v victims) func() { return v.suspend(nil) }},
	{name: "suspend the job with a short grace", inject: func(v victims) func() { return v.suspend(new(lease / 10)) }},

	{name: "take the store away", inject: func(v victims) func() { return v.c.takeAway(v.c.store()) }},
	{name: "take the store away and kill a worker", inject: func(v victims) func() { return v.duringRecovery(v.c.store()) }},
	{name: "take the input away and kill a worker", needsRead: true, inject: func(v victims) func() { return v.duringRecovery(v.c.inputs()) }},

	{name: "cut two grooms apart", cuts: true, inject: func(v victims) func() { return partition(only(v.groom), only(v.peer)) }},
	{name: "cut one way between grooms", cuts: true, inject: func(v victims) func() { return cut(only(v.groom), only(v.peer)) }},
	{name: "cut a groom off", cuts: true, inject: func(v victims) func() { return partition(only(v.groom), v.c.daemons()) }},
	{name: "cut the way from the masters to a groom", cuts: true, inject: func(v victims) func() { return cut(v.c.masters, only(v.groom)) }},
	{name: "cut the leader from its followers", cuts: true, inject: func(v victims) func() { return partition(only(v.leader), v.c.masters) }},
	{name: "cut the way to the leader", cuts: true, inject: func(v victims) func() { return cut(v.c.daemons(), only(v.leader)) }},
	{name: "cut the way from the leader to a follower", cuts: true, inject: func(v victims) func() { return cut(only(v.leader), only(v.follower)) }},
}
