package faults

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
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
	// groom runs a worker if any does, and so does peer if two do.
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
		if len(g.workers()) > 0 {
			busy = append(busy, g)
		} else {
			idle = append(idle, g)
		}
	}
	grooms := slices.Concat(busy, idle)
	v.groom, v.peer = grooms[0], grooms[1]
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
