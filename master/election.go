package master

import (
	"context"

	"github.com/lockstep-bsp/lockstep/bsp/private/rpc"
)

// followElections starts a leader for each term that this master wins, and ends it with the term.
func (m *BSPMaster) followElections() {
	end := func(error) {}
	for {
		var won bool
		select {
		case won = <-m.replica.Leadership():
		case <-m.life.Done():
		}
		end(rpc.Errorf(rpc.Unavailable, "master %s has lost the lead", m.members.self.ID))
		m.leaderChanged.notify()
		if m.life.Err() != nil {
			return
		}
		if won {
			var ctx context.Context
			ctx, end = context.WithCancelCause(m.life)
			t := &term{ctx: ctx, number: m.replica.Term(), replica: m.replica, commits: m.metrics.commits, log: m.log, goroutines: &m.goroutines}
			m.goroutines.Go(func() { m.lead(t) })
		}
	}
}

// lead catches up with the log, and then has a leader take the calls until the term ends.
func (m *BSPMaster) lead(t *term) {
	l := &leader{term: t, life: m.life, config: &m.config, replica: m.replica, members: &m.members, metrics: m.metrics, grooms: m.grooms}
	cluster, ok := l.catchUp()
	if !ok {
		return
	}
	defer l.start(cluster, m.scheduler)()

	// A late start of an earlier term must not displace a later one.
	for old := m.leader.Load(); (old == nil || old.term.number <= t.number) && !m.leader.CompareAndSwap(old, l); {
		old = m.leader.Load()
	}
	m.leaderChanged.notify()
	m.metrics.elections.Inc()
	m.log.Info("leading", "term", t.number, "cluster", cluster)
	<-t.ctx.Done()
	m.leader.CompareAndSwap(l, nil)
	m.leaderChanged.notify()
	m.log.Info("no longer leading", "term", t.number)
}

// currentLeader waits only if this master is about to lead: an embedded one, or one that has won an election
// and is catching up with its log.
func (m *BSPMaster) currentLeader(ctx context.Context) (*leader, error) {
	if l := m.leader.Load(); l != nil {
		return l, nil
	}
	for {
		changed := m.leaderChanged.next()
		if l := m.leader.Load(); l != nil {
			return l, nil
		}
		switch known := m.replica.Leader(); {
		case m.config.embedded() || known.ID == m.members.self.ID:
		case known.ID == "":
			return nil, rpc.Errorf(rpc.NotLeader, "master %s knows of no leader", m.members.self.ID)
		default:
			return nil, &rpc.Error{Code: rpc.NotLeader, Message: "the leader is master " + known.ID, Leader: known.Address}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-m.life.Done():
			return nil, context.Cause(m.life)
		}
	}
}
